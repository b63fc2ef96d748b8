"""Imports a table of reviews that CueLens exported, and that someone may have edited in a spreadsheet since.

Each row has a record of its question, its answer and their reviews, which is merged into the study as another study
would be. Any cell that differs from what was exported then becomes an edit of the current user.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from cuelens.core.answer import Answer
from cuelens.core.errors import FileError, first_line
from cuelens.core.formats import detect
from cuelens.core.formats.contents import RECORD_COLUMN, Contents
from cuelens.core.formats.tables.table import BadCell, Row, cell_text
from cuelens.core.merge import merging
from cuelens.core.merge.review_table import CONTINUATION_MARK, EDITABLE, RECORD_VERSION, RecordUnpacker
from cuelens.core.records import Change, Edit, EditAction, EditTarget, Outcome, Status
from cuelens.core.review import changes, steps
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, runs, sources
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.edits import rows_of
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text, parse_number, unescape_formula
from cuelens.core.user import current_user

from . import source_files
from .options import FileOptions
from .report import FileReport
from .source_files import InputTable

_DAMAGE_ERRORS = (ValueError, TypeError, KeyError, IndexError, AttributeError)  # that a damaged record can cause
_IMPORTED_CELLS = "taken"  # the entry of a source's `info` that holds `_ReviewTable.imported_cells`

_Cells = dict[str, Any]  # by column: text, or for tags, a list


class _EditedRow(NamedTuple):
    place: str  # such as "row 4"
    target: EditTarget
    basis: str  # a digest of the reply and the question that the row shows
    before: _Cells
    after: _Cells  # only those that differ


class _ReviewTable:
    """The records of a table of reviews, and the rows that have been edited since it was exported or last imported."""

    def __init__(self, study: Study, contents: Contents) -> None:
        self.records = RecordUnpacker(contents.path.parent)
        self.edited: list[_EditedRow] = []
        self.lacks_first_row = False
        # By export and row, the cells as they were last imported, where that is not as they were exported.
        info = sources.info_at(study.db, study.stored_path(contents.path))
        self.imported_cells: dict[str, _Cells] = info.get(_IMPORTED_CELLS, {})
        for number, row in contents.reviews:
            place = f"{contents.unit} {number}"
            try:
                self._read(row, place)
            except BadCell as error:
                raise FileError(contents.path, str(error), place) from None
            except _DAMAGE_ERRORS as error:
                raise FileError(
                    contents.path, f"its {RECORD_COLUMN} is missing or cut off. Remove the row.", place
                ) from error

    def _read(self, row: Row, place: str) -> None:
        is_csv = not isinstance(row[RECORD_COLUMN], dict)
        record = json.loads(_record_text(row)) if is_csv else row[RECORD_COLUMN]
        if record["version"] > RECORD_VERSION:
            raise BadCell("a newer CueLens wrote this table. Update CueLens.")
        target = self.records.add(record)
        self.lacks_first_row = record["has_more"] and not self.records.header.edits
        key = to_json([record["export"], *target])
        before = record["shown"] | self.imported_cells.get(key, {})
        if after := _changed_cells(row, record["shown"], before, is_csv):
            self.edited.append(_EditedRow(place, target, record["basis"], before, after))
            self.imported_cells[key] = self.imported_cells.get(key, {}) | after


def load(study: Study, file: InputTable) -> FileReport:
    """Merges a table of reviews into the study, and stores its edited cells as one step."""
    table, report = _ReviewTable(study, file.first), FileReport.of([file.first])
    try:
        merged = merging.merge_records(study, table.records.header, table.records.read_chunks, file.path)
    except (*_DAMAGE_ERRORS, sqlite3.IntegrityError, sqlite3.ProgrammingError) as error:
        raise FileError(file.path, f"its {RECORD_COLUMN} column is damaged ({first_line(error)}).") from error
    new_changes, outdated_places = list[Change | None](), list[str]()
    for edited in table.edited:
        target = merged.target_here(edited.target)
        if target is None:
            raise FileError(file.path, merged.left_out.refusal, edited.place)
        stored, answer, edits = _current_state(study, target)
        if answer and edited.after.keys() & {"reviewer", "verdict"} and verdict_basis(stored, answer) != edited.basis:
            outdated_places.append(edited.place)
        try:
            new_changes += _changes_in(edited._replace(target=target), stored, answer, edits)
        except BadCell as error:
            raise FileError(file.path, str(error), edited.place) from None
    new_edits = steps.commit(study, steps.step_of(list(filter(None, new_changes))))
    source = source_files.record(study, file, FileOptions())
    sources.set_info(study.db, source, {_IMPORTED_CELLS: table.imported_cells})

    report.new_questions, report.new_answers, report.new_verdicts = merged.questions, merged.answers, merged.verdicts
    report.new_edits, report.changed_questions = merged.edits + merged.withdrawals + new_edits, merged.changed
    if new_edits:
        rows = count_of(len(table.edited), "row")
        report.warnings.append(f"{rows} changed since the export: those are now edits of {current_user()}.")
    if refused := new_changes.count(None):
        report.warnings.append(f"{count_of(refused, 'mark')} of colleagues cannot be taken away.")
    if outdated_places:
        report.warnings.append(
            f"the reply or question of {outdated_places[0]} has changed since, so its verdict is retired."
        )
    if merged.left_out:
        report.warnings.append(f"{merged.left_out.words}.")
    if table.lacks_first_row:
        report.warnings.append("its first row is gone, and with it any sets, reels and saved queries.")
    return report


def has_unimported_edits(study: Study, path: Path) -> bool:
    """Returns whether a file is a table of reviews, with changes that the study does not have."""
    with suppress(FileError):
        return any(_ReviewTable(study, contents).edited for contents in detect.read(path))
    return False


# Reading a row's record.


def _record_text(row: Row) -> str:
    """Returns the JSON of a row's record. A long one goes on in further cells, each between two marks."""
    rest = sorted(
        (name for name in row if name.startswith(f"{RECORD_COLUMN}_")), key=lambda name: int(name.split("_")[-1])
    )
    parts = [cell_text(row[name]).strip() for name in (RECORD_COLUMN, *rest)]
    return "".join(part.removeprefix(CONTINUATION_MARK).removesuffix(CONTINUATION_MARK) for part in parts)


# Turning edited cells into changes.


def _changed_cells(row: Row, exported: _Cells, before: _Cells, is_csv: bool) -> _Cells:
    """Returns the cells that say something else than `before`. Raises BadCell if the row and its record have parted."""

    def text(name: str) -> str:
        return unescape_formula(cell_text(row[name])) if is_csv else cell_text(row[name])

    cells: _Cells = {name: text(name) for name in EDITABLE if name in row}
    for name in cells.keys() & {"reviewer", "verdict", "status"}:
        cells[name] = fold_text(cells[name])
    if "starred" in cells:
        cells["starred"] = "" if fold_text(cells["starred"]) in ("", "no", "false", "0") else "yes"
    if "tags" in cells and _normalised(cells["tags"]) != _normalised(before["tags"]):
        cells["tags"] = row["tags"] if isinstance(row["tags"], list) else _split_tags(cells["tags"], before["tags"])
    changed = {name: cell for name, cell in cells.items() if _normalised(cell) != _normalised(before[name])}
    for name in ("id", "run"):
        if changed and name in row and _normalised(text(name)) != _normalised(exported[name]):
            is_number = parse_number(exported[name]) is not None  # a spreadsheet may have rewritten it
            if not is_number:
                cause = f'its {name} is "{text(name)}", but its last column is of "{exported[name]}".'
                raise BadCell(f"{cause} Sort whole rows.")
    return changed


def _current_state(study: Study, target: EditTarget) -> tuple[StoredQuestion, Answer | None, Sequence[Edit]]:
    """Returns a row's question and answer as the study has them, with the edits that are in force on them."""
    (row,) = rows_of(study.db, [target]).values()
    reader = AnswerReader(study.db, [row])
    for run in runs.load(study.db, removed=None):
        if run.uid == target.run:
            for answer in reader.answers(run):
                if answer.repeat == target.repeat:
                    return reader.questions[row], answer, answer.review_edits
    return reader.questions[row], None, reader.question_edits(row)


def _changes_in(
    edited: _EditedRow, stored: StoredQuestion, answer: Answer | None, edits: Sequence[Edit]
) -> Iterator[Change | None]:
    """Yields the changes that a row's cells ask for. None stands for removing a colleague's, which nobody else can."""
    target, after = edited.target, edited.after
    users_edits = [edit for edit in edits if edit.author == current_user()]
    if (column := next((name for name in ("reviewer", "verdict") if name in after), None)) and answer:
        if outcome := _one_of(after, column, (Outcome.RIGHT, Outcome.WRONG)):
            yield Change(EditAction.VERDICT, target, "", {"outcome": outcome, "reason": "", "basis": edited.basis})
        elif any(edit.action == EditAction.VERDICT for edit in users_edits):
            yield Change(EditAction.VERDICT, target, "", None)
        else:
            yield None
    if "status" in after:
        yield changes.status(stored.question, Status(_one_of(after, "status", (Status.ACCEPTED, Status.DROPPED))))
    if "starred" in after:
        yield changes.star(stored.question, [] if after["starred"] else None)
    if "tags" in after:
        yield from _tag_changes(edited, users_edits)
    if "note" in after:
        yield from _note_changes(edited, edits)


def _tag_changes(edited: _EditedRow, users_edits: Sequence[Edit]) -> Iterator[Change | None]:
    old, new = ({_normalised(tag): tag for tag in cells["tags"]} for cells in (edited.before, edited.after))
    yield from (changes.tag(edited.target, tag) for key, tag in new.items() if key not in old)
    for tag in (tag for key, tag in old.items() if key not in new):
        given = [edit for edit in users_edits if (edit.action, edit.name) == (EditAction.TAG, tag)]
        yield from (changes.tag(edit.target, tag, False) for edit in given)
        if not given:
            yield None


def _note_changes(edited: _EditedRow, edits: Sequence[Edit]) -> Iterator[Change | None]:
    """Yields the changes to a cell that held everyone's notes. The user's note is what remains without the others."""
    lines = edited.after["note"].strip().splitlines()
    for edit in (edit for edit in edits if (edit.action, edit.name) == (EditAction.NOTE, "")):
        is_users = edit.author == current_user()
        was_in_cell = _normalised(edit.value["text"]) in _normalised(edited.before["note"])
        if (is_users and edit.target == edited.target) or not was_in_cell:
            continue
        note_lines = set(map(_normalised, edit.value["text"].splitlines()))
        if note_lines.isdisjoint(map(_normalised, lines)):
            yield changes.note(edit.target, "") if is_users else None
        lines = [line for line in lines if _normalised(line) not in note_lines]
    yield changes.note(edited.target, "\n".join(lines).strip())


def _one_of(cells: Mapping[str, str], name: str, words: Sequence[str]) -> str:
    if (word := fold_text(cells[name])) not in ("", *words):
        raise BadCell(f'{name} is "{word}". Write {" or ".join(words)}, or leave it empty.')
    return word


def _split_tags(text: str, known: Sequence[str]) -> list[str]:
    """Returns the tags in a cell. A known tag that has the separator in it stays whole."""
    whole = [tag for tag in known if "|" in tag and tag in text]
    for tag in whole:
        text = text.replace(tag, "")
    return whole + [tag.strip() for tag in text.split("|") if tag.strip()]


def _normalised(cell: str | list[str]) -> str:
    """Returns what a cell says, whatever a spreadsheet has done to its spaces, line ends and accents."""
    text = cell if isinstance(cell, str) else "|".join(cell)
    return "".join(filter(str.isprintable, normalize("NFC", "".join(text.split()))))
