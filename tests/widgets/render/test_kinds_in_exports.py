"""Each kind of answer in figures and movies."""

import av
import pytest

from cuelens.core.cases import slides_for, summarise
from cuelens.core.export import exporting
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.widgets.render import movie
from cuelens.widgets.render.drawing import draw
from tests.support.answer_kinds import write_kinds
from tests.support.cases import svg_text

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    return write_kinds(tmp_path_factory.mktemp("kinds"))


def export(path, out, rows):
    with Study(path) as study:
        exporting.export(study, exporting.ExportRequest(slides_for(study, rows), out), draw=draw)
    return out


def test_a_figure_has_spans_tolerances_options_and_pairs(kinds, tmp_path):
    text = svg_text(export(kinds, tmp_path / "kinds.svg", [1, 2, 4, 5]))
    wanted = ["IoU 0.60", "no span: refused", "2.5 ± 0.5", "B. arm → A. head → C. leg", "pair wrong: 1 of 2 right"]
    assert [words for words in wanted if words not in text] == []
    assert "dana" not in text and "Does the person stand?" not in text


def test_a_movie_plays_all_the_spans_and_draws_each_where_it_is(kinds, tmp_path, monkeypatch):
    monkeypatch.setattr(movie, "LEAST_SECONDS", 0)
    with Study(kinds) as study:
        assert summarise(study, slides_for(study, [1]))[0].interval(4) == (0.5, 3.5)
    with av.open(export(kinds, tmp_path / "lift.mp4", [1])) as file:
        picture = next(file.decode(video=0)).to_ndarray(format="rgb24").astype(int)

    def widest_row(*colour):
        """Returns where the longest stretch of a colour starts and ends."""
        is_colour = (abs(picture - theme.colour(*colour, of="dark").getRgb()[:3]) < 24).all(axis=2)
        across = is_colour[is_colour.sum(axis=1).argmax()].nonzero()[0]
        return across[0], across[-1]

    (start, end), late = widest_row("good"), widest_row("runs", 0)  # the reference is from 1 to 3 s
    assert [1 + 2 * (x - start) / (end - start) for x in late] == pytest.approx([2.5, 3.5], abs=0.05)
