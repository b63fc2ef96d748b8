"""Which reader a file needs. Its columns decide, because names and endings mislead."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.text import normalise_name

from .benchmarks import data_juicer, humanvbench, inspect_ai, mimeqa
from .benchmarks.lmms_eval import reader as lmms_eval
from .benchmarks.mmla import reader as mmla
from .benchmarks.mmla import source_tables
from .benchmarks.vlmevalkit import reader as vlmevalkit
from .contents import RECORD_COLUMN, Contents
from .plain import clips_table
from .plain import reader as plain
from .plain.columns import KEYS, Columns, matching
from .plain.guessing import advice, hints_at_answers
from .tables.table import (
    TABLE_ENDINGS,
    CellCache,
    Header,
    NoHeader,
    NotATable,
    Table,
    cell_text,
    is_plausible_header,
    read_table,
)

ENDINGS = TABLE_ENDINGS | {inspect_ai.ENDING}

Reader = Callable[[Table], list[Contents]]  # gives nothing when the rows turn out not to be of its format
_BY_COLUMNS: tuple[tuple[Callable[[Header], bool], Reader], ...] = tuple(
    (module.recognises, module.read)
    for module in (lmms_eval, mimeqa, humanvbench, vlmevalkit, source_tables, mmla, clips_table)
)
_BY_SHAPE: tuple[tuple[Callable[[Table], bool], Reader], ...] = (
    (inspect_ai.is_log, inspect_ai.read_json),
    (source_tables.is_mustard, source_tables.read_mustard),
    (data_juicer.holds_annotations, data_juicer.read),
)
_COMPANIONS = {"file_mapping.json": "MimeQA's titles", "test_files.json": "MimeQA's list of test videos"}
_SUMMARY = "a summary, with no answers in it"


class NeedsMapping(NotATable):
    """A table whose columns the user must name."""


def read(
    path: Path,
    mapping: Mapping[str, str] | None = None,
    saved: Sequence[Mapping[str, str]] = (),
    memory: CellCache | None = None,
) -> list[Contents]:
    """A file's contents, in one part for each dataset that it names. `saved` mappings are tried on unknown tables.

    Files that are given one `memory` share the questions that they repeat.
    """
    mapping = mapping or {}
    if path.suffix.lower() == inspect_ai.ENDING:
        return inspect_ai.read_archive(path)
    if path.name in _COMPANIONS:
        return [Contents(path, _COMPANIONS[path.name])]
    table = _load(path, [mapping, *saved])
    if memory is not None:
        table.memory = memory
    if _is_ours(table.columns) and table.rows:
        return [_reviews(table)]
    columns = Columns(table.columns, mapping)
    if table.rows and columns.usable and columns.is_mapped and len(columns.applied) == len(mapping):
        return [_plain(table, columns)]
    for is_format, reader in _BY_SHAPE:
        if is_format(table):
            return reader(table)
    if table.rows:
        header = Header(table.columns)
        for recognises, reader in _BY_COLUMNS:
            if recognises(header) and (parts := reader(table)):
                return parts
        fitting = [] if columns.is_mapped else [known for known in saved if fits(table.columns, known)]
        for found in [*(Columns(table.columns, known) for known in fitting), columns]:
            if found.usable:
                return [_plain(table, found)]
    if _is_summary(table):
        return [Contents(path, _SUMMARY)]
    if not table.rows:
        raise _no_rows(table)
    if (columns.is_mapped or not hints_at_answers(table)) and (supplement := _supplement(table, columns)):
        return [supplement]
    raise NeedsMapping(path, _how_to_map(table))


def _how_to_map(table: Table) -> str:
    return f"its columns are {', '.join(table.columns[:12])}. {advice(table)}"


def _plain(table: Table, columns: Columns) -> Contents:
    if "question" not in columns.all and (supplement := _supplement(table, columns)):
        return supplement
    contents = plain.read_plain(table, columns)
    contents.has_inferred_labels = not (contents.answers or columns.has_options)
    if contents.answers and not contents.questions and {"id", "answer"} <= columns.of.keys():
        pairs = ([cell_text(row.get(columns.of[name])).strip() for name in ("id", "answer")] for _, row in table.rows)
        contents.stated_references = {name: reference for name, reference in pairs if reference}
    return contents


def _supplement(table: Table, columns: Columns) -> Contents | None:
    """A table with one row for each question or clip, and nothing to ask, as one of ids and their difficulty."""
    if (supplement := columns.as_supplement()) is None:
        return None
    key = next(key for key in KEYS if key in columns.of)
    try:
        contents = plain.read_plain(table, supplement)
    except FileError as error:
        if columns.usable or isinstance(error, InDoubt):
            raise
        return None
    if len(contents.questions) < len(table.rows) and not columns.usable:
        return None
    contents.key, contents.key_column = key, columns.of[key]
    contents.has_inferred_labels = not columns.has_options
    contents.advice = _how_to_map(table)
    contents.reference_column = supplement.of.get("answer", "")
    contents.references_are_positions = "answer_index" in columns.all
    return contents


def _is_ours(columns: Sequence[str]) -> bool:
    return RECORD_COLUMN in Header(columns) or Header(columns).has("timed_notes", "reviewers", "starred")


def _reviews(table: Table) -> Contents:
    if RECORD_COLUMN not in Header(table.columns):
        raise FileError(table.path, f"this table of reviews has lost its column {RECORD_COLUMN}.")
    names = {name: normalise_name(name) for name in table.columns}
    rows = [(number, {names.get(name, ""): cell for name, cell in row.items()}) for number, row in table.rows]
    return Contents(table.path, "CueLens reviews", table.unit, len(rows), reviews=rows, notes=table.notes)


def load_rows(path: Path, mapping: Mapping[str, str] | None = None) -> Table:
    """A table for the user to map."""
    table = _load(path, [mapping or {}])
    if not table.rows:
        raise _no_rows(table)
    return table


def _no_rows(table: Table) -> NotATable:
    return NotATable(table.path, "it holds no list of objects." if table.documents else "it has a header and no rows.")


def _load(path: Path, mappings: Sequence[Mapping[str, str]]) -> Table:
    """The rows under a header that is known, or failing that, under the first row that looks like one."""

    def is_known(names: list[str]) -> bool:
        header = Header(names)
        return (
            _is_ours(names)
            or any(recognises(header) for recognises, _ in _BY_COLUMNS)
            or any(Columns(names, mapping).usable for mapping in mappings)
        )

    try:
        return read_table(path, is_known, mappings[0])
    except NoHeader:
        return read_table(path, is_plausible_header, mappings[0])


def fits(columns: Sequence[str], mapping: Mapping[str, str]) -> bool:
    """Whether a table has every column that a mapping names."""
    named = [value for value in mapping.values() if value and not value.startswith("=")]
    return bool(named) and all(matching(columns, value) for value in named)


def mentions_our_columns(path: Path) -> bool:
    """Whether a file that cannot be read was evidently meant as questions or answers."""
    try:
        with path.open("rb") as file:
            opening = file.read(4096).replace(b"\0", b"").lower()
    except OSError:
        return True
    names = rb"question|response|prediction|pred|doc_id|utterance|recording|conversations|run_id|cuelens_record"
    words = rb"\b(" + names + rb"|__dj__\w+)\b"
    return path.suffix.lower() in (".xlsx", inspect_ai.ENDING) or bool(re.search(words, opening))


def _is_summary(table: Table) -> bool:
    return (
        lmms_eval.is_summary(table)
        or vlmevalkit.is_summary(table.path)
        or Header(table.columns).has("acc", "f1", "wf1")  # MMLA's
        or re.fullmatch(r"avg_.*result\.json", table.path.name) is not None  # HumanVBench's
    )
