"""The questions and runs that an analysis is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import CueLensError
from ..records import Run
from ..scoring.metrics import accuracy_interval
from ..scoring.verdicts import FINAL
from ..study import Study, runs
from ..study.outcomes import Packed
from ..study.reports import Shares, count, counting, selected
from .table import Cell, Entry, Places, number_words, percent_range

PEOPLE, MODELS = "People", "All models"


@dataclass(frozen=True)
class Choice:
    """What the user has chosen. Each analysis takes what it needs."""

    where: str = ""
    verdicts: str = FINAL
    dataset: str | None = None
    by: str | None = None
    runs: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    shared: bool = False
    each_person: bool = False
    most_findings: int | None = None


class Who(NamedTuple):
    """One run, or several taken as one."""

    name: str
    runs: tuple[Run, ...]

    @property
    def kind(self) -> str:
        return self.runs[0].kind


class Sample:
    def __init__(self, study: Study, choice: Choice, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called between steps, and may raise to stop the work."""
        self.db, self.catalog, self.choice, self.check = study.db, study.catalog, choice, check
        self.at: Places = selected(self.catalog, choice.where, choice.verdicts) - 1
        if choice.dataset:
            column = self.catalog.column("dataset")
            if choice.dataset not in column.values:
                raise CueLensError(f'There is no dataset "{choice.dataset}". Datasets: {", ".join(column.values)}.')
            self.at = self.at[column.codes[self.at] == column.values.index(choice.dataset)]
        self.with_dropped = self.at
        self.at = self.at[counting(self.catalog, choice.verdicts)[self.at]]
        self.chosen = self.mask(self.at)
        self._shares: dict[tuple[tuple[int, ...], str], Shares] = {}

    @cached_property
    def runs(self) -> list[Run]:
        """Those that answered any of the questions, with the settings that are implied."""
        outcomes = self.catalog.outcomes
        return [run for run in self.catalog.setups if self.chosen[outcomes[run.row]["question"] - 1].any()]

    @cached_property
    def models(self) -> list[Who]:
        return [Who(run.name, (run,)) for run in self.runs if not run.is_human]

    @cached_property
    def persons(self) -> list[Who]:
        return [Who(run.name, (run,)) for run in self.runs if run.is_human]

    @property
    def people(self) -> list[Who]:
        """All persons as one, if there are any."""
        return [together(PEOPLE, self.persons)] if self.persons else []

    @property
    def everyone(self) -> list[Who]:
        return [*self.people, *self.models]

    def find(self, name: str) -> Who:
        own = self.catalog.setups
        if not any(run.name.casefold() == name.casefold() for run in own):
            for words, title, human in (
                (("people", "humans"), PEOPLE, True),
                (("all", "models", MODELS.casefold()), MODELS, False),
            ):
                if name.casefold() in words and (group := tuple(run for run in own if run.is_human == human)):
                    return Who(title, group)
        run = runs.find(own, name)
        return Who(run.name, (run,))

    def mask(self, at: Places) -> NDArray[np.bool_]:
        found = np.zeros(self.catalog.size, bool)
        found[at] = True
        return found

    def answers(self, run: Run, at: Places | None = None) -> Packed:
        packed = self.catalog.outcomes[run.row]
        wanted = (self.chosen if at is None else self.mask(at))[packed["question"] - 1]
        return packed if wanted.all() else packed.compress(wanted)

    def shares(self, who: Who, verdicts: str | None = None) -> Shares:
        """Of several runs, the mean of those that answered each question."""
        key = (tuple(run.row for run in who.runs), verdicts or self.choice.verdicts)
        if key not in self._shares:
            self.check()
            totals = np.zeros((3, self.catalog.size))
            for run in who.runs:
                totals += Shares.of(self.catalog, run, key[1])
            answered = np.maximum(totals[0], 1)
            self._shares[key] = Shares(totals[0] > 0, totals[1] / answered, totals[2] / answered)
        return self._shares[key]

    def shared(self, everyone: Sequence[Who], at: Places | None = None) -> Places:
        """The questions that all of them answered."""
        at = self.at if at is None else at
        for who in everyone:
            at = at[self.shares(who).asked[at]]
        return at

    def ranking(self, everyone: Sequence[Who], at: Places | None = None) -> tuple[list[Who], Places]:
        """Best first, and the shared questions that they are ranked on. If they share none, each goes by its own.

        A run with under half as many answers as the fullest goes last, so that a few answers decide nothing.
        """
        own = {who.name: self.shared([who], at) for who in everyone}
        most = max(map(len, own.values()), default=0)
        full = [who for who in everyone if 2 * len(own[who.name]) >= most]
        shared = self.shared(full, at)

        def standing(who: Who) -> tuple[bool, float]:
            return who in full, float(
                self.shares(who).right[shared if len(shared) and who in full else own[who.name]].mean()
            )

        return sorted(everyone, key=standing, reverse=True), shared

    def accuracy(
        self, who: Who, at: Places, verdicts: str | None = None, units: NDArray[np.int64] | None = None
    ) -> tuple[Cell, Entry]:
        """On those of the questions that it answered. With `units`, a code per question, each unit weighs the same."""
        shares = self.shares(who, verdicts)
        own = at[shares.asked[at]]
        if not len(own):
            return Cell(), {}
        right, weights = shares.right[own], weights_of(own, units)
        mean = float(np.average(right, weights=weights))
        interval = accuracy_interval(right, self.catalog.clips[own], weights)
        correct, unscored, coverage = count(right), count(shares.unscored[own]), len(own) / len(at)
        tip = (
            f"{number_words(correct)} of {len(own):,} right, {number_words(unscored)} unscored\n"
            f"95% interval {percent_range(interval)}\nAnswered {len(own):,} of {len(at):,} questions"
        )
        entry: Entry = {"total": len(own), "correct": correct, "unscored": unscored, "accuracy": mean}
        entry |= {"ci": list(interval), "coverage": coverage}
        if not shares.judged(own):  # 0% would say that they are all wrong
            return Cell("unscored", None, own, tip=tip, runs=who.runs), entry
        text = f"{mean:.1%}" + "*" * (coverage < 1)
        return Cell(text, mean, own, own[right < 1], percent_range(interval), interval, tip=tip, runs=who.runs), entry


def together(name: str, everyone: Sequence[Who]) -> Who:
    return Who(name, tuple(run for who in everyone for run in who.runs))


def weights_of(at: Places, units: NDArray[np.int64] | None) -> NDArray[np.float64] | None:
    if units is None:
        return None
    sizes = np.bincount(units[at])
    return np.asarray(1 / (sizes[units[at]] * np.count_nonzero(sizes)))
