"""Shows how a column mapping would read a table, for the dialog in which the user says what each column holds.

A column's "role" is the field that it holds, such as "question" or "response". Nothing is imported here.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cuelens.core.errors import CueLensError, InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.plain.columns import MULTI_COLUMN_FIELDS, Columns
from cuelens.core.formats.plain.guessing import guess_mapping
from cuelens.core.formats.plain.parsing import read_plain
from cuelens.core.formats.tables.table import BadRows, Table
from cuelens.core.records import Question
from cuelens.core.text import count_of, format_time

_ROWS_READ, _ROWS_SHOWN = 5000, 30
HEADINGS = ("Id", "Video", "Interval", "Task", "Question", "Options", "Reference", "Run", "Reply", "Verdict")


@dataclass
class MappingPreview:
    """The first rows of a table as they would be imported, with a count of what it holds."""

    summary: str
    rows: list[tuple[str, ...]]  # under HEADINGS
    notes: list[str]


def guessed_roles(table: Table) -> dict[str, str]:
    """Returns the role that each column seems to have. A column that holds one option, such as A, gets "choices"."""
    by_role = Columns.in_table(table, guess_mapping(table)).all
    return {name: "choices" if len(role) == 1 else role for role, names in by_role.items() for name in names}


def mapping_of(table: Table, roles: Mapping[str, str]) -> dict[str, str]:
    """Returns the mapping under which exactly these columns have these roles, and no other has one by its name."""
    by_role = defaultdict(list)
    for name in table.columns:
        if role := roles.get(name):
            by_role[role].append(name)
    for role, names in by_role.items():
        if len(names) > 1 and role not in MULTI_COLUMN_FIELDS:
            raise CueLensError(f"{names[0]} and {names[1]} cannot both be the {role.replace('_', ' ')}.")
    mapping = {role: " | ".join(names) for role, names in by_role.items()}
    while unwanted := Columns.in_table(table, mapping).all.keys() - mapping.keys():
        mapping |= dict.fromkeys(sorted(unwanted), "")
    return mapping


def preview(table: Table, mapping: Mapping[str, str]) -> MappingPreview:
    """Returns how the mapping reads the table. Raises CueLensError if it cannot."""
    columns = Columns.in_table(table, mapping)
    if not (columns.usable or columns.as_supplement()):
        raise CueLensError("Choose a question with its id or reference, or a reply with its question's id or text.")
    contents = _read(table, mapping)
    summary = count_of(len(contents.questions) or len({id(row.about) for row in contents.answers}), "question")
    if contents.answers:
        summary = f"{count_of(len(contents.answers), 'answer')} by {_count_answerers(contents)} to {summary}"
    elif not columns.usable:
        summary = f"Additions to {summary}"
    if len(table.rows) > _ROWS_READ:
        summary += f" in the first {_ROWS_READ:,} of {len(table.rows):,} rows"
    rows = [_cells(row.about, row, table.path.stem) for row in contents.answers[:_ROWS_SHOWN]]
    rows = rows or [_cells(question) for question in contents.questions[:_ROWS_SHOWN]]
    return MappingPreview(summary, rows, contents.notes)


def _read(table: Table, mapping: Mapping[str, str]) -> Contents:
    """Reads the first rows.

    A table that is in doubt is read in the first of its ways; the import asks which is meant.
    """
    try:
        first_rows = replace(table, rows=table.rows[:_ROWS_READ], notes=list(table.notes), mapping=mapping)
        columns = Columns.in_table(table, mapping)
        columns = columns if columns.usable else columns.as_supplement() or columns
        while True:
            try:
                contents = read_plain(first_rows, columns)
            except BadRows as error:
                if not first_rows.leave_out(error.errors):
                    raise
            else:
                contents.notes = [*dict.fromkeys(contents.notes), *first_rows.left_out_notes()]
                return contents
    except InDoubt as doubt:
        contents = _read(table, {**mapping, **doubt.choices[0].options["mapping"]})
        contents.notes.append(f"{doubt.question} The import will ask.")
        return contents


def _count_answerers(contents: Contents) -> str:
    runs = {(row.run, row.human) for row in contents.answers}
    people = sum(is_human for _, is_human in runs)
    counts = []
    if people < len(runs):
        counts.append(count_of(len(runs) - people, "model"))
    if people:
        counts.append(count_of(people, "person", "people"))
    return " and ".join(counts)


def _cells(question: Question, answer: AnswerRow | None = None, default_run: str = "") -> tuple[str, ...]:
    times = [format_time(time, 1) for time in (question.start, question.end) if time is not None]
    options = [text if key == text else f"{key}. {text}" for key, text in question.options]
    run = response = verdict = ""
    if answer:
        run, response = answer.run or default_run, answer.reply.response
        if answer.human:
            run += " (person)"
        if answer.reply.recorded:
            verdict = answer.reply.recorded.outcome.value
    return (
        question.id,
        " | ".join(question.videos),
        " to ".join(times),
        question.task,
        question.text,
        " | ".join(options),
        " | ".join(question.references),
        run,
        response,
        verdict,
    )
