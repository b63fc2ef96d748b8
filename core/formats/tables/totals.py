"""Finds the rows of totals, averages and footnotes that people add to a table, so that they are not read as data."""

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
# A label is a cell such as "Total" or "Mean of 12 rows (%)".
_LABEL = re.compile(
    rf"(?:{_GAP}|[_-]|(?:{_FILLER})[ _])*+(?:{_SUMMARY})(?![^\W_])_?(?!\d)(?:{_GAP}|{_WORD}|{_NUMBER}|[_-](?!\d))*+",
    re.IGNORECASE,
)
_FORMULA = r"=[\w(][^\n]{0,80}\)"
_FIGURES = re.compile(rf"(?:{_FORMULA}|{_GAP}|{_NUMBER}|[-–—±]|of|out|correct|right|n/?a|nan|#div/0!)*+", re.IGNORECASE)
_COMMON_WORD = re.compile(r"all|counts?|scores?|results?|min|max|correct|media|sum|suma|soma|mean")
ID_COLUMN = re.compile(r"(?:question_|doc_|q|u)?id|index")
_VERDICT_COLUMN = re.compile(r"correct|hit|score|acc|verdict|eval|judg|right|match")
_BINARY = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_MAX_CLOSING_ROWS = 12  # how many rows of summaries can close a table
_SAMPLE_ROWS = 200
_MAX_LABEL_LENGTH = 80


def find_summary_rows(
    rows: Sequence[tuple[int, dict[str, Any]]], columns: Sequence[str], needs_id: bool = False
) -> list[int]:
    """Returns the indexes of the rows that sum up the others.

    A name such as "Total" is never enough, since a question may have that id. The row must also lack what the other
    rows have, or hold their sum or mean. With `needs_id`, a table without a column of ids has no such rows.
    """
    id_columns = [name for name in columns if ID_COLUMN.fullmatch(normalise_name(name))]
    if len(rows) < 2 or len(columns) < 2 or (needs_id and not id_columns):
        return []
    question_columns = [name for name in columns if normalise_name(name) == "question"]
    key = (id_columns or question_columns or columns)[0]  # the column that names each row
    # The data ends at the last row that has an ordinary name.
    end = len(rows)
    if _may_be_count(rows[-1][1], key, rows[0][1], len(rows) - 1):
        end -= 1
    while end > max(1, len(rows) - _MAX_CLOSING_ROWS) and _may_be_summary(rows[end - 1][1], key, rows[0][1]):
        end -= 1
    names = (row.get(key) for _, row in rows[:end])
    suspects = {
        index
        for index, name in enumerate(names)
        if name in (None, "") or (type(name) is str and not name[-1].isdigit() and _is_label(name))
    }
    if not suspects and end == len(rows):
        return []
    data = _DataRows([row for index, (_, row) in enumerate(rows[:end]) if index not in suspects], key)
    summaries = [index for index in sorted(suspects) if data.is_subtotal(rows[index][1])]
    for index in range(end, len(rows)):
        if data.is_summary(rows[index][1]):
            summaries.append(index)
        else:
            data.rows.append(rows[index][1])
    return summaries


def _may_be_summary(row: dict[str, Any], key: str, first_row: dict[str, Any]) -> bool:
    name = _text(row.get(key))
    return not name or _is_unlike(name, _text(first_row.get(key))) or _has_label(row)


def _may_be_count(row: dict[str, Any], key: str, first_row: dict[str, Any], count: int) -> bool:
    """Returns whether a row has gaps, and has the number of rows in the place of an id, as a row of totals may."""
    if _text(row.get(key)) != str(count):
        return False
    return any(_text(cell) and not _text(row.get(column)) for column, cell in first_row.items())


def _is_unlike(name: str, usual_name: str) -> bool:
    return (_has_digit(usual_name) and not _has_digit(name)) or (" " in name and " " not in usual_name)


class _DataRows:
    """The rows that are taken for data, with which a suspect row is compared. The column `key` names each row."""

    def __init__(self, rows: list[dict[str, Any]], key: str) -> None:
        self.rows, self._key = rows, key
        sample = rows[:_SAMPLE_ROWS]
        self._usual_name = _text(rows[0].get(key)) if rows else ""
        columns = [name for name in sample[0] if name and name != key] if sample else []
        self._filled_columns = [
            name for name in columns if sum(1 for row in sample if _text(row.get(name))) > len(sample) / 2
        ]

    def is_subtotal(self, row: dict[str, Any]) -> bool:
        """Decides for a row among the data, whose id is a label or is missing."""
        return _has_label(row) and not self._may_be_id(row) and not self._words(row) and self._has_gaps(row)

    def is_summary(self, row: dict[str, Any]) -> bool:
        """Decides for a row under the data."""
        if not self.rows:
            return False
        name = _text(row.get(self._key))
        if any(self._sums_up(row, column, of_verdicts=True) for column in self._filled_columns):
            return True
        if any(word != name for word in self._words(row)):
            return False
        has_gaps = self._has_gaps(row)
        adds_up = any(self._sums_up(row, column) for column in self._filled_columns)
        if not name:
            return adds_up or has_gaps or _has_label(row)
        if self._may_be_id(row):
            return adds_up and has_gaps
        if _is_label(name) or _is_label(_text(row.get(""))):  # pandas writes its index under no name
            return adds_up or has_gaps or any("%" in _text(cell) for cell in row.values())
        return self._is_footnote(row) or (_is_unlike(name, self._usual_name) and has_gaps and adds_up)

    def _is_footnote(self, row: dict[str, Any]) -> bool:
        """Returns whether a row holds only a phrase, in a column whose other cells are single words."""
        if any(_text(cell) for column, cell in row.items() if column != self._key):
            return False
        other_names = (_text(other.get(self._key)) for other in self.rows[:_SAMPLE_ROWS])
        return " " in _text(row.get(self._key)) and not any(" " in name for name in other_names)

    def _may_be_id(self, row: dict[str, Any]) -> bool:
        """Where ids are plain words, "count" is as good a one as any."""
        name = _text(row.get(self._key))
        return not _has_digit(self._usual_name) and _COMMON_WORD.fullmatch(name) is not None

    def _words(self, row: dict[str, Any]) -> list[str]:
        """Returns the cells that are neither figures nor labels."""
        texts = map(_text, row.values())
        return [text for text in texts if not (_FIGURES.fullmatch(text) or _is_label(text))]

    def _has_gaps(self, row: dict[str, Any]) -> bool:
        """Returns whether a row leaves a column empty that most rows fill."""
        return any(_text(row.get(name)) in ("", "-", "–", "—") for name in self._filled_columns)

    def _sums_up(self, row: dict[str, Any], column: str, of_verdicts: bool = False) -> bool:
        """Returns whether the cell is the column's count, sum, mean or percentage, and is none of its values."""
        written = re.match(_NUMBER, _text(row.get(column)))
        if written is None or (of_verdicts and not _VERDICT_COLUMN.search(column.lower())):
            return False
        texts = [text.lower() for other in self.rows if (text := _text(other.get(column)))]
        values = {text: _BINARY.get(text, parse_number(text)) for text in set(texts)}
        figure = parse_number(written[0])
        if figure is None or figure in values.values() or (of_verdicts and not values.keys() <= _BINARY.keys()):
            return False
        total = sum(values[text] or 0 for text in texts)
        summaries = [len(texts), total, total / len(texts), 100 * total / len(texts)]
        decimals = len(re.split("[.,]", written[0] + ".")[1])
        return any(abs(figure - summary) <= 0.5001 * 10**-decimals for summary in summaries)


def _has_label(row: dict[str, Any]) -> bool:
    return any(_is_label(_text(cell)) for cell in row.values())


def _is_label(text: str) -> bool:
    return len(text) <= _MAX_LABEL_LENGTH and _LABEL.fullmatch(text) is not None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text[:_MAX_LABEL_LENGTH]))


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
