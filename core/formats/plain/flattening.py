"""Makes a flat table of a file whose rows are nested, keyed, or wrapped in chats, for the plain readers to read.

`nesting.py` finds the rows, `nested_rows.py` gives them the keys on the way down to them, and `cell_objects.py` spreads
the objects in their cells over columns. A table that is flat already is returned as it is.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from cuelens.core.formats.tables import cells, keys
from cuelens.core.formats.tables.delimited import MAX_COLUMNS
from cuelens.core.formats.tables.table import NotATable, Row, Table, cell_text

from . import chats
from .cell_objects import with_objects_as_columns
from .millisecond_columns import with_times_in_seconds
from .names import MAIN_FIELDS, is_named_for_references, is_named_for_results, role_of
from .nested_rows import table_of
from .nesting import (
    ANNOTATION_ID,
    QUERY_PLACE,
    VERDICT,
    NestedRow,
    RowFinder,
    bare_values,
    is_judged_pair,
    roles_inside,
)
from .span_columns import with_spans_joined

_SAMPLE = 200
_CUT_OFF = ("length", "max_tokens", "max_output_tokens")


def flat_table(table: Table) -> Table:
    """Returns the table with a row for each question or answer. Raises InDoubt if keys may be models or tasks."""
    if table.flat is None and not table.is_flat:
        unnested = _unnested(table) if table.documents else table
        if len(unnested.columns) > MAX_COLUMNS:
            cause = f"it has {len(unnested.columns):,} keys, which are not all ids. The limit for columns is"
            raise NotATable(table.path, f"{cause} {MAX_COLUMNS:,}.")
        spread = with_objects_as_columns(_without_chats(_with_verdict_objects(_without_envelopes(unnested))))
        flat = with_spans_joined(with_times_in_seconds(_with_query_ids(spread)))
        # A table that held itself would stay in memory to the end of an import, which pauses the garbage collector.
        table.flat, table.is_flat = (None, True) if flat is table else (flat, False)
    return table.flat or table


def _unnested(table: Table) -> Table:
    top, first = table.top_object, table.rows[0][1] if table.rows else {}
    if chats.is_batch_request(first):
        raise NotATable(table.path, "it holds the requests of a batch. Import its output, with the questions.")
    if len(table.documents) == 1 and is_judged_pair(table.documents[0][1]):
        raise NotATable(table.path, "it holds a judge's verdict on one reply. Import the file that combines them all.")
    if chats.is_batch_result(first):
        return _batch_table(table)
    if rows := _rows_of_data_frame(top):
        return table.with_rows(rows)
    if values := bare_values(top or _entries_as_object(table)):
        # Nothing but the file's name can say that these are references.
        is_a_models = is_named_for_results(table.path) or keys.is_model(table.path.stem) or "model" in table.path.stem
        column = "answer" if is_named_for_references(table.path) and not is_a_models else "response"
        return replace(table_of(table, [NestedRow({column: cell}, way) for cell, way in values]), has_bare_values=True)
    found = _nested_rows(table)
    return _with_video_of_file(table_of(table, found) if found else table)


def _entries_as_object(table: Table) -> Row:
    """Returns a file of entries such as {"q1": "B"} or ["q1", "B"], each with an id of its own, as one object."""
    first = table.documents[0][1]
    entries = first if len(table.documents) == 1 and type(first) is list else [row for _, row in table.rows]
    merged: Row = {}
    for entry in entries:
        if type(entry) is dict and len(entry) == 1:
            merged |= entry
        elif type(entry) is list and len(entry) == 2 and type(entry[0]) in (str, int):
            merged[str(entry[0])] = entry[1]
        else:
            return {}
    return merged if len(merged) == len(entries) else {}


def _nested_rows(table: Table) -> list[NestedRow]:
    """Returns the rows that are nested in a JSON file, or none if the table has them already."""
    top = table.top_object
    is_whole = bool(top) and (table.lists is None or any(map(is_judged_pair, islice(top.values(), _SAMPLE))))
    roots = [row for _, row in (table.documents if is_whole or not table.rows else table.rows)]
    sample = roots[:: len(roots) // _SAMPLE + 1] + roots[1:][-1:]
    finder = RowFinder(by_names=any(map(roles_inside, sample)))
    if table.rows and not (finder.by_names or is_whole) and "id" in table.columns:
        return []
    if table.rows and all(map(finder.is_row, sample)):
        return []
    return finder.rows(roots, is_whole_file=is_whole)


def _with_video_of_file(table: Table) -> Table:
    """Gives the rows of a file about one video that video, which stands beside their list."""
    top = table.top_object
    if not (top and table.rows) or any(role_of(name).field == "video" for name in table.columns):
        return table
    beside = chain(top.items(), *(cell.items() for cell in islice(top.values(), _SAMPLE) if type(cell) is dict))
    videos = {
        name: cell for name, cell in beside if type(cell) is str and "vid" in name and role_of(name).field == "video"
    }
    return table.with_rows([videos | row for _, row in table.rows]) if videos else table


def _with_query_ids(table: Table) -> Table:
    """Gives an id to each row that goes by an annotation and its place in that, as in Ego4D."""
    if [name for name in table.columns if role_of(name).field == "id"] != [QUERY_PLACE]:
        return table
    if ANNOTATION_ID not in table.columns:
        return table
    parts = ANNOTATION_ID, QUERY_PLACE
    return table.with_rows(
        [row | {"id": "_".join(cell_text(row.get(name)) for name in parts)} for _, row in table.rows]
    )


def _rows_of_data_frame(top: Row) -> list[Row]:
    """Returns the rows of a table that was saved column by column, or with its header apart, as pandas can."""
    names, data = top.get("columns"), top.get("data")
    if type(names) is list and type(data) is list and all(type(row) is list and len(row) == len(names) for row in data):
        return [dict(zip(map(cell_text, names), row, strict=True)) for row in data]
    if len(top) < 2 or not any(role_of(name).field in MAIN_FIELDS for name in islice(top, _SAMPLE)):
        return []
    first = next(iter(top.values()))
    if not all(type(column) is type(first) in (list, dict) and len(column) == len(first) for column in top.values()):
        return []
    if not first or any(map(roles_inside, top.values())):
        return []
    if type(first) is list:
        return [dict(zip(top, row, strict=True)) for row in zip(*top.values(), strict=True)]
    if not keys.are_ids(first) or any(column.keys() != first.keys() for column in top.values()):
        return []
    is_counted = all(map(str.isdecimal, first)) and any(role_of(name).field == "id" for name in top)
    return [({} if is_counted else {"id": key}) | {name: top[name][key] for name in top} for key in first]


def _batch_table(table: Table) -> Table:
    answers = [chats.batch_result(row) for _, row in table.rows]
    models = Counter(answer["model"] for answer in answers if isinstance(answer["model"], str))
    for answer in answers:  # a request that failed names no model
        answer["model"] = answer["model"] or max(models, key=models.__getitem__, default="")
    if failed := sum(bool(answer["error"]) for answer in answers):
        table.notes.append(f"{failed:,} of its {len(answers):,} requests failed, and count as missing replies.")
    if cut_off := sum(answer["finish_reason"] in _CUT_OFF for answer in answers):
        table.notes.append(f"the token limit cut off {cut_off:,} of its replies, as their finish_reason shows.")
    return table.with_rows(answers)


def _without_envelopes(table: Table) -> Table:
    """Puts a reply's words in the place of the whole object that a service sent."""
    columns = [name for name in table.columns if role_of(name).field == "response"]
    columns = [name for name in columns if any(chats.reply_in(cell) is not None for cell in table.sample(name))]
    if not columns:
        return table
    return table.with_rows([row | {name: chats.reply_in(row.get(name)) for name in columns} for _, row in table.rows])


def _with_verdict_objects(table: Table) -> Table:
    """Renames a column such as gpt_response that has a judge's {"pred": "yes", "score": 4} on another's replies."""

    def is_verdict(cell: object) -> bool:
        verdict = cells.parse_nested(cell)
        return type(verdict) is dict and "score" in verdict and str(verdict.get("pred")).lower() in ("yes", "no")

    replies = [name for name in table.columns if role_of(name).field == "response"]
    if not replies or VERDICT in table.columns:
        return table
    samples = ((name, table.sample(name)) for name in table.columns if name not in table.mapping.values())
    column = next((name for name, sample in samples if sample and all(map(is_verdict, sample))), None)
    if column is None or replies == [column]:
        return table
    return table.with_rows(
        [{VERDICT if name == column else name: cell for name, cell in row.items()} for _, row in table.rows]
    )


def _without_chats(table: Table) -> Table:
    """Puts the user's and the assistant's turns in the place of a list of messages."""
    columns = [name for name in chats.CHAT_COLUMNS if name in table.columns]
    column = next((name for name in columns if any(map(chats.is_chat, table.sample(name)))), None)
    if column is None or "question" in table.columns:
        return table
    beside = [name for name in table.columns if role_of(name).field in ("response", "answer")]
    rows = [new for _, row in table.rows for new in _exchanges(row, column, only_last=bool(beside))]
    for name in beside:
        if role_of(name).field == "response" and all(row.get(chats.ASSISTANT_TURN) == row.get(name) for row in rows):
            for row in rows:  # it is the reply again, and no reference
                row.pop(chats.ASSISTANT_TURN, None)
    return table.with_rows(rows)


def _exchanges(row: Row, column: str, only_last: bool) -> Iterator[Row]:
    """Yields a row for each question of a chat. A reply or a reference beside a chat is for its last one only."""
    exchanges = (chats.is_chat(row.get(column)) and chats.exchanges(row[column])) or [{}]
    rest = {name: cell for name, cell in row.items() if name != column}
    exchanges = exchanges[-1:] if only_last else exchanges
    for number, exchange in enumerate(exchanges, 1):
        needs_id = len(exchanges) > 1 and "id" in rest
        yield exchange | rest | ({"id": f"{cell_text(rest['id'])}_{number}"} if needs_id else {})
