"""Importing a table of verdicts, tags and notes that CueLens wrote, with what was changed in a spreadsheet since."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from ..errors import FileError, first_line
from ..formats.contents import RECORD, Contents
from ..formats.table import Row, cell_text
from ..records import Outcome
from ..review import changes, merging, steps
from ..review.applying import rows_of
from ..review.bundles import CHUNK, Attempt, Dossier, Head, Logged, Revision
from ..review.housing import Housing
from ..review.table import BETWEEN, EDITABLE, RECORD_VERSION, fingerprint
from ..study import Study, runs
from ..study.answers import AnswerReader
from ..study.edits import Act, Change, Target, current_user
from ..text import as_typed, count_of
from . import sources
from .report import FileReport

_DAMAGE = (ValueError, TypeError, KeyError, IndexError, AttributeError)


def load(study: Study, contents: Contents) -> FileReport:
    head, dossiers = Head(contents.path.parent, False), dict[tuple[str, str], Dossier]()
    changed = []
    for number, row in contents.reviews:
        place = f"{contents.unit} {number}"
        try:
            record = row[RECORD] if isinstance(row[RECORD], dict) else json.loads(row[RECORD])
            if record["version"] > RECORD_VERSION:
                raise FileError(contents.path, "a newer CueLens wrote this table. Update CueLens.", place)
            target = _unpack(record, head, dossiers)
            cells = {name: _typed(row, name) for name in EDITABLE if name in row}
            shown = dict(zip(EDITABLE, record["shown"], strict=True))
        except _DAMAGE as error:
            cause = f"its {RECORD} is missing or cut off. Remove the row, or export the table again."
            raise FileError(contents.path, cause, place) from error
        if cells := {name: text for name, text in cells.items() if fingerprint(text) != shown[name]}:
            changed.append((place, target, cells))
    every = list(dossiers.values())
    try:
        gained = merging.absorb(
            study, head, (every[at : at + CHUNK] for at in range(0, len(every), CHUNK)), contents.path
        )
    except (*_DAMAGE, sqlite3.IntegrityError, sqlite3.ProgrammingError) as error:
        raise FileError(contents.path, f"its {RECORD} column is damaged ({first_line(error)}).") from error
    names = Housing(study, head).names
    made = [
        change
        for place, target, cells in changed
        for change in _changes(study, target._replace(dataset=names[target.key[0]]), cells, contents, place)
    ]
    own = steps.commit(study, steps.step_of(made))
    sources.record(study, [contents])
    report = FileReport.of([contents])
    report.new_questions, report.new_answers, report.new_verdicts = gained.questions, gained.answers, gained.verdicts
    report.new_edits = gained.edits + own
    report.warnings += [f"{count_of(len(changed), 'row')} changed since the export, and count as your edits."] * bool(
        own
    )
    return report


def _typed(row: Row, name: str) -> str:
    value = row[name]
    if isinstance(value, list):
        return BETWEEN.join(value)
    return cell_text(value) if isinstance(row[RECORD], dict) else as_typed(cell_text(value))


def _unpack(record: dict[str, Any], head: Head, dossiers: dict[tuple[str, str], Dossier]) -> Target:
    target = Target(*record["target"])
    details, source, clip, imported, revisions = record["question"]
    dossier = dossiers.setdefault(target.key, Dossier(*target.key, details, source, clip, imported))
    dossier.revisions = [Revision(tuple(content), *rest) for content, *rest in revisions]
    dossier.edits += [Logged(*edit) for edit in record["log"]]
    head.sources |= {row: own for row, *own in record["sources"]}
    head.datasets[dossier.dataset] = record["dataset"]
    head.clips |= {clip: record["clip"]} if clip else {}
    head.edits += [Logged(*edit) for edit in record.get("edits", ())]
    head.rubrics |= record.get("rubrics", {})
    if target.run:
        *run, files = record["run"]
        known = head.runs.setdefault(target.run, [*run, []])[-1]
        known += [file for file in files if file not in known]
        dossier.answers[target.run, target.repeat or 0] = [
            Attempt._make((*own, tuple(content), list(map(tuple, verdicts))))
            for *own, content, verdicts in record["attempts"]
        ]
    return target


def _changes(study: Study, target: Target, cells: dict[str, str], contents: Contents, place: str) -> Iterator[Change]:
    """A tag can be taken away only by the one who gave it."""
    (row,) = rows_of(study.db, [target]).values()
    reader = AnswerReader(study.db, [row])
    given = (
        answer for run in runs.load(study.db, removed=None) if run.uid == target.run for answer in reader.answers(run)
    )
    answer = next((answer for answer in given if answer.repeat == target.repeat), None)
    if "reviewer" in cells:
        word = cells["reviewer"].strip().casefold()
        if word not in ("", Outcome.RIGHT, Outcome.WRONG):
            raise FileError(contents.path, f'reviewer is "{word}". Write right or wrong, or leave it empty.', place)
        if answer:
            yield changes.verdict(reader.questions[row], answer, Outcome(word) if word else None)
    if "note" in cells:
        yield changes.note(target, cells["note"].strip())
    if "tags" in cells:
        tags = [tag.strip() for tag in cells["tags"].split("|") if tag.strip()]
        known = [edit for edit in (answer.marks if answer else reader.marks_on(row)) if edit.action == Act.TAG]
        yield from (changes.tag(target, tag) for tag in tags if all(tag != edit.name for edit in known))
        own = (edit for edit in known if edit.author == current_user() and edit.name not in tags)
        yield from (changes.tag(edit.target, edit.name, False) for edit in own)
