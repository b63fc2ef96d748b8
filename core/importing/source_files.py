"""What a study remembers of each imported file: its digest, its mapping, and rows that wait for their questions."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.folders import file_digest
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.records import AS_IT_IS, Kind, Option, Outcome, Question, Reply, Verdict, VerdictSource
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study

from .options import FileOptions, Numbering

# Raise this whenever a reader would make something else of a file. Unchanged files are then read again.
READERS_VERSION = 2
_OPENING_ROWS = 50
_NO_OPTIONS = FileOptions()
_OF_CONTENTS = ("format", "unit", "family", "benchmark", "response_column")


class Known(NamedTuple):
    digest: str
    mapping: Mapping[str, str]


class Waiting(NamedTuple):
    contents: Contents
    dataset: str | None  # as the user named them
    run: str | None


def known(study: Study) -> dict[Path, Known]:
    found = study.db.execute(
        """SELECT path, json_extract(info, '$.mapping'), iif(
               json_extract(info, '$.in_part') OR json_extract(info, '$.readers') IS NOT ?, '', digest
           ) FROM sources""",
        (READERS_VERSION,),
    )
    return {study.real_path(path): Known(checksum, json.loads(mapping or "{}")) for path, mapping, checksum in found}


def is_replaced(study: Study, contents: Contents) -> bool:
    """Whether a file of answers starts with other rows than it did when it was last imported."""
    opening = _info(study, contents.path).get("opening")
    return opening is not None and opening != _opening(contents, opening[0])


def _opening(contents: Contents, most: int) -> list[Any]:
    rows = contents.answers[:most]
    return [len(rows), digest([(row.about.id, row.reply.response) for row in rows])]


def with_earlier_choices(study: Study, contents: Contents, options: FileOptions) -> FileOptions:
    """Returns the options, with the dataset and the numbering that the user chose for this file before."""
    info = {} if contents.is_replaced else _info(study, contents.path)
    return replace(options, dataset=options.dataset or info.get("dataset"), ids=options.ids or info.get("ids"))


def was_read_by_older(study: Study, path: Path) -> bool:
    """Whether the study has this very file, as older readers understood it."""
    found = study.db.execute("SELECT digest FROM sources WHERE path = ?", (study.stored_path(path),)).fetchone()
    return bool(found) and _info(study, path).get("readers") != READERS_VERSION and found[0] == file_digest(path)


def _info(study: Study, path: Path) -> dict[str, Any]:
    found = study.db.execute("SELECT info FROM sources WHERE path = ?", (study.stored_path(path),)).fetchone()
    return dict(json.loads(found[0])) if found else {}


def record(study: Study, parts: list[Contents], options: FileOptions = _NO_OPTIONS) -> int:
    """The row of the file, which is the old one if the file was imported here before or has only moved."""
    path = parts[0].path
    checksum, stored = file_digest(path), study.stored_path(path)
    namesakes = study.db.execute("SELECT id, path, digest FROM sources WHERE name = ?", (path.name,)).fetchall()
    here = [row for row, old, _ in namesakes if old == stored]
    moved = [row for row, old, then in namesakes if then == checksum and not study.real_path(old).exists()]
    dialogues = [lines for part in parts for lines in part.dialogues]
    info: dict[str, Any] = {"mapping": parts[0].mapping, "dialogues": dialogues, "readers": READERS_VERSION}
    info |= {"dataset": options.dataset, "gave": _info(study, path).get("gave")}
    if parts[0].answers:
        info["opening"] = _opening(parts[0], _OPENING_ROWS)
    if options.ids in (Numbering.PLUS_ONE, Numbering.MINUS_ONE, Numbering.AS_WRITTEN):
        info["ids"] = options.ids
    if (rows := parts[0].answers) and not any(row.about.text or row.about.videos or row.about.dataset for row in rows):
        info["only_ids"] = True
    values = (stored, path.name, checksum, parts[0].format or "plain", study.now())
    return int(
        study.db.execute(
            """INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, NULL, ?) ON CONFLICT (id)
               DO UPDATE SET path = excluded.path, digest = excluded.digest, format = excluded.format,
               imported = excluded.imported, waiting = NULL, info = excluded.info RETURNING id""",
            (next(iter(here + moved), None), *values, to_json({name: kept for name, kept in info.items() if kept})),
        ).fetchall()[0][0]
    )


def keep_waiting(study: Study, source: int, parts: list[Waiting]) -> None:
    kept = [
        {name: getattr(contents, name) for name in (*_OF_CONTENTS, "ids", "run")}
        | {"chosen": [dataset, run], "rows": [_kept(row) for row in contents.answers]}
        for contents, dataset, run in parts
    ]
    study.db.execute("UPDATE sources SET waiting = ? WHERE id = ?", (to_json(kept) if kept else None, source))


def waiting(study: Study) -> Iterator[tuple[int, list[Waiting]]]:
    for source, path, kept in study.db.execute(
        "SELECT id, path, waiting FROM sources WHERE waiting NOT NULL"
    ).fetchall():
        yield source, [_waiting(study.real_path(path), part) for part in json.loads(kept)]


def _waiting(path: Path, kept: dict[str, Any]) -> Waiting:
    contents = Contents(path, **{name: kept[name] for name in _OF_CONTENTS})
    contents.ids, contents.run = IdKind(kept["ids"]), kept["run"] and StatedRun(*kept["run"])
    contents.answers = [_restored(*row) for row in kept["rows"]]
    if contents.ids is not IdKind.PER_TASK:  # rows about one question are matched as one
        shared: dict[str, Question] = {}
        for row in contents.answers:
            row.about = shared.setdefault(repr(row.about), row.about)
    return Waiting(contents, *kept["chosen"])


def _kept(row: AnswerRow) -> list[Any]:
    return [row.number, astuple(row.about), astuple(row.reply), row.run, row.human, row.batch]


def _restored(number: int, about: list[Any], said: list[Any], *rest: Any) -> AnswerRow:
    question, reply = Question(*about), Reply(*said)
    question = replace(
        question,
        kind=Kind(question.kind),
        options=tuple(Option(*pair) for pair in question.options),
        references=tuple(question.references),
        videos=tuple(question.videos),
    )
    reply.frames = None if reply.frames is None else tuple(reply.frames)
    reply.shown = AS_IT_IS
    reply.recorded, reply.judged = _verdict(reply.recorded), _verdict(reply.judged)
    return AnswerRow(number, question, reply, *rest)


def _verdict(kept: Any) -> Verdict | None:
    """Only the rules' verdicts, which never wait, have anything after `fault`."""
    return (
        Verdict(VerdictSource(kept[0]), Outcome(kept[1]), *kept[2 : Verdict._fields.index("fault") + 1])
        if kept
        else None
    )
