"""Reads a long table a column at a time, and cells that are alike only once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import compress, count, repeat
from operator import is_
from typing import Any, TypeVar

from .table import BadCell, Row, Table, cell_text

T = TypeVar("T")
_ABSENT = object()
_PLAIN = frozenset({str, bool, type(None), type(_ABSENT)})  # no value of one equals a value of another


class ByColumn:
    """Each result has an entry per row, but stops short at a bad cell. `check` then raises the table's first."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.numbers = [number for number, _ in table.rows]
        self.rows = [row for _, row in table.rows]
        self._bad: list[tuple[int, str]] = []
        self._texts: dict[str, list[str]] = {}

    def values(self, column: str, absent: object = None) -> list[Any]:
        return [row.get(column, absent) for row in self.rows]

    def texts(self, column: str) -> list[str]:
        """Trimmed."""
        if column not in self._texts:
            self._texts[column] = list(map(str.strip, cell_texts(self.values(column))))
        return self._texts[column]

    def each(self, read: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
        found: list[T] = []
        try:
            found.extend(map(read, *columns))
        except BadCell as error:
            self.fail(self.numbers[len(found)], str(error))
        return found

    def once(self, read: Callable[[Row], T], columns: Sequence[str], purpose: Hashable) -> list[T]:
        """What `read` makes of each row. It looks only at these columns, and rows that agree in them share a result.

        So do the rows of the import's other tables with an equal `purpose`, which must hold all else that it goes by.
        """
        known = self._table.memory.setdefault((purpose, *columns), {})
        cells = [_keys(self.values(column, _ABSENT)) for column in columns] or [[""] * len(self.rows)]
        keys = cells[0] if len(cells) == 1 else list(zip(*cells, strict=True))
        found = list(map(known.get, keys, repeat(_ABSENT)))
        for at in list(compress(count(), map(is_, found, repeat(_ABSENT)))):
            try:
                if keys[at] not in known:
                    known[keys[at]] = read(self.rows[at])
            except BadCell as error:
                self.fail(self.numbers[at], str(error))
                return found[:at]
            found[at] = known[keys[at]]
        return found

    def fail(self, number: int, cause: str) -> None:
        self._bad.append((number, cause))

    def check(self) -> None:
        if self._bad:
            raise self._table.error(*min(self._bad, key=lambda bad: bad[0]))


def cell_texts(values: list[Any]) -> list[str]:
    """Equal cells give one object, which saves memory and makes them quick to compare."""
    keys = _keys(values)
    texts = {key: cell_text(value) for key, value in dict(zip(keys, values, strict=True)).items()}
    return list(map(texts.__getitem__, keys))


def _keys(values: list[Any]) -> list[Any]:
    """To tell cells apart by, though lists have no hash and 1 equals true."""
    if set(map(type, values)) <= _PLAIN:
        return values
    return [value if type(value) in _PLAIN else (repr(value),) for value in values]
