"""Measures how well two sources of verdicts agree on which answers are right, such as the result files and our rules.

Each source's verdict on an answer is reduced to a vote: right, not right, or none.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData, runs_of
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.table import (
    Cell,
    JsonEntry,
    ResultTable,
    TableLine,
    agreement_cell,
    agreement_entry,
    format_percent_range,
)
from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import EditAction, Outcome, Run, VerdictSource
from cuelens.core.review.blind import blind_verdicts, lead_of_right
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.scoring.statistics import cohens_kappa
from cuelens.core.scoring.verdicts import FINAL, VERDICT_SOURCES
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of

_RIGHT, _NOT_RIGHT, _NONE = range(3)
# Finding no answer in a reply is a verdict of the rules. An empty reply is left to the sources that judged it.
_SAYS_NO = (Outcome.WRONG, Outcome.UNPARSED, Outcome.REFUSED)
_VOTE_BY_CODE = np.array(
    [_RIGHT if o is Outcome.RIGHT else _NOT_RIGHT if o in _SAYS_NO else _NONE for o in Outcome], np.uint8
)
_ACTIONS: dict[str, EditAction] = {VerdictSource.REVIEWER: EditAction.VERDICT, EditAction.BLIND: EditAction.BLIND}

Votes = NDArray[np.uint8]  # one source's vote on each of a run's answers
# Masks over the nine combinations of two sources' votes.
_ONE, _OTHER = np.indices((3, 3))
_BOTH, _EITHER = (_ONE != _NONE) & (_OTHER != _NONE), (_ONE != _NONE) | (_OTHER != _NONE)


class _ContingencyTable(NamedTuple):
    """Counts the answers with each of the nine combinations of two sources' votes, by run and by question."""

    runs: Sequence[Run]
    by_run: NDArray[np.int64]
    by_question: NDArray[np.int64]

    @classmethod
    def of(cls, data: AnalysisData, runs: Sequence[Run], one: list[Votes], other: list[Votes]) -> Self:
        by_run, by_question = np.zeros((len(runs), 9), np.int64), np.zeros(data.catalog.size * 9, np.int64)
        for run, line, first, second in zip(runs, by_run, one, other, strict=True):
            cells = first * 3 + second
            line += np.bincount(cells, minlength=9)
            np.add.at(by_question, (data.answers(run)["question"].astype(np.int64) - 1) * 9 + cells, 1)
        return cls(runs, by_run.reshape(-1, 3, 3), by_question.reshape(-1, 3, 3))

    def cell(self, mask: NDArray[np.bool_], heat: float = 0) -> Cell:
        """Returns the number of answers with these combinations of votes, as a cell that opens their questions."""
        numbers = self.by_run[:, mask].sum(axis=1).tolist()
        runs = tuple(run for run, number in zip(self.runs, numbers, strict=True) if number)
        questions = np.flatnonzero(self.by_question[:, mask].any(axis=1))
        return Cell(f"{sum(numbers):,}", sum(numbers), questions, heat=heat, runs=runs)


def source_names(data: AnalysisData) -> list[str]:
    """Returns the sources that can be compared.

    They are the usual five, any blind verdicts, and each reviewer or judge alone where there are several.
    """
    authors: dict[str, list[str]] = {source: _reviewers(data.catalog, source) for source in _ACTIONS}
    authors[VerdictSource.JUDGE] = data.catalog.judges
    names = list(VERDICT_SOURCES)
    if authors[EditAction.BLIND]:
        names.append(EditAction.BLIND.value)
    return names + [
        f"{source}:{author}" for source in authors if len(authors[source]) > 1 for author in authors[source]
    ]


def _tables(data: AnalysisData) -> list[ResultTable]:
    headings = ["Agreement", "Cohen's kappa", "Answers", "Disagree", "Judged by one only"]
    summary = ResultTable(
        "sources", "Agreement between verdict sources", "Sources", headings, misses_are="where they differ"
    )
    named = data.request.sources
    if len(named) > 2:
        raise CueLensError("Name at most two verdict sources, such as: recorded rules.")
    runs = runs_of(data.requested) or data.runs
    if len(named) == 2:
        names = list(named)
    else:  # the final verdict is always one of the others, so it is compared only on request
        names = list(dict.fromkeys([*named, *(name for name in source_names(data) if name != FINAL)]))
    votes = {name: _votes(data, runs, name) for name in names}
    first = None  # the first pair of sources also gets a table of its own
    for one, other in combinations(names, 2):
        # With one source named, only its pairs are wanted. "judge" is not set against its own part, "judge:NAME".
        wanted = len(named) == 2 or (named in ((), (one,)) and not other.startswith(f"{one}:"))
        by_run = zip(votes[one], votes[other], strict=True)
        if wanted and any(((ones != _NONE) & (others != _NONE)).any() for ones, others in by_run):
            data.check_cancelled()
            counts = _ContingencyTable.of(data, runs, votes[one], votes[other])
            cells, entry = _figures(data, counts)
            summary.lines.append(TableLine(f"{one} and {other}", cells))
            summary.entries.append({"source": one, "other": other} | entry)
            first = first or (counts, one, other)
    if first is None:
        lacking = " and from ".join([*named, "another source"][:2]) if named else "two sources"
        summary.note = f"No answer has a verdict from {lacking}."
        return [summary]
    summary.note = (
        "On right or not right, over the answers that both judged. A reply in which the rules find no answer is not "
        "right. The 95% intervals are clustered by clip."
    )
    return [summary, _two_by_two(*first, summary.entries[0])]


def _reviewers(catalog: Catalog, source: str) -> list[str]:
    return sorted({edit.author for edit in catalog.edits if edit.action == _ACTIONS.get(source)})


def _votes(data: AnalysisData, runs: Sequence[Run], name: str) -> list[Votes]:
    """Returns one source's votes on each run's answers.

    The usual sources' outcomes are stored. Those of a single reviewer or judge, and blind ones, need the answers read.
    """
    if name in VERDICT_SOURCES:
        by_code = _VOTE_BY_CODE.copy()
        by_code[OUTCOME_CODES[Outcome.MISSING]] = _NOT_RIGHT if name == VerdictSource.RULES else _NONE
        return [by_code.take(data.answers(run)[name]) for run in runs]
    source, _, author = name.partition(":")
    if name not in source_names(data) and author not in _reviewers(data.catalog, source):
        raise CueLensError(f'There are no "{name}" verdicts. Use two of: {", ".join(source_names(data))}.')
    by_run, blind = [], [edit.target for edit in data.catalog.edits if edit.action == EditAction.BLIND]
    for run in runs:
        data.check_cancelled()
        packed = data.answers(run)
        if source == EditAction.BLIND:
            judged = data.catalog.mask_of(target for target in blind if target.run == run.uid)[packed["question"] - 1]
        else:
            judged = packed[source] != OUTCOME_CODES[Outcome.UNJUDGED]
        rows = np.unique(packed["question"][judged])
        votes = np.full(len(packed), _NONE, np.uint8)
        reader = AnswerReader(data.db, rows.tolist())
        votes[np.isin(packed["question"], rows)] = [
            _vote_of(reader.questions[answer.question], answer, source, author) for answer in reader.answers(run)
        ]
        by_run.append(votes)
    return by_run


def _vote_of(stored: StoredQuestion, answer: Answer, source: str, author: str) -> int:
    """Returns one author's vote on an answer."""
    if source == EditAction.BLIND:  # of several people, the majority; a tie is no verdict
        lead = lead_of_right(blind_verdicts(stored, answer, author))
        return _RIGHT if lead > 0 else _NOT_RIGHT if lead else _NONE
    given = (verdict for verdict in answer.assessment.verdicts if not (verdict.retired or verdict.settles))
    authors_verdicts = (verdict for verdict in given if (verdict.source, verdict.author) == (source, author))
    return next((int(_VOTE_BY_CODE[OUTCOME_CODES[verdict.outcome]]) for verdict in authors_verdicts), _NONE)


def _figures(data: AnalysisData, counts: _ContingencyTable) -> tuple[list[Cell], JsonEntry]:
    """Returns the cells and the figures of one pair of sources."""
    by_both = counts.by_question[:, :_NONE, :_NONE]
    questions, one, other = np.nonzero(by_both)
    numbers, clips, table = by_both[questions, one, other], data.catalog.clips[questions], by_both.sum(axis=0)
    total, agreed = int(table.sum()), int(table.trace())
    share = agreed / total
    interval = Proportion.of_counted((one == other).astype(float), clips, numbers).interval
    kappa = cohens_kappa(one, other, clips, numbers)
    judged, differing, alone = map(counts.cell, (_BOTH, _BOTH & (_ONE != _OTHER), _EITHER & ~_BOTH))
    assert judged.questions is not None and differing.questions is not None
    cells = [
        Cell(f"{share:.1%}", share, judged.questions, differing.questions, format_percent_range(interval), interval),
        agreement_cell(kappa, judged.questions, differing.questions),
        judged,
        differing,
        alone,
    ]
    entry: JsonEntry = {
        "answers": total,
        "agreement": share,
        "ci": interval and list(interval),
        "table": table.tolist(),
    }
    entry |= {"judged_by_one": alone.value, "agreement_of_all": agreed / int(counts.by_run[:, _EITHER].sum())}
    return cells, entry | agreement_entry("kappa", kappa)


def _two_by_two(counts: _ContingencyTable, one: str, other: str, entry: JsonEntry) -> ResultTable:
    words = ("right", "not right")
    table = ResultTable("table", f"{one} against {other}".capitalize(), "", [f"{other}: {word}" for word in words])
    if alone := entry["judged_by_one"]:
        table.note = f"Only one of them judged {count_of(alone, 'answer')}, which are left out."
        if alone < entry["answers"] / 10:  # as where a judge failed, and not where it was never meant to judge
            table.note += f" Counting those as disagreements, they agree on {entry['agreement_of_all']:.1%}."
    for vote, word in enumerate(words):
        cells = []
        for others in (_RIGHT, _NOT_RIGHT):
            heat = (entry["table"][vote][others] / entry["answers"]) ** 0.5 * (1 if vote == others else -1)
            cells.append(counts.cell(np.equal(_ONE, vote) & np.equal(_OTHER, others), heat))
            table.entries.append(
                {"source": one, "other": other, "says": word, "other_says": words[others], "count": cells[-1].value}
            )
        table.lines.append(TableLine(f"{one}: {word}", cells, fixed=True))
    return table


ANALYSIS = Analysis(
    name="sources",
    title="Verdict agreement",
    section="Verdicts",
    summary="how well sources of verdicts agree",
    table_names=("sources", "table"),
    tables=_tables,
    needs=Needs(runs=(RunChoice(),), sources=True),
)
