"""Undoing and redoing imports and merges."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from cuelens.app.cli import main
from cuelens.core.importing import import_files
from cuelens.core.records import Outcome, Question, Reply, Verdict, VerdictSource
from cuelens.core.review import changes, steps
from cuelens.core.study import Study, answer_writing, operations, runs
from cuelens.core.study.answers import AnswerReader
from tests.support.reading import listed, questions_of

HEADER = "id,video,question,A,B,answer\n"
ROWS = ["door.mp4,Who knocks?,Ana,Ben,A", "cup.mp4,Which hand?,left,right,B", "dog.mp4,Is it wet?,yes,no,A"]
SAID = "id,response,correct\n1,A,1\n2,B,1\n3,B,0\n"


def table(rows):
    return HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(rows, 1))


LATER = {
    "a new run": {"n.csv": SAID},
    "a rerun": {"m.csv": SAID + "3,A,1\n"},
    "a correction": {"q.csv": table([ROWS[0].replace("knocks", "waves"), ROWS[1][:-1] + "A", ROWS[2]])},
    "another video": {"q.csv": table([ROWS[0].replace("door", "gate"), *ROWS[1:]])},
    "a renumbering": {"q.csv": table([*ROWS[1:], "sun.mp4,Is it day?,yes,no,A"])},
    "a field": {"d.csv": "id,difficulty\n1,hard\n"},
    "a dataset": {"o.csv": "id,video,question,response,answer\nx,x.mp4,Why?,So,So\n"},
    "waiting answers": {"w.csv": "id,response\nzz,A\n"},
}


def dump(path):
    """Every row that the study holds, but for the history of its imports."""
    with closing(sqlite3.connect(path)) as db:
        names = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        names -= {"meta", "operations", "changed_rows"}
        return {name: sorted(db.execute(f"SELECT * FROM {name}"), key=repr) for name in names}


@pytest.fixture
def run(path, capsys):
    def run(command, *arguments, status=0):
        capsys.readouterr()
        assert main([command, str(path), *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def reviewed(path, write, run):
    import_files(path, [write("q.csv", table(ROWS)), write("m.csv", SAID)])
    run("mark", "2", "--run", "m", "--tag", "blur")


@pytest.mark.parametrize("kind", LATER)
def test_undo_and_redo_give_back_every_row(path, write, run, kind):
    before = dump(path)
    run("import", *(write(name, text) for name, text in LATER[kind].items()))
    after = dump(path)
    assert after != before
    for flag, expected in [("--undo", before), ("--redo", after)] * 2:
        run("history", flag)
        assert dump(path) == expected


def test_steps_and_imports_are_undone_and_redone_in_their_order(path, write, run):
    def state():
        return listed(path, "run", "question", "verdict", "tags")

    states = [state()]
    for command in (
        ["import", write("n.csv", SAID)],
        ["mark", "1", "--run", "n", "--verdict", "wrong"],
        ["import", write("q.csv", LATER["a renumbering"]["q.csv"])],
        ["mark", "1", "--tag", "dark"],
    ):
        run(*command)
        states.append(state())
    for expected in states[-2::-1]:
        run("history", "--undo")
        assert state() == expected
    for expected in states[1:]:
        run("history", "--redo")
        assert state() == expected
    events = [json.loads(line) for line in run("history", "--json").out.splitlines()]
    assert events[1]["did"].startswith("Redo. Imported q.csv: ")


def test_reviews_made_since_stay_with_their_questions(path, write, run):
    run("import", write("q.csv", LATER["a renumbering"]["q.csv"]))
    run("mark", "1", "--note", "the hand is hidden")
    run("mark", "3", "--tag", "of the new question")
    with Study(path) as study:
        question = Question("", "Who leaves?", references=("Ana",), dataset="q")
        steps.commit(study, steps.step_of([changes.addition(study.db, question, 1)]))
    run("history", "--undo-import")
    assert listed(path, "question", "note", "tags") == [
        ("1", "", []),
        ("2", "the hand is hidden", ["blur"]),
        ("3", "", []),
    ]
    assert [question.text for question in questions_of(path)][2:] == ["Is it wet?", "Who leaves?"]
    with Study(path) as study:
        assert study.catalog.size == 4


def test_an_answer_given_to_the_corrected_question_is_kept_and_is_stale_once_that_is_undone(path, write, run):
    run("import", write("q.csv", LATER["a correction"]["q.csv"]))
    with Study(path) as study:
        with study.transaction():
            asked = runs.add(study.db, "asked", "model", "here")
        answer_writing.add_answer(study, asked, answer_writing.NewAnswer(1, 1, Reply("A")))
    run("history", "--undo")
    assert listed(path, "run", "verdict", where="id:1") == [("m", "right"), ("asked", "stale")]


@pytest.mark.parametrize("kind", ["a new run", "a rerun"])
def test_an_import_whose_answers_have_been_judged_since_is_not_undone(path, write, run, kind):
    run("import", *(write(name, text) for name, text in LATER[kind].items()))
    with Study(path) as study:
        answer = list(AnswerReader(study.db).answers(study.catalog.runs[-1]))[-1]
        answer_writing.add_verdict(study, answer, 0, Verdict(VerdictSource.JUDGE, Outcome.RIGHT, "a judge"))
    before = dump(path)
    assert "have been judged" in run("history", "--undo", status=2).err
    assert dump(path) == before


def test_a_merge_is_undone_and_what_was_edited_over_it_stays(path, write, run, monkeypatch):
    other = shutil.copy(path, path.with_stem("other"))
    with monkeypatch.context() as as_ben:
        as_ben.setenv("CUELENS_USER", "Ben")
        import_files(other, [write("n.csv", SAID)])
        main(["mark", str(other), "1", "--tag", "dark", "--status", "dropped"])
    run("mark", "1", "--status", "accepted")
    before = dump(path)
    run("merge", other)
    assert {name for (name,) in listed(path, "run")} == {"m", "n"}
    run("history", "--undo")
    assert dump(path) == before
    run("history", "--redo")
    run("mark", "1", "--status", "open", "--note", "mine")
    run("history", "--undo-import")
    assert listed(path, "run", "tags", "note", "status", where="id:1") == [("m", [], "mine", "")]
    assert run("merge", "--json").out == ""


def test_an_import_that_changes_nothing_is_no_step(path, write, run):
    run("import", write("n.csv", SAID))
    run("import", write("n.csv", SAID), "--dataset", "q")
    run("history", "--undo")
    assert {name for (name,) in listed(path, "run")} == {"m"}


def test_a_folder_that_is_opened_again_does_not_bring_back_what_was_undone(path, write, run, tmp_path):
    run("import", write("more/n.csv", SAID).parent)
    run("history", "--undo")
    report = import_files(path, [tmp_path / "q.csv", tmp_path / "more"], reopening=True)
    assert "its import was undone" in " ".join(report.warnings)
    assert {name for (name,) in listed(path, "run")} == {"m"}
    run("import", tmp_path / "more")
    assert {name for (name,) in listed(path, "run")} == {"m", "n"}


def test_an_import_is_undone_in_a_copy_that_was_saved_elsewhere(path, write, run, tmp_path):
    write("door.mp4", "one"), write("gate.mp4", "two")
    run("import", tmp_path / "q.csv")
    run("import", write("q.csv", LATER["another video"]["q.csv"]))
    (tmp_path / "far").mkdir()
    with Study(path) as study:
        study.save_as(copy := tmp_path / "far" / "s.cuelens")
    assert main(["history", str(copy), "--undo"]) == 0
    assert "../door.mp4" in [view[4] for view in dump(copy)["views"]]


def test_only_the_newest_imports_keep_their_old_rows(path, write, run, monkeypatch):
    monkeypatch.setattr(operations, "MOST_KEPT", 2)
    for level in "xyz":
        run("import", write("d.csv", f"id,level\n1,{level}\n"))
    assert len(listed(path, "run", where="level:z")) == 1
    with Study(path) as study:
        assert study.db.execute("SELECT DISTINCT changeset FROM changed_rows").fetchall() == [(2,), (3,)]


def test_a_review_stays_with_its_question_through_undos_and_redos_of_both(path, write, run):
    run("import", write("q.csv", table(ROWS[1:])))
    run("mark", "1~2", "--note", "of the lost one")
    for flag in ("--undo-import", "--undo", "--redo", "--redo"):
        run("history", flag)
    assert listed(path, "question", "note") == [("1~2", "of the lost one"), ("1", ""), ("2", "")]


def test_reviews_of_an_undone_file_return_with_redo_and_pass_to_no_other_question(path, write, run):
    def other(text):
        return write("more/o.csv", f"id,question,answer,response\nx,{text},So,So\n")

    run("import", other("Why?"))
    run("mark", "x", "--note", "mine")
    run("history", "--undo-import")
    run("history", "--redo")
    assert listed(path, "note", where="id:x") == [("mine",)]
    run("history", "--undo-import")
    run("import", other("Who else is there?"))
    assert listed(path, "note", where="id:x") == [("",)]
