"""The window, the commands and every export say the same of a case, and of the frames that its runs saw."""

import io
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from cuelens.core.cases import slides_for, summarise
from cuelens.core.export.page.writing import write_page
from cuelens.core.records import Shown, Status
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.widgets.render.figure import write_figure, write_panels
from cuelens.widgets.render.figure_formats import svg
from cuelens.widgets.render.figure_options import EVEN, FigurePanel, PageSetup
from cuelens.widgets.render.movie_text import slide_text
from tests.support.browsing import Browser
from tests.support.cases import answer, picture_at, reword, svg_frames, svg_text, write_every_kind, write_unanswered
from tests.support.clips import number_on, write_clip
from tests.support.driving import go_to, press
from tests.support.scenes import view
from tests.support.studies import cli_json

pytestmark = [pytest.mark.usefixtures("qapp"), pytest.mark.xdist_group("browser")]

TALLY = [
    ("A. left", "Reference · 1 person · 2 models"),
    ("B. right", "1 person · 1 model"),
    ("C. both", "nobody"),
    ("No option read", "2 models"),
    ("Repeats differ", "1 model"),
]
MODELS, PEOPLE = "2 of 8 right, 4 unscored", "1 of 4 right, 2 unscored"
HEADLINES = {
    "outdated": "Stale",
    "repeats": "Right: A. left",
    "shuffled": "Right: A. left",
    "mistaken": "Wrong: B. right",
    "refuses": "Refused",
    "cut": "Unparsed (cut off)",
    "failed": "No reply (the call failed)",
    "torn": "Wrong: B. right",
}

MISSED = "(none in the question's interval)"


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    return write_every_kind(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.driver.quit()


def case_of(path, key="mixed", *names):
    with Study(path) as study:
        runs = [study.catalog.find_run(name) for name in names]
        return summarise(study, slides_for(study, [study.catalog.find_question(key)]), runs)[0]


def movie_text(case):
    with theme.fixed("dark"):
        return svg_text(io.BytesIO(svg([slide_text(case, 1240, 400)[0]])))


def test_the_commands_give_the_verdicts_and_shares_that_a_case_is_summed_up_from(every_kind):
    case = case_of(every_kind)
    scores = {entry["run"]: entry for entry in cli_json("score", every_kind, "--where", "id:mixed")}
    rows = cli_json("rows", every_kind, "--where", "id:mixed")
    assert set(scores) == {*HEADLINES, "ali", "bea", "cem", "dana"}
    assert (scores["repeats"]["correct"], scores["torn"]["correct"], scores["outdated"]["unscored"]) == (0.8, 0, 1)
    for summary in (*case.models, *case.people):
        score, listed = scores[summary.run.name], [row for row in rows if row["run"] == summary.run.name]
        assert (summary.outcome == "right", summary.outcome.scored) == (score["correct"] > 0.5, score["unscored"] < 0.5)
        shown = listed[summary.answer.repeat]
        assert (shown["verdict"], shown["extracted"]) == (summary.outcome, summary.answer.assessment.reading)


def test_the_answers_pane_counts_every_kind_of_answer(open_window, every_kind):
    window = open_window(every_kind)
    pane = window.answers
    window.selection.set_pins([run.uid for run in window.selection.models])
    assert [(chip.words.text(), chip.count.text()) for chip in pane.tally.chips] == TALLY
    assert pane.summary.text() == f"Models: {MODELS}"
    assert f"{pane.people.score.text()}, {pane.people.text.toPlainText()}".startswith(PEOPLE)
    assert {card.run.name: card.headline.text() for card in pane.cards} == HEADLINES
    assert [card.repeats.text() for card in pane.cards if card.repeats.isVisible()] == ["4 of 5 right", "0 of 2 right"]
    go_to(window, "open")
    assert (pane.summary.text(), pane.people.score.text()) == ("Models: 6 unscored", "1 unscored")


def test_the_review_panel_gives_no_score_for_a_run_of_which_nothing_is_judged(open_window, every_kind):
    window = open_window(every_kind)
    assert window.review_cursor.answer.run.name == "outdated"
    assert "Not judged; 1 unscored" in [label.text() for label in window.findChildren(QLabel)]


def test_the_presenter_agrees_with_the_answers_pane(open_window, every_kind):
    window = open_window(every_kind)
    uids = {run.name: run.uid for run in window.selection.models}
    window.selection.set_pins([uids[name] for name in ("repeats", "shuffled", "cut", "outdated", "refuses", "torn")])
    press(window, "F5", "Right", "Right", "Right")
    words = " ".join(window.modes.presenter.sheet.toPlainText().replace("\ufffc", "").split())
    for phrase in (
        f"4 people: {PEOPLE}",
        "repeats Right; 4 of 5 repeats right A. left",
        "shuffled Right The answer is C. options shuffled, so its C is A",
        "cut Unparsed (cut off)",
        "outdated Stale",
        "0 of 2 other runs right, 1 unscored",
    ):
        assert phrase in words
    press(window, "Right", "Right", "Right", "Right")
    words = window.modes.presenter.sheet.toPlainText()
    assert "1 other run unscored" in words
    assert "0 of" not in words


def test_the_page_agrees_with_the_answers_pane(browser, every_kind, tmp_path):
    write_page([case_of(every_kind), case_of(every_kind, "open")], tmp_path / "a.html", "Cases")
    browser.open(tmp_path / "a.html")
    browser.click(".more summary")
    assert list(zip(browser.texts(".options .words"), browser.texts(".options .count"), strict=True)) == TALLY
    assert (browser.text("h3"), browser.text(".people h4")) == (f"Models {MODELS}", f"People {PEOPLE}")
    assert dict(zip(browser.texts(".model h4"), browser.texts(".model > .headline span"), strict=True)) == HEADLINES
    assert "4 of 5 repeats right" in browser.texts(".model .repeated")
    browser.press("j")
    assert (browser.text("h3"), browser.text(".people h4")) == ("Models 6 unscored", "People 1 unscored")
    assert browser.complaints() == []


def test_the_figure_agrees_with_the_answers_pane(every_kind, tmp_path):
    panels = [FigurePanel(case_of(every_kind, key), runs=tuple(range(8))) for key in ("mixed", "open")]
    write_panels(panels, PageSetup(), tmp_path / "a.svg")
    mixed, _, unjudged = svg_text(tmp_path / "a.svg").partition("(b)")
    for phrase in (
        f"People stale ×1, A ×1, B ×1, no reply ×1 ({PEOPLE})",
        "repeats A (read as A. left; 4 of 5 repeats right)",
        "shuffled The answer is C. (read as A. left; options shuffled, so its C is A)",
        "outdated B (stale)",
        "refuses I cannot tell. (refused)",
        "cut It could be B, or (unparsed; cut off)",
        "failed (empty reply) (the call failed)",
    ):
        assert phrase in mixed
    assert "removed" not in mixed
    assert "(1 unscored)" in unjudged
    assert "0 of" not in unjudged


def test_the_movie_agrees_with_the_answers_pane(every_kind):
    assert f"Models: {MODELS}" in movie_text(case_of(every_kind))
    words = movie_text(case_of(every_kind, "mixed", "repeats", "outdated", "cut"))
    for phrase in (
        f"People {PEOPLE}",
        "repeats Right: A. left A 4 of 5 repeats right · Saw 4 frames",
        "outdated Stale",
        "cut Unparsed (cut off)",
    ):
        assert phrase in words
    unjudged = movie_text(case_of(every_kind, "open"))
    assert "Models: 6 unscored" in unjudged
    assert "0 of" not in unjudged


def test_a_question_that_the_scores_leave_out_says_so(every_kind, tmp_path):
    dropped = replace(case_of(every_kind), status=Status.DROPPED)
    write_figure([dropped], tmp_path / "a.svg")
    assert svg_text(tmp_path / "a.svg").startswith("(dropped question)")
    assert movie_text(dropped).startswith("(dropped question)")


def test_a_figure_shows_the_frames_that_the_run_saw_and_marks_any_others(every_kind, tmp_path):
    case, out = case_of(every_kind, "mixed", "repeats"), tmp_path / "a.svg"
    write_figure([case], out)
    assert svg_frames(out) == [15, 45, 75, 105]
    assert f"3.5 s repeats: saw these frames {MISSED}. The question is about 00:01.0 to 00:01.2." in svg_text(out)
    write_figure([case], out, frames=5)
    assert svg_frames(out) == [15, 30, 45, 75, 105]
    assert svg_text(out).startswith("0.5 s 1.0 s † 1.5 s 2.5 s 3.5 s † Not seen by repeats.")
    write_panels([FigurePanel(case, 3, seen_by=EVEN)], PageSetup(), out)
    assert svg_text(out).count("†") == 4
    assert f"repeats: saw none of these frames, but 4 others {MISSED}." in svg_text(out)


def test_a_figure_says_which_runs_saw_other_frames_none_or_unknown_ones(every_kind, tmp_path):
    write_figure([case_of(every_kind, "mixed", "refuses", "mistaken", "shuffled", "repeats")], tmp_path / "a.svg")
    assert svg_frames(tmp_path / "a.svg") == [0, 45, 119]
    assert (
        f"refuses: frames not recorded. mistaken: saw no video. shuffled: saw these frames {MISSED}. "
        f"repeats: saw only 1.5 s of these, and 3 more {MISSED}."
    ) in svg_text(tmp_path / "a.svg")


def test_a_figure_owns_up_to_reconstructed_changed_and_outdated_frames(tmp_path):
    path, out = write_unanswered(tmp_path), tmp_path / "a.svg"
    with Study(path) as study:
        answer(study, "outdated", "mixed", "A", frames=(1, 2, 3))
        reword(study, "mixed", "Which hand is it?")
        answer(study, "rule", "mixed", "A", settings={"sampling": "start", "frames": 40})
        answer(
            study,
            "turned",
            "mixed",
            "B",
            frames=(33, 999),
            shown=Shown(mirrored=True),
            fields={"recipe": {"mirrored": True}},
        )
    write_figure([case_of(path, "mixed", "outdated", "rule", "turned")], out)
    assert svg_frames(out) == [27, 30, 33, 36, 39]  # of the 40, those nearest the interval
    assert (
        "outdated: frames not known, as the question has changed since. "
        "rule: saw these frames, and 35 more (reconstructed, not recorded). "
        "turned: saw only 1.1 s of these, and 1 more (given to it mirrored; 1 of them not in this clip)."
    ) in svg_text(out)


def test_a_figure_takes_its_frames_from_the_view_that_the_run_saw(tmp_path):
    path = write_unanswered(tmp_path)
    with Study(path) as study:
        answer(study, "second", "mixed", "A", frames=(2, 11, 30), fields={"view": 1})
        answer(study, "first", "mixed", "A", frames=(2, 11, 30))
    case = case_of(path)
    views = (*case.clip.views, view(write_clip(tmp_path / "slow.mp4", 40, rate=10)))
    write_figure([replace(case, clip=replace(case.clip, views=views))], tmp_path / "a.svg")
    assert svg_frames(tmp_path / "a.svg") == [2, 11, 30]
    words = "0.2 s 1.1 s 3.0 s second: saw these frames. first: saw none of these frames, but 3 of another view."
    assert svg_text(tmp_path / "a.svg").startswith(words)


def test_a_page_shows_the_frames_that_each_run_saw_and_marks_others(browser, every_kind, tmp_path):
    write_page([case_of(every_kind, "mixed", "repeats", "shuffled", "mistaken", "refuses")], tmp_path / "a.html", "")
    browser.open(tmp_path / "a.html")
    assert browser.texts(".strip > p") == [
        f"repeats: saw 4 frames {MISSED}",
        f"shuffled: saw 3 frames {MISSED}",
        "mistaken: saw no video",
        "refuses: frames not recorded",
    ]
    links = browser.run(
        """return [...document.querySelectorAll(".stills use")].map(
            (use) => document.querySelector(use.getAttribute("href")).getAttribute("href"))"""
    )
    assert [number_on(picture_at(link)) for link in links] == [15, 45, 75, 105, 0, 45, 119]
    assert browser.text("#seen-by") == "not seen by repeats, shuffled, mistaken"
    browser.seek(1.5)
    assert browser.text("#seen-by") == "seen by repeats, shuffled"
    assert browser.complaints() == []
