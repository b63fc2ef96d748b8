"""Folders of numbered pictures, which stand for videos."""

import pytest
from PIL import Image

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.inference.plan import MissingInput
from cuelens.core.media import VideoReader
from cuelens.core.media.frame_folders import frame_names
from cuelens.core.media.recording import RecordingCache
from cuelens.core.media.video import DamagedFrame
from tests.core.inference.test_coverage import planned
from tests.support.reading import clips_of


def frames_in(folder, names):
    """Frame n is grey, of the level 20 n."""
    folder.mkdir(parents=True)
    for number, name in enumerate(names):
        Image.new("RGB", (32, 24), (20 * number,) * 3).save(folder / name)
    return folder


def number_shown(picture):
    return round(picture.mean() / 20)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp", "bmp"])
def test_frames_are_read_exactly_and_in_the_order_of_their_numbers(tmp_path, ending):
    folder = frames_in(tmp_path / "fps4" / "it's %d", [f"frame_{number}.{ending}" for number in range(1, 13)])
    with VideoReader(folder, cache_bytes=0) as video:
        assert (len(video), video.size, video.duration, video.index_at(1.3)) == (12, (32, 24), 3.0, 5)
        order = [9, 2, 3, 11, 10, 0, 5]
        assert [number_shown(video.frame(number)) for number in order] == order
    assert not RecordingCache().open(folder).has_sound


def test_a_rate_is_a_guess_until_a_file_gives_it(tmp_path):
    folder, recordings = frames_in(tmp_path / "frames" / "clip", [f"{n}.jpg" for n in range(8)]), RecordingCache()
    assert (recordings.open(folder).duration, recordings.open(folder).index.guessed_rate) == (8, 1)
    assert planned(folder, interval=(1, 2)).recipe.frames
    with pytest.raises(MissingInput, match="1 per second is a guess"):
        planned(folder, interval=(1, 2), interval_only=True)
    (tmp_path / "frames" / "fps.txt").write_text("4\n")
    assert (recordings.open(folder).duration, recordings.open(folder).index.guessed_rate) == (2, None)
    assert planned(folder, interval=(1, 2), interval_only=True).recipe.frames == (5, 7)


def test_a_damaged_picture_costs_only_its_own_frame(tmp_path):
    folder = frames_in(tmp_path / "clip", [f"{number}.jpg" for number in range(6)])
    (folder / "2.jpg").write_bytes(b"no picture")
    (folder / "4.jpg").write_bytes(b"")
    with VideoReader(folder) as video:
        for number in range(6):
            if number in (2, 4):
                with pytest.raises(DamagedFrame):
                    video.frame(number)
            else:
                assert number_shown(video.frame(number)) == number


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["1.jpg", "2.jpg", "cover.png"], 2),
        (["f1_0.5s.jpg", "f2_1.0s.jpg"], 2),
        (["v1_1.jpg", "v1_2.jpg", "v2_1.jpg"], 0),
        (["cat_1.jpg", "cat_2.jpg", "dog_1.jpg", "dog_2.jpg"], 0),
        (["logo.png"], 0),
    ],
)
def test_only_the_pictures_of_one_clip_are_frames(tmp_path, names, count):
    folder = frames_in(tmp_path / "pictures", names)
    assert len(frame_names(folder)) == count
    if not count:
        with pytest.raises(FileError, match="holds no frames"):
            VideoReader(folder)


def test_questions_find_their_folders_but_a_video_of_the_name_comes_first(tmp_path, path):
    data = tmp_path / "data"
    for name in ("ep1", "ep2", "ep3", "ep4"):
        frames_in(data / "frames" / name, ["1.jpg", "2.jpg"])
    (data / "ep3.mp4").touch()
    (data / "q.csv").write_text("id,video,question\na,frames/ep1,Who?\nb,ep2,Why?\nc,ep3,How?\nd,ep4.mp4,When?\n")
    report = import_files(path, [data])
    found = {name: clip.views[0].path for name, clip in clips_of(path).items()}
    assert found == {"ep1": data / "frames/ep1", "ep2": data / "frames/ep2", "ep3": data / "ep3.mp4", "ep4": None}
    assert any("assume 1 per second" in note for note in report.notes)


def test_a_folder_of_frames_opens_as_a_clip(tmp_path, path):
    folder = frames_in(tmp_path / "walk", ["1.jpg", "2.jpg"])
    import_files(path, [folder])
    assert clips_of(path)["walk"].views[0].path == folder
