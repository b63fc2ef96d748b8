"""Finds the questions' ids inside those of a batch's requests, such as the 17 of "request-17"."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix

from cuelens.core.records import Question

from .datasets import Dataset

_AFTER_PREFIX = re.compile(r"(?<=[-_:/#| .])|(?<=[A-Za-z])(?=\d)")
_BEFORE_SUFFIX = re.compile(r"[-_:/#| .]|\Z")


def without_affixes(mentions: list[Question], datasets: Iterable[Dataset], notes: list[str]) -> list[Question]:
    """Returns the mentions without the words around all of their ids, if only then most are those of a dataset."""
    ids, known = [mention.id for mention in mentions], [dataset.questions for dataset in datasets]

    def fit(names: Sequence[str]) -> bool:
        return any(2 * sum(name in questions for name in names) > len(names) for questions in known)

    if fit(ids):
        return mentions
    prefix, suffix = _shared_start(ids), _shared_start([name[::-1] for name in ids])[::-1]
    cuts = [len(suffix) - match.start() for match in _BEFORE_SUFFIX.finditer(suffix)]
    for start in (0, *(match.end() for match in _AFTER_PREFIX.finditer(prefix))):
        for cut in reversed(cuts):
            inner = [name[start : len(name) - cut] for name in ids]
            for bare in (inner, [re.sub(r"\A0+(?=\d)", "", name) for name in inner]):
                if fit(bare):
                    notes.append(f"its ids were read without the words that all share, so {ids[0]} is {bare[0]}.")
                    return [replace(mention, id=name) for mention, name in zip(mentions, bare, strict=True)]
    return mentions


def _shared_start(names: Sequence[str]) -> str:
    return commonprefix(names)[:100]  # noqa: RUF071 - these are no paths
