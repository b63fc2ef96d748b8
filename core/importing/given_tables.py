"""Imports a table that a script holds in memory, exactly as a file of those columns in the working folder would be.

No file is written. The table becomes a source with a name such as mine.answers, and the study treats it as a file that
is no longer there. Giving a table under the same name again is like importing a file that has been written over: what
is the same changes nothing, and what differs is a correction or a later answer.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.formats import detect
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.plain.columns import KEY_FIELDS, Columns
from cuelens.core.formats.tables.in_memory import table_of
from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.study import Study, questions, runs, sources

from . import saved_mappings, source_files
from .file_search import FileFinder
from .importer import import_with
from .inputs import ImportInputs, read_with_times
from .options import FileOptions, ImportOptions
from .report import Report
from .returned_tables import Holds, as_plain_table
from .source_files import InputTable

_NEEDS = {
    "answers": "a column of replies, such as response, and one that says which question each is for, such as id",
    "questions": "a column question, with an id, a video, options or an answer",
    "fields": "one row for each question, with its id, or for each clip, with its video, and some further column",
}
_NOT_IN_NAMES = r"[/\\:*\x00-\x1f]"
_LONGEST_STEM = 80


def import_table(study: Study, source: object, holds: Holds, options: FileOptions, media: Path | None) -> Report:
    """Adds a table's answers, questions or fields as one step. Raises CueLensError, with nothing written, if bad."""
    study.check_writable()
    table = table_of(source if holds == "questions" else _with_keys_as_ids(study, source, holds), Path())
    given = _GivenTable(study, as_plain_table(table, holds, options.run), holds, options)
    return import_with(study.path, [], media, ImportOptions(), given)


def _with_keys_as_ids(study: Study, source: Any, holds: Holds) -> object:
    """Gives a column `id` to a table whose keys, or whose unnamed index, are the ids of the study's questions.

    An index of numbers is never taken for ids, since any DataFrame has one.
    """
    if isinstance(source, Mapping):
        keys, columns = [cell_text(key) for key in source], []
        if Columns(keys, {}).has_key:  # these are the names of columns
            return source
    elif hasattr(source, "rename_axis") and source.index.names == [None] and source.index.inferred_type == "string":
        keys, columns = list(source.index), list(map(str, getattr(source, "columns", ())))
    else:
        return source
    if Columns(columns, {}).has_key or 2 * sum(map(_known_ids(study).__contains__, keys)) <= len(keys):
        return source
    if hasattr(source, "columns") or getattr(source, "name", None) is not None:
        return source.rename_axis("id")
    rows = [(key, value if isinstance(value, Mapping) else {"response": value}) for key, value in source.items()]
    is_usable = holds == "answers" or all(isinstance(value, Mapping) for _, value in source.items())
    return [{"id": key, **row} for key, row in rows] if is_usable else source


def _known_ids(study: Study) -> set[str]:
    with study.reading():
        return {name for _, name in study.catalog.rows_by_key}


class _GivenTable:
    """A table in memory, as the importer's `TableInMemory`."""

    def __init__(self, study: Study, table: Table, holds: Holds, options: FileOptions) -> None:
        if not table.rows:
            raise CueLensError("The table has no rows.")
        self._study, self._table, self._holds = study, table, holds
        text = json.dumps([table.columns, [row for _, row in table.rows], options.run, dict(options.mapping)])
        self._digest = hashlib.sha256(text.encode()).hexdigest()
        self._options = replace(options, mapping={**self._implied_mapping(options), **options.mapping})
        stem = options.dataset or study.path.stem
        if holds == "answers":
            stem = (options.run or "table") + (f" ({options.dataset})" if options.dataset else "")
        self._path = table.path = self._path_for(stem)
        if holds == "fields":
            self._keep_one_row_each()

    def add_to(self, inputs: ImportInputs) -> None:
        """Reads the table, and settles its name."""
        parts = read_with_times(self._read, self._options.mapping, FileFinder([], inputs.media))
        self._check(parts)
        options = self._options
        if self._holds == "answers" and not (options.run or any(row.run for row in parts[0].answers)):
            self._path = self._path_for(f"table {self._digest[:6]}")  # the run takes this name
        if self._holds == "answers":
            self._leave_renamed_runs({row.run for contents in parts for row in contents.answers})
        elif self._holds == "questions":
            options = self._as_batch([question.id for contents in parts for question in contents.questions])
        for contents in parts:
            contents.path = self._path
        inputs.options = replace(inputs.options, for_all=options)
        inputs.add_in_memory(InputTable(parts, self._digest), self._storing)

    @contextmanager
    def _storing(self, study: Study, table: InputTable) -> Iterator[None]:
        """Takes the place of the earlier table of this name, and keeps those of its answers that still wait."""
        if (earlier := self._earlier(study, self._path)) is None:
            yield
            return
        sources.move(study.db, earlier, study.stored_path(self._path))
        waiting = dict(source_files.load_waiting(study)).get(earlier, [])
        given_again = {_identity(row) for contents in table.parts for row in contents.answers} if waiting else set()
        for part in waiting:
            part.contents.answers = [row for row in part.contents.answers if _identity(row) not in given_again]
        yield
        if waiting := [part for part in waiting if part.contents.answers]:
            source_files.save_waiting(study, earlier, waiting + dict(source_files.load_waiting(study)).get(earlier, []))

    def _read(self, mapping: Mapping[str, str]) -> list[Contents]:
        rows = [(number, dict(row)) for number, row in self._table.rows]  # readers may mend cells
        table = replace(self._table, path=self._path, rows=rows, notes=[], mapping=mapping, cache={})
        try:
            return detect.read_in_memory(table, saved_mappings.load())
        except detect.NeedsMapping:
            raise self._holds_none() from None

    def _implied_mapping(self, options: FileOptions) -> dict[str, str]:
        """Returns what the caller has said by choosing to add answers or fields, and by using the study's own names."""
        table, mapping, implied = self._table, options.mapping, dict[str, str]()
        if self._holds != "fields" and detect.is_benchmarks_header(table.columns):
            return implied
        found = Columns.in_table(table, mapping).of
        if "question" in found and "id" not in found and self._holds_ids(found["question"]):  # as in `rows`
            implied |= {"id": found.pop("question"), "question": ""}
        if "question" not in found and "text" in table.columns and self._holds == "questions":  # as in `questions`
            implied["question"] = "text"
        columns = Columns.in_table(table, {**implied, **mapping})
        if self._holds == "fields":
            implied |= {"response": "", "rater_response": "", "rater": ""}
            implied |= {"answer": ""} if "answer" in columns.further else {}  # such as a column `label`
            # Once its key is mapped, a column such as `score` is not taken for a sign of results.
            implied |= {field: columns.of[field] for field in ("id", "video") if field in columns.of}
        elif self._holds == "answers" and not (columns.replies or columns.has_options or "question" in columns.of):
            implied |= {"response": "answer", "answer": ""} if "answer" in table.columns else {}
        if self._holds == "answers":
            implied |= dict.fromkeys(
                self._own_columns(Columns.in_table(table, {**implied, **mapping}), options.run), ""
            )
        if self._holds == "answers" and "run" in table.columns and not {"model", "rater"} & columns.of.keys():
            has_several = len({cell_text(row.get("run")) for _, row in table.rows}) > 1
            implied |= {"model": "run"} if has_several or not options.run else {}
        return implied

    def _own_columns(self, columns: Columns, run: str | None) -> list[str]:
        """Returns the fields whose columns, in a table of ids and replies, can only be the answers' own."""
        found, rows = columns.of, [row for _, row in self._table.rows]
        if columns.has_questions or not (columns.replies and "id" in found and self._holds_ids(found["id"])):
            return []

        def texts(field: str) -> set[str]:
            return {cell_text(row.get(found[field])) for row in rows} if field in found else set()

        with self._study.reading():
            known = {field: self._study.catalog.column(field).values for field in ("task", "group") if field in found}
        own: list[str] = [field for field, values in known.items() if texts(field).isdisjoint(values)]
        own += ["model"] if run and len(texts("model")) == 1 else []
        return [field for field in own if field in found]

    def _holds_ids(self, column: str) -> bool:
        ids = _known_ids(self._study)
        return 2 * sum(cell_text(row.get(column)).strip() in ids for _, row in self._table.rows) > len(self._table.rows)

    def _check(self, parts: list[Contents]) -> None:
        """Raises FileError if the table holds something else than the caller says, or lacks a column that is mapped."""
        first = parts[0]
        for field, column in self._options.mapping.items():
            if column and not column.startswith("=") and field not in first.mapping:
                raise FileError(self._path, f'it has no column "{column}" to take {field} from.')
        has_questions = bool(first.questions) and not (first.key or first.has_only_ids)
        is_keyed = first.key in KEY_FIELDS or has_questions or first.clips
        holds = {"answers": first.answers, "questions": has_questions, "fields": is_keyed and not first.answers}
        if not holds[self._holds]:
            raise self._holds_none()
        if self._holds == "fields" and not (first.key or first.clips):
            first.key = next(field for field in KEY_FIELDS if field in Columns.in_table(self._table, first.mapping).of)

    def _holds_none(self) -> FileError:
        return detect.NeedsMapping(
            self._path,
            f"it holds no {self._holds}. That needs {_NEEDS[self._holds]}. Its columns are: "
            f"{', '.join(self._table.columns[:20])}. Say which holds what with --map FIELD=COLUMN.",
        )

    def _keep_one_row_each(self) -> None:
        """Raises FileError if two rows of fields about one question differ, since only one of them could count.

        Equal rows become one.
        """
        found = Columns.in_table(self._table, self._options.mapping).of
        keys = [found[field] for field in (*KEY_FIELDS, "dataset", "task") if field in found]
        first_rows: dict[tuple[str, ...], tuple[int, Row]] = {}
        for number, row in self._table.rows if keys else ():
            earlier, first = first_rows.setdefault(tuple(cell_text(row.get(name)) for name in keys), (number, row))
            if first is not row and any(first.get(name) != row.get(name) for name in self._table.columns):
                column = next(name for name in self._table.columns if first.get(name) != row.get(name))
                cause = f'it is about the same question as {self._table.unit} {earlier}, and has another "{column}".'
                raise self._table.error(number, f"{cause} A value for each answer goes with the answers.")
        self._table.rows = list(first_rows.values()) or self._table.rows

    def _leave_renamed_runs(self, in_rows: set[str]) -> None:
        """Takes another name if the earlier table's run has been renamed, so that its old name can make a new run."""
        study, stem, run = self._study, self._path.stem, self._options.run
        names = {f"{run} {name}" for name in in_rows} | {run} if run else in_rows - {""}
        with study.reading():
            renamed = runs.rows_renamed(study.db)
            now = {other.row: other.name for other in runs.load(study.db, removed=None) if other.row in renamed}
            for number in count(2):
                earlier = self._earlier(study, self._path)
                links = [] if earlier is None else sources.run_links(study.db, earlier)
                if all(now.get(link.run, link.named) == link.named for link in links if link.named in names):
                    break
                self._path = self._path_for(f"{stem[: _LONGEST_STEM - 8]} ({number})")

    def _as_batch(self, ids: list[str]) -> FileOptions:
        """Tells further questions from corrected ones: a table continues an earlier one only if they share an id."""
        study, stem, options = self._study, self._path.stem, self._options
        with study.reading():
            # A table that names its datasets, or has questions that the study knows, finds its own place.
            follows_earlier = "dataset" not in Columns.in_table(self._table, options.mapping).of
            follows_earlier &= _known_ids(study).isdisjoint(ids)
            for number in count(2):
                if (earlier := self._earlier(study, self._path)) is None:
                    break
                known = questions.load(study.db, questions.rows_of_source(study.db, earlier)).values()
                if not known or not {stored.question.id for stored in known}.isdisjoint(ids):
                    break
                if len(datasets := {stored.question.dataset for stored in known}) == 1 and follows_earlier:
                    options = replace(options, dataset=options.dataset or datasets.pop())
                self._path = self._path_for(f"{stem} {number}")
        return options

    def _path_for(self, stem: str) -> Path:
        return Path.cwd() / f"{re.sub(_NOT_IN_NAMES, '-', stem)[:_LONGEST_STEM]}.{self._holds}"

    @staticmethod
    def _earlier(study: Study, path: Path) -> int | None:
        """Returns the source that has this name. The study, or the script, may have been in another folder then."""
        namesakes = sources.with_name(study.db, path.name)
        here = [source for source in namesakes if source.path == study.stored_path(path)]
        return (here or namesakes)[0].row if namesakes else None


def _identity(row: AnswerRow) -> tuple[object, ...]:
    return row.about.dataset, row.about.id or row.about.text, row.run, row.reply.repeat
