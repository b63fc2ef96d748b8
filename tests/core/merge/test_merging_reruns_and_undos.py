"""A merge mixes no two reruns of a run, and brings back no import that was undone."""

from itertools import permutations

import pytest

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.records import Outcome, TrackFile
from cuelens.core.review import steps
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, clips, operations, questions, runs
from tests.core.export.test_sharing import export, opened, state, take
from tests.core.merge.test_merging import Sheet, copy_of, merged
from tests.support.clips import write_clip
from tests.support.reading import listed

pytestmark = pytest.mark.slow

QUESTIONS = "id,question,A,B,answer\n" + "".join(f"{n},Is it {n}?,x,y,A\n" for n in range(1, 6))


def results(replies):
    """A letter for each question's reply, or a space for none. A small letter is recorded as wrong."""
    rows = [f"{n},{reply.upper()},{reply.isupper():d}\n" for n, reply in enumerate(replies, 1) if reply != " "]
    return "id,response,correct\n" + "".join(rows)


@pytest.fixture
def whole(path, write):
    import_files(path, [write("q.csv", QUESTIONS), write("m.csv", results("AAA"))])
    return path


@pytest.fixture
def copies(whole, write):
    def with_reruns(*reruns):
        paths = [copy_of(whole, f"copy{number}") for number in range(len(reruns))]
        for path, replies in zip(paths, reruns, strict=True):
            import_files(path, [write("m.csv", results(replies))])
        return paths

    return with_reruns


@pytest.mark.parametrize("reruns", [("bAA", "AbA"), ("aAA", "AaA"), ("bAA", "AaA"), ("bbA", "bAAb")])
def test_different_reruns_are_not_mixed_and_merge_once_both_copies_have_one(copies, write, reruns):
    one, two = copies(*reruns)
    for order in ((one, two), (two, one)):
        with pytest.raises(FileError, match="files for the run m differ"):
            merged(*order)
    import_files(two, [write("m.csv", results(reruns[0]))])
    assert merged(one, two)["scores"] == merged(two, one)["scores"] == state(two)["scores"]


@pytest.mark.parametrize(
    ("reruns", "replies"),
    [(("bAb", "bAb"), "BAB"), (("AAAb", "AAA b", "AAA"), "AAABB"), (("bAA", "bbA"), "BBA"), (("bAA", "AAAb"), "BAAB")],
)
def test_one_rerun_and_added_answers_merge_in_any_order(copies, reruns, replies):
    first, *others = (merged(*order) for order in permutations(copies(*reruns)))
    assert all(other == first for other in others)
    assert "".join(answer[0] for _, answer in sorted(first["answers"].items())) == replies


@pytest.mark.parametrize("ours", ["AAA", "AAb"])
def test_a_rerun_in_a_part_comes_back_unless_the_whole_has_another(whole, write, tmp_path, ours):
    with Study(whole) as study:
        part = export(study, tmp_path / "out", ".cuelens", "id:1")
    import_files(part, [write("theirs.csv", results("b"))], run="m")
    import_files(whole, [write("m.csv", results(ours))])
    for order in ((whole, part), (part, whole)):
        if ours == "AAA":
            assert merged(*order)["scores"][0][2:] == (2, 3)
        else:
            with pytest.raises(FileError, match="files for the run m differ"):
                merged(*order)


UNDONE = {
    "a run": ("n.csv", results("bbb")),
    "a rerun": ("m.csv", results("bAA")),
    "more answers": ("m.csv", results("AAAb")),
    "recorded verdicts": ("m.csv", results("aAA")),
    "questions": ("q.csv", QUESTIONS + "6,Is it new?,x,y,B\n"),
    "a correction": ("q.csv", QUESTIONS.replace("1?,x,y,A", "1?,x,y,B")),
    "a dataset": ("o.csv", "id,question,response,answer\nx,Why?,So,So\n"),
    "a field": ("d.csv", "id,difficulty\n1,hard\n"),
}


def sent_before_undo(path, kind, review=lambda study: None):
    """Returns what a colleague sends back, who was given the study before its last import was undone."""
    with Study(path) as study:
        folder = path.parent / "out"
        sent = copy_of(path, "old") if kind == "copy" else export(study, folder, ".cuelens")
        steps.invert_operation(study, steps.last_operation(study.db))
    with opened(sent) as theirs:
        review(theirs)
        return sent if kind in ("copy", ".cuelens") else export(theirs, folder, kind)


def said_by(path, sent):
    return take(path, sent) if sent.suffix == ".cuelens" else " ".join(import_files(path, [sent]).warnings)


@pytest.mark.parametrize("kind", [".cuelens", ".csv", "copy"])
@pytest.mark.parametrize("undone", UNDONE)
def test_what_was_undone_stays_undone_until_it_is_imported_again(whole, write, kind, undone):
    def contents():
        with Study(whole) as study:
            return state(whole), study.runs(), study.db.execute("SELECT name FROM datasets").fetchall()

    before = contents()
    import_files(whole, [file := write(*UNDONE[undone])])
    after = contents()
    assert "of an import that you have undone" in said_by(whole, sent_before_undo(whole, kind))
    assert contents() == before != after
    import_files(whole, [file])
    assert contents() == after


@pytest.mark.parametrize("kind", [".cuelens", ".jsonl", "copy"])
@pytest.mark.parametrize(("undone", "question", "run"), [("a run", 1, "n"), ("a rerun", 1, "m"), ("a dataset", 6, "o")])
def test_reviews_of_what_was_undone_are_named_and_can_still_be_had(whole, write, kind, undone, question, run):
    def review(study):
        mark(study, [question], study.catalog.find_run(run), verdict=Outcome.WRONG, author="colleague")
        mark(study, [2], tags=["kept"], author="colleague")

    def reviewed():
        verdicts = [(key[1], verdict) for key, answer in state(whole)["answers"].items() for verdict in answer[4]]
        return [run for run, verdict in verdicts if verdict.author == "colleague" and not verdict.retired]

    import_files(whole, [file := write(*UNDONE[undone])])
    sent = sent_before_undo(whole, kind, review)
    assert f"1 review of it by colleague. To get both, import {file.name} again" in said_by(whole, sent)
    assert listed(whole, "question", where="tag:kept") == [("2",)]
    assert reviewed() == []
    import_files(whole, [file])
    assert "left out" not in said_by(whole, sent)
    assert reviewed() == [run]


@pytest.mark.parametrize("kind", [".cuelens", "copy"])
def test_a_colleagues_own_imports_arrive_beside_an_undone_one(whole, write, kind):
    import_files(whole, [write(*UNDONE["a field"]), write(*UNDONE["a dataset"])])
    sent = sent_before_undo(whole, kind)
    import_files(sent, [write("p.csv", results("AAA")), write("r.csv", "id,response\nx,So\n")])
    take(whole, sent)
    with Study(whole) as study:
        assert [run["run"] for run in study.runs()] == ["m", "p"]
    assert "difficulty" not in repr(state(whole))


@pytest.mark.parametrize("undone", ["a field", "recorded verdicts"])
def test_an_undo_holds_after_it_has_become_too_old_to_redo(whole, write, monkeypatch, undone):
    monkeypatch.setattr(operations, "MOST_KEPT", 1)
    import_files(whole, [write(*UNDONE[undone])])
    sent = sent_before_undo(whole, "copy")
    for name in ("later.csv", "latest.csv"):
        import_files(whole, [write(name, results("AAA"))])
    before = state(whole)
    assert "left out 1 row" in take(whole, sent)
    assert state(whole) == before


def test_a_corrected_file_of_fields_arrives_whole_though_its_first_version_was_undone(whole, write):
    import_files(whole, [write("d.csv", "id,difficulty\n1,hard\n2,hrad\n")])
    sent = sent_before_undo(whole, "copy")
    import_files(sent, [write("d.csv", "id,difficulty\n1,hard\n2,hard\n")])
    take(whole, sent)
    assert listed(whole, "question", where="difficulty:hard") == [("1",), ("2",)]


@pytest.mark.parametrize(("undone", "question", "run"), [("a run", "1", "n"), ("a dataset", "x", "o")])
def test_a_sheet_with_cells_typed_about_what_was_undone_is_refused(whole, write, undone, question, run):
    import_files(whole, [file := write(*UNDONE[undone])])
    with Study(whole) as study:
        sheet = Sheet(study)
        steps.invert_operation(study, steps.last_operation(study.db))
    with pytest.raises(FileError, match=f"Import {file.name} again first"):
        sheet.take(question, run, note="typed")
    import_files(whole, [file])
    sheet.take(question, run)
    assert (run, "typed") in listed(whole, "run", "note")


CLIPS = "clip,recording,start,end,view,speech,offset\n"
ATTACHED = {
    "a track": ("pour.vtt", "WEBVTT\n\n00:00.100 --> 00:00.500\nHello.\n"),
    "a track in a table": ("clips.csv", CLIPS + "pour,cam.mp4,0,1,exo,words.vtt,\n"),
    "a view": ("clips.csv", CLIPS + "pour,cam.mp4,0,1,exo,,\npour,ego.mp4,0,1,ego,,\n"),
    "a recording": ("clips.csv", CLIPS + "pour,ego.mp4,0,1,exo,,\n"),
    "a window for a video with a local path": ("more.csv", CLIPS + "stir,ego.mp4,0,1,exo,words.vtt,0\n"),
    "a question's video": ("v.csv", "id,video\n3,ego.mp4\n"),
}


@pytest.fixture
def with_clips(path, write, tmp_path):
    """A study of three questions: on a window into a missing recording, on a video, and on no video."""
    for name in ("ego.mp4", "stir.mp4"):
        write_clip(tmp_path / name, 10, rate=10)
    write("words.vtt", ATTACHED["a track"][1])
    videos = enumerate(["pour.mp4", tmp_path / "stir.mp4", ""], 1)
    table = "id,question,answer,video\n" + "".join(f"{n},Is it {n}?,yes,{video}\n" for n, video in videos)
    import_files(path, [write("clips.csv", CLIPS + "pour,cam.mp4,0,1,exo,,\n"), write("q.csv", table)])
    return path


def clips_of(path):
    with Study(path) as study:
        rows = [stored.clip for stored in questions.load(study.db).values()]
        return [row and clips.load(study, row) for row in rows], clips.names(study)


@pytest.mark.parametrize("kind", [".cuelens", ".csv", "copy"])
@pytest.mark.parametrize("undone", ATTACHED)
def test_what_an_undone_import_attached_to_a_clip_stays_undone(with_clips, write, monkeypatch, kind, undone):
    before = clips_of(with_clips)
    import_files(with_clips, [file := write(*ATTACHED[undone])])
    after = clips_of(with_clips)
    sent = sent_before_undo(with_clips, kind)
    if kind == "copy":  # by now the undo is too old to redo
        monkeypatch.setattr(operations, "MOST_KEPT", 1)
        import_files(with_clips, [write("m.csv", results("A"))])
    assert "of an import that you have undone" in said_by(with_clips, sent)
    assert clips_of(with_clips) == before != after
    import_files(with_clips, [file])
    assert "left out" not in said_by(with_clips, sent)
    assert clips_of(with_clips) == after


def test_a_colleagues_own_track_arrives_beside_an_undone_one(with_clips, write):
    import_files(with_clips, [write(*ATTACHED["a track"])])
    sent = sent_before_undo(with_clips, "copy")
    import_files(sent, [write("pour.en.vtt", ATTACHED["a track"][1])])
    take(with_clips, sent)
    assert [track.path.name for track in clips_of(with_clips)[0][0].tracks] == ["pour.en.vtt"]


def test_opening_the_folder_again_leaves_out_an_undone_track(with_clips, write):
    import_files(with_clips, [file := write("speech/pour.vtt", ATTACHED["a track"][1])])
    sent_before_undo(with_clips, "copy")
    import_files(with_clips, [file.parent, file.parents[1] / "q.csv"], reopening=True)
    assert not clips_of(with_clips)[0][0].tracks


def test_a_study_of_videos_alone_does_not_get_an_undone_one_back(path, tmp_path):
    for name in ("a.mp4", "b.mp4"):
        write_clip(tmp_path / name, 5)
        import_files(path, [tmp_path / name])
    assert "left out 1 row" in take(path, sent_before_undo(path, "copy"))
    assert list(clips_of(path)[1].values()) == ["a"]


def test_an_older_copy_does_not_bring_back_the_tracks_that_a_correction_took_off(with_clips, write):
    import_files(with_clips, [write(*ATTACHED["a track in a table"])])
    old = copy_of(with_clips, "old")
    with Study(old) as study, study.transaction():
        estimate = TrackFile("speech", write("estimate.vtt", ATTACHED["a track"][1]), estimator="whisper")
        clips.attach(study, clips_of(with_clips)[0][0].row, [estimate])
    import_files(with_clips, [write("clips.csv", CLIPS + "pour,cam.mp4,5,6,exo,,\n")])
    before = clips_of(with_clips)
    take(with_clips, old)
    assert clips_of(with_clips) == before


def test_a_setting_that_an_undone_import_gave_a_run_stays_undone(whole):
    with Study(whole) as study:
        before = study.runs()
        with operations.undoable(study, operations.OperationDescription("Imported", ["a digest"])):
            run = study.catalog.find_run("m")
            runs.set_edited_state(study.db, run.row, {**run.settings, "frames": 99}, None)
    take(whole, sent_before_undo(whole, "copy"))
    with Study(whole) as study:
        assert study.runs() == before
