"""Measures how well people agree with each other on the answers that they gave, for each dataset."""

import zlib
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.chosen_options import Codes
from cuelens.core.analysis.data import AnalysisData, Respondent, runs_of
from cuelens.core.analysis.protocol import Analysis
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import (
    Cell,
    QuestionIndices,
    ResultTable,
    TableLine,
    agreement_cell,
    agreement_entry,
    count_cell,
)
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.query.scores import label_questions
from cuelens.core.records import Kind, Outcome
from cuelens.core.scoring.statistics import IntervalEstimate, cohens_kappa, krippendorffs_alpha
from cuelens.core.scoring.verdicts import FINAL


class _Judgements(NamedTuple):
    """One person's answers: the questions, and the category that each answer falls in."""

    questions: QuestionIndices
    categories: Codes


def _tables(data: AnalysisData) -> list[ResultTable]:
    data = data.with_those_without_reference()
    headings = ["Krippendorff's alpha", "Mean Cohen's kappa", "People", "Questions", "Unanimous", "Split"]
    summary = ResultTable("people", "Agreement among people", "Dataset", headings, misses_are="where they differ")
    matrices = []
    for dataset, among in split(data.catalog, data.questions, "dataset"):
        judgements = {person.name: _judgements(data, person, among) for person in data.persons}
        people = [person for person in data.persons if len(judgements[person.name].questions)]
        if len(people) < 2:
            continue
        questions = np.concatenate([judgements[person.name].questions for person in people])
        categories = np.concatenate([judgements[person.name].categories for person in people])
        comparable = np.flatnonzero(np.bincount(questions) > 1)
        if not len(comparable):
            continue
        matrix = _kappa_matrix(data, dataset, people, judgements)
        kappas = [entry["kappa"] for entry in matrix.entries if entry["kappa"] is not None]
        mean = IntervalEstimate(float(np.mean(kappas)), None) if kappas else None
        alpha = krippendorffs_alpha(questions, categories, data.catalog.clips[questions])
        divided = np.flatnonzero(np.bincount(np.unique([questions, categories], axis=1)[0]) > 1)
        cells = [
            agreement_cell(alpha, comparable, divided),
            agreement_cell(mean, comparable, divided),
            count_cell(comparable, len(people)),
            count_cell(comparable),
            count_cell(np.setdiff1d(comparable, divided)),
            count_cell(divided),
        ]
        summary.lines.append(TableLine(dataset, cells, runs_of(people)))
        entry = {"dataset": dataset, "people": len(people), "questions": len(comparable), "split": len(divided)}
        summary.entries.append(entry | agreement_entry("alpha", alpha) | {"mean_kappa": mean and mean.value})
        matrices.append(matrix)
    summary.note = (
        "On the answer given, over questions that at least two answered. Open answers agree if their words are the "
        "same. The 95% intervals are clustered by clip."
        if summary.lines
        else "This needs two people's answers to the same questions."
    )
    return [summary, *matrices]


def _judgements(data: AnalysisData, person: Respondent, among: QuestionIndices) -> _Judgements:
    """A person who answered a question several times counts once, with the first answer that can be read."""
    packed = data.answers(person.runs[0], among)
    questions, chosen = packed["question"].astype(np.int64) - 1, packed[f"{FINAL}_said"].astype(np.int64)
    is_open, picks_one = data.catalog.is_kind(Kind.OPEN)[questions], data.catalog.choices.counts[questions] > 0
    is_label, is_other = label_questions(data.catalog)[questions], ~(is_open | picks_one)
    readings = data.catalog.texts.readings(person.runs[0], (np.unique(questions[is_other]) + 1).tolist(), FINAL)
    checksums = packed["reply"].astype(np.int64)
    checksums[is_other] = [zlib.crc32((reading or "").encode()) for reading in readings]
    # A choice's category is its letter, a label's its text, and any other's the checksum of its words or its answer.
    # The offsets keep the three kinds of code apart.
    options = np.where(is_label, data.catalog.choices.texts[questions, chosen] + 2**16, chosen)
    categories = np.where(picks_one, options, checksums + 2**32)
    has_words = np.isin(packed["rules"], [OUTCOME_CODES[Outcome.UNJUDGED], OUTCOME_CODES[Outcome.RIGHT]])
    usable = np.where(is_open, has_words, chosen >= 0)
    usable[is_other] = [reading is not None for reading in readings]
    answered, first = np.unique(questions[usable], return_index=True)
    return _Judgements(answered, categories[usable][first])


def _kappa_matrix(
    data: AnalysisData, dataset: str, people: list[Respondent], judgements: dict[str, _Judgements]
) -> ResultTable:
    names = [person.name for person in people]
    table = ResultTable("pairs", f"Cohen's kappa for each two people: {dataset}", "Person", names)
    table.opens_as, table.misses_are = "{line} and {column}", "where they differ"
    table.lines = [TableLine(person.name, [Cell()] * len(people), person.runs) for person in people]
    for first, second in combinations(range(len(people)), 2):
        data.check_cancelled()
        one, other = judgements[names[first]], judgements[names[second]]
        shared, in_one, in_other = np.intersect1d(
            one.questions, other.questions, assume_unique=True, return_indices=True
        )
        if not len(shared):
            continue
        kappa = cohens_kappa(one.categories[in_one], other.categories[in_other], data.catalog.clips[shared])
        differing = shared[one.categories[in_one] != other.categories[in_other]]
        cell = agreement_cell(kappa, shared, differing)
        table.lines[first].cells[second] = table.lines[second].cells[first] = cell
        entry = {"dataset": dataset, "person": names[first], "other": names[second], "questions": len(shared)}
        entry |= {"agreement": 1 - len(differing) / len(shared)}
        table.entries.append(entry | agreement_entry("kappa", kappa))
    return table


ANALYSIS = Analysis(
    name="people",
    title="People's agreement",
    section="Verdicts",
    summary="how well people agree on their answers",
    table_names=("people", "pairs"),
    tables=_tables,
)
