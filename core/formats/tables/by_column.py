"""Lets a reader work through a long table a column at a time, and parse equal cells only once.

The readers of result files use it in place of `Table.map_rows`, since those files have millions of rows between them.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import compress, count, repeat
from operator import is_
from typing import Any, TypeVar

from .table import BadCell, BadRows, Row, Table, cell_text

T = TypeVar("T")
_ABSENT = object()
_SAFE_KEY_TYPES = frozenset({str, bool, type(None), type(_ABSENT)})  # no value of one equals a value of another


class ByColumn:
    """A table seen as columns. Each list that it returns has an entry for every row, but stops short at a bad cell.

    Bad cells are only recorded. Call `raise_first_error` at the end, which raises them together.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self.numbers = [number for number, _ in table.rows]
        self.rows = [row for _, row in table.rows]
        self._bad_cells: dict[int, BadCell] = {}
        self._conflicts: list[tuple[int, str]] = []
        self._texts: dict[str, list[str]] = {}

    def values(self, column: str, absent: object = None) -> list[Any]:
        """Returns a column's cells as they are, with `absent` for the rows that lack it."""
        return [row.get(column, absent) for row in self.rows]

    def texts(self, column: str) -> list[str]:
        """Returns a column's cells as trimmed text."""
        if column not in self._texts:
            self._texts[column] = list(map(str.strip, cell_texts(self.values(column))))
        return self._texts[column]

    def map(self, read: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
        """Returns what `read` makes of each row's entries in these lists, as the built-in `map` would."""
        results: list[T] = []
        remaining, bad_indexes = map(read, *columns), list[int]()
        while True:
            try:
                results.extend(remaining)
            except BadCell as error:
                bad_indexes.append(len(results) + len(bad_indexes))
                self._bad_cells.setdefault(self.numbers[bad_indexes[-1]], error)
            else:
                return results[: bad_indexes[0]] if bad_indexes else results

    def map_cached(self, read: Callable[[Row], T], columns: Sequence[str], purpose: Hashable) -> list[T]:
        """Returns what `read` makes of each row. Rows that agree in `columns` share one result.

        So do the rows of the import's other tables with an equal `purpose`. `read` may therefore depend on nothing
        but those columns and what `purpose` holds.
        """
        cache = self._table.cache.setdefault((purpose, *columns), {})
        key_columns = [_cache_keys(self.values(column, _ABSENT)) for column in columns] or [[""] * len(self.rows)]
        keys = key_columns[0] if len(key_columns) == 1 else list(zip(*key_columns, strict=True))
        results = list(map(cache.get, keys, repeat(_ABSENT)))
        misses = list(compress(count(), map(is_, results, repeat(_ABSENT))))
        end = None
        for index in misses:
            try:
                if keys[index] not in cache:
                    cache[keys[index]] = read(self.rows[index])
            except BadCell as error:
                self._bad_cells.setdefault(self.numbers[index], error)
                end = index if end is None else end
            else:
                results[index] = cache[keys[index]]
        return results if end is None else results[:end]

    def add_error(self, number: int, cause: str) -> None:
        """Records that the row of this number contradicts another, so that neither can be left out as the odd one."""
        self._conflicts.append((number, cause))

    def raise_first_error(self) -> None:
        """Raises a FileError about the earliest bad row, if there is any."""
        conflict = min(self._conflicts, key=lambda error: error[0], default=None)
        if self._bad_cells and not (conflict and conflict[0] < min(self._bad_cells)):
            raise BadRows(self._table, self._bad_cells)
        if conflict:
            raise self._table.error(*conflict)


def cell_texts(values: list[Any]) -> list[str]:
    """Returns cells as text. Equal cells give one object, which saves memory and makes them quick to compare."""
    keys = _cache_keys(values)
    texts = {key: cell_text(value) for key, value in dict(zip(keys, values, strict=True)).items()}
    return list(map(texts.__getitem__, keys))


def _cache_keys(values: list[Any]) -> list[Any]:
    """Returns a dictionary key for each cell. Lists have no hash and 1 equals True, so those are keyed by repr."""
    if set(map(type, values)) <= _SAFE_KEY_TYPES:
        return values
    return [value if type(value) in _SAFE_KEY_TYPES else (repr(value),) for value in values]
