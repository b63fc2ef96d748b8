"""Ids for the rows of formats that have none, or that use one twice."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cuelens.core.records import Question
from cuelens.core.text import count_of


def numbered(questions: Iterable[Question], notes: list[str] | None = None) -> list[Question]:
    """Every row stays a question: the second with the id q7 becomes q7~2."""
    seen: Counter[str] = Counter()
    found = []
    for question in questions:
        seen[question.id] += 1
        found.append(question if seen[question.id] == 1 else replace(question, id=f"{question.id}~{seen[question.id]}"))
    if notes is not None and (again := [name for name, count in seen.items() if count > 1]):
        notes.append(f"{count_of(len(again), 'id')} used for several rows, which were numbered, as in {again[0]}~2.")
    return found
