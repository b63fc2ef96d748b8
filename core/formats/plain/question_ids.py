"""Rows of a plain table that would pass for one question, although another of their columns tells them apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cuelens.core.formats.tables import cells
from cuelens.core.records import Question
from cuelens.core.text import normalise_name

_CLIP_COLUMN = re.compile(r"(video|clip|vid|movie|episode|scene|recording|youtube|file)_?(u?id|(file_?)?name|url|key)?")


def clip_columns(names: Iterable[str]) -> list[str]:
    """Returns the columns, such as video_id, that evidently say which clip a row is about."""
    return [name for name in names if _CLIP_COLUMN.fullmatch(normalise_name(name))]


def told_apart(questions: Sequence[Question | None], columns: Sequence[str]) -> list[Question | None]:
    """Where questions share a derived id and differ in these fields, each gets an id derived from those too."""

    def values(question: Question) -> tuple[str, ...]:
        return tuple(question.fields.get(name, "") for name in columns)

    distinct = {id(question): question for question in questions if question}
    variants = defaultdict(set)
    for question in distinct.values():
        variants[question.dataset, question.task, question.id].add(values(question))
    renamed = {
        key: replace(question, id=cells.derived_id((), question.id, *values(question)))
        for key, question in distinct.items()
        if len(variants[question.dataset, question.task, question.id]) > 1
    }
    return [renamed.get(id(question), question) for question in questions]
