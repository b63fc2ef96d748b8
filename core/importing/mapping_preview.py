"""A table as a mapping would read it, before anything is imported."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cuelens.core.errors import CueLensError, InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.plain import reader
from cuelens.core.formats.plain.columns import MULTI_COLUMN_FIELDS, Columns
from cuelens.core.formats.plain.guessing import guess_mapping
from cuelens.core.formats.tables.table import Table
from cuelens.core.records import Question
from cuelens.core.text import count_of, format_time

_READ, _SHOWN = 5000, 30
HEADINGS = ("Id", "Video", "Interval", "Task", "Question", "Options", "Reference", "Run", "Reply", "Verdict")


@dataclass
class MappingPreview:
    summary: str
    rows: list[tuple[str, ...]]  # under HEADINGS
    notes: list[str]


def guessed_roles(table: Table) -> dict[str, str]:
    """The field that each column seems to hold. Each option of several is one of "choices"."""
    found = Columns(table.columns, guess_mapping(table)).all
    return {name: "choices" if len(field) == 1 else field for field, names in found.items() for name in names}


def mapping_of(table: Table, roles: Mapping[str, str]) -> dict[str, str]:
    """The mapping under which exactly these columns hold these fields."""
    by_field = defaultdict(list)
    for name in table.columns:
        if field := roles.get(name):
            by_field[field].append(name)
    for field, names in by_field.items():
        if len(names) > 1 and field not in MULTI_COLUMN_FIELDS:
            raise CueLensError(f"{names[0]} and {names[1]} cannot both be the {field.replace('_', ' ')}.")
    mapping = {field: " | ".join(names) for field, names in by_field.items()}
    while unasked := Columns(table.columns, mapping).all.keys() - mapping.keys():
        mapping |= dict.fromkeys(sorted(unasked), "")
    return mapping


def preview(table: Table, mapping: Mapping[str, str]) -> MappingPreview:
    columns = Columns(table.columns, mapping)
    if not (columns.usable or columns.as_supplement()):
        raise CueLensError("Choose a question with its id or reference, or a reply with its question's id or text.")
    contents = _read(table, mapping)
    runs = {(row.run, row.human) for row in contents.answers}
    people = sum(human for _, human in runs)
    who = [count_of(len(runs) - people, "model")] * (people < len(runs)) + [
        count_of(people, "person", "people")
    ] * bool(people)
    asked = len(contents.questions) or len({id(row.about) for row in contents.answers})
    summary = count_of(asked, "question")
    if contents.answers:
        summary = f"{count_of(len(contents.answers), 'answer')} by {' and '.join(who)} to {summary}"
    elif not columns.usable:
        summary = f"Additions to {summary}"
    if len(table.rows) > _READ:
        summary += f" in the first {_READ:,} of {len(table.rows):,} rows"
    rows = [_cells(row.about, row, table.path.stem) for row in contents.answers[:_SHOWN]]
    return MappingPreview(
        summary, rows or [_cells(question) for question in contents.questions[:_SHOWN]], contents.notes
    )


def _read(table: Table, mapping: Mapping[str, str]) -> Contents:
    """A table that is in doubt is shown in its first reading. The import asks which is meant."""
    try:
        first_rows = replace(table, rows=table.rows[:_READ], notes=list(table.notes), mapping=mapping)
        columns = Columns(table.columns, mapping)
        return reader.read_plain(first_rows, columns if columns.usable else columns.as_supplement() or columns)
    except InDoubt as doubt:
        contents = _read(table, {**mapping, **doubt.choices[0].options["mapping"]})
        contents.notes.append(f"{doubt.question} The import will ask.")
        return contents


def _cells(question: Question, answer: AnswerRow | None = None, file: str = "") -> tuple[str, ...]:
    times = [format_time(time, 1) for time in (question.start, question.end) if time is not None]
    options = [text if key == text else f"{key}. {text}" for key, text in question.options]
    verdict = answer and answer.reply.recorded
    return (
        question.id,
        " | ".join(question.videos),
        " to ".join(times),
        question.task,
        question.text,
        " | ".join(options),
        " | ".join(question.references),
        (answer.run or file) + " (person)" * answer.human if answer else "",
        answer.reply.response if answer else "",
        verdict.outcome.value if verdict else "",
    )
