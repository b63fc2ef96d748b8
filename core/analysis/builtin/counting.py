"""Whether a run counts too few or too many."""

import math

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.chosen_options import ChosenOptions
from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.table import (
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    distinct,
    format_signed,
)
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.query.scores import sum_shares
from cuelens.core.records import Finish, Outcome
from cuelens.core.scoring.counts import asks_for_a_count, count_in
from cuelens.core.scoring.statistics import mean_error
from cuelens.core.stored_json import parse_references
from cuelens.core.study.answers import AnswerReader

Numbers = NDArray[np.float64]


def counting_error(sample: AnalysisData) -> list[ResultTable]:
    headings = ["Mean error", "Too few", "Exact", "Too many", "No count"]
    table = ResultTable("counting", "Signed counting error", "Run", headings)
    truths = _true_counts(sample)
    at = np.flatnonzero(np.isfinite(truths))
    open_questions = at[sample.catalog.choices.counts[at] == 0]
    reader = AnswerReader(sample.db, (open_questions + 1).tolist())
    for who in sample.everyone:
        places, said, weights = _said(sample, who, at, reader, truths)
        errors = said - truths[places]
        read = np.isfinite(errors)
        if not len(places):
            continue
        own = distinct(places[read])
        means = (
            np.bincount(places[read], (weights * errors)[read])
            / np.maximum(np.bincount(places[read], weights[read]), 1e-9)
        )[own]
        mean, interval = None, None
        if len(own):  # a count can be too low by all that there is to count
            mean, interval = mean_error(means, sample.catalog.clips[own], float(truths[own].mean()))
        detail = " to ".join(format_signed(end, 2) for end in interval or ())
        kinds = {"under": errors < 0, "exact": errors == 0, "over": errors > 0, "unread": ~read}
        numbers = {name: sum_shares(weights[kind]) for name, kind in kinds.items()}
        cells = [count_cell(distinct(places[kind]), numbers[name]) for name, kind in kinds.items()]
        first = Cell(
            "" if mean is None else format_signed(mean, 2),
            mean,
            own,
            distinct(places[read & (errors != 0)]),
            detail,
            interval,
        )
        table.lines.append(TableLine(who.name, [first, *cells], who.runs, fixed=who.kind == "human"))
        entry: JsonEntry = {"run": who.name, "kind": who.kind, "total": len(own), "mean_error": mean}
        table.entries.append(entry | {"ci": interval and list(interval)} | numbers)
    if not table.lines:
        table.note = 'This needs answers to "how many" questions whose reference is a number.'
        return [table]
    models = [entry["mean_error"] for entry in table.entries if entry["kind"] == "model" and entry["total"]]
    table.chart = Chart("bars", [0], "Count given minus true count", "number")
    table.note = "The count given minus the true count, with a 95% interval clustered by clip." + (
        f" {sum(error < 0 for error in models)} of {len(models)} models count too few." * (len(models) > 1)
    )
    return [table]


def _true_counts(sample: AnalysisData) -> Numbers:
    """Per question; NaN for those that are not about counting."""
    catalog, choices = sample.catalog, sample.catalog.choices
    texts, tasks = catalog.column("question"), catalog.column("task")
    asks = texts.spread([asks_for_a_count(text) for text in texts.values])
    asks |= tasks.spread([asks_for_a_count(task.replace("_", " ")) for task in tasks.values])
    truths = np.full(catalog.size, math.nan)
    for place in sample.at[asks[sample.at]].tolist():
        if choices.reference[place] >= 0:
            truths[place] = count_in(choices.names[choices.texts[place, choices.reference[place]]])
        elif not choices.counts[place]:
            given = {count_in(text) for text in parse_references(catalog.references.at(place + 1))}
            truths[place] = given.pop() if len(given) == 1 else math.nan
    return truths


def _said(
    sample: AnalysisData, who: Respondent, at: QuestionIndices, reader: AnswerReader, truths: Numbers
) -> tuple[QuestionIndices, Numbers, Numbers]:
    """Per answer: its question, the count that it gives or NaN, and its weight."""
    picks = ChosenOptions.of(sample, who, at).as_texts(sample)
    texts, inverse = np.unique(picks.said, return_inverse=True)
    counts = np.array([count_in(sample.catalog.choices.names[text]) if text >= 0 else math.nan for text in texts])
    places, said, weights = [picks.at], [counts[inverse]], [picks.weight]
    for run in who.runs if reader.questions else ():
        replies = [
            (row - 1, math.nan if stale or finish in (Finish.LENGTH, Finish.FILTER) else count_in(response))
            for row, response, _, stale, _, finish in reader.evidence(run)
        ]
        own = np.array([place for place, _ in replies], np.int64)
        right = sample.answers(run, own)[sample.choice.verdicts] == OUTCOME_CODES[Outcome.RIGHT]
        places.append(own)
        said.append(np.where(right, truths[own], [number for _, number in replies]))
        weights.append(1 / np.bincount(own)[own])
    return np.concatenate(places), np.concatenate(said), np.concatenate(weights)
