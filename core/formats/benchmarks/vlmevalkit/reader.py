"""VLMEvalKit's prediction files and their scored copies."""

import re
import string
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cuelens.core.formats.benchmarks import harness_verdicts, prompts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, fields_of
from cuelens.core.json_files import keyed
from cuelens.core.records import Kind, Option, Question, Reply, Verdict

from .circular import fold_rotations
from .datasets import JUDGED, DatasetRules, dataset_named
from .file_names import HARNESS, Names, names_in

_RELATIVE_ACCURACY = "MRA:.5:.95:.05"
_MARKS = ("hit", "score")
_PICKS = ("extracted", "pred_extracted", "parsed_pred")
_TASKS = ("task_type", "category", "question_category", "dim")
_OF_QUESTIONS = (
    *("index", "original_index", "question", "answer", "correct_choice", "candidates", "options", "choices"),
    *("video", "video_path", "prefix", "bound", "start", "end"),
    *string.ascii_lowercase,
)
_USED = (*_OF_QUESTIONS, "sub_dataset", "prediction", "image", "log", *_PICKS, *_MARKS)


def recognises(header: Header) -> bool:
    return header.has("index", "question", "prediction") and "model" not in header


def is_summary(path: Path) -> bool:
    return path.name.lower().endswith(("_acc.csv", "_score.csv", "_score_fine.csv", "_rating.json"))


def read(table: Table) -> list[Contents]:
    """A file of several datasets, as MLVU's is, gives a part for each: the harness scores them in separate files."""
    header = Header(table.columns)
    names = names_in(table.path, any(name in header for name in _MARKS))
    if not header.has("sub_dataset", "original_index"):
        return [_read_dataset(table, header, names, "index")]
    rows = defaultdict(list)
    for number, row in table.rows:
        rows[header.text(row, "sub_dataset")].append((number, row))
    return [
        _read_dataset(
            replace(table, rows=part, notes=[] if at else table.notes),
            header,
            names._replace(dataset=dataset),
            "original_index",
        )
        for at, (dataset, part) in enumerate(rows.items())
    ]


def _read_dataset(table: Table, header: Header, names: Names, id_column: str) -> Contents:
    contents = Contents(table.path, HARNESS, table.unit, len(table.rows), notes=table.notes, run=names.run)
    contents.family, contents.dataset = name_key(names.dataset), names.dataset or table.path.stem
    others = header.others(*_USED, *[name for name in _TASKS if name in header][:1])
    others = contents.other_columns = [name for name in others if name != _RELATIVE_ACCURACY]
    by = ByColumn(table)
    yes_no = {text.capitalize() for text in _texts(by, header, "answer")} <= {"Yes", "No"}
    described = [*header.columns(*_OF_QUESTIONS, *_TASKS), *others]
    purpose = (HARNESS, yes_no, id_column, *others)
    found = by.once(lambda row: _question(header, row, id_column, others, yes_no), described, purpose)
    verdicts = _VerdictReader(dataset_named(contents.dataset), names.judge, header)
    asked: dict[str, Question] = {}

    def answer(number: int, about: Question, response: str, mark: str, share: str, log: str, pick: str) -> AnswerRow:
        first = asked.get(about.id)
        if first is None:
            first = asked[about.id] = replace(about, position=len(asked)) if about.position is None else about
        elif first.text != about.text:
            raise BadCell(f'index "{about.id}" already names another question.')
        reply = Reply(response, recorded=verdicts.verdict(about, mark, share, log, pick))
        harness_verdicts.mark_failed_call(reply)
        return AnswerRow(number, first, reply)

    responses = cell_texts(by.values(*header.columns("prediction")))
    marks, logs, picks = (_texts(by, header, *columns) for columns in (_MARKS, ["log"], _PICKS))
    shares = by.texts(_RELATIVE_ACCURACY) if _RELATIVE_ACCURACY in table.columns else [""] * len(by.rows)
    contents.answers = by.each(answer, by.numbers, found, responses, marks, shares, logs, picks)
    by.check()
    contents.questions = list(asked.values())
    contents.notes += verdicts.notes(len(by.rows))
    fold_rotations(contents)
    return contents


class _VerdictReader:
    """For one dataset's rows. It counts those that get no verdict, for the report."""

    def __init__(self, dataset: DatasetRules, judge: str, header: Header) -> None:
        self._dataset, self._judge = dataset, judge
        self._column = "hit" if "hit" in header else "score"
        self._unknown = self._withheld = 0
        self._has_marks = False
        self._cache: dict[tuple[object, ...], Verdict] = {}

    def verdict(self, about: Question, mark: str, share: str, log: str, pick: str) -> Verdict | None:
        if not (mark or share):
            return None
        if not about.references and about.kind is Kind.CHOICE and harness_verdicts.number_in(mark) != 1:
            self._withheld += 1
            return None
        key = (bool(about.options), mark, share, log, pick)
        if cached := self._cache.get(key):
            return cached
        found = harness_verdicts.from_mark(share, 1) if share else self._read(about, mark, log, pick)
        if found is None:
            self._unknown += 1
            return None
        self._cache[key] = found._replace(author=self._judge, fault=cells.fault_in(log))
        return self._cache[key]

    def _read(self, about: Question, mark: str, log: str, pick: str) -> Verdict | None:
        top = self._dataset.top
        if harness_verdicts.number_in(mark) == -1:
            return harness_verdicts.judge_failed(log or "the file gives -1 in place of a score")
        # Every dataset scores a choice or a yes or no as 1 or 0. Only the dataset says what an open answer's score is.
        if self._column == "hit" or (about.options and not self._dataset.is_partial):
            return harness_verdicts.from_binary(mark, pick or None, log)
        if top == JUDGED:
            said = keyed(cells.unpacked(mark))
            found = harness_verdicts.from_judge(said.get("pred"), "yes", said.get("score"))
            return found or harness_verdicts.judge_failed(mark[:200])
        if top == 1 and not self._dataset.is_partial:
            return harness_verdicts.from_binary(mark, pick or None, log)
        self._has_marks = True
        return harness_verdicts.from_mark(mark, top, reason=log) if top else None

    def notes(self, rows: int) -> list[str]:
        notes = []
        if self._has_marks and self._dataset.top:
            notes.append(harness_verdicts.marks_note(self._dataset.top))
        if self._unknown:
            notes.append(harness_verdicts.unknown_note([self._column], self._unknown, rows))
        if self._withheld:
            notes.append(harness_verdicts.withheld_note(self._withheld))
        return notes


def _texts(by: ByColumn, header: Header, *names: str) -> list[str]:
    """Of the first of these columns that there is."""
    columns = header.columns(*names)
    return by.texts(columns[0]) if columns else [""] * len(by.rows)


def _question(header: Header, row: Row, id_column: str, others: list[str], yes_no: bool) -> Question:
    text, options = header.text(row, "question"), _options(header, row)
    if not options and (inside := prompts.split(text))[1]:
        text, options = inside
    kind = Kind.CHOICE if options else Kind.LABEL if yes_no else Kind.OPEN
    options = cells.labels(("Yes", "No")) if kind is Kind.LABEL else options
    video = header.text(row, "video_path") or "/".join(
        filter(None, (header.text(row, "prefix").rstrip("/"), header.text(row, "video")))
    )
    bounded = header.text(row, "bound").lower() not in ("false", "0")
    start, end = cells.span(header.text(row, "start"), header.text(row, "end")) if bounded else (None, None)
    name = _whole(header.needed(row, id_column))
    return Question(
        name,
        text,
        kind,
        options,
        _references(header, row, options),
        start,
        end,
        header.text(row, *_TASKS),
        fields=fields_of(row, others),
        videos=(video,) if video else (),
        position=int(name) if re.fullmatch("[0-9]{1,9}", name) else None,
    )


def _whole(number: str) -> str:
    """pandas writes 12 as 12.0 in a column that has a gap."""
    return number.removesuffix(".0") if number.removesuffix(".0").lstrip("-").isdecimal() else number


def _options(header: Header, row: Row) -> tuple[Option, ...]:
    """From a column for each letter, a list, or lettered lines in one cell."""
    letters = [key for key in string.ascii_lowercase if key in header]
    if options := tuple(Option(key.upper(), text) for key in letters if (text := header.text(row, key))):
        return options
    given = cells.unpacked(header.value(row, "candidates", "options", "choices"))
    if isinstance(given, str) and " | " not in given:
        return prompts.split(given)[1]
    return tuple(Option(key, prompts.without_label(text)) for key, text in cells.parse_choices(given))


def _references(header: Header, row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
    answer = header.text(row, "answer")
    if not options:
        return tuple(filter(None, map(str.strip, answer.split("<OR>"))))
    if position := _whole(header.text(row, "correct_choice")):  # LongVideoBench counts from 0, and withholds with -1
        return () if position == "-1" else cells.option_at(position, options)
    # MVBench and MLVU give the option's text, and have a column that the datasets with letters lack.
    found = cells.parse_references(prompts.without_label(answer), options, header.has("prefix", "candidates"))
    return () if answer.casefold() in cells.BLANK and not set(found) & dict(options).keys() else found
