"""Videos and tracks that have one name in several folders."""

import os
import shutil

import pytest

from cuelens.core.errors import FileError
from cuelens.core.importing import clip_linker, file_search, folder_names, import_files
from cuelens.core.importing.clip_linker import locate_media
from cuelens.core.importing.folder_names import are_siblings
from cuelens.core.study import Study, clips

CUE = "WEBVTT\n\n00:00.000 --> 00:01.000\nHello\n"


def table(*videos):
    return "id,video,question\n" + "".join(f"q{n},{video},Who is in {video}?\n" for n, video in enumerate(videos))


def linked(path, root):
    """Each question's video and tracks, relative to `root`."""
    with Study(path) as study:
        rows = study.db.execute("SELECT clip FROM questions ORDER BY dataset, key").fetchall()
        found = [clips.load(study, row) for (row,) in rows]
    files = [[clip.views[0].path, *(track.path for track in clip.tracks)] for clip in found]
    return [" ".join(file.relative_to(root).as_posix() for file in paths if file and file.exists()) for paths in files]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("first", "second", "prefix"),
    [
        ("day1", "day2", ""),
        ("anna", "ben", ""),
        ("anna", "ben", "/mnt/other/"),
        ("anna/front", "ben/front", "D:/data/"),
    ],
)
def test_a_video_is_missing_until_it_is_found_in_its_own_folder(write, path, tmp_path, first, second, prefix, order):
    write(f"in/{first}/cam01.mp4", ""), write(f"in/{first}/cam01.vtt", CUE)
    write("in/q.csv", table(*[f"{prefix}{folder}/cam01.mp4" for folder in (first, second)][::order]))
    report = import_files(path, [tmp_path / "in"])
    present = f"in/{first}/cam01.mp4 in/{first}/cam01.vtt"
    assert linked(path, tmp_path)[::order] == [present, ""]
    assert report.missing == [f"{prefix}{second}/cam01.mp4"]
    write(f"in/{second}/cam01.mp4", "")
    import_files(path, [tmp_path / "in"])
    assert linked(path, tmp_path)[::order] == [present, f"in/{second}/cam01.mp4"]


def test_another_day_s_video_is_not_taken_even_if_no_question_names_it(write, path, tmp_path):
    write("media/day1/cam01.mp4", "")
    import_files(path, [write("q.csv", table("day2/cam01.mp4"))], media=tmp_path / "media")
    assert linked(path, tmp_path) == [""]


@pytest.mark.parametrize(
    ("named", "media", "video"),
    [
        ("videos_1080/a.mp4", "videos_720", "videos_720/a.mp4"),
        ("/mnt/disk1/bench/a.mp4", "disk2", "disk2/bench/a.mp4"),
        ("/mnt/disk1/bench/a.mp4", "disk2/bench", "disk2/bench/a.mp4"),
    ],
)
def test_a_chosen_media_folder_may_differ_by_a_number_and_stays_linked(write, path, tmp_path, named, media, video):
    write(video, "")
    import_files(path, [write("in/q.csv", table(named))], media=tmp_path / media)
    assert linked(path, tmp_path) == [video]
    import_files(path, [write("in/m.csv", "id,response\nq0,Ana\n")])
    assert linked(path, tmp_path) == [video]


def test_a_chosen_media_folder_does_not_stand_for_several_days(write, path, tmp_path):
    write("day1/a.mp4", ""), write("day1/b.mp4", "")
    import_files(path, [write("in/q.csv", table("day2/a.mp4", "day3/b.mp4"))], media=tmp_path / "day1")
    assert linked(path, tmp_path) == ["", ""]


def test_one_file_is_not_given_to_two_names(write, path, tmp_path):
    write("media/cam01.mp4", "")
    import_files(path, [write("q.csv", table("anna/cam01.mp4", "ben/cam01.mp4"))], media=tmp_path / "media")
    assert linked(path, tmp_path) == ["", ""]


def test_a_table_does_not_get_the_videos_of_its_sibling_unless_the_user_says_so(write, path, tmp_path):
    write("in/train/videos/1.mp4", ""), write("in/train/train.csv", table("videos/1.mp4"))
    write("in/test/test.csv", "id,video,question\nt,videos/1.mp4,When?\n")
    import_files(path, [tmp_path / "in"])
    import_files(path, [tmp_path / "in/train"])
    assert linked(path, tmp_path) == ["", "in/train/videos/1.mp4"]
    with Study(path) as study:
        locate_media(study, tmp_path / "in/train")
    assert linked(path, tmp_path) == ["in/train/videos/1.mp4"] * 2


def test_a_match_by_name_alone_gives_way_to_the_file_in_the_named_folder(write, path, tmp_path):
    write("in/anna/cam01.mp4", ""), write("in/anna/cam01.vtt", CUE), write("in/q.csv", table("ben/cam01.mp4"))
    assert "by name alone" in import_files(path, [tmp_path / "in"]).warnings[0]
    write("in/ben/cam01.mp4", "")
    import_files(path, [tmp_path / "in"])
    assert linked(path, tmp_path) == ["in/ben/cam01.mp4"]


def test_a_wrong_link_in_a_study_is_removed(write, path, tmp_path):
    video, words = write("in/day1/cam01.mp4", ""), write("in/day1/cam01.vtt", CUE)
    write("in/q.csv", table("day1/cam01.mp4", "day2/cam01.mp4"))
    import_files(path, [tmp_path / "in"])
    with Study(path) as study, study.transaction():
        clips.set_video(study, 2, 0, video)
        clips.attach(study, 2, clips.load(study, 1).tracks)
    assert linked(path, tmp_path)[1] == f"in/day1/{video.name} in/day1/{words.name}"
    assert "Removed 1 link" in import_files(path, [tmp_path / "in"]).warnings[0]
    assert linked(path, tmp_path) == ["in/day1/cam01.mp4 in/day1/cam01.vtt", ""]


def test_questions_that_an_older_import_put_on_one_clip_are_parted_and_keep_their_answers(write, path, tmp_path):
    write("in/day1/cam01.mp4", ""), write("in/m.csv", "id,response,correct\nq0,Ana,1\nq1,Ben,1\n")
    write("in/q.csv", table("day1/cam01.mp4", "day2/cam01.mp4"))
    import_files(path, [tmp_path / "in"])
    with Study(path) as study, study.transaction():
        study.db.execute("UPDATE questions SET clip = 1")
        study.db.execute("UPDATE sources SET info = json_remove(info, '$.readers')")
        clips.discard(study, [2])
    assert linked(path, tmp_path) == ["in/day1/cam01.mp4"] * 2
    import_files(path, [tmp_path / "in"])
    assert linked(path, tmp_path) == ["in/day1/cam01.mp4", ""]
    with Study(path) as study:
        assert [row["verdict"] for row in study.rows()] == ["right", "right"]


def test_a_folder_that_is_a_link_to_another_name_keeps_its_videos(write, path, tmp_path):
    write("store/disk2/a.mp4", ""), write("in/q.csv", table("disk1/a.mp4"))
    (tmp_path / "in/disk1").symlink_to(tmp_path / "store/disk2")
    for _ in range(2):
        assert import_files(path, [tmp_path / "in/q.csv"]).warnings == []
        assert linked(path, tmp_path) == ["store/disk2/a.mp4"]


@pytest.mark.parametrize(("first", "second"), [("day1", "day2"), ("anna", "ben")])
def test_a_listed_track_is_missing_until_it_is_found_in_its_own_folder(write, path, tmp_path, first, second):
    write(f"in/{first}/talk.vtt", CUE), write("in/q.csv", table("a", "b"))
    write("in/clips.csv", f"clip,recording,speech\na,x.mp4,{first}/talk.vtt\nb,y.mp4,{second}/talk.vtt\n")
    import_files(path, [tmp_path / "in"])
    assert linked(path, tmp_path) == [f"in/{first}/talk.vtt", ""]
    write(f"later/{second}/talk.vtt", CUE)
    with Study(path) as study:
        locate_media(study, tmp_path / "later")
    assert linked(path, tmp_path) == [f"in/{first}/talk.vtt", f"later/{second}/talk.vtt"]


def test_a_loose_track_goes_to_the_clip_whose_folder_it_shares(write, path, tmp_path):
    import_files(path, [write("q/q.csv", table("day1/cam01.mp4", "day2/cam01.mp4", "day3/cam01.mp4"))])
    import_files(path, [write("one/day1/cam01.vtt", CUE)])
    assert linked(path, tmp_path) == ["one/day1/cam01.vtt", "", ""]
    write("more/day2/subs/cam01.vtt", CUE), write("more/day4/cam01.vtt", CUE)
    assert "1 track file" in import_files(path, [tmp_path / "more"]).warnings[-1]
    assert linked(path, tmp_path) == ["one/day1/cam01.vtt", "more/day2/subs/cam01.vtt", ""]
    with pytest.raises(FileError, match="does not show which"):
        import_files(path, [write("cam01.vtt", CUE)])


@pytest.mark.parametrize("present", [1, 2])
def test_the_work_of_finding_videos_of_one_name_grows_linearly(write, tmp_path, monkeypatch, present):
    calls = []
    for module, name in [(file_search, "folders_of"), (clip_linker, "folders_of"), (folder_names, "folders_of")]:
        monkeypatch.setattr(module, name, counting(getattr(module, name), calls))
    monkeypatch.setattr(file_search, "are_siblings", counting(are_siblings, calls))
    monkeypatch.setattr(os, "stat", counting(os.stat, calls))
    work = []
    for count in (50, 200):
        root = tmp_path / f"of{count}"
        for take in range(0, count, present):
            write(f"{root.name}/media/take{take}/video.mp4", "")
        write(f"{root.name}/q.csv", table(*(f"/mnt/lab/take{take}/video.mp4" for take in range(count))))
        calls.clear()
        import_files(tmp_path / f"{count}.cuelens", [root])
        work.append(len(calls))
        wanted = ["" if take % present else f"media/take{take}/video.mp4" for take in sorted(range(count), key=str)]
        assert linked(tmp_path / f"{count}.cuelens", root) == wanted
    assert work[1] < 4.5 * work[0]


def counting(function, calls):
    def counted(*arguments, **options):
        calls.append(function)
        return function(*arguments, **options)

    return counted


@pytest.fixture
def deep_folder(tmp_path):
    """1,200 levels, which is more than `shutil.rmtree` can remove."""
    folders = [tmp_path / "in"]
    for _ in range(1200):
        folders[-1].mkdir()
        folders.append(folders[-1] / "d")
    yield folders[0]
    for folder in reversed(folders[:-1]):
        shutil.rmtree(folder)


def test_a_folder_past_the_limit_of_depth_is_refused_and_searched_only_to_the_limit(write, path, deep_folder):
    questions = write("in/q.csv", table("a.mp4"))
    with pytest.raises(FileError, match=r"in.d: its folders are nested more than 100 deep, which is the limit"):
        import_files(path, [deep_folder])
    assert not path.exists()
    assert "searched only 100 folders deep" in import_files(path, [questions]).warnings[0]


@pytest.mark.parametrize("named", ["vid", "vid.mp4"])
def test_a_table_gets_the_video_of_the_imported_folder_that_it_lies_in(write, path, tmp_path, named):
    write("one/vid.mp4", ""), write("other/vid.mp4", ""), write("other/logs/q.csv", table(named))
    import_files(path, [tmp_path / "one", tmp_path / "other"])
    assert linked(path, tmp_path) == ["other/vid.mp4"]
    report = import_files(tmp_path / "b.cuelens", [write("q.csv", table(named)), *tmp_path.glob("o*/vid.mp4")])
    assert "ambiguous" in report.warnings[0]
