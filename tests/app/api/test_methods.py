"""The methods that stand for commands give what those print."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cuelens
from cuelens.app.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::cuelens.CueLensWarning")


@pytest.fixture
def printed(opened, capsys):
    def printed(command, *arguments):
        assert not main([command, str(opened.path), *arguments, "--json"])
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return printed


def as_json(entries):
    assert entries
    return json.loads(json.dumps(entries))


def test_analyses_give_the_commands_tables(opened, printed):
    compared = opened.compare("alpha", "blind", by="task")
    assert as_json(compared["groups"]) == printed("compare", "alpha", "blind", "--by", "task")
    assert as_json(opened.audit()["findings"]) == printed("audit")
    assert as_json(opened.agreement("recorded", "rules")["sources"]) == printed("agreement", "recorded", "rules")
    board = opened.analyse("scoreboard", "is:choice", by="difficulty", each_person=True)
    flags = "--where", "is:choice", "--by", "difficulty", "--each-person"
    assert as_json(board["scoreboard"]) == printed("analyse", "scoreboard", *flags)
    assert compared.to_pandas().shared.tolist() == [entry["shared"] for entry in compared["groups"]]
    assert r"\begin{tabular}" in board.to_text(format="latex")
    with pytest.raises(cuelens.CueLensError, match="Use one of: groups, pair"):
        compared.to_pandas("nothing")


def test_an_analysis_with_nothing_to_show_says_what_it_lacks(opened):
    with pytest.warns(cuelens.CueLensWarning, match="No run has answered") as caught:
        assert opened.analyse("scoreboard", "task:nothing")["scoreboard"] == []
    assert caught[0].filename == __file__


def test_marks_are_one_step_that_can_be_undone_and_redone(opened, printed):
    assert opened.mark(np.array(["count", "hand"]), run="alpha", tag=["blur", "dark"], verdict="wrong") == 2
    marked = opened.rows()
    assert [(sorted(row["tags"]), row["verdict"]) for row in marked if row["tags"]] == [(["blur", "dark"], "wrong")] * 2
    assert opened.history() == printed("history")
    opened.undo()
    assert opened.questions("tag:blur") == []
    assert opened.redo()["did"].startswith("Redo.") and len(opened.questions("tag:blur tag:dark wrong:alpha")) == 2
    opened.mark(where="task:Tone", note="Listen", at=(1, "0:02"), star=True, status="dropped")
    assert [question["note"] for question in opened.questions("is:starred is:dropped")] == ["Listen"]
    assert opened.bulk_tag("later", "is:choice") == 2 and opened.bulk_tag("later", "id:hand", remove=True) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda study: study.mark(["count", "nothing"], tag="blur"),
        lambda study: study.mark("count"),
        lambda study: study.mark([], tag="blur"),
        lambda study: study.mark("count", run="alpha", verdict="fine"),
        lambda study: study.mark("count", note="Here", at=float("nan")),
        lambda study: study.change_run("alpha", name="other", frames="many"),
        lambda study: study.change_run("alpha", colour="red"),
        lambda study: study.sample("some", 2, ids=["count"]),
        lambda study: study.sample("some", 2, of="clips"),
        lambda study: study.export("out.html", by="smell"),
        lambda study: study.merge("nothing.cuelens"),
        lambda study: study.undo(),
    ],
)
def test_bad_arguments_raise_the_usual_error_and_change_nothing(opened, call):
    before = opened.path.read_bytes()
    with pytest.raises(cuelens.CueLensError):
        call(opened)
    assert opened.path.read_bytes() == before


def test_samples_and_changes_of_runs_are_the_commands(opened, printed):
    drawn = opened.sample("mine", 3, of="wrong", seed=4)
    assert drawn == printed("sample", "theirs", "--size", "3", "--of", "wrong", "--seed", "4")
    assert [member["question"] for member in opened.sample("named", ids=["why", "hand"])] == ["why", "hand"]
    runs = opened.change_run("alpha", name="first", frames=4, video=True)
    assert runs == printed("runs") and (runs[0]["run"], runs[0]["frames"]) == ("first", 4)
    assert opened.change_run("first", frames=None)[0]["frames"] is None


def test_a_colleagues_copy_merges_and_its_disagreement_is_listed(opened, printed, monkeypatch):
    opened.save_as("copy.cuelens")
    opened.mark("why", run="alpha", verdict="right")
    monkeypatch.setenv("CUELENS_USER", "Ann")
    with cuelens.open("copy.cuelens") as copy:
        copy.mark("why", run="alpha", verdict="wrong")
    assert opened.merge("copy.cuelens") == ["1 edit by Ann"]
    assert as_json(opened.disagreements()) == printed("merge")
    opened.undo_import()
    assert opened.disagreements() == []


def test_exports_and_charts_are_written(opened, qapp):
    opened.mark("hand", tag="blur")
    assert opened.export("reviews.csv", dry_run=True) and not Path("reviews.csv").exists()
    opened.export("reviews.csv", "tag:blur")
    assert "blur" in Path("reviews.csv").read_text()
    opened.export("figure.svg", question="tone", run="alpha", frames=[1, 1.5, 2])
    assert "What is the tone?" in Path("figure.svg").read_text()
    opened.analyse("scoreboard").save_chart("chart.png")
    with Image.open("chart.png") as chart:
        assert len(chart.getcolors(1 << 24)) > 20


def test_a_command_in_a_process_of_its_own_raises_its_cause(opened):
    with pytest.raises(cuelens.CueLensError, match=r"^window\.jpg: a snapshot is a PNG"):
        opened.snapshot("window.jpg", "count", time=1)
