"""Writes reviewed questions as a plain table: in the columns of the one that they came from, or in a new one."""

import json
import re
import string
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from cuelens.core.formats.answer_kinds import KIND_COLUMN
from cuelens.core.formats.tables import cell_styles, cells
from cuelens.core.formats.tables.layout import Layout, clear_cells
from cuelens.core.formats.tables.settings import setting_in
from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.formats.tables.writing import RowToWrite, write_rows
from cuelens.core.records import Kind, Option, Question
from cuelens.core.scoring.kinds import kind_of

from .columns import Columns
from .dependent_columns import UpdateCell, find_dependent_columns
from .numbers import FIRST_POSITION
from .parsing import read_plain
from .reference_cells import is_recognisable, reference_cell


class PlainLayout(Layout):
    """The layout of a plain table, mapped or not. It adds a column where an edit needs one, such as a third option."""

    def __init__(self, table: Table) -> None:
        self._names = list(table.columns)  # with the added ones
        self._original_columns = self._columns = Columns.in_table(table, table.mapping)
        super().__init__(table, [read_plain(table, self._columns)])
        self._numbers_mean = setting_in(table.used_settings, "answers")

    def question_of_each_row(self) -> list[Question]:
        return self._row_questions

    def revise(self, row: Row, old: Question, new: Question) -> None:
        if new.options != old.options and self._goes_by_position(row):
            new = cell_styles.close_letter_gaps(new)
        if old.is_lettered and old.options[0].text and not self._original_columns.has_options:
            self._set_text_with_options(row, old, new)
        elif new.text != old.text and new.text:
            self._put(row, "question", [new.text])
        has_listed_options = old.is_lettered and not self._original_columns.has_options
        has_other_options = (_choices_of(new), _labels_of(new)) != (_choices_of(old), _labels_of(old))
        if has_other_options and not (self._has_inferred_labels or has_listed_options):
            self._set_options(row, old, new)
        if (new.options, new.references) != (old.options, old.references):
            self._set_references(row, old, new)
        if row.get(KIND_COLUMN) or (_is_rewritten(old, new) and not is_recognisable(new)):
            row[KIND_COLUMN] = new.kind.value
        if (new.start, new.end) != (old.start, old.end):
            self._set_interval(row, old, new)
        for name, update in self._dependent_columns.items():
            if name in row:
                row[name] = update(row[name], old, new)

    def prepare_new_row(self, row: Row, old: Question, new: Question) -> bool:
        clear_cells(row, [name for name in self._original_columns.others if name not in self._dependent_columns])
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
        return bool(new.text) == ("question" in self._original_columns.of)

    @cached_property
    def _row_questions(self) -> list[Question]:
        """Each row's question. A row that repeats an earlier one belongs to the same question."""
        by_position = {question.position: question for question in self.questions}
        by_key = {question.key: question for question in self.questions}

        def repeated_in(index: int) -> Question:
            one_row = replace(self.table, rows=[self.table.rows[index]], notes=[])
            (alone,) = read_plain(one_row, self._original_columns).questions
            if same := by_key.get(alone.key) or by_key.get(f"{alone.dataset}/{alone.task}/{alone.id}"):
                return same
            # Its id was derived from its other columns too.
            return next(
                other for other in self.questions if replace(alone, id=other.id, position=other.position) == other
            )

        return [by_position.get(index) or repeated_in(index) for index in range(len(self.rows))]

    @cached_property
    def _dependent_columns(self) -> dict[str, UpdateCell]:
        return find_dependent_columns(self._original_columns.others, self.rows, self._row_questions)

    @cached_property
    def _has_inferred_labels(self) -> bool:
        """Whether the labels are only the references of all rows. A column of options would take them from the rest."""
        return not self._original_columns.has_options and self.questions[0].kind is Kind.LABEL

    def _goes_by_position(self, row: Row) -> bool:
        """Returns whether the table knows an option by its position, and so cannot hold a gap in the letters."""
        if self._has("answer_index") or self._numbers_mean in FIRST_POSITION or not self._columns.has_options:
            return True
        if not self._has("choices"):
            return False
        return not isinstance(cells.parse_nested(self.example_cell(row, self._columns.of["choices"])), dict)

    def _has(self, field: str) -> bool:
        return field in self._columns.all

    def _add_column(self, field: str, *candidates: str) -> None:
        """Adds the first of these columns that would be read as one more for the field."""
        for name in candidates:
            wider = Columns([*self._names, name], self.table.mapping, self.table)
            if name not in self._names and name in wider.all.get(field, ()):
                self._names.append(name)
                self._columns = wider
                return

    def _ensure_columns(self, field: str) -> list[str]:
        """Returns a field's columns, after adding one if it has none."""
        if not self._has(field):
            self._add_column(field, field)
        return self._columns.all.get(field, [])

    def _put(self, row: Row, field: str, texts: Sequence[str]) -> None:
        """Writes one text into each of a field's columns, or all of them into its only one."""
        columns = self._ensure_columns(field)
        if len(columns) == 1 and isinstance(row.get(columns[0]), list):
            row[columns[0]] = cell_styles.list_like(row[columns[0]], texts)
            return
        texts = [" | ".join(texts)] if len(columns) == 1 else texts
        for name, text in zip_longest(columns, texts[: len(columns)], fillvalue=""):
            if cell_text(row.get(name)).strip() != text:
                row[name] = cell_styles.value_like(row.get(name, ""), text)

    def _set_text_with_options(self, row: Row, old: Question, new: Question) -> None:
        """Revises a question whose options are listed in its text."""
        before, found, after = cell_text(row.get(self._columns.of["question"])).partition(old.text)
        listing = cell_styles.replace_listed_options(after, old.options, new.options) if found else None
        lines = "".join(f"\n{key}. {text}" for key, text in new.options)
        self._put(row, "question", [before + new.text + listing if listing else new.text + lines])

    def _set_options(self, row: Row, old: Question, new: Question) -> None:
        choices = _choices_of(new)
        is_lettered = any(cell_text(row.get(self._columns.of.get(key, ""))).strip() for key in self._columns.letters)
        if is_lettered or not self._has("choices"):
            self._set_letter_columns(row, dict(choices))
        if self._has("choices") and (not is_lettered or cell_text(row.get(self._columns.of["choices"]))):
            self._set_choices(row, choices)
        if _labels_of(old) or _labels_of(new):
            for name in self._ensure_columns("labels"):
                row[name] = cell_styles.list_like(self.example_cell(row, name) or "", _labels_of(new))

    def _set_letter_columns(self, row: Row, texts: dict[str, str]) -> None:
        for index, letter in enumerate(string.ascii_uppercase):
            if not self._has(letter) and letter <= max(texts, default=""):
                previous_column = self._columns.of.get(string.ascii_uppercase[index - 1], "")
                self._add_column(letter, _next_name(previous_column), letter)
            if self._has(letter):
                self._put(row, letter, [texts.get(letter, "")])

    def _set_choices(self, row: Row, options: Sequence[Option]) -> None:
        columns = self._columns.all["choices"]
        if len(columns) == 1:
            example = self.example_cell(row, columns[0])
            row[columns[0]] = cell_styles.choices_like(example, options) if options else cell_styles.blank_like(example)
            return
        for _ in options[len(columns) :]:
            self._add_column("choices", _next_name(self._columns.all["choices"][-1]))
        self._put(row, "choices", [text for _, text in options])

    def _set_references(self, row: Row, old: Question, new: Question) -> None:
        columns = self._ensure_columns("answer") if new.references and not kind_of(new).picks_one else []
        if len(columns) == 1 and (cell := reference_cell(row.get(columns[0], ""), old, new)) is not None:
            row[columns[0]] = cell
            clear_cells(row, self._columns.all.get("answer_index", ()))  # which would overrule it
            return
        keys = list(dict(new.options))
        first = FIRST_POSITION.get(self._numbers_mean, 0)
        position = [str(first + keys.index(key)) for key in new.references if key in keys][:1]  # a cell holds only one
        if position and self._numbers_mean in FIRST_POSITION and not self._has("answer_index"):
            self._put(row, "answer", position)
            return
        if self._has("answer_index"):
            self._put(row, "answer_index", position)
            new = replace(new, references=new.references[:1]) if position else new
        if self._has("answer") or (new.references and not (position and self._has("answer_index"))):
            example, example_question = self._example_reference(row, old)
            self._put(row, "answer", cell_styles.references_like(example, example_question, new, self._has("choices")))

    def _example_reference(self, row: Row, old: Question) -> tuple[str, Question]:
        """Returns a choice's reference as this row spells it, or else as another does, with that row's question."""
        column = self._original_columns.of.get("answer", "")
        for candidate, question in zip([row, *self.rows], [old, *self._row_questions], strict=True):
            if question.kind is Kind.CHOICE and question.references and question.option_text(question.references[0]):
                return next(iter(cells.split_items(candidate.get(column))), question.references[0]), question
        return "", old

    def _set_interval(self, row: Row, old: Question, new: Question) -> None:
        if name := self._columns.of.get("interval"):
            row[name] = cell_styles.interval_like(self.example_cell(row, name), new, row.get(name))
        for field, old_seconds, seconds in (("start", old.start, new.start), ("end", old.end, new.end)):
            if self._has(field) or not self._has("interval"):
                for name in self._ensure_columns(field):
                    if seconds != old_seconds or (seconds is not None and row.get(name) in (None, "")):
                        row[name] = cell_styles.time_like(self.example_cell(row, name), seconds)


def _choices_of(question: Question) -> tuple[Option, ...]:
    return question.options if question.is_lettered else ()


def _labels_of(question: Question) -> list[str]:
    return [text for _, text in question.options] if question.has_own_options and not question.is_lettered else []


def _is_rewritten(old: Question, new: Question) -> bool:
    """Returns whether a row changes in a way that may give it another kind. One number for another does not."""
    is_same_form = new.kind in (Kind.NUMBER, Kind.SPAN) and old.id == new.id
    return old.kind is not new.kind or (not is_same_form and (old.text, old.references) != (new.text, new.references))


def _next_name(name: str) -> str:
    """Returns the name of the next column in a series: option_c after option_b, and a4 after a3."""
    if number := re.search(r"\d+$", name):
        return f"{name[: number.start()]}{int(number[0]) + 1}"
    return name and name[:-1] + chr(ord(name[-1]) + 1)


def write_new_table(out: Path, questions: Sequence[Question]) -> None:
    """Writes questions under CueLens's usual column names. It is for those that cannot go back into their own file."""
    last_letter = max((key for question in questions for key, _ in _choices_of(question) if len(key) == 1), default="")
    letters = [letter for letter in string.ascii_uppercase if letter <= last_letter]
    rows = [_usual_row(question, letters) for question in questions]
    wanted = {"id", "question", *letters, *(name for row in rows for name, value in row.items() if value != "")}
    columns = [name for name in _usual_row(Question("", ""), letters) if name in wanted]
    # A field with a name such as "response" would make it another kind of table, so it is left out.
    field_names = dict.fromkeys(name for question in questions for name in question.fields)
    fields = [name for name in field_names if name not in columns and name in Columns([*columns, name], {}).others]
    output = [
        RowToWrite({name: row[name] for name in columns} | {name: question.fields.get(name, "") for name in fields})
        for row, question in zip(rows, questions, strict=True)
    ]
    write_rows(out, output, columns + fields)


def _usual_row(question: Question, letters: Sequence[str]) -> Row:
    choices = dict(_choices_of(question))
    has_many = len(choices) > len(string.ascii_uppercase)
    return {
        "id": question.id,
        "dataset": question.dataset,
        "video": " | ".join(question.videos),
        "task": question.task,
        "group": question.group,
        "question": question.text,
        **{letter: "" if has_many else choices.get(letter, "") for letter in letters},
        "choices": json.dumps(list(choices.values()), ensure_ascii=False) if has_many else "",
        "labels": " | ".join(_labels_of(question)),
        "answer": " | ".join(question.references),
        KIND_COLUMN: "" if is_recognisable(question) else question.kind.value,
        "start": "" if question.start is None else question.start,
        "end": "" if question.end is None else question.end,
    }
