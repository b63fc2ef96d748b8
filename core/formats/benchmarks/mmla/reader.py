"""MMLA's tsv files, prompt files and results."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.ids import numbered
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Header, NotATable, Row, Table, cell_text
from cuelens.core.json_files import dig, listed
from cuelens.core.records import Reply
from cuelens.core.text import count_of

from .datasets import NAME, MMLADataset, named_by, named_in, sources, split_of, stem_of, task_named

WORDS, _AFTER_WORDS = "the speaker says:", "Based on the text"
_TASK = re.compile(r"candidate labels for ([\w ]{1,40}?) are: \[([^\]]*)\]")


class _MMLARow(NamedTuple):
    number: int
    video: str
    words: str
    gold: str
    task: str
    labels: str = ""  # as its prompt lists them
    reply: Reply | None = None


def recognises(header: Header) -> bool:
    return (
        header.has("video", "pred", "label")
        or ("videos" in header and any(header.has("response", name) for name in ("query", "labels", "label")))
        or ("conversations" in header and any(name in header for name in ("video", "videos", "images")))
        or ("id" in header and ("utterance" in header or "text" in header) and bool(label_column(header)))
    )


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    is_tsv = not any(name in header for name in ("pred", "videos", "conversations"))
    items = _tsv_items(table, header) if is_tsv else table.each(lambda number, row: _item(header, number, row))
    by_source: dict[MMLADataset, list[_MMLARow]] = defaultdict(list)
    unlisted: dict[tuple[str, str], MMLADataset] = {}
    strays = []
    for item in items:
        source = named_by(stem_of(item.video), item.task) or named_in(table.path, item.task)
        if source := source or _unlisted(item, unlisted):
            by_source[source].append(item)
        else:
            strays.append(item)
    if by_source and strays:
        raise table.error(strays[0].number, f'"{strays[0].video[-60:]}" is a video of none of the datasets of {NAME}.')
    parts = [_contents(table, source, found) for source, found in by_source.items()]
    for contents in parts[:1]:
        contents.notes += table.notes
    return parts


def label_column(header: Header) -> str:
    columns = [name for name in header.others() if task_named(name)] or ["label"] * ("label" in header)
    return columns[0] if columns and "question" not in header else ""


def _tsv_items(table: Table, header: Header) -> list[_MMLARow]:
    column = label_column(header)
    task = task_named(column)

    def item(number: int, row: Row) -> _MMLARow:
        gold = cell_text(row.get(column) if task else header.value(row, "label"))
        return _MMLARow(number, header.needed(row, "id"), header.text(row, "utterance", "text"), gold, task)

    items = table.each(item)
    source = _source_of_tsv(table, items)
    if source is None:
        return []
    prefix = f"{source.name}_"
    return [item._replace(video=f"{prefix}{item.video.removeprefix(prefix)}.mp4", task=source.task) for item in items]


def _source_of_tsv(table: Table, items: list[_MMLARow]) -> MMLADataset | None:
    """A tsv names no dataset. Its folder may; failing that, only one may have such labels and ids."""
    task = items[0].task
    if named := named_in(table.path, task) or named_by(items[0].video, task):
        return named
    golds, ids = {item.gold for item in items if item.gold.strip()}, [item.video for item in items[:50]]
    fitting = [
        source
        for source in sources().values()
        if task in ("", source.task) and golds and all(source.label(gold) in source.labels for gold in golds)
    ]
    by_ids = [source for source in fitting if all(re.fullmatch(source.ids, name) for name in ids)]
    fitting = by_ids or (fitting if task else [])
    if len(fitting) > 1 or (task and not fitting):
        which = " or ".join(source.name for source in fitting) or "MELD"
        cause = f"it does not say which dataset of {NAME} it is. Put it in a folder with that name, such as {which}."
        raise NotATable(table.path, cause)
    return fitting[0] if fitting else None


def video_of(header: Header, row: Row) -> str:
    return cell_text(dig(listed(cells.unpacked(header.value(row, "video", "videos", "images"))), 0)).strip()


def _item(header: Header, number: int, row: Row) -> _MMLARow:
    video = video_of(header, row)
    turns = listed(header.value(row, "conversations", "messages"))
    prompt = header.text(row, "query") or _said_by(turns, ("human", "user"))
    reply = None
    if "pred" in header or "labels" in header or "label" in header:
        gold = header.text(row, "labels", "label")
        reply = Reply(cell_text(header.value(row, "pred", "response")), prompt=prompt or None)
    else:
        gold = header.text(row, "response") or _said_by(turns, ("gpt", "assistant"))
    asked = _TASK.search(prompt)
    task = header.text(row, "task") or (asked[1] if asked else gold.rpartition(":")[0])
    if WORDS in prompt:
        words = prompt.partition(WORDS)[2].rsplit(_AFTER_WORDS, 1)[0].strip()
    else:
        words = "" if asked else re.sub(r"^<(video|image)>", "", prompt).strip()
    return _MMLARow(number, video, words, gold, task_named(task), asked[2] if asked else "", reply)


def _said_by(turns: list[Any], speakers: tuple[str, ...]) -> str:
    said = (turn for turn in turns if (dig(turn, "from") or dig(turn, "role")) in speakers)
    return next((cell_text(dig(turn, "value") or dig(turn, "content")).strip() for turn in said), "")


def _unlisted(item: _MMLARow, made: dict[tuple[str, str], MMLADataset]) -> MMLADataset | None:
    """A dataset that is not MMLA's own but is asked with its prompt, which lists the labels."""
    if not (item.task and "," in item.labels and item.video):
        return None
    name = stem_of(item.video).partition("_")[0] if "_" in stem_of(item.video) else NAME
    labels = [label.strip().lower() for label in item.labels.split(",")]
    return made.setdefault((name, item.task), MMLADataset(name, item.task, labels))


def _contents(table: Table, source: MMLADataset, items: list[_MMLARow]) -> Contents:
    contents = source.contents(table)
    contents.rows = len(items)
    if nameless := next((item for item in items if not stem_of(item.video)), None):
        raise table.error(nameless.number, "it names no video, and the video's name is the question's id.")
    if items[0].reply is None:
        if (split := split_of(table.path)) not in ("", "test"):
            contents.dataset += f"-{split}"
        found = [source.question(stem_of(i.video), i.video, i.words, i.gold, at) for at, i in enumerate(items)]
        contents.questions = numbered(found, contents.notes)
    else:
        for item in items:
            assert item.reply is not None
            about = source.question(stem_of(item.video), item.video, item.words, item.gold)
            read = source.read_as_authors(item.reply.response)
            verdict = cells.derived(read in about.references, f"{NAME}'s rule", read) if about.references else None
            contents.answers.append(AnswerRow(item.number, about, replace(item.reply, recorded=verdict)))
        contents.questions = list({row.about.id: row.about for row in contents.answers}.values())
    if odd := [q for q in contents.questions if q.references and q.references[0] not in source.labels]:
        contents.notes.append(
            f'"{odd[0].references[0][:40]}" is no label of {source.name}, which leaves '
            f"{count_of(len(odd), 'question')} with no right answer (first: {odd[0].id})."
        )
    return contents
