"""Tells rows of totals, averages and footnotes from a table's data."""

import re
from collections.abc import Sequence
from typing import Any

from cuelens.core.text import normalise_name, parse_number

_SUMMARY = (
    r"(?:sub-?|grand ?)?totals?|sums?|summary|averages?|avg|means?|median|overall|all|accuracy|acc|counts?|scores?"
    r"|results?|percent(?:age)?|std|stdev|sd|min|max|correct|aggregate|totaux|totale|totaal|totalt|gesamt\w*|summe"
    r"|mittelwert|durchschnitt|moyenne|somme|promedio|m[eé]dia|suma|soma|razem|średnia|celkem|итого|всего|среднее"
    r"|合计|合計|总计|總計|総計|平均值?|准确率|正解率|합계|총계|평균|σ|∑|ø"
)
_FILLER = r"of|the|out|in|no|number|n|rows?|questions?|answers?|items?|right|wrong|rate|final|macro|micro|weighted|dev"
_NUMBER = r"\d++(?:[.,]\d++)?+"
_GAP = r"[\s:=%/()*#.,]"
_WORD = rf"(?:{_SUMMARY}|{_FILLER})(?![^\W_])_?(?!\d)"
_LABEL = re.compile(
    rf"(?:{_GAP}|[_-]|(?:{_FILLER})[ _])*+(?:{_SUMMARY})(?![^\W_])_?(?!\d)(?:{_GAP}|{_WORD}|{_NUMBER}|[_-](?!\d))*+",
    re.IGNORECASE,
)
_FORMULA = r"=[\w(][^\n]{0,80}\)"
_FIGURES = re.compile(rf"(?:{_FORMULA}|{_GAP}|{_NUMBER}|[-–—±]|of|out|correct|right|n/?a|nan|#div/0!)*+", re.IGNORECASE)
_COMMON_WORD = re.compile(r"all|counts?|scores?|results?|min|max|correct|media|sum|suma|soma|mean")
ID_COLUMN = re.compile(r"(?:question_|doc_|q|u)?id|index")
_VERDICT = re.compile(r"correct|hit|score|acc|verdict|eval|judg|right|match")
_BINARY = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_LAST_ROWS = 12  # how many rows of summaries can close a table
_SAMPLE = 200
_LONGEST_LABEL = 80

Rows = Sequence[tuple[int, dict[str, Any]]]


def summary_rows(rows: Rows, columns: Sequence[str], needs_id: bool = False) -> list[int]:
    """Returns the places, from 0, of the rows that sum up the others.

    A name such as "Total" is never enough, since a question may have that id. The row must also lack what the other
    rows have, or hold their sum or mean. With `needs_id`, a table without a column of ids has no such rows.
    """
    names = {normalise_name(name): name for name in reversed(columns)}
    ids = [name for name in columns if ID_COLUMN.fullmatch(normalise_name(name))]
    if len(rows) < 2 or len(columns) < 2 or (needs_id and not ids):
        return []
    key = ids[0] if ids else names.get("question", columns[0])
    # The data ends at the last row that has an ordinary id, or failing that, an ordinary first cell.
    end = len(rows)
    if _may_be_count(rows[-1][1], key, rows[0][1], len(rows) - 1):
        end -= 1
    while end > max(1, len(rows) - _LAST_ROWS) and _may_be_summary(rows[end - 1][1], key, rows[0][1]):
        end -= 1
    keys = (row.get(key) for _, row in rows[:end])
    named = [
        at
        for at, cell in enumerate(keys)
        if cell in (None, "") or (type(cell) is str and not cell[-1].isdigit() and _is_label(cell))
    ]
    if not named and end == len(rows):
        return []
    suspects = set(named)
    table = _Data([row for at, (_, row) in enumerate(rows[:end]) if at not in suspects], key)
    found = [at for at in named if table.is_subtotal(rows[at][1])]
    for at in range(end, len(rows)):
        if table.is_summary(rows[at][1]):
            found.append(at)
        else:
            table.rows.append(rows[at][1])
    return found


def _may_be_summary(row: dict[str, Any], key: str, first: dict[str, Any]) -> bool:
    name = _text(row.get(key))
    return not name or _is_odd(name, _text(first.get(key))) or any(_is_label(_text(cell)) for cell in row.values())


def _may_be_count(row: dict[str, Any], key: str, first: dict[str, Any], count: int) -> bool:
    """A row of totals may have the number of rows in the place of an id."""
    return _text(row.get(key)) == str(count) and any(_text(first[name]) and not _text(row.get(name)) for name in first)


def _is_odd(name: str, usual: str) -> bool:
    return (_has_digit(usual) and not _has_digit(name)) or (" " in name and " " not in usual)


class _Data:
    """The rows that are taken for data, and the column that names each."""

    def __init__(self, rows: list[dict[str, Any]], key: str) -> None:
        self.rows, self._key = rows, key
        sample = rows[:_SAMPLE]
        self._usual = _text(rows[0].get(key)) if rows else ""
        columns = [name for name in sample[0] if name and name != key] if sample else []
        self._filled = [name for name in columns if sum(bool(_text(row.get(name))) for row in sample) > len(sample) / 2]

    def is_subtotal(self, row: dict[str, Any]) -> bool:
        """For a row among the data, whose id is a label or is missing."""
        is_labelled = any(_is_label(_text(cell)) for cell in row.values())
        return is_labelled and not self._may_be_id(row) and not self._words(row) and self._gaps(row) > 0

    def is_summary(self, row: dict[str, Any]) -> bool:
        """For a row under the data."""
        if not self.rows:
            return False
        name = _text(row.get(self._key))
        if any(self._sums_up(row, column, of_verdicts=True) for column in self._filled):
            return True
        words, gaps = self._words(row), self._gaps(row)
        if any(word != name for word in words):
            return False
        adds_up = any(self._sums_up(row, column) for column in self._filled)
        if not name:
            return adds_up or gaps > 0 or any(_is_label(_text(cell)) for cell in row.values())
        if self._may_be_id(row):
            return adds_up and gaps > 0
        if _is_label(name) or _is_label(_text(row.get(""))):  # pandas writes its index under no name
            return adds_up or gaps > 0 or any("%" in _text(cell) for cell in row.values())
        is_alone = not any(_text(cell) for column, cell in row.items() if column != self._key)
        is_footnote = is_alone and " " in name and not any(" " in _text(r.get(self._key)) for r in self.rows[:_SAMPLE])
        return is_footnote or (_is_odd(name, self._usual) and gaps > 0 and adds_up)

    def _may_be_id(self, row: dict[str, Any]) -> bool:
        """Where ids are plain words, "count" is as good a one as any."""
        name = _text(row.get(self._key))
        return not _has_digit(self._usual) and _COMMON_WORD.fullmatch(name) is not None

    def _words(self, row: dict[str, Any]) -> list[str]:
        texts = map(_text, row.values())
        return [text for text in texts if not (_FIGURES.fullmatch(text) or _is_label(text))]

    def _gaps(self, row: dict[str, Any]) -> int:
        return sum(_text(row.get(name)) in ("", "-", "–", "—") for name in self._filled)

    def _sums_up(self, row: dict[str, Any], column: str, of_verdicts: bool = False) -> bool:
        """Whether the cell is the column's count, sum, mean or percentage, and is none of its values."""
        written = re.match(_NUMBER, _text(row.get(column)))
        if written is None or (of_verdicts and not _VERDICT.search(column.lower())):
            return False
        texts = [text.lower() for other in self.rows if (text := _text(other.get(column)))]
        values = {text: _BINARY.get(text, parse_number(text)) for text in set(texts)}
        figure = parse_number(written[0])
        if figure is None or figure in values.values() or (of_verdicts and not values.keys() <= _BINARY.keys()):
            return False
        total = sum(values[text] or 0 for text in texts)
        figures = [len(texts), total, total / len(texts), 100 * total / len(texts)]
        decimals = len(re.split("[.,]", written[0] + ".")[1])
        return any(abs(figure - other) <= 0.5001 * 10**-decimals for other in figures)


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and _LABEL.fullmatch(text) is not None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text[:_LONGEST_LABEL]))


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
