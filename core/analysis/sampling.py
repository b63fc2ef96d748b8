"""Drawing a sample for error analysis, and freezing it as a set."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.query.language import COUNTED
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Change, EditAction, EditTarget, Outcome, Run
from cuelens.core.review.changes import checked_name
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study
from cuelens.core.study.answers import COUNTS
from cuelens.core.text import fold_text, normalise_name

from .data import AnalysisData, AnalysisRequest
from .slices import split

UNITS = {"questions": "Questions", "wrong": "Wrong answers", "answers": "All answers"}


@dataclass(frozen=True)
class SampleRequest:
    size: int
    where: str = ""
    of: str = "questions"  # one of UNITS
    runs: tuple[str, ...] = ()  # whose answers; none is all models
    by: str | None = None
    equal: bool = False  # as many from each stratum, and not in proportion to its size
    seed: int = 0


class DrawnSample(NamedTuple):
    members: list[EditTarget]
    strata: list[tuple[str, int, int]]  # each one's name, how many were drawn from it, and of how many


def draw_sample(study: Study, wanted: SampleRequest) -> DrawnSample:
    """What is drawn depends on the seed and on ids, so it is the same in every copy and for any order of import."""
    if wanted.size < 1:
        raise CueLensError("A sample needs a size of at least 1.")
    with study.reading():
        sample = AnalysisData(study, AnalysisRequest(wanted.where))
        runs = _runs(sample, wanted)
        at, whose, repeat = _pool(sample, runs, wanted.of)
        if not len(at):
            raise CueLensError(f"The query has no {UNITS[wanted.of].lower().removeprefix('all ')} to draw from.")
        keys = sample.catalog.keys_by_row
        is_alone = len(sample.catalog.column("dataset").values) == 1  # a lone dataset's name may differ between copies
        ids = ["/".join(keys[place + 1][is_alone:]) for place in range(sample.catalog.size)]
        lots = np.array([_lot(wanted.seed, name) for name in ids], np.uint64)[at]
        if runs:
            lots = _mixed(lots ^ (np.array([_lot(wanted.seed, run.uid) for run in runs], np.uint64)[whose] + repeat))
        names, stratum = _strata(sample, wanted.by, runs, at, whose)
        sizes = np.bincount(stratum, minlength=len(names))
        shares, chosen = _shares(sizes, wanted.size, wanted.equal), list[int]()
        for number, share in enumerate(shares):
            own = np.flatnonzero(stratum == number)
            chosen += own[np.argsort(lots[own], kind="stable")[:share]].tolist()
        chosen.sort(key=at.__getitem__)
        members = [EditTarget(*keys[int(at[one]) + 1]) for one in chosen]
        if runs:
            members = [
                _answer_of(study, member, runs[whose[one]], int(at[one]) + 1, int(repeat[one]))
                for member, one in zip(members, chosen, strict=True)
            ]
        return DrawnSample(members, [own for own in zip(names, shares, sizes.tolist(), strict=True) if own[2]])


def parse_pasted_ids(catalog: Catalog, text: str) -> list[EditTarget]:
    """Ids on lines of their own, or with commas, semicolons, tabs or spaces between them."""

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
    name = checked_name(name, "A set")
    if fold_text(name) in map(fold_text, catalog.named(EditAction.SET)):
        raise CueLensError(f'There is a set "{name}" already, and a set does not change. Choose another name.')
    if "*" in name:
        raise CueLensError("A set's name cannot hold *, which stands for any text in a query.")
    return Change(
        EditAction.SET, EditTarget(), name, {"members": list(map(list, members)), "drawn": how and asdict(how)}
    )


def _runs(sample: AnalysisData, wanted: SampleRequest) -> list[Run]:
    if wanted.of == "questions":
        if wanted.runs:
            raise CueLensError("A run matters only in a sample of answers. Add --of wrong, or --of answers.")
        return []
    everyone = [sample.find(name) for name in wanted.runs] or sample.models
    return list({run.row: run for who in everyone for run in who.runs}.values())


def _pool(
    sample: AnalysisData, runs: list[Run], of: str
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint64]]:
    """For each that can be drawn: its question's place, its run's in `runs`, and its place among the repeats."""
    parts = [np.stack([sample.at, *np.zeros((2, len(sample.at)), np.int64)])[:, : None if of == "questions" else 0]]
    for number, run in enumerate(runs):
        packed = sample.answers(run)
        at = packed["question"].astype(np.int64) - 1
        repeat = np.arange(len(at)) - np.searchsorted(at, at)
        counted = COUNTED["wrong"] if of == "wrong" else tuple(Outcome)
        parts.append(
            np.stack([at, np.full(len(at), number), repeat])[
                :, np.isin(packed[FINAL], [OUTCOME_CODES[o] for o in counted])
            ]
        )
    at, whose, repeat = np.concatenate(parts, axis=1)
    return at, whose, repeat.astype(np.uint64)


def _strata(
    sample: AnalysisData, by: str | None, runs: list[Run], at: NDArray[np.int64], whose: NDArray[np.int64]
) -> tuple[list[str], NDArray[np.int64]]:
    if by is None:
        return ["All"], np.zeros(len(at), np.int64)
    if normalise_name(by) == "run" and runs:
        return [run.name for run in runs], whose
    parts = sorted(split(sample.catalog, np.unique(at), by, most=None), key=lambda part: part.name)
    codes = np.zeros(sample.catalog.size, np.int64)
    for number, part in enumerate(parts):
        codes[part.at] = number
    return [part.name for part in parts], codes[at]


def _shares(sizes: NDArray[np.int64], total: int, equal: bool) -> list[int]:
    """By the largest remainders. What a small stratum cannot give goes to the others."""
    shares = np.zeros(len(sizes), np.int64)
    while left := min(total, int(sizes.sum())) - int(shares.sum()):
        weights = (shares < sizes) * (1 if equal else sizes)
        whole, remainders = np.divmod(left * weights, weights.sum())
        whole[np.argsort(-remainders, kind="stable")[: left - whole.sum()]] += 1
        shares = np.minimum(shares + whole, sizes)
    return [int(share) for share in shares]


def _answer_of(study: Study, question: EditTarget, run: Run, row: int, place: int) -> EditTarget:
    found = study.db.execute(
        f"SELECT repeat FROM answers a WHERE run = ? AND question = ? AND {COUNTS} ORDER BY repeat", (run.row, row)
    )
    return question._replace(run=run.uid, repeat=found.fetchall()[place][0])


def _lot(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:8], "big")


def _mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's last step, so that one question's answers do not draw neighbouring lots."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(factor)
    return numbers ^ numbers >> np.uint64(31)
