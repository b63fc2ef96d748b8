"""Tags in a media file may hold any bytes. Cameras and old editors write them in a code page."""

import pytest

from cuelens.core.media import VideoReader, audio
from tests.support.clips import beeps, number_on, write_clip


def with_bad_tags(path):
    path.write_bytes(path.read_bytes().replace(b"caf__", b"caf\xe9\xff"))
    return path


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_a_video_whose_tags_are_not_unicode_plays(tmp_path, name):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = "caf__"

    video = with_bad_tags(write_clip(tmp_path / name, 10, sound=beeps(0.3), prepare=tag))
    assert video.read_bytes().count(b"caf\xe9\xff") == 2
    with VideoReader(video) as reader:
        assert number_on(reader.frame(7)) == 7
    assert audio.has_sound(video)
