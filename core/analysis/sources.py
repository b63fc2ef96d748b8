"""How well two sources of verdicts agree on whether answers are right."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import CueLensError
from ..records import Outcome, Run, Source
from ..scoring.metrics import accuracy_interval
from ..scoring.statistics import cohens_kappa
from ..scoring.verdicts import VERDICT_SOURCES
from ..study.answers import Answer, AnswerReader, basis
from ..study.catalog import Catalog
from ..study.edits import Act
from ..study.outcomes import CODE
from ..text import count_of
from .agreement import estimate_cell, estimate_entry
from .sample import Sample
from .table import Cell, Entry, Line, Table, distinct, percent_range

_RIGHT, _NOT_RIGHT, _NONE = range(3)
# Finding no answer in a reply is a verdict of the rules. An empty reply is left to the sources that judged it.
_SAYS_NO = (Outcome.WRONG, Outcome.UNPARSED, Outcome.REFUSED)
_SIDES = np.array([_RIGHT if o is Outcome.RIGHT else _NOT_RIGHT if o in _SAYS_NO else _NONE for o in Outcome])
_OF_EDITS: dict[str, Act] = {Source.REVIEWER: Act.VERDICT, Act.BLIND: Act.BLIND}

Sides = NDArray[np.int64]


class _Answers(NamedTuple):
    """Every run's answers in one line."""

    at: NDArray[np.int64]
    run: NDArray[np.int64]  # its place in the sample's runs


def source_names(sample: Sample) -> list[str]:
    """The five sources, any blind verdicts, and each reviewer or judge on their own where there are several."""
    judges = [author for (author,) in sample.db.execute("SELECT DISTINCT author FROM verdicts WHERE source = 'judge'")]
    authors: dict[str, list[str]] = {source: _reviewers(sample.catalog, source) for source in _OF_EDITS}
    authors[Source.JUDGE] = sorted(judges)
    each = (f"{source}:{name}" for source, own in authors.items() if len(own) > 1 for name in own)
    return [*VERDICT_SOURCES, *[Act.BLIND.value] * bool(authors[Act.BLIND]), *each]


def between_sources(sample: Sample) -> list[Table]:
    headings = ["Agreement", "Cohen's kappa", "Answers", "Disagree", "Judged by one only"]
    summary = Table("sources", "Agreement between verdict sources", "Sources", headings, misses_are="where they differ")
    named = sample.choice.sources
    if len(named) > 2:
        raise CueLensError("Name at most two verdict sources, such as: recorded rules.")
    runs = [run for name in sample.choice.runs for run in sample.find(name).runs] or sample.runs
    places = [sample.answers(run)["question"].astype(np.int64) - 1 for run in runs]
    answers = _Answers(_joined(places), np.repeat(np.arange(len(runs)), [len(own) for own in places]))
    names = list(named) if len(named) == 2 else list(dict.fromkeys([*named, *source_names(sample)[1:]]))
    sides = {name: _joined(_sides(sample, runs, name)) for name in names}
    first = None
    for one, other in combinations(names, 2):
        both = (sides[one] != _NONE) & (sides[other] != _NONE)
        wanted = len(named) == 2 or (named in ((), (one,)) and not other.startswith(f"{one}:"))
        if wanted and both.any():
            cells, entry = _figures(sample, runs, answers, sides[one], sides[other])
            summary.lines.append(Line(f"{one} and {other}", cells))
            summary.entries.append({"source": one, "other": other} | entry)
            first = first or (one, other)
    if first is None:
        lacking = " and from ".join([*named, "another source"][:2]) if named else "two sources"
        summary.note = f"No answer has a verdict from {lacking}."
        return [summary]
    summary.note = (
        "On right or not right, over the answers that both judged. A reply in which the rules find no answer is not "
        "right. The 95% intervals are clustered by clip."
    )
    return [summary, _two_by_two(runs, answers, first, sides, summary.entries[0])]


def _joined(parts: list[Sides]) -> Sides:
    return np.concatenate([np.zeros(0, np.int64), *parts])


def _reviewers(catalog: Catalog, source: str) -> list[str]:
    return sorted({edit.author for edit in catalog.edits if edit.action == _OF_EDITS.get(source)})


def _sides(sample: Sample, runs: list[Run], name: str) -> list[Sides]:
    if name in VERDICT_SOURCES:
        each = [sample.answers(run)[name] for run in runs]
        empty = [(own == CODE[Outcome.MISSING]) & (name == Source.RULES) for own in each]
        return [np.where(no_reply, _NOT_RIGHT, _SIDES[own]) for own, no_reply in zip(each, empty, strict=True)]
    source, _, author = name.partition(":")
    if name not in source_names(sample) and author not in _reviewers(sample.catalog, source):
        raise CueLensError(f'There are no "{name}" verdicts. Use two of: {", ".join(source_names(sample))}.')
    found, blind = [], [edit.target for edit in sample.catalog.edits if edit.action == Act.BLIND]
    for run in runs:
        sample.check()
        packed = sample.answers(run)
        if source == Act.BLIND:
            judged = sample.catalog.mask_of(target for target in blind if target.run == run.uid)[packed["question"] - 1]
        else:
            judged = packed[source] != CODE[Outcome.UNJUDGED]
        rows = np.unique(packed["question"][judged])
        own = np.full(len(packed), _NONE)
        reader = AnswerReader(sample.db, rows.tolist())
        own[np.isin(packed["question"], rows)] = [
            _side_of(answer, basis(reader.questions[answer.question], answer.response), source, author)
            for answer in reader.answers(run)
        ]
        found.append(own)
    return found


def _side_of(answer: Answer, basis: str, source: str, author: str) -> int:
    if source == Act.BLIND:  # of several people, the majority; a tie is no verdict
        blind = (edit for edit in answer.marks if edit.action == Act.BLIND and edit.value["basis"] == basis)
        lead = sum(1 if edit.value["outcome"] == Outcome.RIGHT else -1 for edit in blind if author in ("", edit.author))
        return _RIGHT if lead > 0 else _NOT_RIGHT if lead else _NONE
    given = (verdict for verdict in answer.assessment.verdicts if not (verdict.retired or verdict.settles))
    own = (verdict for verdict in given if (verdict.source, verdict.author) == (source, author))
    return next((int(_SIDES[CODE[verdict.outcome]]) for verdict in own), _NONE)


def _behind(runs: list[Run], answers: _Answers, chosen: NDArray[np.bool_], heat: float = 0) -> Cell:
    """A count of answers, which opens their questions."""
    number = int(chosen.sum())
    whose = tuple(runs[at] for at in distinct(answers.run[chosen]))
    at = distinct(answers.at[chosen])
    return Cell(f"{number:,}", number, at, heat=heat, runs=whose)


def _figures(sample: Sample, runs: list[Run], answers: _Answers, one: Sides, other: Sides) -> tuple[list[Cell], Entry]:
    both, either = (one != _NONE) & (other != _NONE), (one != _NONE) | (other != _NONE)
    agreed, clips = (one == other)[both], sample.catalog.clips[answers.at[both]]
    share, interval = float(agreed.mean()), accuracy_interval(agreed * 1.0, clips)
    kappa = cohens_kappa(one[both], other[both], clips)
    judged, differing, alone = (_behind(runs, answers, own) for own in (both, both & (one != other), either & ~both))
    assert judged.at is not None and differing.at is not None
    cells = [
        Cell(f"{share:.1%}", share, judged.at, differing.at, percent_range(interval), interval),
        estimate_cell(kappa, judged.at, differing.at),
        judged,
        differing,
        alone,
    ]
    table = [[int(((one == a) & (other == b)).sum()) for b in (_RIGHT, _NOT_RIGHT)] for a in (_RIGHT, _NOT_RIGHT)]
    entry = {"answers": len(agreed), "agreement": share, "ci": list(interval), "table": table}
    entry |= {"judged_by_one": alone.value, "agreement_of_all": float(agreed.sum() / either.sum())}
    return cells, entry | estimate_entry("kappa", kappa)


def _two_by_two(
    runs: list[Run], answers: _Answers, names: tuple[str, str], sides: dict[str, Sides], entry: Entry
) -> Table:
    one, other = names
    words = ("right", "not right")
    table = Table("table", f"{one} against {other}".capitalize(), "", [f"{other}: {word}" for word in words])
    if alone := entry["judged_by_one"]:
        table.note = f"Only one of them judged {count_of(alone, 'answer')}, which are left out."
        if alone < entry["answers"] / 10:  # as where a judge failed, and not where it was never meant to judge
            table.note += f" Counting those as disagreements, they agree on {entry['agreement_of_all']:.1%}."
    for side, word in enumerate(words):
        cells = []
        for others in (_RIGHT, _NOT_RIGHT):
            chosen = (sides[one] == side) & (sides[other] == others)
            heat = float(chosen.sum() / entry["answers"]) ** 0.5 * (1 if side == others else -1)
            cells.append(_behind(runs, answers, chosen, heat=heat))
            table.entries.append(
                {"source": one, "other": other, "says": word, "other_says": words[others], "count": cells[-1].value}
            )
        table.lines.append(Line(f"{one}: {word}", cells, fixed=True))
    return table
