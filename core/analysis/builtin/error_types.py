"""The error types that reviewers gave, by task, group and run, and how well the reviewers agree on them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import Cell, Chart, QuestionIndices, ResultTable, TableLine, count_cell, distinct
from cuelens.core.query.language import sampled_answers
from cuelens.core.records import EditAction, EditTarget, Run
from cuelens.core.review.changes import error_types
from cuelens.core.scoring.statistics import cohens_kappa
from cuelens.core.study import edit_conflicts, edits
from cuelens.core.text import count_of, fold_text

from .people_agreement import estimate_cell, estimate_entry

_QUESTION = "(the question)"


class _Tagged(NamedTuple):
    """An answer, or a question, that has an error type."""

    place: int
    run: Run | None
    types: frozenset[str]
    by_author: dict[str, frozenset[str]]


def by_type(sample: AnalysisData) -> list[ResultTable]:
    types = error_types(sample.db)
    tagged = _tagged(sample, types)
    whole = ResultTable("types", "Error types", "Error type", ["Share", "Tagged"])
    if not tagged:
        whole.note = "Nothing here has an error type yet. In Review, the keys 1 to 9 give one to the chosen answer."
        return [whole]
    whole.chart, whole.opens_as = Chart("bars", [0], "Share of the tagged"), "{line}"
    whole.note = (
        f"Shares of the {count_of(len(tagged), 'answer or question', 'answers and questions')} with an error type. One "
        "with several counts under each; so does one on which reviewers differ, until that is settled."
    )
    for name in types:
        cell = _share(tagged, name)
        whole.lines.append(
            TableLine(name, [cell, count_cell(_places(_having(tagged, name)), len(_having(tagged, name)))], cell.runs)
        )
        whole.entries.append(
            {"type": name, "count": len(_having(tagged, name)), "total": len(tagged), "share": cell.value}
        )
    tables = [whole]
    for by in [sample.choice.by] if sample.choice.by else ["task", "group"]:
        parts = split(sample.catalog, _places(tagged), by)
        places = [(part.name, set(part.at.tolist())) for part in parts]
        if sample.choice.by or [part.name for part in parts] != ["(none)"]:
            groups = {name: [own for own in tagged if own.place in at] for name, at in places}
            tables.append(_shares("groups", by, groups, types))
    runs: dict[str, list[_Tagged]] = {}
    for own in sorted(tagged, key=lambda own: own.run.row if own.run else 0):
        runs.setdefault(own.run.name if own.run else _QUESTION, []).append(own)
    return [*tables, _shares("runs", "run", runs, types), _agreement(sample, tagged, types)]


def _tagged(sample: AnalysisData, types: list[str]) -> list[_Tagged]:
    catalog, spelt = sample.catalog, {fold_text(name): name for name in types}
    named = [run for name in sample.choice.runs for run in sample.find(name).runs]
    runs = {run.uid: run for run in named or catalog.runs}
    members = set(sampled_answers(catalog, sample.choice.where))

    def known(tags: Sequence[str]) -> frozenset[str]:
        return frozenset(spelt[fold_text(tag)] for tag in tags if fold_text(tag) in spelt)

    def is_wanted(target: EditTarget) -> bool:
        return target in members and target.run in runs if members else target.run in runs or not (target.run or named)

    found = []
    for target, own in edit_conflicts.by_target(
        edits.standing(sample.db, None, (EditAction.TAG, EditAction.SETTLE))
    ).items():
        row = catalog.rows_by_key.get(target.key)
        final = known([edit.name for edit in edit_conflicts.in_force(own) if edit.action == EditAction.TAG])
        if row and sample.chosen[row - 1] and final and is_wanted(target):
            each = {side.author: given for side in edit_conflicts.tag_topic(own).sides if (given := known(side.value))}
            found.append(_Tagged(row - 1, runs.get(target.run or ""), final, each))
    return found


def _having(tagged: Sequence[_Tagged], name: str) -> list[_Tagged]:
    return [own for own in tagged if name in own.types]


def _places(tagged: Sequence[_Tagged]) -> QuestionIndices:
    return distinct(np.array([own.place for own in tagged], np.int64))


def _share(tagged: Sequence[_Tagged], name: str) -> Cell:
    having = _having(tagged, name)
    share, runs = len(having) / len(tagged), tuple({own.run.row: own.run for own in having if own.run}.values())
    return Cell(
        f"{share:.1%}", share, _places(having), detail=f"{len(having)} of {len(tagged)}", heat=-share, runs=runs
    )


def _shares(name: str, by: str, groups: dict[str, list[_Tagged]], types: list[str]) -> ResultTable:
    table = ResultTable(name, f"Error types by {by}", by.capitalize(), [*types, "Tagged"])
    for group, tagged in groups.items():
        cells = [_share(tagged, own) for own in types]
        table.lines.append(TableLine(group, [*cells, count_cell(_places(tagged), len(tagged))]))
        table.entries += [
            {"by": by, "group": group, "type": own, "count": len(_having(tagged, own)), "total": len(tagged)}
            | {"share": cell.value}
            for own, cell in zip(types, cells, strict=True)
        ]
    return table


def _agreement(sample: AnalysisData, tagged: Sequence[_Tagged], types: list[str]) -> ResultTable:
    headings = ["Cohen's kappa", "Agreement", "Both tagged", *types]
    table = ResultTable("reviewers", "Agreement on error types", "Reviewers", headings, misses_are="where they differ")
    for one, other in combinations(sorted({author for own in tagged for author in own.by_author}), 2):
        both = [own for own in tagged if {one, other} <= own.by_author.keys()]
        if not both:
            continue
        at, clips = _places(both), sample.catalog.clips[[own.place for own in both]]
        codes: dict[frozenset[str], int] = {}
        said = [np.array([codes.setdefault(own.by_author[who], len(codes)) for own in both]) for who in (one, other)]
        differing = _places([own for own in both if own.by_author[one] != own.by_author[other]])
        kappa, agreed = cohens_kappa(said[0], said[1], clips), float((said[0] == said[1]).mean())
        each = {}
        for name in types:
            gave = [np.array([int(name in own.by_author[who]) for own in both]) for who in (one, other)]
            each[name] = cohens_kappa(gave[0], gave[1], clips)
        cells = [
            estimate_cell(kappa, at, differing),
            Cell(f"{agreed:.1%}", agreed, at, differing),
            count_cell(at, len(both)),
        ]
        table.lines.append(
            TableLine(f"{one} and {other}", cells + [estimate_cell(own, at, differing) for own in each.values()])
        )
        table.entries.append(
            {"reviewer": one, "other": other, "both": len(both), "agreement": agreed}
            | estimate_entry("kappa", kappa)
            | {"kappa_by_type": {name: own and own.value for name, own in each.items()}}
        )
    table.note = (
        "On each one's own tags, whatever was settled later. Two agree if they gave the same types; the last columns "
        "have kappa for each type on its own. The 95% intervals are clustered by clip."
        if table.lines
        else "This needs two reviewers' error types for the same answers. Merge their copies to get them."
    )
    return table
