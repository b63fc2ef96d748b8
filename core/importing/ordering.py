"""Whether rows stand in the same order as a dataset's questions, which is all that tells like questions apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .datasets import Dataset
from .similarity import contains, of_other_part, same_options, same_references

_IN_ORDER = 0.9
_MOST_TASKS = 200


class _Row(NamedTuple):
    number: int  # among the mentions, or among the dataset's questions
    question: Question


Block = dict[int, _Row]  # by position


def counterparts(mentions: Sequence[Question], dataset: Dataset, whole: bool) -> dict[int, StoredQuestion]:
    """The question in each mention's place, where the counts allow it and nearly all rows agree.

    `whole` is set if the mentions are a question file. A result file may count through one task of that file.
    """
    known = list(dataset.questions.values())
    mine = _block([_Row(*pair) for pair in enumerate(mentions)])
    if not mine:
        return {}
    rows = [_Row(at, stored.question) for at, stored in enumerate(known)]
    pairs: list[tuple[_Row, _Row]] = []
    if dataset.source is not None:
        originals = _block([row for row in reversed(rows) if not known[row.number].quoted])
        pairs = _paired(mine, originals) if whole else _within(mine, originals)
    else:
        for part in _grouped(rows, lambda row: known[row.number].source):
            theirs = _block(part)
            if whole:
                pairs += [pair[::-1] for pair in _within(theirs, mine)]
            elif not of_other_part(mentions[0], part[0].question):
                pairs += _paired(mine, theirs)
    return {row.number: known[other.number] for row, other in pairs}


def _block(rows: Sequence[_Row]) -> Block:
    return {row.question.position: row for row in rows if row.question.position is not None}


def _grouped(rows: Sequence[_Row], key: Callable[[_Row], Hashable]) -> list[list[_Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def _within(results: Block, originals: Block) -> list[tuple[_Row, _Row]]:
    def pairs(block: Block) -> list[tuple[_Row, _Row]]:
        return _paired(results, block) if results and block and max(results) <= max(block) else []

    if found := pairs(originals):
        return found
    tasks = _grouped([originals[at] for at in sorted(originals)], lambda row: row.question.task)
    fitting = [found for task in tasks[:_MOST_TASKS] if (found := pairs(dict(enumerate(task))))]
    return fitting[0] if len(fitting) == 1 else []


def _paired(one: Block, other: Block) -> list[tuple[_Row, _Row]]:
    pairs = [(row, other[at]) for at, row in one.items() if at in other]
    has_texts = all(mine.question.text and theirs.question.text for mine, theirs in pairs)
    if not (has_texts or len(pairs) == len(one) == len(other)):
        return []
    spare = max((1 - _IN_ORDER) * len(pairs), len(pairs) > 3) if has_texts else 0
    for (_, mine), (_, theirs) in pairs:
        spare -= not (
            same_references(mine, theirs)
            and same_options(mine, theirs)
            and (mine.text == theirs.text or contains(fold_text(mine.text), fold_text(theirs.text)))
            and (has_texts or bool(mine.references and theirs.references))
        )
        if spare < 0:
            return []
    return pairs
