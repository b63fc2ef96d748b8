"""The rows of a cleaned file, before they are written."""

import string
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cuelens.core.errors import FileError
from cuelens.core.folders import file_digest
from cuelens.core.formats import detect
from cuelens.core.formats.benchmarks.mmla.utterance_edits import MUStARD
from cuelens.core.formats.plain.columns import Columns
from cuelens.core.formats.tables.layout import Layout
from cuelens.core.formats.tables.settings import SETTINGS
from cuelens.core.formats.tables.table import Row, Table, read_table
from cuelens.core.formats.tables.writing import RowToWrite, container_of
from cuelens.core.merge.extract import private_fields
from cuelens.core.records import Kind, Question
from cuelens.core.study import Study, export_inventory, questions
from cuelens.core.study.questions import StoredQuestion

from .batches import LAYOUTS, Batch, QuestionFile
from .checking import named

Videos = Mapping[int | None, tuple[str, ...]]  # by clip, as a question file would name them


@dataclass
class Draft:
    entries: list[RowToWrite]
    columns: list[str]
    questions: list[Question]  # what reading it should give
    like: Table | None = None  # the file whose container it copies
    is_selection: bool = False  # whether that file has questions which are neither chosen nor dropped
    mapping: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class _Placed(NamedTuple):
    clip: int | None
    question: Question  # as the file has it


def draft_of(study: Study, batch: Batch, videos: Videos, path: Path) -> Draft:
    kept = list(questions.load(study.db, batch.rows).values())
    origin = batch.origin
    if origin is None:
        return _own_table(study, kept, videos, "its questions have no question file")
    try:
        if file_digest(origin.path) != origin.digest:
            return _own_table(study, kept, videos, f"{origin.path} has changed since it was imported")
        layout = LAYOUTS[origin.format](_table(origin), origin.mapping)
    except FileError as error:
        return _own_table(study, kept, videos, f"{origin.path} cannot be read ({error.cause.rstrip('.')})")
    if any(part.answers and not part.is_source_table for part in layout.parts) or not layout.questions:
        return _own_table(study, kept, videos, "its questions have no question file")
    is_same = container_of(path) == container_of(origin.path)
    if not (is_same or _fits(layout, path)):
        return _own_table(study, kept, videos, f"the layout of {origin.path.name} does not fit a {path.suffix} file")
    draft = _in_layout(layout, _placed(study, batch, layout), kept, videos)
    if is_same:
        draft.like = layout.table
        draft.is_selection = not export_inventory.kept_questions(study.db, origin.row) <= set(batch.rows)
    else:
        draft.notes.append(f"it has the columns of {origin.path.name}, but is another kind of file.")
    return draft


def videos_of(study: Study) -> Videos:
    found: dict[int | None, tuple[str, ...]] = {None: ()}
    for clip, named_as, listed, by_video in study.db.execute(
        """SELECT id, named, json_extract(fields, '$.listed[0]'), json_extract(fields, '$.listed[1]')
           FROM clips LEFT JOIN views ON clip = id ORDER BY id, position"""
    ):
        found[clip] = (listed,) if listed and not by_video else (*found.get(clip, ()), *filter(None, [named_as]))
    return found


def _table(origin: QuestionFile) -> Table:
    if origin.mapping.keys() - set(SETTINGS):
        return read_table(origin.path, lambda names: Columns(names, origin.mapping).usable, origin.mapping)
    return detect.load_rows(origin.path, origin.mapping)


def _fits(layout: Layout, path: Path) -> bool:
    is_nested = any(isinstance(value, list | dict) for row in layout.rows for value in row.values())
    return not isinstance(layout, MUStARD) and (container_of(path) in (".json", ".jsonl") or not is_nested)


def _placed(study: Study, batch: Batch, layout: Layout) -> dict[int, _Placed]:
    """By row of the study, each question that came from the file. An import may have changed its id."""
    known = study.db.execute(
        "SELECT q.id, key, clip FROM questions q JOIN datasets d ON d.id = dataset WHERE q.source = ? AND d.name = ?",
        (batch.origin and batch.origin.row, batch.dataset),
    ).fetchall()
    own = [question for question in layout.questions if question.dataset == batch.dataset] or layout.questions
    by_id = {question.id: question for question in reversed(own)}
    placed = {row: _Placed(clip, by_id[key]) for row, key, clip in known if key in by_id}
    taken = {id(question) for _, question in placed.values()}
    free = {question.position: question for question in own if id(question) not in taken}
    for stored in questions.load(study.db, [row for row, *_ in known if row not in placed], imported=True).values():
        found = free.get(stored.question.position)
        if found and _content(found) == _content(stored.question):
            placed[stored.row] = _Placed(stored.clip, free.pop(found.position))
    return placed


def _in_layout(layout: Layout, placed: Mapping[int, _Placed], kept: Sequence[StoredQuestion], videos: Videos) -> Draft:
    wanted = {id(placed[stored.row].question): stored.question for stored in kept if stored.row in placed}
    order = [wanted[id(old)] for old in layout.questions if id(old) in wanted]
    # The new file's times are written as they are meant.
    mapping = {**layout.mapping, **layout.table.settled, "times": "=h:m:s"}
    draft = Draft([], layout.table.columns, order, mapping=mapping)
    rows = {}
    for at, (row, old) in enumerate(zip(layout.rows, layout.owners(), strict=True)):
        rows[id(old)] = row
        if new := wanted.get(id(old)):
            is_changed = _content(old) != _content(new)
            draft.entries.append(
                RowToWrite(_revised(layout, deepcopy(row), old, new) if is_changed else row, at, is_changed)
            )

    # A new row starts as a copy of the likest, whose conventions it then has.
    by_clip = {clip: old for clip, old in placed.values() if clip}
    by_task = {(old.task, old.kind): old for _, old in placed.values()}
    left_out = []
    for stored in kept:
        if stored.row not in placed:
            new, sibling = stored.question, by_clip.get(stored.clip or 0)
            old = sibling or by_task.get((new.task, new.kind)) or layout.questions[0]
            new, row = replace(new, videos=old.videos if sibling else videos[stored.clip]), deepcopy(rows[id(old)])
            if layout.adopt(row, old, new):
                draft.entries.append(RowToWrite(_revised(layout, row, replace(old, id=""), new)))
                draft.questions.append(new)
            else:
                left_out.append(new)
    if left_out:
        draft.notes.append(f"its layout has no place for {named(left_out)}, which it lacks.")
    return draft


def _revised(layout: Layout, row: Row, old: Question, new: Question) -> Row:
    """Layouts tell an edit from another question by whether the two ids are equal."""
    layout.revise(row, old, replace(new, id=old.id or new.id))
    return row


def _content(question: Question) -> object:
    return question.text, question.kind, question.options, question.references, question.start, question.end


def _own_table(study: Study, kept: Sequence[StoredQuestion], videos: Videos, why: str) -> Draft:
    private = private_fields(study, [stored.row for stored in kept])
    own = [_without(private.get(stored.row, set()), stored.question, videos[stored.clip]) for stored in kept]
    notes = [f"it is CueLens's plain table, because {why}."]
    if left_out := sorted(set().union(*private.values())):
        notes.append(f"it leaves out these columns, which came with answers: {', '.join(left_out)}.")
    last = max((key for q in own if q.kind is Kind.CHOICE for key, _ in q.options), default="")
    letters = [key for key in string.ascii_uppercase if key <= last]
    rows = [_own_row(question, letters) for question in own]
    used = {*letters, *(name for row in rows for name, value in row.items() if value != "")}
    columns = [name for name in _own_row(Question("", ""), letters) if name in used or name in ("id", "question")]
    # A field with a name such as "response" would make it another kind of table.
    names = dict.fromkeys(name for question in own for name in question.fields)
    fields = [name for name in names if name not in columns and name in Columns([*columns, name], {}).others]
    entries = [
        RowToWrite({name: row[name] for name in columns} | {name: question.fields.get(name, "") for name in fields})
        for row, question in zip(rows, own, strict=True)
    ]
    return Draft(entries, columns + fields, own, notes=notes)


def _without(private: set[str], question: Question, videos: tuple[str, ...]) -> Question:
    fields = {name: value for name, value in question.fields.items() if name not in private}
    return replace(question, videos=videos, fields=fields)


def _own_row(question: Question, letters: Sequence[str]) -> Row:
    choices = dict(question.options) if question.kind is Kind.CHOICE else {}
    return {
        "id": question.id,
        "dataset": question.dataset,
        "video": " | ".join(question.videos),
        "task": question.task,
        "group": question.group,
        "question": question.text,
        **{key: choices.get(key, "") for key in letters},
        "labels": " | ".join(text for _, text in question.options if question.kind is Kind.LABEL),
        "answer": " | ".join(question.references),
        "start": "" if question.start is None else question.start,
        "end": "" if question.end is None else question.end,
    }
