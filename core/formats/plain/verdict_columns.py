"""Finds the columns in which a table records verdicts and marks, under names such as `acc` and `judge_result`."""

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import cell_text
from cuelens.core.text import parse_number

from . import names
from .column_sample import ColumnSample
from .names import role_of
from .numbers import as_zero_or_one, without_scale

SAME_SHARE = 0.95  # of the rows in which two columns of references agree, despite slips
RELATED_SHARE = 0.1  # of the rows in which even poor replies are right
_RIGHT = frozenset({"1", "true", "correct", "right"})
BINARY = _RIGHT | {"0", "false", "incorrect", "wrong"}


class VerdictFinder(ColumnSample):
    """The part of `FurtherColumns` that looks for verdicts, once the replies are found."""

    def _find_verdicts(self) -> None:
        may_free = self._has("judge") and not self._has("correct") and "judge" not in self._closed
        if may_free and self._holds_verdicts(self._fields["judge"][0]):  # and not the judge's name
            self._free("judge")
        self._take("correct", list(filter(self._holds_verdicts, self._named("correct"))))
        marks = [name for name in self._named("mark") if self._texts(name)]
        marks += filter(self._holds_marks, self._named("correct"))
        if self._take("mark" if self._has("correct") else "correct", marks) or self._has("correct"):
            self._take("explanation", self._named("explanation"))

    def _holds_verdicts(self, column: str) -> bool:
        """A column such as `score` needs both rights and wrongs, since one that was never filled in has only zeros."""
        words = [text.casefold().removesuffix(".0").rstrip(".") for text in as_zero_or_one(self._texts(column))]
        words = [word for word in words if word not in cells.BLANK and word != "-1"]
        is_loose = role_of(column).rank == names.LOOSE_VERDICT
        may_say_yes = not is_loose or ("yes" in words and self._has_open_references())
        known = [word for word in words if word in BINARY or (word in ("yes", "no") and may_say_yes)]
        if is_loose and (len(set(known)) < 2 or any(parse_number(word) is not None for word in set(words) - BINARY)):
            return False
        return len(known) >= SAME_SHARE * len(words) > 0 and not (is_loose and self._contradicts_replies(column))

    def _has_open_references(self) -> bool:
        """Returns whether most references are not yes or no. Beside those that are, a yes may be the parsed reply."""
        references = [cell_text(self._cell(row, "answer")).casefold() for row in self._rows]
        return 2 * sum(bool(text) and not text.startswith(("yes", "no")) for text in references) > len(references)

    def _contradicts_replies(self, column: str) -> bool:
        """Returns whether a column is often true for a letter that is plainly wrong, or false for a right one."""
        agreements = []
        for row in self._rows if self._has("answer") else ():
            said, right = (cell_text(self._cell(row, field)).strip() for field in ("response", "answer"))
            if len(said) == 1 and said.isalpha() and not right.isdecimal():
                named = self._keys_named(row, self._fields["answer"][0])
                verdict = as_zero_or_one([cell_text(row.get(column))])[0].casefold().removesuffix(".0")
                agreements += [(said in named) == (verdict in _RIGHT)] if named and verdict in BINARY else []
        return agreements.count(False) > max(1, RELATED_SHARE * len(agreements))

    def _holds_marks(self, column: str) -> bool:
        """Returns whether a `score` has whole marks of up to 10, for replies that only a judge could have scored."""
        marks = {parse_number(text) for text in without_scale(self._texts(column))[0]}
        if not (column.lower().endswith("score") and marks <= set(range(11)) and marks - {0, 1}):
            return False
        references = [cell_text(self._cell(row, "answer")) for row in self._rows if not self._options(row)]
        return self._has("correct") or 2 * sum(" " in text for text in references) > len(self._rows)
