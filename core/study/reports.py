"""The tables behind `rows` and `score`."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import CueLensError
from ..records import Kind, Outcome, Run, Source, Status
from ..scoring.metrics import accuracy_interval, label_metrics
from ..scoring.verdicts import FINAL, VERDICT_SOURCES
from .answers import AnswerReader
from .catalog import Catalog, Mask
from .outcomes import CODE, Packed
from .query import select
from .runs import source_names


class Shares(NamedTuple):
    """Per question: whether a run has an answer, and the share of its repeats that are right, and unscored."""

    asked: NDArray[np.bool_]
    right: NDArray[np.float64]
    unscored: NDArray[np.float64]

    @classmethod
    def of(cls, catalog: Catalog, run: Run, verdicts: str) -> Self:
        packed = catalog.outcomes[run.row]
        at, outcome = packed["question"] - 1, packed[verdicts]
        repeats = np.bincount(at, minlength=catalog.size)
        right, unscored = (
            np.bincount(at[counted], minlength=catalog.size) / np.maximum(repeats, 1)
            for counted in (outcome == CODE[Outcome.RIGHT], outcome > CODE[Outcome.WRONG])
        )
        return cls(repeats > 0, right, unscored)

    def judged(self, at: NDArray[np.int64]) -> bool:
        """Whether any answer to these questions is right or wrong."""
        return bool((self.asked[at] & (self.unscored[at] < 1)).any())


def rows(db: sqlite3.Connection, catalog: Catalog, where: str, verdicts: str) -> Iterator[dict[str, Any]]:
    chosen = selected(catalog, where, verdicts)
    reader = AnswerReader(db, None if len(chosen) == catalog.size else chosen.tolist())
    return answer_rows(reader, catalog.runs, verdicts)


def answer_rows(reader: AnswerReader, runs: Iterable[Run], verdicts: str) -> Iterator[dict[str, Any]]:
    for run in runs:
        for answer in reader.answers(run):
            question = reader.questions[answer.question].question
            yield {
                "dataset": question.dataset,
                "question": question.id,
                "task": question.task,
                "run": run.name,
                "kind": run.kind,
                "source": answer.source,
                "repeat": answer.repeat,
                "response": answer.response,
                "extracted": answer.assessment.said(verdicts),
                "verdict": answer.assessment.outcome(verdicts).value,
                "frames": None if answer.frames is None else list(answer.frames),
                "prompt": answer.prompt,
                "probabilities": answer.probabilities,
                "tags": list(answer.tags),
                "note": answer.note,
                "status": reader.questions[answer.question].status.value,
            }


def score(db: sqlite3.Connection, catalog: Catalog, where: str, by: str | None, verdicts: str) -> list[dict[str, Any]]:
    chosen = selected(catalog, where, verdicts) - 1
    datasets = catalog.column("dataset")
    groups = catalog.column(by) if by else None
    cells = datasets.codes if groups is None else datasets.codes * len(groups.values) + groups.codes
    ordered = chosen[np.argsort(cells[chosen], kind="stable")]
    members = np.split(ordered, np.flatnonzero(np.diff(cells[ordered])) + 1) if len(ordered) else []
    is_label = catalog.is_kind(Kind.LABEL)
    sources, counts = source_names(db), counting(catalog, verdicts)

    table = []
    for run in catalog.runs:
        packed = catalog.outcomes[run.row]
        own, official = (Shares.of(catalog, run, source) for source in (verdicts, Source.RECORDED))
        for whole in members:
            member, recorded = whole[counts[whole]], whole[own.asked[whole]]
            answered = member[own.asked[member]]
            if not len(answered):
                continue
            dataset = datasets.at(answered[0] + 1)
            entry: dict[str, Any] = {"run": run.name, "dataset": dataset, "kind": run.kind}
            if groups is not None:
                entry["group"] = groups.at(answered[0] + 1)
            entry |= {
                "sources": sources.get((run.row, dataset), []),
                "total": len(answered),
                "correct": count(own.right[answered]),
                "unscored": count(own.unscored[answered]),
                "accuracy": float(own.right[answered].mean()),
                "ci": list(accuracy_interval(own.right[answered], catalog.clips[answered])),
                "coverage": len(answered) / len(member),
                "official": float(official.right[recorded].mean()) if official.judged(recorded) else None,
            }
            if is_label[answered].all():
                entry |= label_figures(catalog, packed[np.isin(packed["question"] - 1, answered)], verdicts)
            table.append(entry)
    return table


def selected(catalog: Catalog, where: str, verdicts: str) -> NDArray[np.int64]:
    if verdicts not in VERDICT_SOURCES:
        raise CueLensError(f'There are no "{verdicts}" verdicts. Use one of: {", ".join(VERDICT_SOURCES)}.')
    return select(catalog, where, verdicts)


def counting(catalog: Catalog, verdicts: str) -> Mask:
    """Dropped questions leave the final scores, and stay in the others."""
    return ~catalog.has_status(Status.DROPPED) | (verdicts != FINAL)


def count(shares: NDArray[np.float64]) -> float:
    """A whole number, unless repeats of a question disagree."""
    total = round(float(shares.sum()), 9)
    return int(total) if total.is_integer() else total


def positions(catalog: Catalog, packed: Packed, verdicts: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Per answer, the position of the reference and of the option that it counts as; negative where there is none.

    The verdict decides whether it is a hit. The reading only says where a miss went.
    """
    at, read = packed["question"] - 1, packed[f"{verdicts}_said"].astype(np.int64)
    reads_right = catalog.choices.right[at, read]
    truth = np.where(reads_right, read, catalog.choices.reference[at])
    return truth, np.where(packed[verdicts] == CODE[Outcome.RIGHT], truth, np.where(reads_right, -1, read))


def label_figures(catalog: Catalog, packed: Packed, verdicts: str) -> dict[str, float]:
    packed = packed[catalog.choices.reference[packed["question"] - 1] >= 0]
    if not len(packed):
        return {}
    at, texts = packed["question"] - 1, catalog.choices.texts
    truth, said = positions(catalog, packed, verdicts)
    # Each of NO_LABEL is a class, numbered after the real ones.
    classes = np.where(said < -1, len(catalog.choices.names) - said, texts[at, said])
    return label_metrics(texts[at, truth].astype(np.int64), classes)
