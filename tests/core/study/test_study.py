"""The study file: its transactions, its copies, and the upgrading of older formats."""

import filecmp
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cuelens.core.demo import write_demo
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.importing import import_files
from cuelens.core.inference.given_pictures import stored_copies
from cuelens.core.query.outcomes import LAYOUT
from cuelens.core.records import Outcome
from cuelens.core.review.history import history
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, clips, migrations, outcomes
from cuelens.core.study.answers import AnswerReader
from tests.support.folders import STUDIES
from tests.support.reviewing import answer_as, undo


def test_scores_count_unscored_answers_in_the_total(sample):
    with Study(sample) as study:
        scores = {entry["run"]: entry for entry in study.score()}
        by_task = {(entry["run"], entry["group"]): entry for entry in study.score(by="task")}
    figures = {run: (e["correct"], e["total"], e["unscored"], e["coverage"]) for run, e in scores.items()}
    assert figures == {
        "alpha": (2, 4, 1, 1), "blind": (0, 4, 2, 1), "judged": (2, 3, 0, 0.75),
        "p1": (2, 2, 0, 0.5), "p2": (1, 2, 0, 0.5), "p3": (0, 1, 0, 0.25),
    }  # fmt: skip
    assert (scores["p1"]["kind"], scores["alpha"]["accuracy"]) == ("human", 0.5)
    assert (by_task["alpha", "Tone"]["f1"], by_task["blind", "Tone"]["f1"]) == (1, 0)
    assert "f1" not in by_task["alpha", "Counting"]


def verdicts_on(study, question, run):
    sources = ("final", "reviewer", "recorded", "rules")
    return [next(row["verdict"] for row in study.rows(f"id:{question}", s) if row["run"] == run) for s in sources]


def test_a_reviewer_outranks_the_file_without_overwriting_it(sample):
    with Study(sample) as study:
        assert verdicts_on(study, "hand", "judged") == ["right", "unjudged", "right", "wrong"]
        mark(
            study,
            [2],
            study.catalog.find_run("judged"),
            verdict=Outcome.WRONG,
            tags=["judge slip"],
            note="B is not C",
        )
    with Study(sample) as study:
        assert verdicts_on(study, "hand", "judged") == ["wrong", "wrong", "right", "wrong"]
        assert [entry["correct"] for entry in study.score() if entry["run"] == "judged"] == [1]
        marked = [(row["run"], row["tags"], row["note"]) for row in study.rows('tag:"judge slip"') if row["tags"]]
        assert marked == [("judged", ["judge slip"], "B is not C")]


def test_changing_ones_mind_is_no_dispute_but_differing_reviewers_are(sample):
    with Study(sample) as study:
        run = study.catalog.find_run("alpha")
        for verdict in (Outcome.WRONG, Outcome.RIGHT):
            mark(study, [4], run, verdict=verdict, author="one")
        assert not study.rows("is:disputed")
        mark(study, [4], run, verdict=Outcome.WRONG, author="two")
        assert {row["question"] for row in study.rows("is:disputed")} == {"why"}
        assert verdicts_on(study, "why", "alpha")[0] == "wrong"
        assert study.db.execute("SELECT count(*) FROM edits").fetchone() == (3,)
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            study.db.execute("DELETE FROM edits")


def test_a_second_connection_sees_new_answers(sample):
    with Study(sample) as reader, Study(sample) as writer:
        assert len(reader.score()) == 6
        answer_as(writer, "p4", 1, "B")
        assert [(entry["run"], entry["correct"]) for entry in reader.score()][-1] == ("p4", 1)


def test_outcomes_from_other_rules_are_worked_out_again(sample):
    with Study(sample) as study:
        expected = study.score()
        study.db.execute("UPDATE outcomes SET version = 'old', packed = zeroblob(?)", (LAYOUT.itemsize,))
    with Study(sample) as study:
        assert study.score() == expected
        assert not outcomes.outdated(study.db, study.catalog.runs)


def test_so_they_are_in_a_study_that_cannot_be_written(sample, monkeypatch):
    with Study(sample) as study:
        expected = study.score()
        study.db.execute("UPDATE outcomes SET version = 'old', packed = zeroblob(7)")
    before = sample.read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # root may write to anything
    with Study(sample) as study:
        assert study.score() == expected
    assert sample.read_bytes() == before


def test_save_as_leads_to_the_same_files(sample, tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    with Study(sample) as study:
        study.save_as(tmp_path / "far/away/copy.cuelens")
        with Study(tmp_path / "far/away/copy.cuelens") as copy:
            assert clips.load(copy, 1) == clips.load(study, 1)
            assert copy.rows() == study.rows()
            assert not any(Path(path).is_absolute() for (path,) in copy.db.execute("SELECT path FROM views"))


def test_a_migration_runs_once_and_keeps_the_old_file(sample):
    steps = (*migrations.STEPS, lambda db: db.execute("ALTER TABLE runs ADD COLUMN colour"))
    with closing(sqlite3.connect(sample, isolation_level=None)) as db:
        for _ in range(2):
            migrations.migrate(db, sample, False, steps)
        assert db.execute("PRAGMA user_version").fetchone() == (len(steps),)
        assert db.execute("SELECT count(*) FROM runs WHERE colour IS NULL").fetchone() == (6,)
    with Study(f"{sample}.v{len(migrations.STEPS)}.bak") as old:
        assert len(old.score()) == 6


def test_a_migration_that_fails_leaves_the_study_as_it_was(sample):
    before = sample.read_bytes()
    steps = (
        *migrations.STEPS,
        lambda db: db.execute("DELETE FROM answers"),
        lambda db: db.execute("nonsense"),
    )
    with (
        closing(sqlite3.connect(sample, isolation_level=None)) as db,
        pytest.raises(sqlite3.OperationalError),
    ):
        migrations.migrate(db, sample, False, steps)
    assert sample.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 99", "a newer CueLens"),
        ("PRAGMA application_id = 1", "not a CueLens study"),
        (None, "damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_read_is_refused_untouched(sample, change, cause):
    if change:
        with closing(sqlite3.connect(sample)) as db:
            db.execute(change)
    else:
        sample.write_bytes(sample.read_bytes()[:9000])
    before = sample.read_bytes()
    with pytest.raises(FileError, match=f"sample.cuelens: .*{cause}"):
        Study(sample, create=True)
    assert sample.read_bytes() == before


def test_a_full_disk_is_an_error_that_loses_nothing(sample):
    with Study(sample) as study:
        before = study.rows()
        study.db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(FileError, match="disk is full"):
            answer_as(study, "p4", 4, "long " * 10_000)
        assert study.rows() == before


def test_a_question_is_found_by_key_or_by_a_bare_id(sample):
    with Study(sample) as study:
        assert [study.catalog.find_question(name) for name in ("sample/tone", "tone")] == [3, 3]
        with pytest.raises(CueLensError, match='no question "other/tone"'):
            study.catalog.find_question("other/tone")


@pytest.mark.parametrize("name", ["format-3.cuelens", "reviews-1.csv"])
def test_a_study_of_format_3_and_its_table_of_reviews_open_whole(tmp_path, name):
    """They hold the sample study with each kind of review, and must never be written again."""
    path = shutil.copy(STUDIES / name, tmp_path / name)
    if path.suffix == ".csv":
        import_files(path := tmp_path / "new.cuelens", [tmp_path / name])
    with Study(path) as study:
        first = study.rows("set:few reel:Talk is:starred is:edited")[0]
        assert (first["verdict"], first["tags"], first["note"]) == ("stale", ["Visual Grounding"], "=see")
        assert [(row["run"], row["verdict"]) for row in study.rows("is:added")] == [("one", "right")]
        assert [(row["verdict"], row["status"]) for row in study.rows("id:hand")][:1] == [("right", "dropped")]
        assert not study.rows("is:disputed") and len(history(study)) == 13
        undo(study, "one", redo=True)
        assert study.rows("tag:undone")


def test_a_study_of_format_2_opens_with_its_try(tmp_path):
    """The file holds the sample study, one try and a judge's verdicts. It must never be written again."""
    with Study(shutil.copy(STUDIES / "format-2.cuelens", tmp_path)) as study:
        (attempt,) = AnswerReader(study.db).tries(study.catalog.find_run("alpha"))
        assert (attempt.label, attempt.response, attempt.assessment.reading) == ("Mirrored, options shuffled", "A", "B")
        assert len(stored_copies(study, attempt)) == 4 and study.rows("id:why")[0]["verdict"] == "wrong"


@pytest.mark.parametrize("writable", [True, False])
def test_a_study_of_format_1_opens_whole(tmp_path, monkeypatch, writable):
    """The file holds the sample study and one review. It must never be written again."""
    monkeypatch.setattr("os.access", lambda *_: writable)
    with Study(shutil.copy(STUDIES / "format-1.cuelens", tmp_path)) as study:
        old_file = tmp_path / ("format-1.cuelens.v1.bak" if writable else "format-1.cuelens")
        assert old_file.exists() if writable else filecmp.cmp(old_file, STUDIES / old_file.name, shallow=False)
        assert [(entry["run"], entry["correct"], entry["total"]) for entry in study.score()] == [
            ("alpha", 2, 4), ("blind", 0, 4), ("judged", 1, 3), ("p1", 2, 2), ("p2", 1, 2), ("p3", 0, 1),
        ]  # fmt: skip
        assert verdicts_on(study, "hand", "judged") == ["wrong", "wrong", "right", "wrong"]
        assert [(row["tags"], row["note"]) for row in study.rows() if row["note"]] == [(["judge slip"], "B is not C")]
        assert study.rows("difficulty:3")[0]["frames"] == [15, 45, 75, 105]
        assert [track.path for track in clips.load(study, 1).tracks] == [tmp_path / "clips" / "squat.h5"]


def test_a_copy_of_the_demo_leaves_nothing_else_behind(tmp_path):
    with Study(write_demo(tmp_path / "demo.cuelens")) as study:
        assert all(path.exists() for path in clips.video_paths(study))
    assert {path.name for path in tmp_path.iterdir()} == {"demo.cuelens", "demo-files"}
