"""How well two sources of verdicts agree on whether answers are right."""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.table import Cell, JsonEntry, ResultTable, TableLine, format_percent_range
from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import EditAction, Outcome, Run, VerdictSource
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.scoring.statistics import cohens_kappa
from cuelens.core.scoring.verdicts import VERDICT_SOURCES
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.text import count_of

from .people_agreement import estimate_cell, estimate_entry

_RIGHT, _NOT_RIGHT, _NONE = range(3)
# Finding no answer in a reply is a verdict of the rules. An empty reply is left to the sources that judged it.
_SAYS_NO = (Outcome.WRONG, Outcome.UNPARSED, Outcome.REFUSED)
_SIDES = np.array([_RIGHT if o is Outcome.RIGHT else _NOT_RIGHT if o in _SAYS_NO else _NONE for o in Outcome], np.uint8)
_OF_EDITS: dict[str, EditAction] = {VerdictSource.REVIEWER: EditAction.VERDICT, EditAction.BLIND: EditAction.BLIND}

Sides = NDArray[np.uint8]  # of each of a run's answers
_ONE, _OTHER = np.indices((3, 3))
_BOTH, _EITHER = (_ONE != _NONE) & (_OTHER != _NONE), (_ONE != _NONE) | (_OTHER != _NONE)


class _ContingencyTable(NamedTuple):
    """How many answers have each side from one source and each from the other."""

    runs: list[Run]
    by_run: NDArray[np.int64]
    by_question: NDArray[np.int64]

    @classmethod
    def of(cls, sample: AnalysisData, runs: list[Run], one: list[Sides], other: list[Sides]) -> Self:
        by_run, by_question = np.zeros((len(runs), 9), np.int64), np.zeros(sample.catalog.size * 9, np.int64)
        for run, line, first, second in zip(runs, by_run, one, other, strict=True):
            cells = first * 3 + second
            line += np.bincount(cells, minlength=9)
            np.add.at(by_question, (sample.answers(run)["question"].astype(np.int64) - 1) * 9 + cells, 1)
        return cls(runs, by_run.reshape(-1, 3, 3), by_question.reshape(-1, 3, 3))

    def behind(self, chosen: NDArray[np.bool_], heat: float = 0) -> Cell:
        """A count of answers, which opens their questions."""
        each = self.by_run[:, chosen].sum(axis=1).tolist()
        whose = tuple(run for run, number in zip(self.runs, each, strict=True) if number)
        at = np.flatnonzero(self.by_question[:, chosen].any(axis=1))
        return Cell(f"{sum(each):,}", sum(each), at, heat=heat, runs=whose)


def source_names(sample: AnalysisData) -> list[str]:
    """The five sources, any blind verdicts, and each reviewer or judge on their own where there are several."""
    authors: dict[str, list[str]] = {source: _reviewers(sample.catalog, source) for source in _OF_EDITS}
    authors[VerdictSource.JUDGE] = sample.catalog.judges
    each = (f"{source}:{name}" for source, own in authors.items() if len(own) > 1 for name in own)
    return [*VERDICT_SOURCES, *[EditAction.BLIND.value] * bool(authors[EditAction.BLIND]), *each]


def between_sources(sample: AnalysisData) -> list[ResultTable]:
    headings = ["Agreement", "Cohen's kappa", "Answers", "Disagree", "Judged by one only"]
    summary = ResultTable(
        "sources", "Agreement between verdict sources", "Sources", headings, misses_are="where they differ"
    )
    named = sample.choice.sources
    if len(named) > 2:
        raise CueLensError("Name at most two verdict sources, such as: recorded rules.")
    runs = [run for name in sample.choice.runs for run in sample.find(name).runs] or sample.runs
    names = list(named) if len(named) == 2 else list(dict.fromkeys([*named, *source_names(sample)[1:]]))
    sides = {name: _sides(sample, runs, name) for name in names}
    first = None
    for one, other in combinations(names, 2):
        wanted = len(named) == 2 or (named in ((), (one,)) and not other.startswith(f"{one}:"))
        if wanted and any((np.maximum(*own) != _NONE).any() for own in zip(sides[one], sides[other], strict=True)):
            sample.check()
            joint = _ContingencyTable.of(sample, runs, sides[one], sides[other])
            cells, entry = _figures(sample, joint)
            summary.lines.append(TableLine(f"{one} and {other}", cells))
            summary.entries.append({"source": one, "other": other} | entry)
            first = first or (joint, one, other)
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
    return sorted({edit.author for edit in catalog.edits if edit.action == _OF_EDITS.get(source)})


def _sides(sample: AnalysisData, runs: list[Run], name: str) -> list[Sides]:
    if name in VERDICT_SOURCES:
        each = [sample.answers(run)[name] for run in runs]
        by_code = _SIDES.copy()
        by_code[OUTCOME_CODES[Outcome.MISSING]] = _NOT_RIGHT if name == VerdictSource.RULES else _NONE
        return [by_code.take(own) for own in each]
    source, _, author = name.partition(":")
    if name not in source_names(sample) and author not in _reviewers(sample.catalog, source):
        raise CueLensError(f'There are no "{name}" verdicts. Use two of: {", ".join(source_names(sample))}.')
    found, blind = [], [edit.target for edit in sample.catalog.edits if edit.action == EditAction.BLIND]
    for run in runs:
        sample.check()
        packed = sample.answers(run)
        if source == EditAction.BLIND:
            judged = sample.catalog.mask_of(target for target in blind if target.run == run.uid)[packed["question"] - 1]
        else:
            judged = packed[source] != OUTCOME_CODES[Outcome.UNJUDGED]
        rows = np.unique(packed["question"][judged])
        own = np.full(len(packed), _NONE, np.uint8)
        reader = AnswerReader(sample.db, rows.tolist())
        own[np.isin(packed["question"], rows)] = [
            _side_of(answer, verdict_basis(reader.questions[answer.question], answer), source, author)
            for answer in reader.answers(run)
        ]
        found.append(own)
    return found


def _side_of(answer: Answer, basis: str, source: str, author: str) -> int:
    if source == EditAction.BLIND:  # of several people, the majority; a tie is no verdict
        blind = (
            edit for edit in answer.review_edits if edit.action == EditAction.BLIND and edit.value["basis"] == basis
        )
        lead = sum(1 if edit.value["outcome"] == Outcome.RIGHT else -1 for edit in blind if author in ("", edit.author))
        return _RIGHT if lead > 0 else _NOT_RIGHT if lead else _NONE
    given = (verdict for verdict in answer.assessment.verdicts if not (verdict.retired or verdict.settles))
    own = (verdict for verdict in given if (verdict.source, verdict.author) == (source, author))
    return next((int(_SIDES[OUTCOME_CODES[verdict.outcome]]) for verdict in own), _NONE)


def _figures(sample: AnalysisData, joint: _ContingencyTable) -> tuple[list[Cell], JsonEntry]:
    counts = joint.by_question[:, :_NONE, :_NONE]
    at, one, other = np.nonzero(counts)
    numbers, clips, table = counts[at, one, other], sample.catalog.clips[at], counts.sum(axis=0)
    total, agreed = int(table.sum()), int(table.trace())
    share = agreed / total
    interval = Proportion.of_counted((one == other).astype(float), clips, numbers).interval
    kappa = cohens_kappa(one, other, clips, numbers)
    judged, differing, alone = map(joint.behind, (_BOTH, _BOTH & (_ONE != _OTHER), _EITHER & ~_BOTH))
    assert judged.at is not None and differing.at is not None
    cells = [
        Cell(f"{share:.1%}", share, judged.at, differing.at, format_percent_range(interval), interval),
        estimate_cell(kappa, judged.at, differing.at),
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
    entry |= {"judged_by_one": alone.value, "agreement_of_all": agreed / int(joint.by_run[:, _EITHER].sum())}
    return cells, entry | estimate_entry("kappa", kappa)


def _two_by_two(joint: _ContingencyTable, one: str, other: str, entry: JsonEntry) -> ResultTable:
    words = ("right", "not right")
    table = ResultTable("table", f"{one} against {other}".capitalize(), "", [f"{other}: {word}" for word in words])
    if alone := entry["judged_by_one"]:
        table.note = f"Only one of them judged {count_of(alone, 'answer')}, which are left out."
        if alone < entry["answers"] / 10:  # as where a judge failed, and not where it was never meant to judge
            table.note += f" Counting those as disagreements, they agree on {entry['agreement_of_all']:.1%}."
    for side, word in enumerate(words):
        cells = []
        for others in (_RIGHT, _NOT_RIGHT):
            heat = (entry["table"][side][others] / entry["answers"]) ** 0.5 * (1 if side == others else -1)
            cells.append(joint.behind(np.equal(_ONE, side) & np.equal(_OTHER, others), heat))
            table.entries.append(
                {"source": one, "other": other, "says": word, "other_says": words[others], "count": cells[-1].value}
            )
        table.lines.append(TableLine(f"{one}: {word}", cells, fixed=True))
    return table
