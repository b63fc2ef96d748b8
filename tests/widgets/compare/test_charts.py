"""Compare's charts, by pointer and keys, and as saved pictures."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from cuelens.core.analysis.table import Cell, Chart, ResultTable, TableLine
from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark as mark_answers
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.widgets.compare.pictures import save_picture
from tests.support.driving import is_whole_on_screen, press
from tests.widgets.compare.test_compare import LEFT, listed_ids, show

LONG = "Qwen2.5-VL-72B-Instruct-AWQ_finetuned-on-mimeqa_lr1e-5_checkpoint-12000_" + "x" * 90
MARKUP = '<b>tiny</b> & <img src="x">'


@pytest.fixture
def chart(window):
    press(window, "Ctrl+2")
    return show(window, "position")[0].chart


def point_of(plot, name, column):
    mark = next(mark for mark in plot.marks if (mark.line.name, mark.column) == (name, column))
    return plot.mark_box(mark).center().toPoint()


def values_shown(chart):
    label = chart.plot.values_label
    return label.text() if is_whole_on_screen(label) else ""


def turn_wheel(plot, modifiers):
    point = QPointF(plot.view_box.sceneBoundingRect().center())
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(point, plot.mapToGlobal(point), QPoint(), QPoint(0, 240), buttons, modifiers, phase, False)
    QApplication.sendEvent(plot.viewport(), event)


def table_with(kind, names, values=(0.25, 0.75)):
    cells = [Cell(f"{value:.1%}", value, interval=(value - 0.1, value + 0.1)) for value in values]
    lines = [TableLine(name, cells) for name in names]
    return ResultTable("t", LONG, "Run", [MARKUP, LONG], lines, chart=Chart(kind, [0, 1], MARKUP))


def svg_of(table, folder):
    save_picture(table, folder / "chart.svg")
    return ElementTree.parse(folder / "chart.svg").getroot()


def test_a_bar_opens_its_questions(window, chart):
    QTest.mouseClick(chart.plot.viewport(), LEFT, pos=point_of(chart.plot, "judged", 2))
    assert (window.scope_bar.title.text(), listed_ids(window)) == ("judged picks C", ["count"])


def test_the_pointer_shows_a_bars_values_at_once(chart):
    QTest.mouseMove(chart.plot.viewport(), point_of(chart.plot, "judged", 2))
    first, last = values_shown(chart).splitlines()
    assert first.startswith("judged picks C: 50.0%") and last == "Click to open 1 question"


def test_a_bar_is_as_long_as_its_value_on_the_axis(chart):
    plot = chart.plot
    mark = next(mark for mark in plot.marks if (mark.line.name, mark.column) == ("judged", 2))
    row, picture = plot.mark_box(mark), plot.grab().toImage()
    filled = [
        x for x in range(plot.width()) if picture.pixelColor(x, int(row.center().y())) == theme.colour("series", 2)
    ]
    end = plot.view_box.mapSceneToView(QPointF(filled[-1] + 1, 0)).x()
    assert end * plot.value_axis.scale == pytest.approx(50, abs=1)


def test_the_keys_reach_zoom_and_open_a_bar(window, chart):
    window.pages.compare.sections[0].grid.setFocus()
    press(window, "Tab")
    assert chart.plot.hasFocus() and values_shown(chart).startswith("References picks A")
    press(window, "+")
    assert chart.plot.zoom is not None
    press(window, "0")
    assert chart.plot.zoom is None
    while not values_shown(chart).startswith("judged picks C") and chart.plot.current < len(chart.plot.marks) - 1:
        press(window, "Down")
    press(window, "Return")
    assert (window.scope_bar.title.text(), listed_ids(window)) == ("judged picks C", ["count"])
    press(window, "Backspace")
    assert chart.plot.hasFocus()


def test_a_drag_zooms_without_opening_anything_and_the_button_resets(window, chart):
    plot, start = chart.plot, point_of(chart.plot, "judged", 2)
    rows = [plot.mark_box(mark) for mark in plot.marks]
    assert not chart.reset.isEnabled()
    QTest.mousePress(plot.viewport(), LEFT, pos=start)
    for distance in (30, 60, 90):
        QTest.mouseMove(plot.viewport(), start - QPoint(distance, 5), delay=20)
    QTest.mouseRelease(plot.viewport(), LEFT, pos=start - QPoint(90, 5))
    low, high = plot.zoom
    assert window.pages.comparing and (high - low) * plot.pixels_per_value == pytest.approx(90, abs=2)
    assert [plot.mark_box(mark) for mark in plot.marks] == rows
    QTest.mouseClick(chart.reset, LEFT)
    assert plot.zoom is None and not chart.reset.isEnabled()


def test_the_wheel_zooms_only_with_ctrl(chart):
    turn_wheel(chart.plot, Qt.KeyboardModifier.NoModifier)
    assert chart.plot.zoom is None
    turn_wheel(chart.plot, Qt.KeyboardModifier.ControlModifier)
    assert chart.plot.zoom is not None


def test_a_chart_follows_its_tables_order_and_keeps_its_zoom_through_new_figures(window, chart, sample, qtbot):
    compare = window.pages.compare
    chart.plot.set_zoom((0.2, 0.4))
    chart.setFocus()
    compare.sections[0].grid.sort_by((2, False))
    with Study(sample) as study:
        mark_answers(study, [2], study.catalog.find_run("judged"), verdict=Outcome.WRONG)
    qtbot.waitUntil(lambda: compare.sections[0].chart is not chart, timeout=20_000)
    section = compare.sections[0]
    assert section.chart.plot.zoom == pytest.approx((0.2, 0.4)) and section.chart.plot.hasFocus()
    names = [line.name for line in section.grid.lines]
    assert list(dict.fromkeys(mark.line.name for mark in section.chart.plot.marks)) == names
    assert names != [line.name for line in section.table.lines]


def test_a_chart_takes_the_windows_theme(window, chart):
    assert chart.plot.grab().toImage().pixelColor(1, 1) == theme.colour("panel", of="dark")
    theme.apply("light")
    window.pages.compare.refresh()
    plot = show(window, "position")[0].chart.plot
    assert plot.grab().toImage().pixelColor(1, 1) == theme.colour("panel", of="light")


@pytest.mark.parametrize("kind", ["bars", "curves", None])
def test_an_svg_has_every_name_whole_and_as_text(qapp, tmp_path, kind):
    table = table_with(kind, [LONG + "a", MARKUP + "b"])
    table.chart = table.chart if kind else None
    root = svg_of(table, tmp_path)
    texts = [element for element in root.iter() if element.tag.endswith("}text")]
    written = "".join("".join(element.text.split()) for element in texts)
    assert written.count(LONG) == 3 and written.count(MARKUP.replace(" ", "")) == (3 if kind else 2)
    assert "…" not in written and not any(element.tag.endswith("}image") for element in root.iter())
    assert all(element.get("font-family").endswith("sans-serif") for element in texts)


@pytest.mark.parametrize("kind", ["bars", "curves"])
def test_a_chart_without_any_value_is_still_drawn(qapp, tmp_path, kind):
    table = table_with(kind, ["alpha"])
    table.lines[0].cells[:] = [Cell("Not judged"), Cell()]
    texts = {text.strip() for text in svg_of(table, tmp_path).itertext()}
    assert {"alpha", "0%", "100%"} <= texts and ("Not judged" in texts) == (kind == "bars")


def test_compare_loads_pyqtgraph_only_for_a_chart():
    code = "import sys, cuelens.widgets.compare.view; sys.exit('pyqtgraph' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_chart_is_dimmed_but_whole_while_new_figures_are_worked_out(window, chart):
    compare = window.pages.compare
    point = chart.plot.mapTo(compare, point_of(chart.plot, "judged", 2) - QPoint(chart.plot.width() // 4, 0))
    bright = compare.grab().toImage().pixelColor(point)
    compare._show_busy(True)
    dimmed = compare.grab().toImage().pixelColor(point)
    assert bright == theme.colour("series", 2) and theme.colour("panel").green() + 20 < dimmed.green() < bright.green()
    assert not chart.isAncestorOf(compare.childAt(point))
