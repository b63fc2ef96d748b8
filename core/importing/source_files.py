"""What a study remembers of each imported table: its digest, the user's choices, and its unmatched answers.

A later import uses these to skip a file that has not changed, to repeat those choices, and to join the answers that
were waiting for their questions.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.records import AS_IT_IS, Kind, Option, Outcome, Question, Reply, Verdict, VerdictSource
from cuelens.core.stored_json import digest
from cuelens.core.study import Study, sources
from cuelens.core.study.answer_inputs import IMPLIED_SETTINGS, RECORDED_SETTINGS

from .options import FileOptions, Numbering
from .report import FileReport

# Raise this whenever a reader would make something else of a file. Unchanged files are then read again.
READERS_VERSION = 6

# The entries of a source's `info` that other modules read or write.
CHOSEN_DATASET, CHOSEN_IDS = "dataset", "ids"  # the user's --dataset and --ids
REJECTED_DATASET = "not_for"  # the dataset that the user has said its answers are not for
HAS_ONLY_IDS = "only_ids"  # its answers say nothing of their questions but their ids
CONTRIBUTED_PARTS = "gave"  # by dataset, the parts that it gave to questions that are another file's
DIALOGUES = "dialogues"

_OPENING_ROWS = 50  # by which a file that has been written over is told from one that has grown
_STORED_FIELDS = ("format", "unit", "family", "benchmark", "response_column")  # of Contents, beside waiting answers
# These do what `dataclasses.astuple` does, without its slow deep copy.
_QUESTION_VALUES, _REPLY_VALUES = (attrgetter(*(field.name for field in fields(kind))) for kind in (Question, Reply))


class InputTable(NamedTuple):
    """A table that has been read, in one part for each dataset that it names."""

    parts: list[Contents]
    digest: str

    @property
    def first(self) -> Contents:
        return self.parts[0]

    @property
    def path(self) -> Path:
        return self.parts[0].path


@dataclass(frozen=True)
class SourceFile:
    """What the question and answer loaders know of the table that they are storing, apart from its contents."""

    row: int  # in the study's sources
    options: FileOptions
    report: FileReport
    is_overwritten: bool = False  # the study has other replies from a file at this path
    is_reread: bool = False  # the file is unchanged, and older readers made what the study has of it


class KnownFile(NamedTuple):
    """A table that an earlier import stored."""

    digest: str  # empty if it must be read again, even if it has not changed
    mapping: Mapping[str, str]


class WaitingAnswers(NamedTuple):
    """The answers of one part of a table that matched no question, with the user's options for them."""

    contents: Contents
    dataset: str | None
    run: str | None


def known_files(study: Study) -> dict[Path, KnownFile]:
    """Returns the tables that the study has. Those that older readers read, or that it has in part, get no digest."""
    mappings, versions, in_part = (sources.info_entries(study.db, name) for name in ("mapping", "readers", "in_part"))
    known = {}
    for source in sources.load(study.db):
        is_current = versions.get(source.row) == READERS_VERSION and not in_part.get(source.row)
        checksum = source.digest if is_current else ""
        known[study.real_path(source.path)] = KnownFile(checksum, mappings.get(source.row, {}))
    return known


def is_overwritten(study: Study, contents: Contents) -> bool:
    """Returns whether a file of answers starts with other rows than it did when it was last imported."""
    opening = _info(study, contents.path).get("opening")
    return opening is not None and opening != _opening(contents, opening[0])


def was_read_by_older_readers(study: Study, table: InputTable) -> bool:
    """Returns whether the study has this very file, as readers of an earlier version understood it."""
    source = sources.with_path(study.db, study.stored_path(table.path))
    is_unchanged = source is not None and source.digest == table.digest
    return is_unchanged and _info(study, table.path).get("readers") != READERS_VERSION


def with_earlier_choices(study: Study, path: Path, options: FileOptions) -> FileOptions:
    """Returns the options, completed by the dataset and the numbering that the user chose for this file before."""
    info = _info(study, path)
    return replace(
        options, dataset=options.dataset or info.get(CHOSEN_DATASET), ids=options.ids or info.get(CHOSEN_IDS)
    )


def record(study: Study, table: InputTable, options: FileOptions) -> int:
    """Stores a table as a source, and returns its row. That is its old one if it was here before, or has only moved."""
    path = study.stored_path(table.path)
    same_name = sources.with_name(study.db, table.path.name)
    earlier = [source for source in same_name if source.path == path] or [
        source for source in same_name if source.digest == table.digest and not study.real_path(source.path).exists()
    ]
    info: dict[str, Any] = {
        "mapping": table.first.mapping,
        DIALOGUES: [lines for contents in table.parts for lines in contents.dialogues],
        "readers": READERS_VERSION,
        CHOSEN_DATASET: options.dataset,
        CONTRIBUTED_PARTS: _info(study, table.path).get(CONTRIBUTED_PARTS),
    }
    if answers := table.first.answers:
        info["opening"] = _opening(table.first, _OPENING_ROWS)
    if run := table.first.run:
        info[RECORDED_SETTINGS], info[IMPLIED_SETTINGS] = dict(run.recorded), dict(run.settings)
    if options.ids in (Numbering.PLUS_ONE, Numbering.MINUS_ONE, Numbering.AS_WRITTEN):
        info[CHOSEN_IDS] = options.ids
    if answers and not any(row.about.text or row.about.videos or row.about.dataset for row in answers):
        info[HAS_ONLY_IDS] = True
    return sources.save(
        study.db,
        earlier[0].row if earlier else None,
        path=path,
        name=table.path.name,
        digest=table.digest,
        file_format=table.first.format or "plain",
        time=study.now(),
        info={name: value for name, value in info.items() if value},
    )


def _info(study: Study, path: Path) -> dict[str, Any]:
    return sources.info_at(study.db, study.stored_path(path))


def _opening(contents: Contents, count: int) -> list[Any]:
    """Returns the number and a digest of a file's first answers."""
    rows = contents.answers[:count]
    return [len(rows), digest([(row.about.id, row.reply.response) for row in rows])]


def save_waiting(study: Study, source: int, parts: list[WaitingAnswers]) -> None:
    """Stores a source's unmatched answers, in place of any that it had."""
    as_json = [
        {name: getattr(contents, name) for name in (*_STORED_FIELDS, "ids", "run")}
        | {"chosen": [dataset, run], "rows": [_row_to_json(row) for row in contents.answers]}
        for contents, dataset, run in parts
    ]
    sources.set_waiting(study.db, source, as_json)


def load_waiting(study: Study) -> Iterator[tuple[int, list[WaitingAnswers]]]:
    """Yields the row of each source that has unmatched answers, with those answers."""
    for source, path, text in sources.waiting(study.db):
        yield source, [_part_from_json(study.real_path(path), part) for part in json.loads(text)]


def _part_from_json(path: Path, part: dict[str, Any]) -> WaitingAnswers:
    contents = Contents(path, **{name: part[name] for name in _STORED_FIELDS})
    contents.ids, contents.run = IdKind(part["ids"]), part["run"] and StatedRun(*part["run"])
    contents.answers = [_row_from_json(*row) for row in part["rows"]]
    if contents.ids is not IdKind.PER_TASK:  # rows that share one object for their question are matched as one
        shared: dict[str, Question] = {}
        for row in contents.answers:
            row.about = shared.setdefault(repr(row.about), row.about)
    return WaitingAnswers(contents, *part["chosen"])


def _row_to_json(row: AnswerRow) -> list[Any]:
    return [row.number, _QUESTION_VALUES(row.about), _REPLY_VALUES(row.reply), row.run, row.human, row.appended_run]


def _row_from_json(number: int, question_values: list[Any], reply_values: list[Any], *rest: Any) -> AnswerRow:
    question, reply = Question(*question_values), Reply(*reply_values)
    question = replace(
        question,
        kind=Kind(question.kind),
        options=tuple(Option(*pair) for pair in question.options),
        references=tuple(question.references),
        videos=tuple(question.videos),
    )
    reply.frames = None if reply.frames is None else tuple(reply.frames)
    reply.shown = AS_IT_IS
    reply.recorded, reply.judged = _verdict_from_json(reply.recorded), _verdict_from_json(reply.judged)
    return AnswerRow(number, question, reply, *rest)


def _verdict_from_json(values: Any) -> Verdict | None:
    """Reads the fields up to `top_mark`. Only the rules' verdicts, which never wait, have anything after that."""
    if not values:
        return None
    return Verdict(VerdictSource(values[0]), Outcome(values[1]), *values[2 : Verdict._fields.index("top_mark") + 1])
