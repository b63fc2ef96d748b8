"""Importing a table of verdicts, tags and notes that CueLens wrote."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError, first_line
from cuelens.core.formats import detect
from cuelens.core.formats.contents import RECORD_COLUMN, Contents
from cuelens.core.formats.tables.table import BadCell, Row, cell_text
from cuelens.core.merge import merging
from cuelens.core.merge.review_table import CONTINUATION_MARK, RECORD_VERSION
from cuelens.core.records import Change, EditTarget
from cuelens.core.review import steps
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, runs
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.edits import rows_of
from cuelens.core.study.portable import (
    CHUNK_SIZE,
    AttemptRecord,
    EditRecord,
    QuestionRecord,
    RevisionRecord,
    StudyHeader,
)
from cuelens.core.text import count_of
from cuelens.core.user import current_user

from . import sheets, source_files
from .options import FileOptions
from .report import FileReport
from .sheets import Cells, Edited

_DAMAGE = (ValueError, TypeError, KeyError, IndexError, AttributeError)


class _Sheet:
    def __init__(self, study: Study, contents: Contents) -> None:
        self.head, self.dossiers = StudyHeader(contents.path.parent, False), dict[tuple[str, str], QuestionRecord]()
        self.edited: list[Edited] = []
        self.lacks_first_row = False
        found = study.db.execute("SELECT info FROM sources WHERE path = ?", (study.stored_path(contents.path),))
        # By export and row, the cells as they were last imported, where that is not as they were exported.
        self.taken: dict[str, Cells] = json.loads((found.fetchone() or ["{}"])[0]).get("taken", {})
        for number, row in contents.reviews:
            place = f"{contents.unit} {number}"
            try:
                self._read(row, place)
            except BadCell as error:
                raise FileError(contents.path, str(error), place) from None
            except _DAMAGE as error:
                raise FileError(
                    contents.path, f"its {RECORD_COLUMN} is missing or cut off. Remove the row.", place
                ) from error

    def _read(self, row: Row, place: str) -> None:
        is_csv = not isinstance(row[RECORD_COLUMN], dict)
        record = json.loads(_joined(row)) if is_csv else row[RECORD_COLUMN]
        if record["version"] > RECORD_VERSION:
            raise BadCell("a newer CueLens wrote this table. Update CueLens.")
        target = _unpack(record, self.head, self.dossiers)
        self.lacks_first_row = record["has_more"] and not self.head.edits
        key = to_json([record["export"], *target])
        before = record["shown"] | self.taken.get(key, {})
        if after := sheets.typed_in(row, record["shown"], before, is_csv):
            self.edited.append(Edited(place, target, record["basis"], before, after))
            self.taken[key] = self.taken.get(key, {}) | after


def load(study: Study, contents: Contents) -> FileReport:
    sheet, report = _Sheet(study, contents), FileReport.of([contents])
    every = list(sheet.dossiers.values())
    try:
        merged = merging.merge_records(
            study,
            sheet.head,
            lambda: (every[at : at + CHUNK_SIZE] for at in range(0, len(every), CHUNK_SIZE)),
            contents.path,
        )
    except (*_DAMAGE, sqlite3.IntegrityError, sqlite3.ProgrammingError) as error:
        raise FileError(contents.path, f"its {RECORD_COLUMN} column is damaged ({first_line(error)}).") from error
    made, outdated = list[Change | None](), list[str]()
    for edited in sheet.edited:
        target = merged.home(edited.target)
        (row,) = rows_of(study.db, [target]).values()
        reader = AnswerReader(study.db, [row])
        given = (
            own for run in runs.load(study.db, removed=None) if run.uid == target.run for own in reader.answers(run)
        )
        answer, stored = next((own for own in given if own.repeat == target.repeat), None), reader.questions[row]
        if answer and verdict_basis(stored, answer) != edited.basis and edited.after.keys() & {"reviewer", "verdict"}:
            outdated.append(edited.place)
        try:
            review_edits = answer.review_edits if answer else reader.question_edits(row)
            made += sheets.changes_of(edited._replace(target=target), stored, answer, review_edits)
        except BadCell as error:
            raise FileError(contents.path, str(error), edited.place) from None
    own = steps.commit(study, steps.step_of(list(filter(None, made))))
    source = source_files.record(study, [contents], FileOptions())
    study.db.execute("UPDATE sources SET info = ? WHERE id = ?", (to_json({"taken": sheet.taken}), source))
    report.new_questions, report.new_answers, report.new_verdicts = merged.questions, merged.answers, merged.verdicts
    report.new_edits, report.changed_questions = merged.edits + merged.withdrawals + own, merged.changed
    rows, others = count_of(len(sheet.edited), "row"), count_of(made.count(None), "mark")
    warnings = {
        f"{rows} changed since the export: those are now edits of {current_user()}.": own,
        f"{others} of colleagues cannot be taken away.": None in made,
        f"the reply or question of {''.join(outdated[:1])} has changed since, so its verdict is retired.": outdated,
        f"{merged.left_out_words}.": merged.left_out,
        "its first row is gone, and with it any sets, reels and saved queries.": sheet.lacks_first_row,
    }
    report.warnings += [words for words, holds in warnings.items() if holds]
    return report


def has_unimported_edits(study: Study, path: Path) -> bool:
    """Whether a file is such a table, with changes that the study does not have."""
    with suppress(FileError):
        return any(_Sheet(study, part).edited for part in detect.read(path))
    return False


def _joined(row: Row) -> str:
    """A long record goes on in further cells, each between two marks."""
    rest = sorted(
        (name for name in row if name.startswith(f"{RECORD_COLUMN}_")), key=lambda name: int(name.split("_")[-1])
    )
    parts = [cell_text(row[name]).strip() for name in (RECORD_COLUMN, *rest)]
    return "".join(part.removeprefix(CONTINUATION_MARK).removesuffix(CONTINUATION_MARK) for part in parts)


def _logged(log: Sequence[Sequence[Any]], head: StudyHeader) -> list[EditRecord]:
    """In a record of version 1, each edit ends with the uids of those that it replaced."""
    length = len(EditRecord._fields)
    head.links += [(old, edit[0]) for edit in log for replaced in edit[length:] for old in replaced]
    return [EditRecord(*edit[:length]) for edit in log]


def _unpack(record: dict[str, Any], head: StudyHeader, dossiers: dict[tuple[str, str], QuestionRecord]) -> EditTarget:
    target = EditTarget(*record["target"])
    details, source, clip, imported, revisions = record["question"]
    dossier = dossiers.setdefault(target.key, QuestionRecord(*target.key, details, source, clip, imported))
    dossier.revisions = [RevisionRecord(tuple(content), *rest) for content, *rest in revisions]
    dossier.edits += _logged(record["log"], head)
    head.links += [(old, new) for old, new in (*record.get("links", ()), *record.get("loose_links", ()))]
    head.sources |= {row: own for row, *own in record["sources"]}
    head.datasets[dossier.dataset] = record["dataset"]
    head.clips |= {clip: record["clip"]} if clip else {}
    head.edits += _logged(record.get("edits", ()), head)
    head.rubrics |= record.get("rubrics", {})
    if target.run:
        *run, files = record["run"]
        known = head.runs.setdefault(target.run, [*run, []])[-1]
        known += [file for file in files if file not in known]
        dossier.answers[target.run, target.repeat or 0] = [
            AttemptRecord._make((*own, tuple(content), list(map(tuple, verdicts))))
            for *own, content, verdicts in record["attempts"]
        ]
    return target
