"""Looks at a sample of a table's rows, to see what its columns hold, and hands columns out to fields."""

import re
from collections.abc import Container, Sequence
from typing import Any

from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import BadCell, Row, cell_text
from cuelens.core.records import Option
from cuelens.core.text import fold_text, normalise_name

from .names import role_of
from .numbers import WHOLE_NUMBER, positions_in

LEADING_LETTER = re.compile(r"\(?([A-Z])(?:[.):].*)?", re.S)
_LOOSE_OPTIONS = re.compile(r"answers|answer_list|choice|option|alternatives")
_SAMPLE_ROWS = 300


class ColumnSample:
    """A table's columns while they are handed out. `fields` has those of each field, and a `closed` one takes none."""

    def __init__(
        self,
        fields: dict[str, list[str]],
        unused: Sequence[str],
        closed: Container[str],
        rows: Sequence[tuple[int, Row]],
    ) -> None:
        self._fields, self._unused, self._closed = fields, list(unused), closed
        self._rows = [row for _, row in rows[: _SAMPLE_ROWS // 2]]
        self._rows += [row for _, row in rows[_SAMPLE_ROWS // 2 :: 2 * len(rows) // _SAMPLE_ROWS + 1]]

    def gives_references_as_texts(self) -> bool:
        """Returns whether the references are options' own words, and never letters or positions."""
        rows = self._rows[:: len(self._rows) // 20 + 1] if self._has("answer") and not self._has("answer_index") else []
        texts = [(cell_text(self._cell(row, "answer")).strip(), dict(self._options(row))) for row in rows]
        return bool(texts) and all(
            fold_text(text) in map(fold_text, options.values()) and text not in options for text, options in texts
        )

    def _has(self, *fields: str) -> bool:
        return any(field in self._fields for field in fields)

    def _named(self, field: str) -> list[str]:
        """Returns the unused columns whose names suggest this field, the likeliest first."""
        found = [name for name in self._unused if role_of(name).field == field]
        return sorted(found, key=lambda name: (role_of(name).rank, name.count(".")))

    def _take(self, field: str, candidates: Sequence[str]) -> bool:
        if not candidates or self._has(field) or field in self._closed:
            return False
        self._fields[field] = [candidates[0]]
        self._unused.remove(candidates[0])
        return True

    def _free(self, field: str) -> None:
        self._unused += self._fields.pop(field)

    def _texts(self, column: str) -> list[str]:
        return [text for row in self._rows if (text := cell_text(row.get(column)).strip())]

    def _is_filled(self, column: str) -> bool:
        return 2 * len(self._texts(column)) >= len(self._rows)

    def _lists(self, column: str) -> bool:
        return all(text[0] in "[{" or " | " in text or "\n" in text for text in self._texts(column))

    def _cell(self, row: Row, field: str) -> Any:
        return row.get(self._fields[field][0]) if self._has(field) else None

    def _options(self, row: Row) -> tuple[Option, ...]:
        letters = [field for field in self._fields if len(field) == 1]
        if lettered := tuple(Option(key, cell_text(self._cell(row, key))) for key in letters):
            return lettered
        try:
            return (
                cells.parse_choices(self._cell(row, "choices"))
                or prompts.split(cell_text(self._cell(row, "question")))[1]
            )
        except BadCell:
            return ()

    def _agreeing(self, rows: Sequence[Row], first: str, second: str) -> int:
        """Returns in how many rows two columns agree. Positions may count from 0 in one and from 1 in the other."""
        pairs = [(cell_text(row.get(first)), cell_text(row.get(second))) for row in rows]
        if all(WHOLE_NUMBER.fullmatch(text) for pair in pairs for text in pair):
            shifts = [float(one) - float(other) for one, other in pairs]
            if not any(WHOLE_NUMBER.fullmatch(text) for row in rows for _, text in self._options(row)):
                return max(map(shifts.count, (0, 1, -1)))
        return sum(self._agree(row, first, second) for row in rows)

    def _agree(self, row: Row, first: str, second: str) -> bool:
        texts = [fold_text(cell_text(row.get(name))) for name in (first, second)]
        return texts[0] == texts[1] or bool(self._keys_named(row, first) & self._keys_named(row, second))

    def _keys_named(self, row: Row, column: str) -> set[str]:
        """Returns the options that a cell may mean: by letter, by text, or by position from 0 or from 1."""
        text, options = cell_text(row.get(column)).strip(), self._options(row)
        named = set(cells.parse_references(text, options, text_first=True)) & dict(options).keys()
        if letter := LEADING_LETTER.fullmatch(text):
            named.add(letter[1])
        if WHOLE_NUMBER.fullmatch(text):
            named |= {key for position, (key, _) in enumerate(options) if float(text) - position in (0, 1)}
        return named

    def _names_options(self, column: str) -> bool:
        return 2 * sum(bool(self._keys_named(row, column)) for row in self._rows) > len(self._rows)

    def _has_positions(self, column: str) -> bool:
        texts = self._texts(column)
        return self._is_filled(column) and all(positions_in(text) or text == "-1" for text in texts)

    def _has_letters(self, column: str) -> bool:
        return self._is_filled(column) and all(len(text) == 1 and text.isupper() for text in self._texts(column))

    def _option_lists(self) -> list[str]:
        """Lists under a name such as `answers` are options, if another column gives a position or a letter."""
        found = [name for name in self._named("choices") if self._lists(name)]
        loose = [name for name in self._unused if _LOOSE_OPTIONS.fullmatch(normalise_name(name)) and self._rows]
        if found or not loose:
            return found
        references = [name for name in (*self._named("answer_index"), *self._named("answer")) if name not in loose]
        references += [self._fields[field][0] for field in ("answer", "answer_index") if self._has(field)]
        pointers = [name for name in references if self._has_positions(name) or self._has_letters(name)]
        return [name for name in loose if pointers and self._lists_options(name, pointers[0])]

    def _lists_options(self, column: str, reference: str) -> bool:
        """Several people's answers mostly agree, and other spellings of a reference have that one among them."""
        lists = [cells.parse_nested(row.get(column)) for row in self._rows]
        texts = [list(map(cell_text, items)) if type(items) is list else [] for items in lists]
        is_spelt = all(cell_text(row.get(reference)) in items for row, items in zip(self._rows, texts, strict=True))
        return not is_spelt and all(2 * len(set(items)) > len(items) > 1 for items in texts)
