"""Arranges the spans of time that answer a question into lanes, for the timeline and for every export."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .answer import Answer, answer_span, iou_words, reference_spans
from .answer_words import interval_words, outcome_words
from .cases import CaseSummary, RunSummary
from .records import Question, Run, VerdictSource
from .review.changes import Span
from .scoring.kinds import kind_of
from .text import count_of

_MOST_MODELS, _MOST_PEOPLE = 6, 3  # that get a lane each, unless more models are asked for

Colour = tuple[str, int]  # the name of a theme's colour, and its place if that names a series
_REFERENCE, _PERSON, _CROWD = ("good", 0), ("accent", 0), ("muted", 0)


class ShownSpans(NamedTuple):
    """Whose spans may be shown. A presenter reveals them step by step, and a blind mode shows none."""

    reference: bool = True
    people: bool = True
    models: bool = True
    verdicts: bool = True  # their IoUs


ALL_SPANS, NO_SPANS = ShownSpans(), ShownSpans(False, False, False, False)


class SpanBar(NamedTuple):
    """One span: a reference, or what an answer was read as."""

    start: float
    end: float
    answer: Answer | None = None
    verdict: str = ""  # such as "IoU 0.43"

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def words(self) -> str:
        """Whose it is, its times and its IoU."""
        who = (self.answer.label or self.answer.run.name) if self.answer else "Reference"
        return f"{who}: {', '.join(filter(None, [interval_words(self.start, self.end), self.verdict]))}"


class SpanLane(NamedTuple):
    """The references, one run's span followed by its other repeats', or the spans of a crowd of runs, best first."""

    title: str
    colour: Colour
    bars: Sequence[SpanBar]
    note: str = ""  # a run's IoU or why it has no span, or a crowd's range of IoUs
    is_crowd: bool = False


def asks_for_span(question: Question | None) -> bool:
    """Returns whether a question is answered by a span of time."""
    return question is not None and kind_of(question).needs_times


def without_hints(question: Question) -> Question:
    """Returns a question without its interval if it asks for a span, since that is often the answer."""
    return replace(question, start=None, end=None) if asks_for_span(question) else question


def span_lanes(case: CaseSummary, runs: Sequence[Run], shown: ShownSpans = ALL_SPANS) -> list[SpanLane]:
    """Returns the lanes of the reference, the people and the models. A question of another kind has none.

    Each of `runs` has a lane, in the colour of its place among them. The other models and the people have one each
    while they are few, and otherwise share one.
    """
    question = case.question
    if not asks_for_span(question):
        return []
    lanes = []
    if shown.reference and (references := reference_spans(question)):
        lanes.append(SpanLane("Reference", _REFERENCE, [SpanBar(*span) for span in references]))
    if shown.people and len(case.people) > _MOST_PEOPLE:
        lanes.append(_crowd(question, count_of(len(case.people), "person", "people"), _PERSON, case.people, shown))
    elif shown.people:
        lanes += [run_lane(question, person.run.name, _PERSON, person, shown) for person in case.people]
    if shown.models:
        places = {run.uid: place for place, run in enumerate(runs)}
        others = [model for model in case.models if model.run.uid not in places]
        if len(others) == 1 or len(places) + len(others) <= _MOST_MODELS:
            places |= {model.run.uid: place for place, model in enumerate(others, len(runs))}
            others = []
        by_uid = {model.run.uid: model for model in case.models}
        alone = [(by_uid[uid], place) for uid, place in places.items() if uid in by_uid]
        lanes += [run_lane(question, model.run.name, ("runs", place), model, shown) for model, place in alone]
        if others:
            lanes.append(_crowd(question, count_of(len(others), "other run"), _CROWD, others, shown))
    return lanes


def run_lane(
    question: Question, title: str, colour: Colour, summary: RunSummary, shown: ShownSpans = ALL_SPANS
) -> SpanLane:
    """Returns the lane of one run, or of one try."""
    first, *repeats = (bar_of(question, answer, shown) for answer in (summary.answer, *summary.other_repeats))
    if first is None:
        return SpanLane(title, colour, [], _why_no_span(summary.answer))
    return SpanLane(title, colour, [first, *filter(None, repeats)], first.verdict)


def bar_of(question: Question, answer: Answer, shown: ShownSpans = ALL_SPANS) -> SpanBar | None:
    """Returns an answer's span, or None if it has none on the clip's own clock."""
    span = None if answer.shown.backwards else answer_span(question, answer)
    return span and SpanBar(*span, answer, iou_words(question, answer) if shown.verdicts else "")


def _why_no_span(answer: Answer) -> str:
    if answer.shown.backwards:
        return "not drawn: it saw the clip in reverse"
    return f"no span: {outcome_words(answer.assessment.outcome(VerdictSource.RULES))}"


def _crowd(question: Question, title: str, colour: Colour, runs: Sequence[RunSummary], shown: ShownSpans) -> SpanLane:
    def closeness(bar: SpanBar) -> float:
        return (bar.answer and bar.answer.assessment.by_source[VerdictSource.RULES].closeness) or 0.0

    bars = [bar for summary in runs if (bar := bar_of(question, summary.answer, shown))]
    bars.sort(key=lambda bar: (-closeness(bar) if shown.verdicts else 0.0, bar.span))
    ends = dict.fromkeys(bar.verdict for bar in bars[:1] + bars[-1:] if bar.verdict)
    notes = [
        " to ".join(ends).replace("to IoU", "to"),
        f"{len(runs) - len(bars)} without a span" if len(bars) < len(runs) else "",
    ]
    return SpanLane(title, colour, bars, "; ".join(filter(None, notes)), is_crowd=True)
