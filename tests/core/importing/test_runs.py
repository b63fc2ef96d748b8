"""Changing runs after they have been imported."""

import json

import pytest
from click.testing import CliRunner

from cuelens.app.cli import cli
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from tests.support.reading import listed, runs_of, scores

HANDS = "id,question,A,B,answer\nh1,Which hand?,left,right,A\nh2,Which wrist?,left,right,B\n"
FEET = "id,question,A,B,answer\nf1,Which foot?,left,right,B\n"


@pytest.fixture
def command(write, path):
    files = [write("hands.csv", HANDS), write("feet.csv", FEET), write("two.csv", "id,response\nf1,A\n")]
    import_files(path, [*files, write("one.csv", "id,response\nh1,A\n"), write("blind.csv", "id,response\nh1,B\n")])
    return lambda name, *words: CliRunner().invoke(cli, [name, str(path), *words], catch_exceptions=False).stdout


def test_a_renamed_run_keeps_its_reviews_and_its_growing_file(command, write, path):
    command("mark", "h1", "--run", "one", "--verdict", "wrong", "--note", "lucky")
    command("runs", "one", "--name", "Big 7B")
    import_files(path, [write("one.csv", "id,response\nh1,A\nh2,B\n")])
    assert [row[1:] for row in listed(path, "run", "verdict", "note") if row[0] == "Big 7B"] == [
        ("wrong", "lucky"),
        ("right", ""),
    ]


def test_runs_on_one_dataset_that_differ_in_one_setting_are_twins(command):
    command("runs", "one", "--model", "big", "--video", "--frames", "8")
    command("runs", "blind", "--model", "Big", "--no-video", "--frames", "0")
    printed = command("runs", "two", "--model", "big", "--video", "--frames", "32", "--json")
    assert {entry["run"]: entry["twins"] for entry in map(json.loads, printed.splitlines())} == {
        "one": [{"run": "blind", "differs": "video"}],
        "blind": [{"run": "one", "differs": "video"}],
        "two": [],
    }


def test_joining_and_splitting_carry_reviews_and_later_imports(command, write, path):
    command("mark", "f1", "--run", "two", "--verdict", "right")
    command("runs", "one", "--join", "two")
    import_files(path, [write("two.csv", "id,response\nf1,A\n\n")])
    assert {(e["dataset"], e["correct"]) for e in scores(path) if e["run"] == "one"} == {("hands", 1), ("feet", 1)}
    assert list(runs_of(path)) == ["one", "blind"]
    command("runs", "one", "--split")
    assert listed(path, "run", "verdict", where="id:f1") == [("one (feet)", "right")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("one", "--join", "blind"), "both answer 1 question"),
        (("one", "--model", "big", "--name", "TWO"), 'a run called "two" already'),
        (("one", "--split"), "one dataset only"),
        (("--remove",), "Say which run"),
    ],
)
def test_a_change_that_cannot_be_made_changes_nothing(command, path, words, message):
    before = runs_of(path)
    with pytest.raises(CueLensError, match=message):
        command("runs", *words)
    assert runs_of(path) == before


def test_a_removed_run_is_hidden_until_it_is_restored_or_its_file_is_named(command, path, tmp_path):
    for bring_back in (lambda: command("runs", "one", "--restore"), lambda: import_files(path, [tmp_path / "one.csv"])):
        command("runs", "one", "--remove")
        import_files(path, [tmp_path])
        assert listed(path, "run", where="wrong:all id:h1") == [("blind",)]
        bring_back()
        assert listed(path, "run", where="id:h1") == [("one",), ("blind",)]
