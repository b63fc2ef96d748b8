"""A new analysis takes one definition and one registration, and then works in the commands, Python and the window."""

import json

import pytest

from cuelens.app.cli import main
from cuelens.core.analysis import ANALYSES, Analysis, Needs, RunChoice, analyse
from cuelens.core.analysis.table import Chart, ResultTable, TableLine, count_cell
from tests.support.driving import press
from tests.widgets.compare.test_compare import click_cell, listed_ids, show


def answered_tables(data):
    table = ResultTable("answered", "Questions answered", "Run", ["Answered"], chart=Chart("bars", [0], "", "number"))
    for respondent in data.requested or data.models:
        questions = data.answered(respondent)
        table.lines.append(TableLine(respondent.name, [count_cell(questions)], respondent.runs))
        table.entries.append({"run": respondent.name, "answered": len(questions)})
    return [table]


@pytest.fixture(autouse=True)
def registered():
    needs = Needs(runs=(RunChoice("Model", "Every model"),))
    analysis = Analysis("reach", "Reach", "Scores", "questions per run", ("answered",), answered_tables, needs)
    ANALYSES.register(analysis.name, analysis)
    yield
    ANALYSES.unregister(analysis.name)


def test_the_command_lists_prints_and_draws_it(qapp, sample, study, tmp_path, capsys):
    assert main(["analyse", "--help"]) == 0
    assert "questions per run [answered]" in capsys.readouterr().out
    chart = tmp_path / "chart.svg"
    assert main(["analyse", str(sample), "reach", "--run", "judged", "--json", "--chart", str(chart)]) == 0
    entries = [json.loads(capsys.readouterr().out)]
    assert entries == [{"run": "judged", "answered": 3}] == analyse(study, "reach", runs="judged")["answered"]
    assert ">judged<" in chart.read_text()
    assert main(["analyse", str(sample), "reach", "--by", "task"]) == 2
    assert '"reach" takes no "by"' in capsys.readouterr().err


def test_compare_lists_it_in_its_section_with_only_the_controls_that_it_needs(window):
    press(window, "Ctrl+2")
    compare = window.pages.compare
    titles = [compare.list.item(row).text() for row in range(compare.list.count())]
    assert titles[titles.index("Two runs") :][:3] == ["Two runs", "Reach", "VERDICTS"]
    assert show(window, "reach")[0].chart is not None
    (dropdown,) = (dropdown for dropdown in compare.controls.dropdowns.values() if dropdown.isVisible())
    assert (dropdown.words.text(), dropdown.box.currentText()) == ("Model", "Every model")
    dropdown.box.setFocus()
    press(window, "Down", "Down", "Down")
    assert [line.name for line in compare.sections[0].table.lines] == ["judged"]
    click_cell(compare.sections[0], "judged", "Answered")
    assert listed_ids(window) == ["count", "hand", "why"]
