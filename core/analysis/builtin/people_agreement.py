"""How well people agree with each other."""

from itertools import combinations

import numpy as np

from cuelens.core.analysis.chosen_options import Codes
from cuelens.core.analysis.data import AnalysisData, Respondent, together
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import Cell, JsonEntry, QuestionIndices, ResultTable, TableLine, count_cell
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Kind, Outcome
from cuelens.core.scoring.statistics import IntervalEstimate, cohens_kappa, krippendorffs_alpha
from cuelens.core.scoring.verdicts import FINAL

Judgements = tuple[QuestionIndices, Codes]  # questions, and the category given to each


def among_people(sample: AnalysisData) -> list[ResultTable]:
    headings = ["Krippendorff's alpha", "Mean Cohen's kappa", "People", "Questions", "Unanimous", "Split"]
    summary = ResultTable("people", "Agreement among people", "Dataset", headings, misses_are="where they differ")
    matrices = []
    for dataset, at in split(sample.catalog, sample.at, "dataset"):
        given = {who.name: own for who in sample.persons if len((own := _judgements(sample, who, at))[0])}
        if len(given) < 2:
            continue
        units, labels = map(np.concatenate, zip(*given.values(), strict=True))
        several = np.flatnonzero(np.bincount(units) > 1)
        if not len(several):
            continue
        people = [who for who in sample.persons if who.name in given]
        matrix = _kappas(sample, dataset, people, given)
        kappas = [entry["kappa"] for entry in matrix.entries if entry["kappa"] is not None]
        mean = IntervalEstimate(float(np.mean(kappas)), None) if kappas else None
        alpha = krippendorffs_alpha(units, labels, sample.catalog.clips[units])
        divided = np.flatnonzero(np.bincount(np.unique([units, labels], axis=1)[0]) > 1)
        cells = [estimate_cell(figure, several, divided) for figure in (alpha, mean)]
        cells += [count_cell(several, len(given)), *map(count_cell, (several, np.setdiff1d(several, divided), divided))]
        summary.lines.append(TableLine(dataset, cells, together("", people).runs))
        entry = {"dataset": dataset, "people": len(given), "questions": len(several), "split": len(divided)}
        summary.entries.append(entry | estimate_entry("alpha", alpha) | {"mean_kappa": mean and mean.value})
        matrices.append(matrix)
    summary.note = (
        "On the option chosen, over questions that at least two answered. Open answers agree if their words are the "
        "same. The 95% intervals are clustered by clip."
        if summary.lines
        else "This needs two people's answers to the same questions."
    )
    return [summary, *matrices]


def estimate_cell(estimate: IntervalEstimate | None, at: QuestionIndices, misses: QuestionIndices) -> Cell:
    if estimate is None:
        return Cell("undefined", None, at, tip="Everyone gave one and the same answer throughout.")
    value, interval = estimate
    return Cell(f"{value:.3f}", value, at, misses, " to ".join(f"{end:.3f}" for end in interval or ()), interval, value)


def estimate_entry(name: str, estimate: IntervalEstimate | None) -> JsonEntry:
    interval = estimate and estimate.interval
    return {name: estimate and estimate.value, f"{name}_ci": interval and list(interval)}


def _judgements(sample: AnalysisData, who: Respondent, at: QuestionIndices) -> Judgements:
    """A person who answered a question several times counts once, with the first that can be read."""
    packed = sample.answers(who.runs[0], at)
    places, said = packed["question"].astype(np.int64) - 1, packed[f"{FINAL}_said"].astype(np.int64)
    is_open = sample.catalog.choices.counts[places] == 0
    is_label = sample.catalog.is_kind(Kind.LABEL)[places]
    # Labels are the same by their text, and choices by their letter.
    options = np.where(is_label, sample.catalog.choices.texts[places, said] + 2**16, said)
    labels = np.where(is_open, packed["reply"].astype(np.int64) + 2**32, options)
    usable = np.where(is_open, packed["rules"] == OUTCOME_CODES[Outcome.UNJUDGED], said >= 0)
    own, first = np.unique(places[usable], return_index=True)
    return own, labels[usable][first]


def _kappas(sample: AnalysisData, dataset: str, people: list[Respondent], given: dict[str, Judgements]) -> ResultTable:
    table = ResultTable(
        "pairs", f"Cohen's kappa for each two people: {dataset}", "Person", [who.name for who in people]
    )
    table.opens_as, table.misses_are = "{line} and {column}", "where they differ"
    table.lines = [TableLine(who.name, [Cell()] * len(people), who.runs) for who in people]
    for (first, one), (second, other) in combinations(enumerate(people), 2):
        sample.check()
        (one_at, one_said), (other_at, other_said) = given[one.name], given[other.name]
        shared, own, others = np.intersect1d(one_at, other_at, assume_unique=True, return_indices=True)
        if len(shared):
            kappa = cohens_kappa(one_said[own], other_said[others], sample.catalog.clips[shared])
            differing = shared[one_said[own] != other_said[others]]
            cell = estimate_cell(kappa, shared, differing)
            table.lines[first].cells[second] = table.lines[second].cells[first] = cell
            entry = {"dataset": dataset, "person": one.name, "other": other.name, "questions": len(shared)}
            entry |= {"agreement": 1 - len(differing) / len(shared)}
            table.entries.append(entry | estimate_entry("kappa", kappa))
    return table
