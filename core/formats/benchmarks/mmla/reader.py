"""Reads MMLA's tsv files, prompt files and results, and writes cleaned copies of the first two."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.protocol import InputFile, ReviewedFile, TableReader, WritingReader, WrittenFile
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.ids import number_repeated_ids, video_stem
from cuelens.core.formats.tables.layout import Layout
from cuelens.core.formats.tables.table import Header, NotATable, Row, Table, cell_text
from cuelens.core.json_files import as_list, dig
from cuelens.core.records import Kind, Outcome, Question, Reply, Verdict, VerdictSource
from cuelens.core.text import count_of

from .datasets import (
    MMLA,
    MMLADataset,
    dataset_in_name,
    dataset_in_path,
    mmla_datasets,
    split_in_path,
    task_named,
)
from .utterance_edits import BEFORE_WORDS, CellAddress, quoted_words, revise_utterance

_AFTER_WORDS = "Based on the text"
_TASK_AND_LABELS = re.compile(r"candidate labels for ([\w ]{1,40}?) are: \[([^\]]*)\]")
_USER, _ASSISTANT = ("human", "user"), ("gpt", "assistant")  # what the tuning tools call a conversation's two sides


class _MMLARow(NamedTuple):
    """What one row says, whichever of MMLA's kinds of file it is in."""

    number: int
    video: str
    words: str  # the utterance
    gold: str  # the label, as the file spells it
    task: str
    labels: str = ""  # as its prompt lists them
    reply: Reply | None = None


class MMLAReader(TableReader, WritingReader):
    """One file may mix several of MMLA's datasets. The names of its videos, or of its folder, say which they are."""

    name = MMLA

    def recognises_header(self, header: Header) -> bool:
        return (
            header.has("video", "pred", "label")
            or ("videos" in header and any(header.has("response", name) for name in ("query", "labels", "label")))
            or ("conversations" in header and any(name in header for name in ("video", "videos", "images")))
            or ("id" in header and ("utterance" in header or "text" in header) and bool(_label_column(header)))
        )

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        if any(name in header for name in ("pred", "videos", "conversations")):
            rows = table.map_rows(lambda number, row: _parse_prompt_row(header, number, row))
        else:
            rows = _parse_tsv(table, header)
        parts = [_contents(table, dataset, its_rows) for dataset, its_rows in _group_by_dataset(table, rows).items()]
        if parts:
            parts[0].notes += table.notes
        return parts

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _MMLALayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)

    def cleaned_name(self, original: Path, dataset: str) -> str:
        """Puts the dataset in the name, since MMLA's files are told apart by their folders, which the copy leaves."""
        name = super().cleaned_name(original, dataset)
        known = dataset_in_name(dataset)
        return f"{known.name}_{name}" if known and not dataset_in_name(original.name) else name


def _label_column(header: Header) -> str:
    """Returns a tsv file's column of labels, which is named after the task or is called label."""
    if "question" in header:
        return ""
    return next((name for name in header.others() if task_named(name)), header.column("label"))


def _parse_tsv(table: Table, header: Header) -> list[_MMLARow]:
    column = _label_column(header)
    task = task_named(column)

    def parse_row(number: int, row: Row) -> _MMLARow:
        words = header.text(row, "utterance", "text")
        return _MMLARow(number, header.required_text(row, "id"), words, cell_text(row.get(column)), task)

    rows = table.map_rows(parse_row)
    dataset = _dataset_of_tsv(table, rows)
    if dataset is None:
        return []
    prefix = f"{dataset.name}_"
    return [row._replace(video=f"{prefix}{row.video.removeprefix(prefix)}.mp4", task=dataset.task) for row in rows]


def _dataset_of_tsv(table: Table, rows: list[_MMLARow]) -> MMLADataset | None:
    """A tsv file names no dataset. Its folder may; failing that, there may be only one with such labels and ids."""
    task = rows[0].task
    if named := dataset_in_path(table.path, task) or dataset_in_name(rows[0].video, task):
        return named
    golds, ids = {row.gold for row in rows if row.gold.strip()}, [row.video for row in rows[:50]]
    by_labels = [
        dataset
        for dataset in mmla_datasets().values()
        if task in ("", dataset.task) and golds and all(dataset.label(gold) in dataset.labels for gold in golds)
    ]
    by_ids = [dataset for dataset in by_labels if all(re.fullmatch(dataset.ids, name) for name in ids)]
    fitting = by_ids or (by_labels if task else [])
    if len(fitting) > 1 or (task and not fitting):
        which = " or ".join(dataset.name for dataset in fitting) or "MELD"
        cause = f"it does not say which dataset of {MMLA} it is. Put it in a folder with that name, such as {which}."
        raise NotATable(table.path, cause)
    return fitting[0] if fitting else None


def _parse_prompt_row(header: Header, number: int, row: Row) -> _MMLARow:
    """Parses a row of a prompt file, whose response is the label, or of a result file, whose response is a reply."""
    turns = as_list(header.value(row, "conversations", "messages"))
    prompt = header.text(row, "query") or _turn_text(turns, _USER)
    reply = None
    if "pred" in header or "labels" in header or "label" in header:
        gold = header.text(row, "labels", "label")
        reply = Reply(cell_text(header.value(row, "pred", "response")), prompt=prompt or None)
    else:
        gold = header.text(row, "response") or _turn_text(turns, _ASSISTANT)
    listing = _TASK_AND_LABELS.search(prompt)
    task = header.text(row, "task") or (listing[1] if listing else gold.rpartition(":")[0])
    if BEFORE_WORDS in prompt:
        words = prompt.partition(BEFORE_WORDS)[2].rsplit(_AFTER_WORDS, 1)[0].strip()
    else:
        words = "" if listing else re.sub(r"^<(video|image)>", "", prompt).strip()
    return _MMLARow(number, _video(header, row), words, gold, task_named(task), listing[2] if listing else "", reply)


def _video(header: Header, row: Row) -> str:
    videos = as_list(cells.parse_nested(header.value(row, "video", "videos", "images")))
    return cell_text(dig(videos, 0)).strip()


def _first_turn(turns: list[Any], speakers: tuple[str, ...]) -> Any:
    return next((turn for turn in turns if (dig(turn, "from") or dig(turn, "role")) in speakers), None)


def _turn_text(turns: list[Any], speakers: tuple[str, ...]) -> str:
    turn = _first_turn(turns, speakers)
    return cell_text(dig(turn, "value") or dig(turn, "content")).strip()


def _group_by_dataset(table: Table, rows: list[_MMLARow]) -> dict[MMLADataset, list[_MMLARow]]:
    """Returns the rows by dataset, or nothing if no row has one. Raises FileError if only some have."""
    groups: dict[MMLADataset, list[_MMLARow]] = defaultdict(list)
    custom: dict[tuple[str, str], MMLADataset] = {}
    strays = []
    for row in rows:
        dataset = dataset_in_name(video_stem(row.video), row.task) or dataset_in_path(table.path, row.task)
        if dataset := dataset or _custom_dataset(row, custom):
            groups[dataset].append(row)
        else:
            strays.append(row)
    if groups and strays:
        raise table.error(strays[0].number, f'"{strays[0].video[-60:]}" is a video of none of the datasets of {MMLA}.')
    return groups


def _custom_dataset(row: _MMLARow, custom: dict[tuple[str, str], MMLADataset]) -> MMLADataset | None:
    """Returns a dataset that is not MMLA's own but is asked with its prompt, which lists the labels."""
    if not (row.task and "," in row.labels and row.video):
        return None
    prefix, underscore, _ = video_stem(row.video).partition("_")
    name = prefix if underscore else MMLA
    labels = [label.strip().lower() for label in row.labels.split(",")]
    return custom.setdefault((name, row.task), MMLADataset(name, row.task, labels))


def _contents(table: Table, dataset: MMLADataset, rows: list[_MMLARow]) -> Contents:
    contents = dataset.empty_contents(table, MMLA)
    contents.rows = len(rows)
    if nameless := next((row for row in rows if not video_stem(row.video)), None):
        raise table.error(nameless.number, "it names no video, and the video's name is the question's id.")
    if rows[0].reply is None:
        if (split := split_in_path(table.path)) not in ("", "test"):
            contents.dataset += f"-{split}"
        questions = [
            dataset.question(video_stem(row.video), row.video, row.words, row.gold, position)
            for position, row in enumerate(rows)
        ]
        contents.questions = number_repeated_ids(questions, contents.notes)
    else:
        contents.answers = [_answer(dataset, row, row.reply) for row in rows if row.reply]
        contents.questions = list({answer.about.id: answer.about for answer in contents.answers}.values())
    unanswerable = [
        question
        for question in contents.questions
        if question.references and question.references[0] not in dataset.labels
    ]
    if unanswerable:
        contents.notes.append(
            f'"{unanswerable[0].references[0][:40]}" is no label of {dataset.name}, which leaves '
            f"{count_of(len(unanswerable), 'question')} with no right answer (first: {unanswerable[0].id})."
        )
    return contents


def _answer(dataset: MMLADataset, row: _MMLARow, reply: Reply) -> AnswerRow:
    """MMLA's results hold no verdicts, so each is worked out as MMLA's own scoring would."""
    question = dataset.question(video_stem(row.video), row.video, row.words, row.gold)
    label = dataset.extract_label(reply.response)
    verdict = _verdict(label, label in question.references) if question.references else None
    return AnswerRow(row.number, question, replace(reply, recorded=verdict))


@lru_cache(maxsize=4096)
def _verdict(label: str, is_right: bool) -> Verdict:
    return Verdict(
        VerdictSource.RECORDED, Outcome.RIGHT if is_right else Outcome.WRONG, f"{MMLA}'s rule", label, derived=True
    )


class _MMLALayout(Layout):
    """A tsv or prompt file. A question can be added only as another utterance on a video that the file has."""

    def question_of_each_row(self) -> list[Question]:
        if len(self.parts) == 1:
            return self.questions
        by_video = defaultdict[str, deque[Question]](deque)
        for question in self.questions:
            by_video[question.videos[0]].append(question)
        return [by_video[_video(self.header, row)].popleft() for row in self.rows]

    def revise(self, row: Row, old: Question, new: Question) -> None:
        utterance = self._address(row, _USER, self.header.column("query", "utterance", "text"))
        label = self._address(row, _ASSISTANT, self.header.column("response") or _label_column(self.header))
        revise_utterance(old, new, utterance, label)

    def prepare_new_row(self, row: Row, old: Question, new: Question) -> bool:
        if type(row.get("id")) is int and "conversations" in self.header:
            row["id"] = next(self._unused_ids)
        return new.videos == old.videos and new.kind is Kind.LABEL and quoted_words(new) is not None

    def _address(self, row: Row, speakers: tuple[str, ...], column: str) -> CellAddress:
        """Returns where one side's turn is in the row's conversation, or if it has none, the row's cell in `column`."""
        turn = _first_turn(as_list(row.get(self.header.column("conversations"))), speakers)
        if turn is None:
            return row, column
        return turn, "value" if "value" in turn else "content"

    @cached_property
    def _unused_ids(self) -> Iterator[int]:
        return count(max(row["id"] for row in self.rows if type(row.get("id")) is int) + 1)
