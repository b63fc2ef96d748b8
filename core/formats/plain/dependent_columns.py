"""Finds the columns of a plain table that repeat part of a row's question, so that a cleaned file keeps them in step.

CueLens does not read these columns, but the user's scripts may: an answer's text beside its letter, or a whole prompt.
Each kind is recognised from a sample of rows, and gives a function that updates a cell after an edit.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from cuelens.core.formats.tables import cell_styles
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.records import Question
from cuelens.core.text import normalise_name

UpdateCell = Callable[[Any, Question, Question], Any]  # from a cell that fits the old question to one for the new
_CellSample = Sequence[tuple[Any, Question]]  # filled cells of one column, each with its row's question

_SAMPLE_ROWS = 200
_MIN_SHARE = 0.9  # of the rows that must agree; not all, since the faulty ones are those that get edited
_MIN_ROWS = 12  # that it takes to trust letters or numbers in a column whose name gives no hint
_HINTING_NAME = re.compile(r"ans|correct|label|gold|truth|target|solution|ref|option|choice|(^|_)(gt|key)($|_)")


def find_dependent_columns(
    columns: Sequence[str], rows: Sequence[Row], questions: Sequence[Question]
) -> dict[str, UpdateCell]:
    """Returns those of `columns` that follow from the rows' questions, each with the function that updates a cell."""
    sampled_rows = list(zip(rows, questions, strict=True))[:: len(rows) // _SAMPLE_ROWS + 1]
    updates = {}
    for name in columns:
        sample = [(row[name], question) for row, question in sampled_rows if cell_text(row.get(name)).strip()]
        if sample and (update := _as_prompt(sample) or _as_list_per_option(sample) or _as_copy(name, sample)):
            updates[name] = update
    return updates


def _most_rows(sample: _CellSample, fits: Callable[[Any, Question], bool]) -> bool:
    return sum(fits(cell, question) for cell, question in sample) >= _MIN_SHARE * len(sample)


def _reference_position(question: Question, first: int) -> str:
    keys = list(dict(question.options))
    return next((str(keys.index(key) + first) for key in question.references if key in keys), "")


def _as_prompt(sample: _CellSample) -> UpdateCell | None:
    """Recognises a prompt, which holds the question's text and perhaps its options."""
    if not _most_rows(sample, lambda cell, question: " " in question.text and question.text in cell_text(cell)):
        return None

    def update(cell: Any, old: Question, new: Question) -> Any:
        if not old.text or old.text not in cell_text(cell):
            return cell
        before, _, after = cell_text(cell).partition(old.text)
        return before + new.text + (cell_styles.replace_listed_options(after, old.options, new.options) or after)

    return update


def _as_list_per_option(sample: _CellSample) -> UpdateCell | None:
    """Recognises a list with an entry for each option, such as Social-IQ's, in which "corr" marks the right one."""
    if not _most_rows(sample, lambda cell, question: isinstance(cell, list) and len(cell) == len(question.options)):
        return None
    mark = _mark_of_right_option(sample)

    def update(cell: Any, old: Question, new: Question) -> Any:
        if not (isinstance(cell, list) and cell):
            return cell
        old_entries = list(zip(old.options, cell, strict=False)) if old.id == new.id else []
        new_texts, blank = {text for _, text in new.options}, cell_styles.blank_like(cell[0])
        # An entry follows its option's text if that was moved, and its letter if the text was reworded.
        by_text = {text: entry for (_, text), entry in old_entries}
        by_letter = {key: entry for (key, text), entry in old_entries if text not in new_texts}
        entries = {key: by_text.get(text, by_letter.get(key, blank)) for key, text in new.options}
        if mark is not None:
            entries = {key: blank if entry == mark else entry for key, entry in entries.items()}
            entries |= {key: mark for key in new.references if key in entries}
        return list(entries.values())

    return update


def _mark_of_right_option(sample: _CellSample) -> Any:
    """Returns the entry that most lists have just once, in the right option's place, or None."""
    right_entries = [
        cell[int(position)]
        for cell, question in sample
        if (position := _reference_position(question, 0)) and len(cell) == len(question.options)
    ]
    if not right_entries:
        return None
    mark = right_entries[0]
    is_usual = right_entries.count(mark) >= _MIN_SHARE * len(right_entries)
    return mark if is_usual and _most_rows(sample, lambda cell, _: cell.count(mark) == 1) else None


# What a cell may be a copy of: the reference's text, letter or position, or the number of options.
_COPIED_VALUES: tuple[Callable[[Question], str], ...] = (
    lambda question: " | ".join(cell_styles.reference_texts(question)),
    lambda question: " | ".join(question.references),
    lambda question: _reference_position(question, 0),
    lambda question: _reference_position(question, 1),
    lambda question: str(len(question.options)),
)


def _as_copy(name: str, sample: _CellSample) -> UpdateCell | None:
    """Recognises one of `_COPIED_VALUES`, unless so few rows could agree with it by chance."""
    texts = [(cell_text(cell).strip(), question) for cell, question in sample]
    is_varied = len(texts) >= _MIN_ROWS and len({text for text, _ in texts}) > 1
    if not (is_varied or _HINTING_NAME.search(normalise_name(name))):
        return None

    def is_copy_of(value_of: Callable[[Question], str]) -> bool:
        return _most_rows(texts, lambda text, question: text == value_of(question))

    copied = next(filter(is_copy_of, _COPIED_VALUES), None)
    if copied is None:
        return None
    return lambda cell, old, new: cell if copied(old) == copied(new) else cell_styles.value_like(cell, copied(new))
