"""How a question file holds its questions, with MimeQA's and HumanVBench's ways."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from cuelens.core.formats.benchmarks import humanvbench, mimeqa
from cuelens.core.formats.contents import Contents
from cuelens.core.records import Kind, Question
from cuelens.core.text import normalise_name

from . import cell_styles
from .table import Row, Table, cell_text


class Layout(ABC):
    """What a layout cannot hold it leaves as it was. Reading the file back finds that out."""

    def __init__(self, table: Table, mapping: Mapping[str, str]) -> None:
        self.table, self.mapping = table, mapping
        self._names = {normalise_name(name): name for name in reversed(table.columns)}
        self.parts = self.read()
        self.rows = [row for _, row in table.rows]
        self.questions = [question for part in self.parts for question in part.questions]

    @abstractmethod
    def read(self) -> list[Contents]: ...

    @abstractmethod
    def revise(self, row: Row, old: Question, new: Question) -> None:
        """Rewrites what differs in a row that holds `old`."""

    @abstractmethod
    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        """Makes a copy of the row of `old` ready to be revised into another question, if that can have a row."""

    def owners(self) -> list[Question]:
        """Each row's question."""
        return self.questions

    def column(self, *names: str) -> str:
        """The first of these that the file has, as it spells it."""
        return next((self._names[name] for name in names if name in self._names), "")

    def example(self, row: Row, column: str) -> Any:
        """The row's value, or else the first that the column has."""
        values = (other.get(column) for rows in ([row], self.rows) for other in rows)
        return next((value for value in values if value not in (None, "", [], {})), row.get(column))

    def _clear(self, row: Row, columns: list[str]) -> None:
        row.update({name: cell_styles.blank(row[name]) for name in columns if name in row})


class MimeQA(Layout):
    def read(self) -> list[Contents]:
        return mimeqa.read(self.table)

    def revise(self, row: Row, old: Question, new: Question) -> None:
        if new.text != old.text:
            row[self.column("question")] = new.text
        if (texts := cell_styles.reference_texts(new)) != list(old.references):
            columns = [name for name in map(self.column, mimeqa.REFERENCES) if name]
            row.update(zip_longest(columns, texts[: len(columns)], fillvalue=""))
        if (new.start, new.end) != (old.start, old.end):
            name = self.column("timestamp") or "timestamp"
            row[name] = cell_styles.interval_like(row.get(name), self.example(row, name), new)

    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        if not (new.videos and new.text):
            return False
        self._clear(row, self.parts[0].other_columns + [self.column("timestamp")] * (old.end is None))
        row.update({self.column("file", "file_name"): new.videos[0], self.column("question_type"): new.task})
        return True


class HumanVBench(Layout):
    def read(self) -> list[Contents]:
        return humanvbench.read(self.table)

    def revise(self, row: Row, old: Question, new: Question) -> None:
        if new.kind is not Kind.CHOICE or not new.text:
            return
        new, choices, answer = cell_styles.relettered(new), self.column("choices"), self.column("answer")
        if new.text != old.text:
            row[self.column("question")] = new.text
        if new.options != old.options:
            blocks = "".join(f"Option {key}: {{{text}}}\n\n" for key, text in new.options)
            row[choices] = cell_styles.relisted(row[choices], old.options, new.options) or blocks
        if (new.options, new.references) != (old.options, old.references):
            row[answer] = " | ".join(cell_styles.references_like(cell_text(row.get(answer)), old, new, False))

    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        self._clear(row, self.parts[0].other_columns)
        row[self.column("question_id")] = new.id
        if new.videos != old.videos:
            row[self.column("video")] = " | ".join(new.videos)
        return new.kind is Kind.CHOICE and bool(new.text)
