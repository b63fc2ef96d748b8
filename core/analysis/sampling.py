"""Draws a random sample of questions or answers, freezes it as a named set, and tells later whether a set is one.

A seed gives everything that can be drawn a pseudo-random rank, and a sample takes the lowest. So a larger sample with
the same seed holds the smaller one, and the first part of a sample is a random sample too.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.query.language import COUNTED
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Change, EditAction, EditTarget, Outcome, Run
from cuelens.core.review import steps
from cuelens.core.review.changes import checked_name
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study
from cuelens.core.study.answers import counted_repeats
from cuelens.core.text import fold_text, normalise_name

from .data import AnalysisData, AnalysisRequest, runs_of
from .slices import split

UNITS = {"questions": "Questions", "wrong": "Wrong answers", "answers": "All answers"}


@dataclass(frozen=True)
class SampleRequest:
    """What to draw. A frozen set stores these fields, so they keep their names."""

    size: int
    where: str = ""
    of: str = "questions"  # one of UNITS
    runs: tuple[str, ...] = ()  # whose answers; none is all models
    by: str | None = None
    equal: bool = False  # as many from each stratum, and not in proportion to its size
    seed: int = 0


class DrawnSample(NamedTuple):
    """The questions or answers that were drawn, and how they are spread over the strata."""

    members: list[EditTarget]
    strata: list[tuple[str, int, int]]  # each one's name, how many were drawn from it, and of how many
    places: Sequence[int] = ()  # for each member, how many were drawn before it from its stratum


class StoredSet(NamedTuple):
    """A set that has just been stored."""

    entries: list[dict[str, Any]]  # its members, as `cuelens sample --json` prints them
    strata: list[tuple[str, int, int]]  # as in `DrawnSample`; a set of ids has none


class RandomSample(NamedTuple):
    """A set that is a simple random sample of one run's answers to the selected questions."""

    name: str
    run: Run
    # For each of those answers, its place in the order of the draw. Where questions were drawn, repeats share one.
    places: NDArray[np.int64]
    size: int  # the places below this are in the set


class _Population(NamedTuple):
    """Parallel arrays with an item for each question or answer that can be drawn."""

    questions: NDArray[np.int64]  # indices in the catalog
    runs: NDArray[np.int64]  # indices in the list of runs
    repeats: NDArray[np.int64]  # 0 for a run's first answer to the question, 1 for its second, and so on


def draw_sample(study: Study, request: SampleRequest) -> DrawnSample:
    """Draws a sample. It depends only on the seed and on ids, so it is the same in every copy of a study."""
    if request.size < 1:
        raise CueLensError("A sample needs a size of at least 1.")
    with study.reading():
        data = AnalysisData(study, AnalysisRequest(request.where)).with_those_without_reference()
        runs = _runs(data, request)
        population = _population(data, runs, request.of)
        if not len(population.questions):
            raise CueLensError(f"The query has no {UNITS[request.of].lower().removeprefix('all ')} to draw from.")
        # A lone dataset's name may differ between copies.
        by_question = _question_ranks(data.catalog, request.seed, len(data.catalog.column("dataset").values) > 1)
        ranks = _random_ranks(by_question, population, runs, request.seed)
        names, stratum_of = _strata(data, request.by, runs, population)
        sizes = np.bincount(stratum_of, minlength=len(names))
        quotas = _quotas(sizes, request.size, request.equal)
        places: dict[int, int] = {}  # by index in the population
        for stratum, quota in enumerate(quotas):
            candidates = np.flatnonzero(stratum_of == stratum)
            lowest = candidates[np.argsort(ranks[candidates], kind="stable")[:quota]]
            places |= {index: place for place, index in enumerate(lowest.tolist())}
        members, drawn = [], sorted(places, key=population.questions.__getitem__)
        for index in drawn:
            row = int(population.questions[index]) + 1
            member = EditTarget(*data.catalog.keys_by_row[row])
            if runs:
                run = runs[population.runs[index]]
                repeat = counted_repeats(study.db, run.row, row)[population.repeats[index]]
                member = member._replace(run=run.uid, repeat=repeat)
            members.append(member)
        strata = [(name, quota, size) for name, quota, size in zip(names, quotas, sizes.tolist(), strict=True) if size]
        return DrawnSample(members, strata, [places[index] for index in drawn])


def random_samples(data: AnalysisData, runs: Sequence[Run]) -> Iterator[RandomSample]:
    """Yields, for each of the runs, the sets that are simple random samples of its answers to the selected questions.

    A set is one only if its members among those answers are exactly what its seed would draw from them today. That
    rules out one that was drawn from some of them only, such as the unsure, or before more were added.
    """
    for name, frozen in data.catalog.named(EditAction.SET).items():
        if not (drawn := frozen["drawn"]) or drawn["of"] == "wrong":
            continue
        members, of_answers = [EditTarget(*member) for member in frozen["members"]], drawn["of"] == "answers"
        # The study may have gained or lost a dataset since the draw.
        rankings = [_question_ranks(data.catalog, drawn["seed"], with_dataset) for with_dataset in (False, True)]
        for run in runs:
            data.check_cancelled()
            population = _population(data, [run], "answers")
            is_member = _is_member(data, run, population, members)
            for by_question in rankings if is_member.any() else ():
                ranks = _random_ranks(by_question, population, [run] if of_answers else [], drawn["seed"])
                places = np.unique(ranks, return_inverse=True)[1]
                size = int(places[is_member].max()) + 1
                if np.array_equal(places < size, is_member):
                    yield RandomSample(name, run, places, size)
                    break


def parse_pasted_ids(catalog: Catalog, text: str) -> list[EditTarget]:
    """Returns the questions whose ids are in the text, separated by lines, commas, semicolons, tabs or spaces."""

    def rows_in(words: str, separators: Sequence[str]) -> list[int]:
        try:
            return [catalog.find_question(words)]
        except CueLensError:
            if not separators:
                raise
        parts = (part.strip().strip("\"'[]") for part in re.split(separators[0], words))
        return [row for part in parts if part for row in rows_in(part, separators[1:])]

    if not (rows := rows_in(text, (r"[\r\n]", r"[,;\t]", " "))):
        raise CueLensError("There are no ids to make a set of.")
    return [EditTarget(*catalog.keys_by_row[row]) for row in dict.fromkeys(rows)]


def freeze_as_set(catalog: Catalog, name: str, members: Sequence[EditTarget], how: SampleRequest | None) -> Change:
    """Returns the change that stores the members as `set:NAME`. Raises CueLensError if the name cannot be used."""
    name = checked_name(name, "A set")
    if fold_text(name) in map(fold_text, catalog.named(EditAction.SET)):
        raise CueLensError(f'There is a set "{name}" already, and a set does not change. Choose another name.')
    if "*" in name:
        raise CueLensError("A set's name cannot hold *, which stands for any text in a query.")
    return Change(
        EditAction.SET, EditTarget(), name, {"members": list(map(list, members)), "drawn": how and asdict(how)}
    )


def make_set(study: Study, name: str, source: SampleRequest | str, warn: Callable[[str], None]) -> StoredSet:
    """Draws a sample, or takes the ids in a text, and stores that as `set:NAME` in one step."""
    with study.transaction():
        if isinstance(source, str):
            request, drawn = None, DrawnSample(parse_pasted_ids(study.catalog, source), [])
        else:
            request, drawn = source, draw_sample(study, source)
        names = {run.uid: run.name for run in study.catalog.runs}
        steps.commit(study, steps.step_of([freeze_as_set(study.catalog, name, drawn.members, request)]))
    if request and len(drawn.members) < request.size:
        warn(f"there are only {len(drawn.members):,}, so the set has them all.")
    entries = [
        {"dataset": dataset, "question": question, "run": names.get(run or ""), "repeat": repeat}
        for dataset, question, run, repeat in drawn.members
    ]
    return StoredSet(entries, drawn.strata)


def _runs(data: AnalysisData, request: SampleRequest) -> list[Run]:
    """Returns the runs whose answers are drawn. A sample of questions has none."""
    if request.of == "questions":
        if request.runs:
            raise CueLensError("A run matters only in a sample of answers. Add --of wrong, or --of answers.")
        return []
    respondents = [data.find(name) for name in request.runs] or data.models
    return list({run.row: run for run in runs_of(respondents)}.values())


def _population(data: AnalysisData, runs: list[Run], of: str) -> _Population:
    if of == "questions":
        zeros = np.zeros(len(data.questions), np.int64)
        return _Population(data.questions, zeros, zeros)
    codes = [OUTCOME_CODES[outcome] for outcome in (COUNTED["wrong"] if of == "wrong" else tuple(Outcome))]
    parts = [np.zeros((3, 0), np.int64)]
    for number, run in enumerate(runs):
        packed = data.answers(run)
        questions = packed["question"].astype(np.int64) - 1
        repeats = np.arange(len(questions)) - np.searchsorted(questions, questions)
        parts.append(np.stack([questions, np.full(len(questions), number), repeats])[:, np.isin(packed[FINAL], codes)])
    return _Population(*np.concatenate(parts, axis=1))


def _is_member(data: AnalysisData, run: Run, answers: _Population, members: list[EditTarget]) -> NDArray[np.bool_]:
    """Returns, for each of a run's answers, whether it or its question is among the members."""
    is_member = data.catalog.mask_of(member for member in members if member.run in (None, run.uid))[answers.questions]
    if any(member.run for member in members) and data.catalog.outcomes_of(run).has_repeats:
        wanted = set(members)
        for index in np.flatnonzero(is_member):
            row = int(answers.questions[index]) + 1
            repeat = counted_repeats(data.db, run.row, row)[answers.repeats[index]]
            is_member[index] = EditTarget(*data.catalog.keys_by_row[row], run.uid, repeat) in wanted
    return is_member


def _question_ranks(catalog: Catalog, seed: int, with_dataset: bool) -> NDArray[np.uint64]:
    """Returns a pseudo-random number for every question, from its id."""
    keys = (catalog.keys_by_row[index + 1] for index in range(catalog.size))
    return np.array([_hash(seed, "/".join(key) if with_dataset else key[1]) for key in keys], np.uint64)


def _random_ranks(
    by_question: NDArray[np.uint64], population: _Population, runs: list[Run], seed: int
) -> NDArray[np.uint64]:
    """Returns a pseudo-random number for each of the population. Those with the lowest are drawn."""
    ranks = by_question[population.questions]
    if not runs:
        return ranks
    of_runs = np.array([_hash(seed, run.uid) for run in runs], np.uint64)[population.runs]
    return _mixed(ranks ^ (of_runs + population.repeats.astype(np.uint64)))


def _strata(
    data: AnalysisData, by: str | None, runs: list[Run], population: _Population
) -> tuple[list[str], NDArray[np.int64]]:
    """Returns the strata's names, and the number of the stratum that each of the population is in."""
    if by is None:
        return ["All"], np.zeros(len(population.questions), np.int64)
    if normalise_name(by) == "run" and runs:
        return [run.name for run in runs], population.runs
    slices = sorted(split(data.catalog, np.unique(population.questions), by, most=None), key=lambda part: part.name)
    codes = np.zeros(data.catalog.size, np.int64)
    for number, part in enumerate(slices):
        codes[part.questions] = number
    return [part.name for part in slices], codes[population.questions]


def _quotas(sizes: NDArray[np.int64], total: int, equal: bool) -> list[int]:
    """Shares out `total` among the strata by largest remainders. What a small stratum lacks goes to the others."""
    quotas = np.zeros(len(sizes), np.int64)
    while left := min(total, int(sizes.sum())) - int(quotas.sum()):
        weights = np.where(quotas < sizes, 1 if equal else sizes, 0)
        whole, remainders = np.divmod(left * weights, weights.sum())
        whole[np.argsort(-remainders, kind="stable")[: left - whole.sum()]] += 1
        quotas = np.minimum(quotas + whole, sizes)
    return [int(quota) for quota in quotas]


def _hash(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:8], "big")


def _mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Applies SplitMix64's last step, so that one question's answers do not get neighbouring ranks."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(factor)
    return numbers ^ numbers >> np.uint64(31)
