"""Reads VLMEvalKit's prediction files and their scored copies. Each row has a whole question, and the reply to it."""

import re
import string
from collections import defaultdict
from dataclasses import replace

from cuelens.core.formats.answer_kinds import set_kinds
from cuelens.core.formats.benchmarks import harness_settings, harness_verdicts, prompts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.protocol import InputFile, TableReader
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, fields_of
from cuelens.core.json_files import as_dict
from cuelens.core.records import Kind, Option, Question, Reply, Verdict
from cuelens.core.scoring.kinds.number import RELATIVE_TOLERANCE

from .circular import merge_rotations
from .datasets import JUDGED, DatasetRules, rules_for_dataset
from .file_names import HARNESS, ParsedFileName, parse_file_name

_RELATIVE_ACCURACY = "MRA:.5:.95:.05"  # a column of partial credit for answers that are numbers
_ANNOUNCEMENT = re.compile("Answer:|Best answer:|Best option:")  # the harness takes these off before it seeks a letter
_MARK_COLUMNS = ("hit", "score")
_PICK_COLUMNS = ("extracted", "pred_extracted", "parsed_pred")  # the option that the harness took a reply for
_TASK_COLUMNS = ("task_type", "category", "question_category", "dim")
_QUESTION_COLUMNS = (
    *("index", "original_index", "question", "answer", "correct_choice", "candidates", "options", "choices"),
    *("video", "video_path", "prefix", "bound", "start", "end"),
    *string.ascii_lowercase,
)
_KNOWN_COLUMNS = (*_QUESTION_COLUMNS, "sub_dataset", "prediction", "image", "log", *_PICK_COLUMNS, *_MARK_COLUMNS)


class VLMEvalKitReader(TableReader):
    """A file is one run. One of several datasets, as MLVU's is, gives a part for each, as its scored copies do."""

    name = HARNESS

    def recognises_header(self, header: Header) -> bool:
        return header.has("index", "question", "prediction") and "model" not in header

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        file_name = parse_file_name(table.path, has_verdicts=any(name in header for name in _MARK_COLUMNS))
        file_name = file_name._replace(run=file_name.run._replace(recorded=harness_settings.of_vlmevalkit(table.path)))
        if not header.has("sub_dataset", "original_index"):
            return [_read_dataset(table, header, file_name, "index")]
        rows_by_dataset = defaultdict(list)
        for number, row in table.rows:
            rows_by_dataset[header.text(row, "sub_dataset")].append((number, row))
        parts: list[Contents] = []
        for dataset, rows in rows_by_dataset.items():
            part = replace(table, rows=rows, notes=[] if parts else table.notes)
            parts.append(_read_dataset(part, header, file_name._replace(dataset=dataset), "original_index"))
        return parts


def _read_dataset(table: Table, header: Header, file_name: ParsedFileName, id_column: str) -> Contents:
    contents = Contents(table.path, HARNESS, table.unit, len(table.rows), notes=table.notes, run=file_name.run)
    contents.family, contents.dataset = name_key(file_name.dataset), file_name.dataset or table.path.stem
    task_column = next((name for name in _TASK_COLUMNS if name in header), _TASK_COLUMNS[0])
    others = [name for name in header.others(*_KNOWN_COLUMNS, task_column) if name != _RELATIVE_ACCURACY]
    contents.other_columns = others
    by_column = ByColumn(table)

    def texts(column: str) -> list[str]:
        return by_column.texts(column) if column and column in table.columns else [""] * len(table.rows)

    is_yes_no = {text.capitalize() for text in texts(header.column("answer"))} <= {"Yes", "No"}
    row_questions = by_column.map_cached(
        lambda row: _question(header, row, id_column, others, is_yes_no),
        [*header.columns(*_QUESTION_COLUMNS, *_TASK_COLUMNS), *others],
        purpose=(HARNESS, is_yes_no, id_column, *others),
    )
    scores = _ScoreParser(rules_for_dataset(contents.dataset), file_name.judge, header)
    questions: dict[str, Question] = {}

    def answer_of(number: int, about: Question, response: str, mark: str, share: str, log: str, pick: str) -> AnswerRow:
        first = questions.get(about.id)
        if first is None:
            first = questions[about.id] = replace(about, position=len(questions)) if about.position is None else about
        elif first.text != about.text:
            raise BadCell(f'index "{about.id}" already names another question.')
        verdict = scores.verdict(about, mark, share, log, pick)
        if verdict and "score" in header and not (log or pick) and _has_no_letter(response, about):
            verdict = verdict._replace(derived=True)
        reply = Reply(response, recorded=verdict)
        harness_verdicts.mark_failed_call(reply)
        return AnswerRow(number, first, reply)

    contents.answers = by_column.map(
        answer_of,
        by_column.numbers,
        row_questions,
        cell_texts(by_column.values(header.column("prediction"))),
        texts(header.column(*_MARK_COLUMNS)),
        texts(_RELATIVE_ACCURACY),
        texts(header.column("log")),
        texts(header.column(*_PICK_COLUMNS)),
    )
    by_column.raise_first_error()
    contents.questions = list(questions.values())
    contents.notes += scores.notes(len(table.rows))
    set_kinds(contents, tolerance=RELATIVE_TOLERANCE if _is_by_relative_accuracy(table, contents.dataset) else "")
    merge_rotations(contents)
    return contents


def _has_no_letter(response: str, question: Question) -> bool:
    """Returns whether a video dataset would leave this reply to its judge.

    If that fails, the harness picks an option at random and logs nothing. So CueLens's own reading must come first.
    """
    reply = _ANNOUNCEMENT.sub("", response)
    return question.kind is Kind.CHOICE and not any(key in reply for key, _ in question.options)


def _is_by_relative_accuracy(table: Table, dataset: str) -> bool:
    """Returns whether numbers are scored as VSI-Bench's are. Its prediction files have no column that says so."""
    return _RELATIVE_ACCURACY in table.columns or "vsibench" in name_key(dataset)


class _ScoreParser:
    """Makes verdicts of the scores in one dataset's rows. It counts the rows that get none, for the report."""

    def __init__(self, rules: DatasetRules, judge: str, header: Header) -> None:
        self._rules, self._judge = rules, judge
        self._column = "hit" if "hit" in header else "score"
        self._unknown = self._withheld = 0
        self._has_marks = False
        self._cache: dict[tuple[object, ...], Verdict] = {}

    def verdict(self, question: Question, mark: str, share: str, log: str, pick: str) -> Verdict | None:
        """Returns a row's verdict. `share` is its relative accuracy, and `log` the harness's words on it."""
        if not (mark or share):
            return None
        if not question.references and question.kind is Kind.CHOICE and harness_verdicts.as_number(mark) != 1:
            self._withheld += 1
            return None
        key = (bool(question.options), mark, share, log, pick)
        if cached := self._cache.get(key):
            return cached
        verdict = harness_verdicts.from_mark(share, 1) if share else self._parse_mark(question, mark, log, pick)
        if verdict is None:
            self._unknown += 1
            return None
        self._cache[key] = verdict._replace(author=self._judge, fault=cells.fault_in(log))
        return self._cache[key]

    def _parse_mark(self, question: Question, mark: str, log: str, pick: str) -> Verdict | None:
        top = self._rules.top
        if harness_verdicts.as_number(mark) == -1:
            return harness_verdicts.judge_failed(log or "the file gives -1 in place of a score")
        # Every dataset scores a choice or a yes or no as 1 or 0. Only the dataset says what an open answer's score is.
        if self._column == "hit" or (question.options and not self._rules.is_partial):
            return harness_verdicts.from_binary(mark, pick or None, log)
        if top == JUDGED:
            judgement = as_dict(cells.parse_nested(mark))
            verdict = harness_verdicts.from_judge(judgement.get("pred"), "yes", judgement.get("score"))
            return verdict or harness_verdicts.judge_failed(mark[:200])
        if top == 1 and not self._rules.is_partial:
            return harness_verdicts.from_binary(mark, pick or None, log)
        self._has_marks = True
        return harness_verdicts.from_mark(mark, top, reason=log) if top else None

    def notes(self, rows: int) -> list[str]:
        """Returns the report's notes, once all of the `rows` have been read."""
        notes = []
        if self._has_marks and self._rules.top:
            notes.append(harness_verdicts.marks_note(self._rules.top))
        if self._unknown:
            notes.append(harness_verdicts.unknown_metric_note([self._column], self._unknown, rows))
        if self._withheld:
            notes.append(harness_verdicts.withheld_note(self._withheld))
        return notes


def _question(header: Header, row: Row, id_column: str, others: list[str], is_yes_no: bool) -> Question:
    text, options = header.text(row, "question"), _options(header, row)
    if not options:
        text_alone, options = prompts.split(text)
        text = text_alone if options else text
    kind = Kind.CHOICE if options else Kind.OPEN
    if is_yes_no and not options:
        kind, options = Kind.YES_NO, cells.label_options(("Yes", "No"))
    folder_and_video = header.text(row, "prefix").rstrip("/"), header.text(row, "video")
    video = header.text(row, "video_path") or "/".join(filter(None, folder_and_video))
    start = end = None
    if header.text(row, "bound").lower() not in ("false", "0"):
        start, end = cells.parse_start_and_end(header.text(row, "start"), header.text(row, "end"))
    name = _without_decimal(header.required_text(row, id_column))
    return Question(
        name,
        text,
        kind,
        options,
        _references(header, row, options),
        start,
        end,
        header.text(row, *_TASK_COLUMNS),
        fields=fields_of(row, others),
        videos=(video,) if video else (),
        position=int(name) if re.fullmatch("[0-9]{1,9}", name) else None,
    )


def _without_decimal(number: str) -> str:
    """Turns 12.0 back into 12. pandas writes it so in a column that has a gap."""
    whole = number.removesuffix(".0")
    return whole if whole.lstrip("-").isdecimal() else number


def _options(header: Header, row: Row) -> tuple[Option, ...]:
    """Returns the options from a column for each letter, from a list, or from lettered lines in one cell."""
    letters = [key for key in string.ascii_lowercase if key in header]
    if options := tuple(Option(key.upper(), text) for key in letters if (text := header.text(row, key))):
        return options
    cell = cells.parse_nested(header.value(row, "candidates", "options", "choices"))
    if isinstance(cell, str) and " | " not in cell:
        return prompts.split(cell)[1]
    return tuple(Option(key, prompts.without_label(text)) for key, text in cells.parse_choices(cell))


def _references(header: Header, row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
    answer = header.text(row, "answer")
    if not options:
        return tuple(filter(None, map(str.strip, answer.split("<OR>"))))
    if position := _without_decimal(header.text(row, "correct_choice")):  # LongVideoBench's
        return cells.parse_position(position, options)
    # MVBench and MLVU give the option's text, and have a column that the datasets with letters lack.
    references = cells.parse_references(prompts.without_label(answer), options, header.has("prefix", "candidates"))
    is_withheld = answer.casefold() in cells.BLANK and not set(references) & dict(options).keys()
    return () if is_withheld else references
