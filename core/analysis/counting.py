"""Whether a run counts too few or too many."""

import math
import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..records import Outcome
from ..scoring.statistics import mean_of
from ..study.answers import AnswerReader
from ..study.outcomes import CODE
from ..study.questions import parse_references
from ..study.reports import count
from ..text import fold
from .picks import Picks
from .sample import Sample, Who
from .table import Cell, Chart, Line, Places, Table, counted, distinct, signed

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: number for number, word in enumerate(f"{_UNITS} seventeen eighteen nineteen twenty".split())}
_WORDS |= {"once": 1, "twice": 2, "thrice": 3, "两": 2} | {word: at for at, word in enumerate("零一二三四五六七八九十")}
_NUMBER = re.compile(
    rf"\d+(?:[.,:]\d+)*|\b(?:{'|'.join(word for word in _WORDS if word.isascii())})\b|[零一二两三四五六七八九十百]+"
)
_INEXACT = re.compile(
    r"\b(?:than|least|most|over|under|up to|or (?:more|fewer|less|above)|not|half|hundred|thousand|dozen|[a-z]+ty[- ])"
    r"|[+<>≥≤%]|以[上下]|超过|至少"
)
_NOTHING = re.compile(r"none|never|nobody|no one|not at all")
_ASKS = re.compile(
    r"how (?:many(?! (?:seconds|minutes|hours|years|degrees|meters|metres))|often)"
    r"|number of|\bcount(?:s|ing)?\b|几|多少",
    re.I,
)
Numbers = NDArray[np.float64]


def counting_error(sample: Sample) -> list[Table]:
    headings = ["Mean error", "Too few", "Exact", "Too many", "No count"]
    table = Table("counting", "Signed counting error", "Run", headings)
    truths = _true_counts(sample)
    at = np.flatnonzero(np.isfinite(truths))
    open_questions = at[sample.catalog.choices.counts[at] == 0]
    reader = AnswerReader(sample.db, (open_questions + 1).tolist())
    for who in sample.everyone:
        places, said, weights = _said(sample, who, at, reader, truths)
        errors = said - truths[places]
        read = np.isfinite(errors)
        if not read.any():
            continue
        own = distinct(places[read])
        means = (
            np.bincount(places[read], (weights * errors)[read])
            / np.maximum(np.bincount(places[read], weights[read]), 1e-9)
        )[own]
        mean, interval = mean_of(means, sample.catalog.clips[own])
        detail = " to ".join(signed(end, 2) for end in interval or ())
        kinds = {"under": errors < 0, "exact": errors == 0, "over": errors > 0, "unread": ~read}
        numbers = {name: count(weights[kind]) for name, kind in kinds.items()}
        cells = [counted(distinct(places[kind]), numbers[name]) for name, kind in kinds.items()]
        first = Cell(signed(mean, 2), mean, own, distinct(places[read & (errors != 0)]), detail, interval)
        table.lines.append(Line(who.name, [first, *cells], who.runs, fixed=who.kind == "human"))
        entry = {"run": who.name, "kind": who.kind, "total": len(own), "mean_error": mean}
        table.entries.append(entry | {"ci": interval and list(interval)} | numbers)
    if not table.lines:
        table.note = 'This needs answers to "how many" questions whose reference is a number.'
        return [table]
    models = [entry["mean_error"] for entry in table.entries if entry["kind"] == "model"]
    table.chart = Chart("bars", [0], "Count given less true count", "number")
    table.note = "The count given less the true count, with a 95% interval clustered by clip." + (
        f" {sum(error < 0 for error in models)} of {len(models)} models count too few." * (len(models) > 1)
    )
    return [table]


@lru_cache(maxsize=8192)
def count_in(text: str) -> float:
    """The one whole number that the text gives. NaN if it gives none, several, a range or a bound."""
    text = fold(text)
    if _NOTHING.fullmatch(text):
        return 0
    found = {int(word) if word.isdecimal() and len(word) < 9 else _WORDS.get(word) for word in _NUMBER.findall(text)}
    number = found.pop() if len(found) == 1 else None
    return math.nan if number is None or _INEXACT.search(text) else number


def _true_counts(sample: Sample) -> Numbers:
    """Per question; NaN for those that are not about counting."""
    catalog, choices = sample.catalog, sample.catalog.choices
    texts, tasks = catalog.column("question"), catalog.column("task")
    asks = texts.spread([bool(_ASKS.search(text)) for text in texts.values]).astype(bool)
    asks |= tasks.spread([bool(_ASKS.search(task.replace("_", " "))) for task in tasks.values]).astype(bool)
    truths = np.full(catalog.size, math.nan)
    for place in sample.at[asks[sample.at]].tolist():
        if choices.reference[place] >= 0:
            truths[place] = count_in(choices.names[choices.texts[place, choices.reference[place]]])
        elif not choices.counts[place]:
            given = {count_in(text) for text in parse_references(catalog.references.at(place + 1))}
            truths[place] = given.pop() if len(given) == 1 else math.nan
    return truths


def _said(
    sample: Sample, who: Who, at: Places, reader: AnswerReader, truths: Numbers
) -> tuple[Places, Numbers, Numbers]:
    """Per answer: its question, the count that it gives or NaN, and its weight."""
    picks = Picks.of(sample, who, at).as_texts(sample)
    texts, inverse = np.unique(picks.said, return_inverse=True)
    counts = np.array([count_in(sample.catalog.choices.names[text]) if text >= 0 else math.nan for text in texts])
    places, said, weights = [picks.at], [counts[inverse]], [picks.weight]
    for run in who.runs if reader.questions else ():
        replies = [(row - 1, count_in(response)) for row, response, *_ in reader.evidence(run)]
        own = np.array([place for place, _ in replies], np.int64)
        right = sample.answers(run, own)[sample.choice.verdicts] == CODE[Outcome.RIGHT]
        places.append(own)
        said.append(np.where(right, truths[own], [number for _, number in replies]))
        weights.append(1 / np.bincount(own)[own])
    return np.concatenate(places), np.concatenate(said), np.concatenate(weights)
