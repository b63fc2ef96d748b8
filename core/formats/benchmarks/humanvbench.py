"""Reads HumanVBench's task files and fold results, and writes cleaned task files."""

import re
from dataclasses import replace
from pathlib import Path

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.protocol import InputFile, ReviewedFile, TableReader, WritingReader, WrittenFile
from cuelens.core.formats.tables import cell_styles, cells
from cuelens.core.formats.tables.ids import number_repeated_ids
from cuelens.core.formats.tables.layout import Layout, clear_cells
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text, fields_of
from cuelens.core.records import Kind, Option, Question, Reply

from .definitions import known_benchmarks

_NAME = "HumanVBench"
_TASK_COLUMNS = ("question_id", "question", "choices", "answer", "video")
_OPTION_START = re.compile(r"\bOption ([A-Z])\b[^{}\n]{0,20}\n?\{")


class HumanVBenchReader(TableReader, WritingReader):
    """A task file holds one task's questions, and is named after it. A fold holds one repeat of a run's answers."""

    name = _NAME

    def recognises_header(self, header: Header) -> bool:
        is_fold = header.has("id", "response", "proper_option")
        return is_fold or (header.has(*_TASK_COLUMNS) and "response" not in header)

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, ids=IdKind.PER_TASK)
        contents.dataset = contents.family = contents.benchmark = _NAME
        if "proper_option" in header:
            _read_fold(table, header, contents)
        elif any(_OPTION_START.search(header.text(row, "choices")) for _, row in table.rows[:5]):
            _read_task(table, header, contents)
        else:
            return []  # a plain table that has the same columns
        return [contents]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _HumanVBenchLayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)

    def cleaned_name(self, original: Path, dataset: str) -> str:
        return original.name  # it names the task


def _read_task(table: Table, header: Header, contents: Contents) -> None:
    contents.other_columns, contents.is_one_of_several = header.others(*_TASK_COLUMNS), True

    def question_of(_: int, row: Row) -> Question:
        options = _parse_options(header.text(row, "choices"))
        return Question(
            header.required_text(row, "question_id"),
            header.required_text(row, "question"),
            Kind.CHOICE,
            options,
            cells.parse_references(header.text(row, "answer"), options),
            task=table.path.stem,
            fields=fields_of(row, contents.other_columns),
            videos=tuple(cells.split_items(header.value(row, "video"))),
        )

    benchmark = known_benchmarks()[_NAME]
    for position, question in enumerate(number_repeated_ids(table.map_rows(question_of), contents.notes)):
        contents.questions.append(benchmark.with_group(replace(question, position=position)))


def _parse_options(text: str) -> tuple[Option, ...]:
    starts = list(_OPTION_START.finditer(text))
    ends = [*(later.start() for later in starts[1:]), len(text)]
    options = []
    for start, end in zip(starts, ends, strict=False):
        inside, brace, _ = text[start.end() : end].rpartition("}")
        if brace:
            options.append(Option(start[1], inside.strip()))
    if len(options) < max(len(starts), 2) or len(dict(options)) < len(options):
        raise BadCell('its choices are not two or more blocks such as "Option A: {text}", each with its own letter.')
    return tuple(options)


def _read_fold(table: Table, header: Header, contents: Contents) -> None:
    fold = re.search(r"fold_?(\d{1,4})_?(response)?", table.path.stem)
    others = header.others("id", "response", "proper_option", "proper_option_content", "correct")

    def answer_of(number: int, row: Row) -> AnswerRow:
        letter, option_text = header.text(row, "proper_option"), header.text(row, "proper_option_content")
        options = (Option(letter, option_text),) if letter and option_text else ()
        about = Question(header.required_text(row, "id"), "", options=options, references=(letter,) if letter else ())
        response = header.value(row, "response")
        reply = Reply(
            cell_text(response[0] if isinstance(response, list) and len(response) == 1 else response),
            repeat=int(fold[1]) if fold else 0,
            recorded=cells.parse_verdict(header.text(row, "correct"), f"{_NAME}'s rule"),
            fields=fields_of(row, others),
        )
        return AnswerRow(number, about, reply)

    contents.answers = table.map_rows(answer_of)
    if table.unit == "item":  # each array is a whole run, and one that was appended is a rerun
        appended_runs = [appended_run for appended_run, (_, array) in enumerate(table.documents) for _ in array]
        for answer in contents.answers:
            answer.appended_run = appended_runs[answer.number - 1]
    if fold:
        folder, stem = table.path.parent, table.path.stem
        name = (stem[: fold.start()] + stem[fold.end() :]).strip("_- ")
        contents.run = StatedRun(name or folder.name, f"{_NAME} {folder.parent.name}/{folder.name}/{name}")


class _HumanVBenchLayout(Layout):
    """A task file, which can hold only choices and has no intervals."""

    def revise(self, row: Row, old: Question, new: Question) -> None:
        if new.kind is not Kind.CHOICE or not new.text:
            return
        new = cell_styles.close_letter_gaps(new)
        choices, answer = self.header.column("choices"), self.header.column("answer")
        if new.text != old.text:
            row[self.header.column("question")] = new.text
        if new.options != old.options:
            blocks = "".join(f"Option {key}: {{{text}}}\n\n" for key, text in new.options)
            row[choices] = cell_styles.replace_listed_options(row[choices], old.options, new.options) or blocks
        if (new.options, new.references) != (old.options, old.references):
            references = cell_styles.references_like(cell_text(row.get(answer)), old, new, text_first=False)
            row[answer] = " | ".join(references)

    def prepare_new_row(self, row: Row, old: Question, new: Question) -> bool:
        clear_cells(row, self.parts[0].other_columns)
        row[self.header.column("question_id")] = new.id
        if new.videos != old.videos:
            row[self.header.column("video")] = " | ".join(new.videos)
        return new.kind is Kind.CHOICE and bool(new.text)
