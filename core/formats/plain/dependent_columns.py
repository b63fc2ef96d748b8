"""Columns that CueLens only keeps, but that say again what a row's question is: an answer's text beside its letter."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from cuelens.core.formats.tables import cell_styles
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.records import Question
from cuelens.core.text import normalise_name

Restate = Callable[[Any, Question, Question], Any]  # from a cell that fits the first question to one for the second
Sample = Sequence[tuple[Any, Question]]

_AGREEING = 0.9  # the share of rows that must show it, since the faulty ones are those that get edited
_NO_CHANCE = 12  # the rows that it takes to trust letters or numbers in a column whose name does not say
_TELLING = re.compile(r"ans|correct|label|gold|truth|target|solution|ref|option|choice|(^|_)(gt|key)($|_)")


def _place(question: Question, first: int) -> str:
    keys = list(dict(question.options))
    return next((str(keys.index(key) + first) for key in question.references if key in keys), "")


_FORMS: tuple[Callable[[Question], str], ...] = (
    lambda question: " | ".join(cell_styles.reference_texts(question)),
    lambda question: " | ".join(question.references),
    lambda question: _place(question, 0),
    lambda question: _place(question, 1),
    lambda question: str(len(question.options)),
)


def restating(columns: Sequence[str], rows: Sequence[Row], owners: Sequence[Question]) -> dict[str, Restate]:
    pairs = list(zip(rows, owners, strict=True))[:: len(rows) // 200 + 1]
    found = {}
    for name in columns:
        sample = [(row[name], question) for row, question in pairs if cell_text(row.get(name)).strip()]
        if sample and (restate := _quoting(sample) or _parallel(sample) or _repeating(name, sample)):
            found[name] = restate
    return found


def _holds(sample: Sample, fits: Callable[[Any, Question], bool]) -> bool:
    return sum(fits(*pair) for pair in sample) >= _AGREEING * len(sample)


def _repeating(name: str, sample: Sample) -> Restate | None:
    texts = [cell_text(cell).strip() for cell, _ in sample]
    is_telling = _TELLING.search(normalise_name(name)) or (len(texts) >= _NO_CHANCE and len(set(texts)) > 1)
    for form in _FORMS if is_telling else ():
        if sum(text == form(own) for text, (_, own) in zip(texts, sample, strict=True)) >= _AGREEING * len(texts):
            return lambda cell, old, new: cell if form(old) == form(new) else cell_styles.typed(cell, form(new))
    return None


def _quoting(sample: Sample) -> Restate | None:
    """A prompt, with the question and perhaps its options."""

    def restate(cell: Any, old: Question, new: Question) -> Any:
        before, found, after = cell_text(cell).partition(old.text or "\0")
        return before + new.text + (cell_styles.relisted(after, old.options, new.options) or after) if found else cell

    return restate if _holds(sample, lambda cell, own: " " in own.text and own.text in cell_text(cell)) else None


def _parallel(sample: Sample) -> Restate | None:
    """A list with an item for each option, such as Social-IQ's, in which "corr" marks the right one."""
    if not _holds(sample, lambda cell, own: isinstance(cell, list) and len(cell) == len(own.options)):
        return None
    at_right = [cell[int(at)] for cell, own in sample if (at := _place(own, 0)) and len(cell) == len(own.options)]
    mark = at_right[0] if at_right and _holds(sample, lambda cell, _: cell.count(at_right[0]) == 1) else None
    if at_right.count(mark) < _AGREEING * len(at_right):
        mark = None

    def restate(cell: Any, old: Question, new: Question) -> Any:
        if not (isinstance(cell, list) and cell):
            return cell
        pairs = list(zip(old.options, cell, strict=False)) if old.id == new.id else []
        texts, nothing = {text for _, text in new.options}, cell_styles.blank(cell[0])
        moved = {text: item for (_, text), item in pairs}
        reworded = {key: item for (key, text), item in pairs if text not in texts}
        items = {key: moved.get(text, reworded.get(key, nothing)) for key, text in new.options}
        if mark is None:
            return list(items.values())
        return [mark if key in new.references else nothing if item == mark else item for key, item in items.items()]

    return restate
