"""A new format takes one class and one registration. The two readers here are written as a plug-in's would be."""

import tomllib

import pytest

from cuelens.app.cli import main
from cuelens.core.errors import FileError
from cuelens.core.export.cleaned import question_file_name
from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.core.study import Study, questions
from tests.support.cleaning import drop, everything, export
from tests.support.new_readers import QUIZ, PollReader, QuizReader, registered
from tests.support.reviewing import revise

POLL = "Poll of May\n\nticket;vote\nwave;B\nsit;B\n"


@pytest.fixture(autouse=True)
def new_readers():
    with registered(QuizReader(), PollReader()):
        yield


def test_a_folder_walk_finds_a_new_ending_and_a_new_table_is_found_under_its_title(write, path):
    write("in/door.quiz", QUIZ)
    report = import_files(path, [write("in/model.csv", POLL).parent])
    assert report.warnings == []
    with Study(path) as study:
        assert [(row["question"], row["verdict"]) for row in study.rows()] == [("wave", "right"), ("sit", "wrong")]


def test_the_commands_name_and_import_the_new_format(write, path, capsys):
    assert main(["import", "--help"]) == 0
    assert "Quiz" in capsys.readouterr().out
    assert main(["import", str(path), str(write("a.xyz", "x"))]) == 2
    assert ".quiz" in capsys.readouterr().err
    assert main(["import", str(path), str(write("a.quiz", QUIZ)), "--dataset", "a.quiz:val"]) == 0
    assert "Quiz" in capsys.readouterr().out
    with Study(path) as study:
        assert [stored.question.dataset for stored in questions.load(study.db).values()] == ["val", "val"]


def test_reviewed_questions_go_back_through_the_new_writer(write, path, tmp_path):
    import_files(path, [write("door.quiz", QUIZ)])
    with Study(path) as study:
        revise(study, "wave", text="Who waves first?")
        drop(study, "sit")
        out = tmp_path / question_file_name(study, everything(study))
        assert export(study, out) == []
        assert out.name == "door-cleaned.quiz"
        assert tomllib.loads(out.read_text()) == {
            "wave": {"ask": "Who waves first?", "pick": ["he", "she"], "key": "B"}
        }

        assert "plain table" in export(study, tmp_path / "o.csv")[0]
        (tmp_path / "door.quiz").unlink()
        with pytest.raises(FileError, match="only a plain table can be written"):
            export(study, out)


def test_a_file_that_the_reader_of_its_ending_does_not_recognise_is_refused_with_the_formats(write):
    with pytest.raises(FileError, match=r"a\.quiz: it is in none of the formats that CueLens reads: .*MimeQA.*Quiz"):
        detect.read(write("a.quiz", "words"))
