"""Turns marks into Qt's rich text. Each is a link, whose address `mark_at` turns back into the mark."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cuelens.core.evidence.records import EvidenceKind
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.viewers.video.evidence_overlay import effect_colour

if TYPE_CHECKING:
    from cuelens.core.evidence.display import DrawnMark, EvidenceDisplay

MarkedSpan = tuple[tuple[int, int], "DrawnMark"]  # some characters of a text, and their mark
_SHADE_ALPHA = 170


def mark_link(drawn: "DrawnMark", text: str) -> str:
    """Returns plain text on a mark's colour."""
    shade = effect_colour(drawn.strength, _SHADE_ALPHA)
    background = f"rgba({shade.red()}, {shade.green()}, {shade.blue()}, {shade.alphaF():.2f})"
    style = f"background-color: {background}; color: {theme.colour('text').name()}; text-decoration: none"
    return f'<a href="{drawn.kind}/{drawn.mark.number}" style="{style}">{escape_markup(text)}</a>'


def mark_at(display: "EvidenceDisplay", address: str) -> "DrawnMark | None":
    kind, _, number = address.partition("/")
    return next((drawn for drawn in display.marks(EvidenceKind(kind)) if str(drawn.mark.number) == number), None)


def marked_text(text: str, spans: Sequence[MarkedSpan]) -> str:
    """Returns plain text with some of its words on their marks' colours, each with its effect."""
    pieces, position = [], 0
    for (start, end), drawn in sorted(spans, key=lambda span: span[0]):
        amount = f"<sup>{drawn.amount}</sup>" if drawn.mark.effect else ""
        pieces += [escape_markup(text[position:start]), mark_link(drawn, text[start:end]), amount]
        position = end
    return "".join([*pieces, escape_markup(text[position:])])
