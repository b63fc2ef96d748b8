"""What a notebook is given to display. tests/system runs the example notebook in a real kernel."""

import base64
import io
import re
from html import unescape

import av
import pytest

import cuelens
from cuelens.app.api.notebook import markup
from cuelens.core.importing import import_files
from tests.support.browsing import Browser
from tests.support.extras import TYPED


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Fifty runs that fail on one task. Every name that a user can choose has markup in it."""
    folder = tmp_path_factory.mktemp("planted")
    questions = [f"q{number},{TYPED if number % 2 else 'Other'},Is it {number}?,yes,no,A" for number in range(80)]
    answers = [f"q{number},{TYPED} {run},{'AB'[number % 2]}" for number in range(80) for run in range(50)]
    (folder / "questions.csv").write_text("\n".join(["id,task,question,A,B,answer", *questions]))
    (folder / "answers.csv").write_text("\n".join(["id,model,response", *answers]))
    import_files(folder / "s.cuelens", sorted(folder.iterdir(), reverse=True))
    with cuelens.open(folder / "s.cuelens") as study:
        yield study


@pytest.fixture
def browser(tmp_path):
    browser = Browser(tmp_path / "profile")
    yield browser
    browser.driver.quit()


def test_in_a_browser_text_stays_text_charts_follow_the_theme_and_the_clip_plays(
    planted, with_extras, browser, tmp_path
):
    with cuelens.open(with_extras) as study:
        case = study.case("q", run="theirs")
    analysis = cuelens.AnalysisResult("Both", planted.analyse("findings").tables + planted.analyse("position").tables)
    outputs = "".join(shown._repr_html_() for shown in (case, planted, analysis))
    (page := tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{outputs}', encoding="utf-8")
    browser.driver.get(page.as_uri())

    assert f"{TYPED} 0" in browser.texts("th") and TYPED in browser.texts(".card code")[0]
    visible = (
        "return [...document.images].filter(one => one.checkVisibility() && one.naturalWidth).map(one => one.className)"
    )
    light = browser.run(visible)
    assert light == ["light"] * 2 and browser.run("return window.ran") is None
    browser.run("document.body.dataset.jpThemeLight = false")
    assert browser.run(visible) == ["dark"] * 2

    browser.driver.switch_to.frame(0)
    browser.settle()
    assert TYPED in browser.text(".note") and browser.texts(".model h4") == ["theirs"] and browser.texts(".tries")
    start = browser.run("return document.querySelector('video').currentTime")
    browser.find("#toggle").click()
    browser.wait(f"return document.querySelector('video').currentTime > {start} + 0.1")
    assert browser.run("try { return !!parent.document } catch { return false }") is False
    assert browser.complaints() == []


def test_long_tables_are_cut_and_say_so(planted):
    for shown in (planted._repr_html_(), repr(planted.analyse("scoreboard"))):
        assert "Not shown: 11 more lines." in shown and len(shown) < 50_000


def test_only_the_start_of_a_long_clip_is_kept(sample, monkeypatch):
    monkeypatch.setattr(markup, "_MOST_SECONDS", 2.0)
    with cuelens.open(sample) as study:
        shown = study.case("count")._repr_html_()
    blocks = map(base64.b64decode, re.findall(r'id="block-\d+">([^<]+)', unescape(shown)))
    with av.open(io.BytesIO(next(block for block in blocks if b"ftyp" in block[:12]))) as video:
        assert video.duration / 1e6 == pytest.approx(2.0, abs=0.1)
    assert "lasts 00:04, of which the first 00:02 is here" in shown


def test_a_case_prints_as_plain_text_after_its_study_is_closed(sample):
    with cuelens.open(sample) as study:
        case = study.case("count", run="blind")
        with pytest.raises(cuelens.CueLensError, match='no question "q99"'):
            study.case("q99")
    assert repr(case).splitlines()[1:] == [
        "How many squats?",
        "A. one   B. two   C. three",
        "Reference: B. two",
        "blind – Wrong: A. one – 'A'",
        "People: 2 of 3 right",
    ]
    assert study._repr_html_() is None


def test_an_empty_study_displays(path):
    with cuelens.open(path) as study:
        assert "0 questions · 0 model runs" in study._repr_html_()
