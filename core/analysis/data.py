"""The questions and runs that an analysis is about."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.query.outcomes import PackedOutcomes
from cuelens.core.query.run_setups import find_run
from cuelens.core.query.scores import QuestionShares, RunScore, Scorer, counted_questions, score_fields, select_checked
from cuelens.core.records import Run
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study

from .table import NOT_JUDGED, ONE_CLIP, Cell, JsonEntry, QuestionIndices, format_count, format_percent_range

PEOPLE, MODELS = "People", "All models"


@dataclass(frozen=True)
class AnalysisRequest:
    """What the user has chosen. Each analysis takes what it needs."""

    where: str = ""
    verdicts: str = FINAL
    dataset: str | None = None
    by: str | None = None
    runs: tuple[str, ...] = ()  # for two runs, an empty name leaves that place to the best run
    sources: tuple[str, ...] = ()
    shared: bool = False
    each_person: bool = False
    most_findings: int | None = None


class Respondent(NamedTuple):
    """One run, or several taken as one."""

    name: str
    runs: tuple[Run, ...]

    @property
    def kind(self) -> str:
        return self.runs[0].kind


class AnalysisData:
    def __init__(self, study: Study, choice: AnalysisRequest, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called between steps, and may raise to stop the work."""
        self.db, self.catalog, self.choice, self.check = study.db, study.catalog, choice, check
        self.at: QuestionIndices = select_checked(self.catalog, choice.where, choice.verdicts) - 1
        if choice.dataset:
            column = self.catalog.column("dataset")
            if choice.dataset not in column.values:
                raise CueLensError(f'There is no dataset "{choice.dataset}". Datasets: {", ".join(column.values)}.')
            self.at = self.at[column.codes[self.at] == column.values.index(choice.dataset)]
        self.with_dropped = self.at
        self.at = self.at[counted_questions(self.catalog, choice.verdicts)[self.at]]
        self.chosen = self.mask(self.at)
        self._shares: dict[tuple[tuple[int, ...], str], QuestionShares] = {}

    @cached_property
    def runs(self) -> list[Run]:
        """Those that answered any of the questions, with the settings that are implied."""
        return [run for run in self.catalog.setups if self.chosen[self.catalog.outcomes_of(run).where].any()]

    @cached_property
    def models(self) -> list[Respondent]:
        return [Respondent(run.name, (run,)) for run in self.runs if not run.is_human]

    @cached_property
    def persons(self) -> list[Respondent]:
        return [Respondent(run.name, (run,)) for run in self.runs if run.is_human]

    @property
    def people(self) -> list[Respondent]:
        """All persons as one, if there are any."""
        return [together(PEOPLE, self.persons)] if self.persons else []

    @property
    def everyone(self) -> list[Respondent]:
        return [*self.people, *self.models]

    def find(self, name: str) -> Respondent:
        own = self.catalog.setups
        if not any(run.name.casefold() == name.casefold() for run in own):
            for words, title, human in (
                (("people", "humans"), PEOPLE, True),
                (("all", "models", MODELS.casefold()), MODELS, False),
            ):
                if name.casefold() in words and (group := tuple(run for run in own if run.is_human == human)):
                    return Respondent(title, group)
        run = find_run(own, name)
        return Respondent(run.name, (run,))

    def mask(self, at: QuestionIndices) -> NDArray[np.bool_]:
        found = np.zeros(self.catalog.size, bool)
        found[at] = True
        return found

    def answers(self, run: Run, at: QuestionIndices | None = None) -> PackedOutcomes:
        own = self.catalog.outcomes_of(run)
        wanted = (self.chosen if at is None else self.mask(at))[own.where]
        return own.packed if wanted.all() else own.packed.compress(wanted)

    def shares(self, who: Respondent, verdicts: str | None = None) -> QuestionShares:
        """Of several runs, the mean of those that answered each question."""
        key = (tuple(run.row for run in who.runs), verdicts or self.choice.verdicts)
        if key not in self._shares:
            self.check()
            each = (QuestionShares.of(self.catalog, run, key[1]) for run in who.runs)
            self._shares[key] = next(each) if len(who.runs) == 1 else self._pooled(each)
        return self._shares[key]

    def _pooled(self, each: Iterable[QuestionShares]) -> QuestionShares:
        """A run with nothing judged in a dataset is left out of the mean there, as it would count as all wrong."""
        datasets, selected_mask = self.catalog.column("dataset"), self.mask(self.with_dropped)
        asked, totals = np.zeros(self.catalog.size, bool), np.zeros((3, self.catalog.size))
        for shares in each:
            asked |= shares.asked
            judged = datasets.codes[selected_mask & shares.asked & (shares.unscored < 1)]
            counts = np.bincount(judged, minlength=len(datasets.values))[datasets.codes] > 0
            np.add(totals, np.array(shares), out=totals, where=counts)
        runs = np.maximum(totals[0], 1)
        return QuestionShares(asked, totals[1] / runs, np.where(totals[0] > 0, totals[2] / runs, asked))

    def judged(self, everyone: Sequence[Respondent], at: QuestionIndices | None = None) -> list[Respondent]:
        """Those with an answer to these questions that is right or wrong."""
        return [who for who in everyone if self.shares(who).judged(self.at if at is None else at)]

    def shared(self, everyone: Sequence[Respondent], at: QuestionIndices | None = None) -> QuestionIndices:
        """The questions that all of them answered."""
        at = self.at if at is None else at
        for who in everyone:
            at = self.shares(who).answered(at)
        return at

    def ranking(
        self, everyone: Sequence[Respondent], at: QuestionIndices | None = None
    ) -> tuple[list[Respondent], QuestionIndices]:
        """Best first, and the shared questions that they are ranked on. If they share none, each goes by its own.

        A run with under half as many answers as the fullest goes last, so that a few answers decide nothing.
        Runs with nothing judged are not ranked, and follow the rest in the order given.
        """
        judged = self.judged(everyone, at)
        if not judged:
            return list(everyone), self.shared(everyone, at)
        everyone, unranked = judged, [who for who in everyone if who not in judged]
        own = {who.name: self.shared([who], at) for who in everyone}
        most = max(map(len, own.values()), default=0)
        full = {who.name for who in everyone if 2 * len(own[who.name]) >= most}
        shared = self.shared([who for who in everyone if who.name in full], at)

        def standing(who: Respondent) -> tuple[bool, float]:
            basis = shared if len(shared) and who.name in full else own[who.name]
            return who.name in full, float(self.shares(who).right.take(basis).mean())

        return sorted(everyone, key=standing, reverse=True) + unranked, shared

    def accuracy(
        self, who: Respondent, at: QuestionIndices, verdicts: str | None = None, units: NDArray[np.int64] | None = None
    ) -> tuple[Cell, JsonEntry]:
        """On those of the questions that it answered. With `units`, a code per question, each unit weighs the same."""
        shares = self.shares(who, verdicts)
        own = shares.answered(at)
        return _scored(who, shares, at, shares.tally(own, self.catalog.clips, weights_of(own, units)))

    def accuracies(
        self, everyone: Sequence[Respondent], parts: Sequence[QuestionIndices], units: NDArray[np.int64] | None = None
    ) -> list[list[tuple[Cell, JsonEntry]]]:
        """What `accuracy` gives for each of them on each part, with single runs worked out together."""
        single = [number for number, who in enumerate(everyone) if len(who.runs) == 1]
        scorer = Scorer(self.catalog, [everyone[number].runs[0] for number in single], self.choice.verdicts)
        counted = []
        for at in parts:
            self.check()
            is_weighted = units is not None and len(at) and np.ptp(units[at])
            counted.append({} if is_weighted else dict(zip(single, scorer.tallies(at), strict=True)))
        return [
            [
                _scored(who, shares, at, own[number]) if number in own else self.accuracy(who, at, units=units)
                for at, own in zip(parts, counted, strict=True)
            ]
            for number, (who, shares) in enumerate(zip(everyone, map(self.shares, everyone), strict=True))
        ]


def _scored(
    who: Respondent, shares: QuestionShares, at: QuestionIndices, tally: RunScore | None
) -> tuple[Cell, JsonEntry]:
    if tally is None:
        return Cell(), {}
    own, detail = at if tally.total == len(at) else shares.answered(at), format_percent_range(tally.interval)
    answered, entry = f"Answered {len(own):,} of {len(at):,} questions", score_fields(tally, len(at))
    if tally.accuracy is None:
        tip = f"No answer has a verdict of right or wrong\n{answered}"
        return Cell(NOT_JUDGED, None, own, tip=tip, runs=who.runs), entry
    counts = f"{format_count(tally.correct)} of {len(own):,} right, {format_count(tally.unscored)} unscored"
    tip = "\n".join([counts, f"95% interval {detail}" if detail else ONE_CLIP, answered])
    text = f"{tally.accuracy:.1%}" + "*" * (len(own) < len(at))
    return Cell(
        text, tally.accuracy, own, lambda: own[shares.right[own] < 1], detail, tally.interval, tip=tip, runs=who.runs
    ), entry


def together(name: str, everyone: Sequence[Respondent]) -> Respondent:
    return Respondent(name, tuple(run for who in everyone for run in who.runs))


def weights_of(at: QuestionIndices, units: NDArray[np.int64] | None) -> NDArray[np.float64] | None:
    if units is None:
        return None
    sizes = np.bincount(units[at])
    return np.asarray(1 / (sizes[units[at]] * np.count_nonzero(sizes)))
