"""The basics of an import: repeating it, its order, its runs and datasets, its failures, and finding videos."""

import json
import shutil

import pytest

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.folders import file_digest
from cuelens.core.importing import import_files, inputs
from cuelens.core.importing.clip_linker import locate_media
from cuelens.core.study import Study, clips
from tests.support.reading import clips_of, listed

QUESTIONS = "id,question,A,B,answer\n1,Which hand?,left,right,A\n2,Which foot?,left,right,B\n"
OTHERS = "id,question,A,B,answer\n1,Is it raining?,yes,no,B\n2,Does anyone speak?,yes,no,B\n"


@pytest.mark.parametrize("options", [{}, {"dataset": "sample"}], ids=["skipped as unchanged", "read again"])
def test_importing_twice_adds_nothing(sample, sample_folder, options):
    before = listed(sample, "run", "question", "response", "verdict")
    report = import_files(sample, [sample_folder], **options)
    assert all(file.summary().endswith("nothing new") for file in report.files)
    assert listed(sample, "run", "question", "response", "verdict") == before


def test_a_grown_file_adds_its_rows_and_a_rerun_supersedes_but_keeps_the_earlier_answer(write, path):
    import_files(path, [write("q.csv", QUESTIONS), write("m.csv", "id,response\n1,B\n")])
    for _ in range(2):
        import_files(path, [write("m.csv", "id,response\n1,B\n2,B\n1,A\n")])
    assert listed(path, "run", "question", "verdict") == [("m", "1", "right"), ("m", "2", "right")]
    with Study(path) as study:
        assert study.db.execute("SELECT response FROM answers WHERE question = 1").fetchall() == [
            ("B",),
            ("A",),
        ]


def test_answers_wait_for_their_questions(write, path):
    report = import_files(path, [write("m.csv", "id,response,correct,frames\n1,B,true,4 5\n9,A,,\n")])
    assert "2 of 2 rows match no question" in report.warnings[0]
    import_files(path, [write("q.csv", QUESTIONS)])
    assert listed(path, "run", "question", "verdict", "frames") == [("m", "1", "right", [4, 5])]


def test_equal_file_names_are_two_runs_and_a_scored_file_of_one_model_adds_verdicts(write, path):
    files = [write(f"{name}/out.csv", "id,response\n1,A\n") for name in "xy"]
    files += [
        write("said.csv", "id,model,response\n1,big,A\n"),
        write("scored.csv", "id,model,response,correct\n1,big,A,0\n"),
    ]
    import_files(path, [*files, write("again.csv", "id,model,response\n1,big,B\n"), write("q.csv", QUESTIONS)])
    assert listed(path, "run", "verdict") == [
        ("out", "right"),
        ("y/out", "right"),
        ("big", "wrong"),
        ("big (again)", "wrong"),
    ]
    with Study(path) as study:
        assert study.score()[2]["sources"] == ["said.csv", "scored.csv"]


def test_colliding_ids_stay_apart_and_answers_are_never_joined_by_guess(write, path):
    import_files(
        path,
        [
            write("one/questions.csv", QUESTIONS),
            write("two/questions.csv", OTHERS),
            write("two/near.csv", "id,response\n1,B\n"),
        ],
    )
    far = write("far.csv", "id,response\n1,B\n")
    with pytest.raises(CueLensError, match=r"far\.csv: its ids fit one and two .* --dataset"):
        import_files(path, [far])
    import_files(path, [far], dataset="one", run="named")
    assert listed(path, "run", "dataset", "verdict") == [("near", "two", "right"), ("named", "one", "wrong")]


def test_ids_that_restart_with_each_task_take_the_task(write, path):
    questions = write("q.csv", "id,task,question,A,B,answer\n1,x,Hand?,l,r,A\n1,y,Foot?,l,r,B\n")
    import_files(path, [questions, write("m.csv", "id,task,response\n1,y,B\n1,x,B\n")])
    assert listed(path, "question", "verdict") == [("x/1", "wrong"), ("y/1", "right")]


def test_one_file_may_hold_questions_models_and_people_without_ids(write, path):
    rows = "Q,A,B,answer,model,rater,said\nHand?,l,r,A,m1,,A\nHand?,l,r,A,m2,,r\nHand?,l,r,A,,p1,A\n"
    import_files(path, [write("all.csv", rows)], mapping={"question": "q", "response": "said"})
    assert listed(path, "run", "kind", "extracted") == [
        ("m1", "model", "A"),
        ("m2", "model", "B"),
        ("p1", "human", "A"),
    ]
    assert len(set(listed(path, "question"))) == 1


def test_new_wording_makes_answers_stale_and_a_new_reference_retires_verdicts(write, path):
    import_files(path, [write("q.csv", QUESTIONS), write("m.csv", "id,response,correct\n1,A,1\n2,B,1\n")])
    changed = write("q.csv", QUESTIONS.replace("Which hand", "Which ear").replace("right,B", "right,A"))
    assert "make 1 answer stale" in import_files(path, [changed]).warnings[0]
    assert listed(path, "verdict") == [("stale",), ("wrong",)]
    assert listed(path, "verdict", verdicts="recorded") == [("right",), ("right",)]
    import_files(path, [write("q.csv", QUESTIONS)])
    assert listed(path, "verdict") == [("right",), ("right",)]


def test_a_result_file_with_other_options_is_not_scored_against_ours(write, path):
    shuffled = write("m.csv", "id,question,A,B,response\n1,Which hand?,right,both,A\n2,Which foot?,left,right,B\n")
    assert "count as stale" in import_files(path, [write("q.csv", QUESTIONS), shuffled]).warnings[0]
    assert listed(path, "verdict") == [("stale",), ("right",)]


def test_each_mapped_column_of_a_wide_table_is_its_own_run(write, path):
    wide = write("wide.csv", "id,question,A,B,answer,one,two\n1,Hand?,l,r,A,A,B\n")
    reports = [import_files(path, [wide], mapping={"response": column}) for column in ("one", "two", "one")]
    assert listed(path, "run", "verdict") == [("wide", "right"), ("wide (two)", "wrong")]
    assert [(report.warnings, report.files[0].changed_questions) for report in reports] == [([], 0)] * 3


def test_questions_without_references_name_the_columns_that_were_not_understood(write, path):
    (warning,) = import_files(path, [write("q.csv", "id,question,A,B,Key\n1,Hand?,l,r,A\n")]).warnings
    assert "Key" in warning and "--map answer=" in warning


def test_repeats_are_averaged_per_question(write, path):
    import_files(path, [write("q.csv", QUESTIONS), write("m.csv", "id,repeat,response\n1,0,A\n1,1,B\n2,0,B\n")])
    with Study(path) as study:
        (score,) = study.score()
        assert (score["correct"], score["total"], score["accuracy"], len(study.rows())) == (1.5, 2, 0.75, 3)


def test_half_a_character_in_a_reply_does_not_stop_an_import(write, path):
    import_files(path, [write("q.csv", QUESTIONS), write("m.json", json.dumps([{"id": 1, "response": "A. \ud83d"}]))])
    assert listed(path, "response", "verdict") == [("A. \ufffd", "right")]


def stop_at_the_end(step):
    if step == "Saving":
        raise Cancelled


@pytest.mark.parametrize("fault", ["bad row", "cancelled"])
def test_a_failed_import_changes_nothing(write, sample, tmp_path, fault):
    write("more/good.csv", "id,response\ncount,A\n")
    write("more/q.csv", QUESTIONS + "3,Late,x,y,A,extra\n" if fault == "bad row" else QUESTIONS)
    before = sample.read_bytes()
    for target in (sample, tmp_path / "new.cuelens"):
        with pytest.raises(CueLensError if fault == "bad row" else Cancelled):
            import_files(target, [tmp_path / "more"], progress=stop_at_the_end)
    assert sample.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["more", "sample.cuelens"]


def test_other_files_in_a_folder_are_skipped_with_a_word(write, path, tmp_path):
    write("in/q.csv", QUESTIONS), write("in/config.json", '{"lr": 0.1}'), write("in/notes.md", "x")
    (warning,) = import_files(path, [tmp_path / "in"]).warnings
    assert warning.startswith("config.json: skipped")


def videos(path):
    with Study(path) as study:
        return [clips.load(study, row).views[0].path for row in clips.names(study)]


def test_videos_are_found_by_trailing_path_or_stem_and_never_by_guess(write, path, tmp_path):
    found = [
        write(f"media/{name}", "") for name in ("dev/a.mp4", "x/my b.mp4", "c.mp4", "test/a.mp4", "x/d.mp4", "y/d.mp4")
    ]
    named = ["C:\\old\\dev\\a.mp4", "https://example.org/v/my%20b.mp4?x=1", "c.webm", "d.mp4", "e.mp4"]
    questions = write("q/q.csv", "id,video,question\n" + "".join(f"{n},{name},Q\n" for n, name in enumerate(named)))
    ambiguous, loose, missing = import_files(path, [questions], media=tmp_path / "media").warnings
    assert videos(path) == [*found[:3], None, None]
    assert ambiguous.startswith("d.mp4 could be")
    assert loose.startswith("1 file matched by name alone, such as https://")
    assert missing.startswith("1 video not found, such as e.mp4")


def test_a_study_moves_with_its_folder_and_is_mended_when_its_clips_move_alone(sample_folder, tmp_path):
    folder = shutil.copytree(sample_folder, tmp_path / "old")
    import_files(folder / "s.cuelens", [folder])
    folder = folder.rename(tmp_path / "new")
    assert videos(folder / "s.cuelens") == [folder / "clips/squat.mp4", folder / "clips/talk.mp4"]
    moved = (folder / "clips").rename(tmp_path / "elsewhere")
    with Study(folder / "s.cuelens") as study:
        assert "matched by name alone" in locate_media(study, moved)[0]
        assert [track.path for track in clips.load(study, 1).tracks] == [moved / "squat.h5"]


def test_tracks_apart_from_their_videos_attach_by_name_and_the_rest_are_reported(write, path, tmp_path):
    turn = "SPEAKER {} 1 0.5 1.0 <NA> <NA> Ana <NA> <NA>\n"
    write("in/q.csv", "id,video,question\n1,door.mp4,Who?\n2,ami_dev00.mp4,When?\n")
    write("in/turns/door.rttm", turn.format("door")), write("in/turns/other.rttm", turn.format("other"))
    write("in/turns/corpus.rttm", turn.format("dev00") + turn.format("dev01"))
    report = import_files(path, [tmp_path / "in"])
    assert {name: [(t.path.name, t.verified) for t in clip.tracks] for name, clip in clips_of(path).items()} == {
        "door": [("door.rttm", True)],
        "ami_dev00": [("corpus.rttm", False)],
    }
    assert "1 track file, such as other.rttm" in report.warnings[-1]


def test_a_changed_file_is_hashed_once(write, path, monkeypatch):
    import_files(path, [write("q.csv", QUESTIONS), write("m.csv", "id,response\n1,B\n")])
    hashed = []
    monkeypatch.setattr(inputs, "file_digest", lambda file: hashed.append(file.name) or file_digest(file))
    report = import_files(path, [write("m.csv", "id,response\n1,B\n2,A\n")])
    assert (report.changes, hashed) == ("1 new answer", ["m.csv"])


def test_rows_that_a_running_script_adds_during_an_import_come_with_the_next(write, path):
    def append_a_row(step):
        if step == "Storing m.csv":
            write("m.csv", "id,response\n1,B\n2,A\n")

    files = [write("q.csv", QUESTIONS), write("m.csv", "id,response\n1,B\n")]
    import_files(path, files, progress=append_a_row)
    assert import_files(path, files).changes == "1 new answer"
