import random
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest

from cuelens.core.errors import Cancelled, FileError
from cuelens.core.media import VideoReader
from tests.support.clips import copy_packets, decode_all, number_on, numbered, write_clip

THIRTY_THEN_TEN = [n / 30 if n < 60 else 2 + (n - 60) / 10 for n in range(120)]
WITH_DROPS = [n / 30 for n in range(131) if n not in range(40, 51)]
OPEN_GROUPS = {"x264-params": "keyint=24:bframes=3:b-adapt=0:scenecut=0:open-gop=1:repeat-headers=1"}
CLIPS = {
    "h264.mp4": {},
    "h264-ntsc.mp4": {"rate": Fraction(30000, 1001)},
    "h264-variable.mp4": {"times": THIRTY_THEN_TEN},
    "h264-variable.mkv": {"times": THIRTY_THEN_TEN},
    "h264-dropped.mp4": {"times": WITH_DROPS},
    "h264-late.mp4": {"times": [5 + n / 30 for n in range(120)]},
    "h264-late.mkv": {"times": [5 + n / 30 for n in range(120)]},
    "h264-open.mp4": {"options": OPEN_GROUPS},
    "h264-refresh.mp4": {"options": {"x264-params": "keyint=24:intra-refresh=1:bframes=0"}},
    "h264-fragments.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "h264.ts": {},
    "h264.avi": {},
    "h264.flv": {},
    "bare.h264": {"rate": 25},
    "hevc-10-bit.mp4": {"codec": "libx265", "form": "yuv420p10le"},
    "hevc-10-bit.mkv": {"codec": "libx265", "form": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "vp9-streamed.webm": {"codec": "libvpx-vp9", "muxer": {"live": "1"}},
    "vp8.webm": {"codec": "libvpx"},
    "av1.mp4": {"codec": "libsvtav1"},
    "av1.webm": {"codec": "libsvtav1"},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mpeg2.mpg": {"codec": "mpeg2video"},
}


def shuffled_numbers(path):
    """Without a cache, so that every request is a real seek."""
    with VideoReader(path, cache_bytes=0) as reader:
        order = random.Random(1).sample(range(len(reader)), len(reader))
        found = {index: number_on(reader.frame(index)) for index in order}
        assert reader.index.warning is None
    return [found[index] for index in sorted(found)]


@pytest.mark.slow
@pytest.mark.parametrize("name", CLIPS)
def test_every_frame_is_the_one_asked_for_at_its_own_time(tmp_path, name):
    settings = CLIPS[name]
    path = write_clip(tmp_path / name, **settings)
    assert shuffled_numbers(path) == list(range(120))
    times = np.array(settings.get("times") or np.arange(120) / float(settings.get("rate", 30)))
    with VideoReader(path) as reader:
        assert [reader.time_of(n) for n in range(120)] == pytest.approx(times - times[0], abs=1.1e-3)
        assert [reader.index_at(reader.time_of(n)) for n in range(120)] == list(range(120))
        assert [reader.index_at(reader.time_of(n) - 0.002) for n in range(1, 120)] == list(range(119))
        assert (reader.index_at(-1), reader.index_at(1e6)) == (0, 119)


def test_stepping_back_across_a_keyframe_shows_the_previous_picture(tmp_path):
    with VideoReader(write_clip(tmp_path / "a.mp4", codec="libx265"), cache_bytes=0) as reader:
        assert [number_on(reader.frame(n)) for n in range(119, -1, -1)] == list(range(119, -1, -1))


def test_a_cut_between_keyframes_starts_at_the_cut(tmp_path):
    cut = copy_packets(write_clip(tmp_path / "whole.mp4"), tmp_path / "cut.mp4", first=24, shift=31 / 30)
    assert shuffled_numbers(cut) == list(range(31, 120))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(
    "settings", [{}, {"options": OPEN_GROUPS}, {"codec": "libx265"}], ids=["closed", "open", "hevc"]
)
@pytest.mark.parametrize("first", [21, 30])
def test_a_file_cut_without_reencoding_has_the_frames_that_can_be_decoded(tmp_path, ending, settings, first):
    cut = copy_packets(write_clip(tmp_path / "whole.mp4", **settings), tmp_path / f"cut.{ending}", first)
    numbers = shuffled_numbers(cut)
    assert numbers == list(range(numbers[0], 120))
    assert numbers[0] <= 48
    assert numbers == decode_all(cut)[-len(numbers) :]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_video_comes_out_upright(tmp_path, degrees, mirrored):
    path = write_clip(tmp_path / "a.mp4", 8, prepare=lambda video: video.set_display_rotation(degrees, hflip=mirrored))
    expected = np.rot90(numbered(5), degrees // 90)[:, :: -1 if mirrored else 1]
    with VideoReader(path) as reader:
        assert reader.size == (expected.shape[1], expected.shape[0])
        assert np.abs(reader.frame(5).astype(int) - expected).mean() < 6


@pytest.mark.parametrize(("degrees", "size"), [(0, (320, 96)), (90, (96, 320))])
def test_wide_pixels_are_made_square(tmp_path, degrees, size):
    def prepare(video):
        video.codec_context.sample_aspect_ratio = Fraction(2)
        video.set_display_rotation(degrees)

    with VideoReader(write_clip(tmp_path / "a.mp4", 8, prepare=prepare)) as reader:
        assert reader.frame(7).shape == (size[1], size[0], 3)
        assert number_on(np.rot90(reader.frame(7), -degrees // 90)) == 7
        assert max(reader.frame(7, (80, 80)).shape) == 80


@pytest.mark.parametrize(("form", "space", "levels"), [("yuv420p", 1, 1), ("yuv420p", 5, 2), ("yuv420p10le", 1, 1)])
def test_colours_follow_the_files_own_matrix_and_range(tmp_path, form, space, levels):
    colour = np.full((64, 64, 3), (40, 180, 90), np.uint8)
    with av.open(tmp_path / "a.mp4", "w") as file:
        video = file.add_stream("libx264", rate=30)
        video.codec_context.width, video.codec_context.height, video.codec_context.pix_fmt = 64, 64, form
        video.codec_context.colorspace, video.codec_context.color_range = space, levels
        frame = av.VideoFrame.from_ndarray(colour).reformat(format=form, dst_colorspace=space, dst_color_range=levels)
        file.mux([*video.encode(frame), *video.encode(None)])
    with VideoReader(tmp_path / "a.mp4") as reader:
        assert reader.frame(0).dtype == np.uint8
        assert reader.frame(0)[32, 32].tolist() == pytest.approx([40, 180, 90], abs=4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_that_is_cut_off_says_so_and_gives_only_right_frames(tmp_path, name):
    path = write_clip(tmp_path / name, muxer={"movflags": "faststart"} if name == "a.mp4" else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with VideoReader(path) as reader:
        assert "cut off" in reader.index.warning
        assert 10 < len(reader) < 120
        assert [number_on(reader.frame(n)) for n in range(len(reader))] == list(range(len(reader)))


def test_a_damaged_frame_is_an_error_and_later_groups_still_decode(tmp_path):
    path = write_clip(tmp_path / "a.mp4")
    with av.open(path) as file:
        packet = next(p for p in file.demux(video=0) if round(p.pts * p.time_base * 30) == 31)
        start, size = packet.pos, packet.size
    data = bytearray(path.read_bytes())
    data[start : start + size] = b"\xff" * size
    path.write_bytes(data)
    with VideoReader(path) as reader:
        with pytest.raises(FileError, match=r"a\.mp4: frame 31 cannot be decoded"):
            reader.frame(31)
        assert [number_on(reader.frame(n)) for n in (100, 5)] == [100, 5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"not a video" * 99, "not a video"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("half", "cut off"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.mp4"
    if content is not None:
        path.write_bytes(write_clip(path).read_bytes()[:2000] if content == "half" else content)
    with pytest.raises(FileError, match=rf"bad\.mp4: .*{cause}"):
        VideoReader(path)


def test_a_cancelled_request_leaves_the_reader_usable(tmp_path):
    with VideoReader(write_clip(tmp_path / "what: 100% #1.mp4")) as reader:
        with pytest.raises(Cancelled):
            reader.frame(45, cancelled=lambda: True)
        assert [number_on(reader.frame(n)) for n in (46, 3, -1)] == [46, 3, 119]
        with pytest.raises(IndexError):
            reader.frame(120)


@pytest.mark.parametrize(
    "name", ["first-study/clips/sign.mkv", "first-study/clips/statement.mp4", "video/nasa_webb_cleanroom.mp4"]
)
def test_on_real_footage_random_access_equals_decoding_in_order(shared, name):
    with av.open(shared / name) as file:
        expected = [frame.to_ndarray(format="rgb24") for frame in file.decode(file.streams.best("video"))]
    with VideoReader(shared / name, cache_bytes=0) as reader:
        assert len(reader) == len(expected)
        for index in random.Random(2).sample(range(len(reader)), 15):
            assert np.array_equal(reader.frame(index), expected[index])


@pytest.mark.parametrize("extra", ["b-pyramid=normal", "b-pyramid=none:open-gop=1", "interlaced=1"])
def test_frames_left_out_on_the_way_change_no_picture_whenever_a_request_is_given_up(tmp_path, extra):
    path = write_clip(tmp_path / "a.mp4", options={"x264-params": f"keyint=60:bframes=3:b-adapt=0:scenecut=0:{extra}"})
    with av.open(path) as file:
        expected = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    chance, number = random.Random(3), 0
    with VideoReader(path, cache_bytes=10 * 160 * 96 * 2) as reader:
        for _ in range(300):
            number = chance.choice([chance.randrange(120), number - 1, number - 7, number + 1]) % 120
            for wanted in (reader.nearest_cheap_frame(number), number):
                with suppress(Cancelled):
                    assert np.array_equal(reader.frame(wanted, None, lambda: chance.random() < 0.05), expected[wanted])


def test_a_seek_leaves_out_what_it_can_and_steps_back_decode_each_frame_once(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.mp4", options={"x264-params": "keyint=250:bframes=3:b-adapt=0:scenecut=0"})
    decoded, keep = [], VideoReader._remember
    monkeypatch.setattr(VideoReader, "_remember", lambda *given: (decoded.append(given[1]), keep(*given)))
    with VideoReader(path) as reader:
        assert number_on(reader.frame(110)) == 110
        assert len(decoded) < 65
        decoded.clear()
        assert [number_on(reader.frame(n)) for n in range(109, 49, -1)] == list(range(109, 49, -1))
        assert len(decoded) == len(set(decoded))
