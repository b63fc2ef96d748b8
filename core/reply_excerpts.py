"""Shortens a reply around the words that matter in it, for the answers pane, the presenter and every export."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeVar

from .answer import Answer
from .records import VerdictSource

GAP = " […] "  # stands for words that an excerpt leaves out
_SHORTEST_CUT = 6  # characters. No more than this is not worth leaving out of an excerpt
_LONGEST_WORD = 14  # characters, beyond which a cut falls inside the word, as it must in Chinese

TextSpan = tuple[int, int]  # where a part of a text starts and ends
Edge = TypeVar("Edge", int, float)  # one end of a span: a position in a text, or a time


def joined_spans(spans: Iterable[tuple[Edge, Edge]], slack: float = 0.0) -> list[tuple[Edge, Edge]]:
    """Returns the spans in order. Those that overlap, or are no more than `slack` apart, become one."""
    joined: list[tuple[Edge, Edge]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + slack:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


class ExcerptPart(NamedTuple):
    """A piece of an excerpt, which is plain text, highlighted text or a gap."""

    text: str
    is_marked: bool = False
    is_gap: bool = False  # it stands for words that are left out


class ReplyExcerpt(NamedTuple):
    """A reply with the spans that matter in it, from which a shorter version can be cut."""

    text: str
    marked: Sequence[TextSpan]  # the spans to highlight
    kept: Sequence[TextSpan]  # the spans that shortening never takes away

    @classmethod
    def of(cls, answer: Answer, phrases: Sequence[str] = ()) -> Self:
        """Highlights the phrases or, with none, the words from which the rules read the answer."""
        text, read = answer.response, answer.assessment.by_source[VerdictSource.RULES].span
        by_phrase = [places for phrase in phrases if (places := places_of(phrase, text))]
        by_default = [read] if read and not phrases else []
        marked = [place for places in by_phrase for place in places] or by_default
        # Where nothing was read, the answer is likeliest to be at the very start or the very end.
        ends = [(0, 0), (len(text.rstrip()),) * 2]
        return cls(text, marked, [places[0] for places in by_phrase] or ([read] if read else ends))

    def parts(self, context: int | None = None) -> list[ExcerptPart]:
        """Returns the whole reply in parts, or else the kept spans with up to `context` characters on either side."""
        text = self.text
        reach = len(text) if context is None else context
        around = [(_cut_at(text, start, -reach), _cut_at(text, end, reach)) for start, end in self.kept]
        windows, highlights = joined_spans(around, _SHORTEST_CUT), joined_spans(self.marked)
        parts, reached = [], 0
        for start, end in windows:
            if text[reached:start].strip():
                parts.append(ExcerptPart(GAP, is_gap=True))
            reached = start
            for first, last in ((max(first, start), min(last, end)) for first, last in highlights):
                if first < last:
                    parts += [ExcerptPart(text[reached:first]), ExcerptPart(text[first:last], is_marked=True)]
                    reached = last
            parts.append(ExcerptPart(text[reached:end]))
            reached = end
        if text[reached:].strip():
            parts.append(ExcerptPart(GAP, is_gap=True))
        return [part for part in parts if part.text]

    def shortened(self, length: int) -> list[ExcerptPart]:
        """Returns the parts of the reply, cut to about this many characters."""
        return self.parts(None if len(self.text) <= length else length // 2)


def places_of(phrase: str, text: str) -> list[TextSpan]:
    """Returns where a phrase occurs in a text, whatever its case and spacing.

    If it occurs as whole words, only those count, so that "B" does not light up "because".
    """
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    if not pattern:
        return []
    whole = re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", text, re.IGNORECASE | re.ASCII)
    inside = re.finditer(pattern, text, re.IGNORECASE) if len(phrase) > 2 or not phrase.isascii() else ()
    return [match.span() for match in list(whole) or inside]


def _cut_at(text: str, origin: int, reach: int) -> int:
    """Returns the position that is `reach` away from `origin`, drawn back to a space if one is near."""
    far = origin + reach
    if not 0 < far < len(text):
        return min(max(far, 0), len(text))
    back = range(far, origin, -1 if reach > 0 else 1)
    nearest = origin if len(back) < _LONGEST_WORD else far
    return next((at for at in back[:_LONGEST_WORD] if text[at].isspace()), nearest)
