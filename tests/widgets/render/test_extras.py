"""Evidence, tries, the joint plot, notes and tags in pages, movies and figures."""

import re
import shutil

import av
import numpy as np
import pytest

from cuelens.app.cli import main
from cuelens.core.cases import Extras, JointChoice, slides_for
from cuelens.core.export import exporting
from cuelens.core.study import Study
from cuelens.widgets.render import movie
from cuelens.widgets.render.drawing import draw
from cuelens.widgets.render.text import TextStyle
from tests.support.cases import reword, svg_pictures, svg_text
from tests.support.cues import write_cue
from tests.support.extras import SQUARE, TYPED
from tests.support.markers import MARKER, markers_in

pytestmark = pytest.mark.usefixtures("qapp")
EVERYTHING = Extras(evidence=True, tries=True, plot=JointChoice(), notes=True, tags=True)


@pytest.fixture
def export(with_extras, tmp_path, monkeypatch):
    """Exports the question. Returns the file, the markers in it or drawn into it, and what was said about it."""
    drawn, typeset = [], TextStyle._block
    monkeypatch.setattr(TextStyle, "_block", lambda *given: drawn.append(str(given[1])) or typeset(*given))
    monkeypatch.setattr(movie, "LEAST_SECONDS", 0)
    monkeypatch.setattr(movie, "CLOSING_SECONDS", 0.04)

    def export(name, extras=None, path=with_extras):
        drawn.clear()
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        with Study(path) as study:
            request = exporting.ExportRequest(slides_for(study, [1]), tmp_path / "out" / name, extras=extras)
            said = " ".join([*exporting.describe(study, request), *exporting.export(study, request, draw=draw)])
        return request.out, markers_in(tmp_path / "out") | {m[2:-2] for m in MARKER.findall(" ".join(drawn))}, said

    return export


def reddest(picture):
    """Where the picture is tinted most, from 0 to 1 across and down."""
    redness = picture[..., 0].astype(int) - picture[..., 1]
    down, across = np.nonzero(redness > 40)
    return across.mean() / picture.shape[1], down.mean() / picture.shape[0]


@pytest.mark.parametrize("name", ["a.html", "a.svg"])
@pytest.mark.parametrize(
    ("extras", "held", "words"),
    [
        (Extras(), set(), "It leaves out notes, tags, tries, evidence,"),
        (Extras(evidence=True), {"measured"}, "1 answer (1 by a stand-in)"),
        (Extras(tries=True), {"tried"}, "1 try"),
        (Extras(notes=True), {"note"}, "1 note"),
        (Extras(tags=True), {"tag"}, "1 tag"),
    ],
)
def test_an_export_holds_what_was_chosen_and_is_in_force_and_says_so(export, name, extras, held, words):
    _, markers, said = export(name, extras)
    assert markers == held and words in said


@pytest.mark.parametrize(("name", "held"), [("a.html", {"note", "tag"}), ("a.mp4", set()), ("a.pdf", set())])
def test_only_a_page_starts_with_notes_and_tags(export, name, held):
    assert export(name)[1] == held


def test_a_figure_shows_the_measured_run_first_with_its_heat_map_lanes_and_sentences(export):
    out, markers, _ = export("a.svg", EVERYTHING)
    text = svg_text(out)
    assert markers == {"measured", "tried", "note", "tag"} and TYPED in text
    assert re.search(r'Evidence of theirs for "A square", measured with the stand-in \w+ Regions at 1.7 s', text)
    assert "Without one frame ↓80 One stretch alone" in text and "The largest fall is without frame 17" in text
    assert "No video, prompt edited, by the stand-in" in text and "Wrong: A. Nothing" in text
    assert re.search(r"\w+ height \(0\.\d\d to \d\.\d\d m\) seen by theirs", text)
    assert reddest(svg_pictures(out)[-1]) == pytest.approx(SQUARE, abs=0.07)


def test_a_movie_has_the_heat_map_on_its_video_and_closes_with_the_rest(export, monkeypatch):
    painted, paint = [], movie.MovieSlide.picture_at
    monkeypatch.setattr(movie.MovieSlide, "picture_at", lambda slide, *at: painted.append(slide) or paint(slide, *at))
    out, markers, _ = export("a.mp4", EVERYTHING)
    assert markers == {"measured", "tried", "note", "tag"}
    with av.open(out) as file:
        pictures = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    pane = painted[0].video
    first = pictures[0][pane.top() : pane.bottom(), pane.left() : pane.right()]  # of frame 16, which has no square
    assert reddest(first)[0] == pytest.approx(SQUARE[0], abs=0.07) and len(pictures) > len(painted)


@pytest.mark.parametrize("change", ["video", "question"])
def test_what_no_longer_holds_is_not_exported(export, with_extras, tmp_path, change):
    path = shutil.copytree(with_extras.parent, tmp_path / "copy") / with_extras.name
    if change == "video":
        write_cue(path.with_name("clip.mp4"), frames=[27])
    else:
        with Study(path) as study:
            reword(study, "q", "Is anything blue?")
    _, markers, said = export("a.svg", Extras(evidence=True, tries=change == "question"), path)
    assert markers == set() and "no evidence, as none is current" in said


def test_a_joint_that_the_body_lacks_is_named_in_a_warning(export):
    out, _, said = export("a.svg", Extras(plot=JointChoice("tail")))
    assert 'has no joint "tail" to plot. It has' in said and "height" not in svg_text(out)


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("a.html --no-notes --no-tags", 0, "leaves out notes, tags, tries, evidence"),
        ("a.gif --by frames --tries --joint left_knee:angle --notes --tags", 0, "1 try; the joint plot"),
        ("a.pdf --by sound", 0, "no evidence"),
        ("a.pdf --for Z", 2, 'has no answer "Z"'),
        ("a.pdf --joint head:colour", 2, "Choose one of: height"),
        ("a.csv --evidence", 2, "are for pages, movies and figures"),
    ],
)
def test_the_command_has_a_flag_for_each(with_extras, tmp_path, capsys, flags, code, words):
    name, *flags = flags.split()
    assert main(["export", str(with_extras), "--out", str(tmp_path / name), "--dry-run", *flags]) == code
    assert words in "".join(capsys.readouterr())
