"""The kind whose answer is a span of time in the clip, as in temporal grounding."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Kind, Question, Shown
from cuelens.core.scoring.extraction import OptionMatcher, Reading
from cuelens.core.scoring.mirrored_references import mentions_a_side
from cuelens.core.text import format_number, format_span, format_time, parse_time

from .base import AnswerCheck, AnswerKey, AnswerKind

RIGHT_IOU = 0.5  # an answer with at least this IoU is right
_RECALLS = {f"recall_{iou:g}": iou for iou in (0.3, 0.5, 0.7)}
_TIME = r"\d[\d:.]{0,24}(?: ?s(?:ec(?:ond)?s?)?\b)?"
_SPAN = re.compile(rf"(?:from )?({_TIME})['\"]?(?: ?(?:,|;|-{{1,2}}>?|–|~|to) ?| +)['\"]?({_TIME})", re.I)
_NAMED_ENDS = re.compile(r"""\{["']start\w{0,8}["']: ?([^,{}]{1,30}), ?["']end\w{0,8}["']: ?([^,{}]{1,30})\}""", re.I)
_MILLISECONDS = re.compile(
    r"(?:(\d[\d.]{0,12})( ?(?:-|–|~|,|to) ?))?(\d[\d.]{0,12}) ?m(?:illi)?s(?:ec(?:ond)?s?)?\b", re.I
)
_PUNCTUATION = " \n[](),;.'\""


def spans_in(references: Sequence[str]) -> tuple[tuple[float, float], ...]:
    """Returns the spans that references give, such as "[2, 6]", "0:02-0:06" or "[[2, 6], [8, 9]]".

    Two references that are each one time are a span's ends. There are no spans if any part is something else.
    """
    references = [_MILLISECONDS.sub(_in_seconds, text) if "m" in text else text for text in references]
    if len(references) == 2 and all(len(text) < 30 and parse_time(text) is not None for text in references):
        references = [", ".join(references)]
    spans = []
    for written in references:
        reference = _NAMED_ENDS.sub(r"[\1, \2]", written)
        if _SPAN.sub("", reference).strip(_PUNCTUATION):
            return ()
        for ends in _SPAN.findall(reference):
            start, end = map(parse_time, ends)
            if start is None or end is None or end < start:
                return ()
            spans.append((start, end))
    return tuple(spans)


def _in_seconds(milliseconds: re.Match[str]) -> str:
    start, separator, end = milliseconds.groups("")
    times = [parse_time(text) for text in (start, end) if text]
    return separator.join("?" if time is None else format_number(time / 1000) for time in times)


def intersection_over_union(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Returns the time that two spans share, as a share of the time that either covers."""
    shared, covered = min(first[1], second[1]) - max(first[0], second[0]), max(*first, *second) - min(*first, *second)
    return round(max(shared, 0.0) / covered, 9) if covered else 1.0


def format_iou(iou: float) -> str:
    """Returns "IoU 0.43" or the like. Rounding down keeps a wrong 0.499 from being shown as 0.50."""
    return f"IoU {math.floor(round(iou * 100, 6)) / 100:.2f}"


class TimeSpan(AnswerKind):
    """A reply's first span counts, against the reference that it fits best. Its closeness is their IoU."""

    kind = Kind.SPAN
    title = "Span of time"
    example = "2.5 - 6"
    needs_times = True
    explanation = (
        f"A span is right at an IoU of {RIGHT_IOU} or more. Recall is the share of replies whose first span reaches "
        "that IoU. A reply without a span has an IoU of 0."
    )
    metric_titles = {"mean_iou": "Mean IoU"} | {name: f"Recall at {iou:g}" for name, iou in _RECALLS.items()}

    def problem_with(self, question: Question) -> str:
        if question.references and not spans_in(question.references):
            return "The reference must be a start and a later end, as in 2.5 - 6 or 0:02 - 0:06."
        return ""

    def meaning(self, question: Question) -> object:
        return frozenset(spans_in(question.references) or question.references)

    def right_answers(self, question: Question) -> tuple[str, ...]:
        return tuple(format_span(*span) for span in spans_in(question.references))

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        """Played backwards, what the question describes may not happen at all."""
        return () if shown.backwards or mentions_a_side(question) else question.references

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        from cuelens.core.scoring.extraction.time_spans import read_span  # its patterns would slow the start

        return read_span(reply, matcher)

    def span_of(self, answer: str) -> tuple[float, float] | None:
        return next(iter(spans_in([answer])), None)

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        span, references = self.span_of(answer), spans_in(key.references)
        if not (span and references):
            return None
        iou = max(intersection_over_union(span, reference) for reference in references)
        return AnswerCheck(iou >= RIGHT_IOU, iou, format_iou(iou))

    def metrics(self, closeness: NDArray[np.float32], weights: NDArray[np.float64]) -> dict[str, float]:
        recalls = {name: np.average(closeness >= np.float32(iou), weights=weights) for name, iou in _RECALLS.items()}
        return super().metrics(closeness, weights) | {name: float(recall) for name, recall in recalls.items()}

    def words(self, question: Question, answer: str) -> str:
        span = self.span_of(answer)
        return f"{format_time(span[0], 1)} to {format_time(span[1], 1)}" if span else answer

    def short_words(self, question: Question, answer: str) -> str:
        span = self.span_of(answer)
        return f"{'–'.join(format_number(round(end, 1)) for end in span)} s" if span else answer

    def tally_words(self, question: Question, answer: str, check: AnswerCheck | None) -> str:
        """No two spans are the same, so they are counted by how far off they are."""
        if check is None:
            return "A span"
        return f"Overlaps it, with an IoU under {RIGHT_IOU}" if check.closeness else "Does not overlap it"

    def as_reply(self, answer: str) -> str:
        span = self.span_of(answer)
        return f"{format_number(span[0])} - {format_number(span[1])} seconds" if span else answer
