"""HumanVBench's task files and fold results."""

import re
from dataclasses import replace

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.ids import numbered
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text, fields_of
from cuelens.core.json_files import dig
from cuelens.core.records import Kind, Option, Question, Reply

from .definitions import known_benchmarks

_NAME = "HumanVBench"
_USED = ("question_id", "question", "choices", "answer", "video")
_OPTION = re.compile(r"\bOption ([A-Z])\b[^{}\n]{0,20}\n?\{")


def recognises(header: Header) -> bool:
    return header.has("id", "response", "proper_option") or (header.has(*_USED) and "response" not in header)


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, ids=IdKind.PER_TASK)
    contents.dataset = contents.family = contents.benchmark = _NAME
    if "proper_option" in header:
        _read_fold(table, header, contents)
    elif any(_OPTION.search(header.text(row, "choices")) for _, row in table.rows[:5]):
        _read_task(table, header, contents)
    else:
        return []
    return [contents]


def _read_task(table: Table, header: Header, contents: Contents) -> None:
    contents.other_columns, contents.is_part = header.others(*_USED), True

    def question(_: int, row: Row) -> Question:
        options = _options(header.text(row, "choices"))
        return Question(
            header.needed(row, "question_id"),
            header.needed(row, "question"),
            Kind.CHOICE,
            options,
            cells.parse_references(header.text(row, "answer"), options),
            task=table.path.stem,
            fields=fields_of(row, contents.other_columns),
            videos=tuple(cells.split_items(header.value(row, "video"))),
        )

    found = numbered(table.each(question), contents.notes)
    contents.questions = [known_benchmarks()[_NAME].grouped(replace(q, position=at)) for at, q in enumerate(found)]


def _options(text: str) -> tuple[Option, ...]:
    starts = list(_OPTION.finditer(text))
    options = []
    for start, end in zip(starts, [*(later.start() for later in starts[1:]), len(text)], strict=False):
        inside, brace, _ = text[start.end() : end].rpartition("}")
        if brace:
            options.append(Option(start[1], inside.strip()))
    if len(options) < max(len(starts), 2) or len(dict(options)) < len(options):
        raise BadCell('its choices are not two or more blocks such as "Option A: {text}", each with its own letter.')
    return tuple(options)


def _read_fold(table: Table, header: Header, contents: Contents) -> None:
    fold = re.search(r"fold_?(\d{1,4})_?(response)?", table.path.stem)
    others = header.others("id", "response", "proper_option", "proper_option_content", "correct")

    def answer(number: int, row: Row) -> AnswerRow:
        letter, content = header.text(row, "proper_option"), header.text(row, "proper_option_content")
        options = (Option(letter, content),) if letter and content else ()
        about = Question(header.needed(row, "id"), "", options=options, references=(letter,) if letter else ())
        response = header.value(row, "response")
        reply = Reply(
            cell_text(dig(response, 0) if isinstance(response, list) and len(response) == 1 else response),
            int(fold[1]) if fold else 0,
            recorded=cells.recorded(header.text(row, "correct"), f"{_NAME}'s rule"),
            fields=fields_of(row, others),
        )
        return AnswerRow(number, about, reply)

    contents.answers = table.each(answer)
    if table.unit == "item":  # each array is a whole run, and one that was appended is a rerun
        batches = [at for at, (_, items) in enumerate(table.documents) for _ in items]
        for row, batch in zip(contents.answers, batches, strict=True):
            row.batch = batch
    if fold:
        folder = table.path.parent
        rest = (table.path.stem[: fold.start()] + table.path.stem[fold.end() :]).strip("_- ")
        contents.run = StatedRun(rest or folder.name, f"{_NAME} {folder.parent.name}/{folder.name}/{rest}")
