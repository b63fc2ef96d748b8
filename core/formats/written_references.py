"""Respells the references that a file writes in a way that their kind of answer would misread.

They are sentences that say yes or no, numbers such as 1.000, and spans in milliseconds or frames. Each question keeps
its file's own words as the field `reference_as_written`.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from cuelens.core.errors import InDoubt
from cuelens.core.records import Kind, Question
from cuelens.core.scoring.extraction.stems import stems_of
from cuelens.core.scoring.kinds.one_option import opening_yes_or_no
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.scoring.numerals import EITHER_WAY, decimal_marks_in, with_plain_numbers
from cuelens.core.text import format_span, normalise_name, parse_number, parse_time

from .tables.settings import map_choice

AS_WRITTEN = "reference_as_written"
_NEARLY_ALL = 0.9
_DURATIONS = ("duration", "video_duration", "video_length", "length")
_FRAME_COUNTS = ("num_frames", "n_frames", "frame_count", "total_frames")
_SLACK = 1.05  # by which a span may run past its clip
_ASKS_FOR_MORE = re.compile(r"\b(?:why|what|which|how|explain|describe|justify|if (?:so|not|yes))\b", re.I)
_ADDS_NOTHING = "he she it they there is are was were do does did has have can not no any isn't doesn't don't didn't"
_LONGEST_USUAL_SPAN = 500  # seconds; a benchmark's spans are not typically longer
_Spans = Sequence[tuple[float, float]]


def with_yes_or_no(questions: Sequence[Question], is_declared: bool) -> list[Question]:
    """Returns the questions with "Yes" for a reference such as "Yes, he waves.", where the rest cannot matter.

    It cannot if the user declared the kind, if it only repeats the question, or if nearly all of the task's references
    open so, and no question asks for a reason. Elsewhere "No, it is a cup" stays for a judge.
    """
    words = {
        index: word
        for index, question in enumerate(questions)
        if question.kind is Kind.OPEN and len(question.references) == 1
        if (word := opening_yes_or_no(question.references[0]))
    }
    respelt = list(questions)
    if not words:
        return respelt
    sizes = Counter((question.dataset, question.task) for question in questions if question.references)
    plain = [questions[index] for index in words if not _ASKS_FOR_MORE.search(questions[index].text)]
    counts = Counter((question.dataset, question.task) for question in plain)
    for index, word in words.items():
        question = questions[index]
        rest, task = question.references[0].partition(word)[2], (question.dataset, question.task)
        if not any(map(str.isalnum, rest)):
            continue
        fills_task = counts[task] >= max(_NEARLY_ALL * sizes[task], 2)
        is_echo = set(stems_of(rest)) <= set(stems_of(f"{question.text} {_ADDS_NOTHING}"))
        if is_declared or ((fills_task or is_echo) and not _ASKS_FOR_MORE.search(question.text)):
            respelt[index] = _respelt(question, [word])
    return respelt


def with_plain_digits(path: Path, questions: Sequence[Question], decimal_mark: str) -> list[Question]:
    """Returns the questions with numbers such as 1.000 respelt, by the user's `decimal_mark` or else by the file's.

    Raises InDoubt if a point may part thousands, and no other number shows whether it does.
    """
    texts = {text for question in questions if question.kind is Kind.NUMBER for text in question.references}
    doubtful = [match[0] for text in sorted(texts) if (match := EITHER_WAY.search(text))]
    if not doubtful:
        return list(questions)
    shown = {decimal_mark} if decimal_mark else decimal_marks_in(" ; ".join(texts))
    # A number that a program stored has no trailing zero, so 1.125 alone raises no doubt.
    padded = [text for text in doubtful if "." in text and text.endswith("0")]
    if len(shown) > 1 or (padded and not shown):
        raise decimal_mark_in_doubt(path, "references", (padded or doubtful)[0])
    if shown != {"comma"}:
        return list(questions)
    return [
        _respelt(question, [with_plain_numbers(text, "comma") for text in question.references])
        if question.kind is Kind.NUMBER
        else question
        for question in questions
    ]


def decimal_mark_in_doubt(path: Path, what: str, example: str) -> InDoubt:
    """Returns the doubt about a number such as 1.000 among a file's replies or references."""
    choices = [
        map_choice(
            "decimals", f"={mark}", f"{example} is {float(with_plain_numbers(example, mark)):g}.", f"Decimal {mark}"
        )
        for mark in ("point", "comma")
    ]
    return InDoubt(path, f"Its {what} have numbers such as {example}, which are ambiguous.", choices)


def with_spans_in_seconds(path: Path, questions: Sequence[Question], unit: str, notes: list[str]) -> list[Question]:
    """Returns the questions with their spans in seconds, if the user's `unit` or their durations show another.

    Raises InDoubt if the spans are too long for seconds, and nothing says what they are.
    """
    bare = {
        index: spans
        for index, question in enumerate(questions)
        if question.kind is Kind.SPAN
        and not re.search(r":|\d ?[ms]", re.sub(r"[\"']\s*:", "", str(question.references)))
        if (spans := spans_in(question.references))
    }
    if unit in ("", "frames") and (rates := _rates_if_frames(questions, bare)):
        notes.append("its references were read as frame numbers, and turned into seconds.")
        return _divided(questions, bare, rates)
    if not bare or unit not in ("", "milliseconds"):
        return list(questions)
    if not unit:
        if median(end - start for spans in bare.values() for start, end in spans) < _LONGEST_USUAL_SPAN:
            return list(questions)
        shares = [
            spans[-1][1] / length for index, spans in bare.items() if (length := duration_in(questions[index].fields))
        ]
        if not (shares and 100 < median(shares) <= 1000):
            first = questions[next(iter(bare))]
            choices = [
                map_choice("spans", f"={name}", f"They are {name}.", name.title())
                for name in ("milliseconds", "seconds")
            ]
            raise InDoubt(
                path, f"Its spans, such as {', '.join(first.references)}, are very long for seconds.", choices
            )
    notes.append("its references were read as spans in milliseconds.")
    return _divided(questions, bare, dict.fromkeys(bare, 1000))


def _rates_if_frames(questions: Sequence[Question], spans: Mapping[int, _Spans]) -> dict[int, float]:
    """Returns each question's frame rate, if most spans lie beyond their clips as seconds, and within as frames."""
    rates, beyond, within = {}, 0, 0
    for index, found in spans.items():
        fields = questions[index].fields
        if not (rate := rate_in(fields)):
            return {}
        rates[index], end = rate, max(end for _, end in found)
        if length := duration_in(fields) or (_number_in(fields, _FRAME_COUNTS) or 0) / rate:
            beyond, within = beyond + (end > _SLACK * length), within + (end <= _SLACK * length * rate)
    return rates if 2 * beyond > len(spans) and within >= _NEARLY_ALL * len(spans) else {}


def _divided(
    questions: Sequence[Question], spans: Mapping[int, _Spans], divisors: Mapping[int, float]
) -> list[Question]:
    respelt = list(questions)
    for index, found in spans.items():
        ends = ([round(time / divisors[index], 3) for time in span] for span in found)
        respelt[index] = _respelt(questions[index], [format_span(*span) for span in ends])
    return respelt


def rate_in(fields: Mapping[str, object]) -> float | None:
    """Returns the frames per second that a row's further columns give, if any does."""
    return _number_in(fields, ("fps", "frame_rate"))


def _number_in(fields: Mapping[str, object], names: Sequence[str]) -> float | None:
    numbers = (parse_number(str(text)) for name, text in fields.items() if normalise_name(name) in names)
    return next((number for number in numbers if number and number > 0), None)


def duration_in(fields: Mapping[str, object]) -> float | None:
    """Returns the length of the clip that a row's further columns give, if any does."""
    texts = {normalise_name(name): str(text) for name, text in fields.items()}
    return next(filter(None, (parse_time(texts.get(name, "")) for name in _DURATIONS)), None)


def _respelt(question: Question, references: Sequence[str]) -> Question:
    if tuple(references) == question.references:
        return question
    fields = {**question.fields, AS_WRITTEN: " | ".join(question.references)}
    return replace(question, references=tuple(references), fields=fields)
