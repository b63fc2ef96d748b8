"""The layout of a plain table, mapped or not. SOMA's, VLM4D's and Social-IQ's files are such."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cell_styles, cells
from cuelens.core.formats.tables.layout import Layout
from cuelens.core.formats.tables.settings import setting_in
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.records import Kind, Option, Question

from . import reader
from .columns import Columns
from .dependent_columns import Restate, restating
from .numbers import FIRST


class Plain(Layout):
    def read(self) -> list[Contents]:
        self._headings = list(self.table.columns)
        self._read_as = self._columns = Columns(self._headings, self.mapping)
        contents = reader.read_plain(self.table, self._columns)
        self._numbering = setting_in(self.table.settled, "answers")
        return [contents]

    def owners(self) -> list[Question]:
        return self._owners

    def revise(self, row: Row, old: Question, new: Question) -> None:
        choices = cells.unpacked(self.example(row, self._columns.of["choices"])) if self._has("choices") else {}
        by_position = self._has("answer_index") or self._numbering in FIRST
        if new.options != old.options and (by_position or not isinstance(choices, dict)):
            new = cell_styles.relettered(new)
        if new.text != old.text and new.text:
            self._put(row, "question", [new.text])
        if (new.kind, new.options) != (old.kind, old.options) and not self._has_evident_labels:
            self._set_options(row, old, new)
        if (new.options, new.references) != (old.options, old.references):
            self._set_references(row, old, new)
        if (new.start, new.end) != (old.start, old.end):
            self._set_interval(row, old, new)
        row.update({name: restate(row[name], old, new) for name, restate in self._restating.items() if name in row})

    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        self._clear(row, [name for name in self._read_as.others if name not in self._restating])
        if self._has("id"):
            self._put(row, "id", [new.id.removeprefix(f"{new.task}/")])
        if self._has("dataset") and old.dataset != new.dataset:
            self._put(row, "dataset", [new.dataset])
        if new.videos != old.videos:
            self._put(row, "video", new.videos)
        if new.task != old.task:
            self._put(row, "task", [new.task])
        if self._has("group") and (new.group or new.task != old.task):
            self._put(row, "group", [new.group])
        return bool(new.text) if "question" in self._read_as.of else not new.text

    @cached_property
    def _owners(self) -> list[Question]:
        """A row that repeats an earlier one belongs to the same question."""
        by_place = {question.position: question for question in self.questions}
        by_id = {question.key: question for question in self.questions}

        def repeated(at: int) -> Question:
            (alone,) = reader.read_plain(
                replace(self.table, rows=[self.table.rows[at]], notes=[]), self._read_as
            ).questions
            same = by_id.get(alone.key) or by_id.get(f"{alone.dataset}/{alone.task}/{alone.id}")
            # Else its id is derived from its fields too.
            return same or next(q for q in self.questions if replace(alone, id=q.id, position=q.position) == q)

        return [by_place.get(at) or repeated(at) for at in range(len(self.rows))]

    @cached_property
    def _restating(self) -> dict[str, Restate]:
        return restating(self._read_as.others, self.rows, self._owners)

    @cached_property
    def _has_evident_labels(self) -> bool:
        """They are the references of all rows, and a column of options would take them from every other row."""
        return not self._read_as.has_options and self.questions[0].kind is Kind.LABEL

    def _has(self, target: str) -> bool:
        return target in self._columns.all

    def _grow(self, target: str, *names: str) -> None:
        """Adds the first of these columns that would be read as one more for the field."""
        for name in names:
            wider = Columns([*self._headings, name], self.mapping)
            if name not in self._headings and name in wider.all.get(target, ()):
                self._headings.append(name)
                self._columns = wider
                return

    def _columns_of(self, target: str) -> list[str]:
        if not self._has(target):
            self._grow(target, target)
        return self._columns.all.get(target, [])

    def _put(self, row: Row, target: str, texts: Sequence[str]) -> None:
        """One in each of the field's columns, or all in its one."""
        columns = self._columns_of(target)
        if len(columns) == 1 and isinstance(row.get(columns[0]), list):
            row[columns[0]] = cell_styles.listed_like(row[columns[0]], texts)
            return
        texts = [" | ".join(texts)] if len(columns) == 1 else texts
        for name, text in zip_longest(columns, texts[: len(columns)], fillvalue=""):
            if cell_text(row.get(name)).strip() != text:
                row[name] = cell_styles.typed(row.get(name, ""), text)

    def _set_options(self, row: Row, old: Question, new: Question) -> None:
        choices = new.options if new.kind is Kind.CHOICE else ()
        is_lettered = any(cell_text(row.get(self._columns.of.get(key, ""))).strip() for key in self._columns.letters)
        if is_lettered or not self._has("choices"):
            self._set_lettered(row, dict(choices))
        if self._has("choices") and (not is_lettered or cell_text(row.get(self._columns.of["choices"]))):
            self._set_choices(row, choices)
        if Kind.LABEL in (old.kind, new.kind):
            labels = [text for _, text in new.options if new.kind is Kind.LABEL]
            for name in self._columns_of("labels"):
                row[name] = cell_styles.listed_like(self.example(row, name) or "", labels)

    def _set_lettered(self, row: Row, texts: dict[str, str]) -> None:
        for at, key in enumerate(string.ascii_uppercase):
            if not self._has(key) and key <= max(texts, default=""):
                self._grow(key, _following(self._columns.of.get(string.ascii_uppercase[at - 1], "")), key)
            if self._has(key):
                self._put(row, key, [texts.get(key, "")])

    def _set_choices(self, row: Row, options: Sequence[Option]) -> None:
        first, *more = self._columns.all["choices"]
        if not more:
            like = self.example(row, first)
            row[first] = cell_styles.choices_like(like, options) if options else cell_styles.blank(like)
            return
        for _ in options[len(more) + 1 :]:
            self._grow("choices", _following(self._columns.all["choices"][-1]))
        self._put(row, "choices", [text for _, text in options])

    def _set_references(self, row: Row, old: Question, new: Question) -> None:
        keys = list(dict(new.options))
        first = FIRST.get(self._numbering, 0)
        places = [str(first + keys.index(key)) for key in new.references if key in keys][:1]
        if places and self._numbering in FIRST and not self._has("answer_index"):
            self._put(row, "answer", places)
            return
        if self._has("answer_index"):
            self._put(row, "answer_index", places)
            new = replace(new, references=new.references[:1]) if places else new
        if self._has("answer") or (new.references and not (places and self._has("answer_index"))):
            like, of = self._spelt_reference(row, old)
            self._put(row, "answer", cell_styles.references_like(like, of, new, self._has("choices")))

    def _spelt_reference(self, row: Row, old: Question) -> tuple[str, Question]:
        """A choice's reference as this row writes it, or else as another does."""
        column = self._read_as.of.get("answer", "")
        for own, question in zip([row, *self.rows], [old, *self._owners], strict=True):
            if question.kind is Kind.CHOICE and question.references and question.option_text(question.references[0]):
                return next(iter(cells.split_items(own.get(column))), question.references[0]), question
        return "", old

    def _set_interval(self, row: Row, old: Question, new: Question) -> None:
        if name := self._columns.of.get("interval"):
            row[name] = cell_styles.interval_like(row.get(name), self.example(row, name), new)
        for target, was, seconds in (("start", old.start, new.start), ("end", old.end, new.end)):
            if self._has(target) or not self._has("interval"):
                for name in self._columns_of(target):
                    if seconds != was or (seconds is not None and row.get(name) in (None, "")):
                        row[name] = cell_styles.time_like(self.example(row, name), seconds)


def _following(name: str) -> str:
    """option_c after option_b, and a4 after a3."""
    if number := re.search(r"\d+$", name):
        return f"{name[: number.start()]}{int(number[0]) + 1}"
    return name and name[:-1] + chr(ord(name[-1]) + 1)
