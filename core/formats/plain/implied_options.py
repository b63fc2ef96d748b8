"""Works out the options of a table that lists none, from its references and its replies: labels, or bare letters."""

import re
import string

from cuelens.core.formats.benchmarks.prompts import split_question
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Row
from cuelens.core.records import Kind, Option
from cuelens.core.scoring.counts import asks_for_a_count
from cuelens.core.text import fold_text

from .field_cells import FieldCells
from .numbers import FIRST_POSITION, WHOLE_NUMBER, NumericReference, meaning_of_references

SHORT_YES_AND_NO = {"1": "yes", "0": "no", "Y": "yes", "N": "no", "T": "true", "F": "false"}
_MAX_LABELS = 30
_MAX_LABEL_LENGTH = 30
_LETTERED = re.compile(r"\(?([A-H])(?:[.):]+(?:\s+(.*))?)?", re.S)  # such as B, or (B) left
_NOT_A_LABEL = re.compile(r"[-\[(0-9]|[A-Z](?![a-z])|(?i:yes|no|true|false)\Z")
_YES_OR_NO = re.compile(r"\W{0,4}(?:yes|no|true|false)\b", re.I)
_POSSIBLE = "ABCDEFGH"
_LETTERS_SHARE = 0.8  # of the replies, that show numbers among the references to be positions


class ImpliedOptions:
    """The options that a table implies. Of lettered ones, at most the right one's text is known."""

    def __init__(self, field_cells: FieldCells) -> None:
        self._cells, self.columns = field_cells, field_cells.columns
        self.is_yes_or_no = self._abbreviates_yes_and_no()
        self.labels = () if self.columns.has_options or self.is_yes_or_no else self._infer_labels()
        self.letters = "" if self.is_yes_or_no else self._letters_in_use()
        self.numbers_mean = "" if self.labels or self.letters else self._positions_beside_letters()

    def of(self, row: Row) -> tuple[Kind, tuple[Option, ...]]:
        if self.labels:
            return Kind.LABEL, self.labels
        right = _LETTERED.fullmatch(self._cells.text(row, "answer")) if self.letters else None
        if right or self.numbers_mean:
            texts = {right[1]: right[2] or ""} if right else {}
            return Kind.CHOICE, tuple(Option(key, texts.get(key, "")) for key in self.letters)
        return Kind.OPEN, ()

    def _abbreviates_yes_and_no(self) -> bool:
        """Returns whether the references are such as 1 and 0, or Y and N, beside replies that say yes or no."""
        references = set(self._cells.texts("answer")) - {*SHORT_YES_AND_NO.values(), ""}
        if self.columns.has_options or not references or not references <= SHORT_YES_AND_NO.keys():
            return False
        if any(map(asks_for_a_count, set(self._cells.texts("question")))):  # "No one does" is 0
            return False
        replies = [text for column, _ in self.columns.replies for text in self._cells.by_column.texts(column) if text]
        return 2 * sum(bool(_YES_OR_NO.match(text)) for text in replies) > len(replies)

    def _infer_labels(self) -> tuple[Option, ...]:
        """Returns a set of labels if a few short values fill both the references and the replies.

        Unless the user mapped the table, it must have both, and no references that another kind of answer explains.
        """
        if not self.columns.is_mapped:
            references = set(self._cells.texts("answer")) - {""} if "response" in self.columns.further else set()
            if not references or any(map(_NOT_A_LABEL.match, references)):
                return ()
        replies = [text for column, _ in self.columns.replies for text in self._cells.by_column.texts(column) if text]
        values = list(filter(None, self._cells.texts("answer"))) or replies
        labels = sorted(set(values))
        if not 2 <= len(labels) <= min(_MAX_LABELS, len(values) / 3) or max(map(len, labels)) > _MAX_LABEL_LENGTH:
            return ()
        folded = {fold_text(label) for label in labels}
        matching_replies = sum(fold_text(text) in folded for text in replies)
        return cells.label_options(labels) if 2 * matching_replies >= len(replies) else ()

    def _letters_in_use(self) -> str:
        """Returns the letters of the options, in a table of answers that has letters for references and no options."""
        columns = self.columns
        if columns.has_options or not (columns.has_answers and "answer" in self.columns.of):
            return ""
        references = self._cells.texts("answer")
        letters = {match[1] for text in set(references) if (match := _LETTERED.fullmatch(text))}
        if len(letters) < min(2, len(references)) and not (letters and len(set(references)) == 1):
            return ""
        replies = (text for column, _ in columns.replies for text in set(self._cells.by_column.texts(column)))
        letters |= {match[1] for text in replies if (match := _LETTERED.fullmatch(text))}
        return string.ascii_uppercase[: string.ascii_uppercase.index(max(*letters, "D")) + 1]

    def _positions_beside_letters(self) -> str:
        """Where references are small numbers and replies are letters, sets `letters` and returns how those count."""
        columns, table = self.columns, self._cells.table
        if columns.has_options or len(columns.replies) != 1 or "answer" not in columns.of:
            return ""
        references = self._cells.texts("answer")
        if not all(WHOLE_NUMBER.fullmatch(text) and float(text) < len(_POSSIBLE) for text in set(references)):
            return ""
        said = [_LETTERED.fullmatch(text) for text in self._cells.by_column.texts(columns.replies[0][0])]
        letters = [match[1] for match in said if match]
        if len(letters) < _LETTERS_SHARE * len(said) or not said or split_question(self._cells.texts("question")[0])[1]:
            return ""
        options = tuple(Option(key, "") for key in _POSSIBLE)
        rows = [
            NumericReference(number, text, options)
            for number, text in zip(self._cells.by_column.numbers, references, strict=True)
        ]
        meaning = meaning_of_references(
            table, columns.of["answer"], list({row.answer: row for row in rows}.values()), ()
        )
        if meaning not in FIRST_POSITION:
            return ""
        last_right = _POSSIBLE[int(max(map(float, references))) - FIRST_POSITION[meaning]]
        self.letters = _POSSIBLE[: _POSSIBLE.index(max(*letters, last_right)) + 1]
        return meaning
