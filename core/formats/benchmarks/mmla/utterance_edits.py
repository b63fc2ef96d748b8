"""The layouts of MMLA's files and of the tables that it was made from. A row holds an utterance and its label."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import count

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.layout import Layout
from cuelens.core.formats.tables.table import Header, Row, Table, cell_text
from cuelens.core.json_files import listed
from cuelens.core.records import Kind, Question

from . import reader, source_tables

_QUOTED = re.compile(r"“(.*)”[^“”]*", re.S)
_LABELS = re.compile(r"(?<=are: \[)[^\]]*")

Place = tuple[Row, str]  # an object, and a key of it


class MMLA(Layout):
    def read(self) -> list[Contents]:
        return reader.read(self.table)

    def owners(self) -> list[Question]:
        if len(self.parts) == 1:
            return self.questions
        header, by_video = Header(self.table.columns), defaultdict[str, deque[Question]](deque)
        for question in self.questions:
            by_video[question.videos[0]].append(question)
        return [by_video[reader.video_of(header, row)].popleft() for row in self.rows]

    def revise(self, row: Row, old: Question, new: Question) -> None:
        asked = _turn(row, self.column("query", "utterance", "text"), self.column("conversations"), "human", "user")
        gold = self.column("response") or reader.label_column(Header(self.table.columns))
        gold = gold if gold in self.table.columns else self.column(gold)
        _revise(old, new, asked, _turn(row, gold, self.column("conversations"), "gpt", "assistant"))

    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        if type(row.get("id")) is int and self.column("conversations"):
            row["id"] = next(self._row_numbers)
        return new.videos == old.videos and new.kind is Kind.LABEL and _words(new) is not None

    @cached_property
    def _row_numbers(self) -> Iterator[int]:
        return count(max(row["id"] for row in self.rows if type(row.get("id")) is int) + 1)


class SourceTable(Layout):
    """MELD's, MIntRec's and AnnoMI's. A row is a line of a script, so none can be added."""

    def read(self) -> list[Contents]:
        return source_tables.read(self.table)

    def owners(self) -> list[Question]:
        if not self.column("interlocutor"):
            return self.questions
        header = Header(self.table.columns)
        by_place = {tuple(map(int, question.id.split("_")[1:])): question for question in self.questions}
        return [by_place[source_tables.annomi_place(header, row)] for row in self.rows]

    def revise(self, row: Row, old: Question, new: Question) -> None:
        role = cell_text(row.get(self.column("interlocutor"))).strip().lower()
        label = self.column(source_tables.ANNOMI_LABELS.get(role, "emotion"), "label")
        # What a named annotator said is not ours to change.
        gold = ({} if self.column("annotator_id") else row, label)
        _revise(old, new, (row, self.column("utterance", "utterance_text", "text")), gold)

    def adopt(self, row: Row, old: Question, new: Question) -> bool:
        return False


class MUStARD(SourceTable):
    def __init__(self, table: Table, mapping: Mapping[str, str]) -> None:
        super().__init__(table, mapping)
        self.rows = list(table.whole.values())

    def read(self) -> list[Contents]:
        return source_tables.read_mustard(self.table)

    def revise(self, row: Row, old: Question, new: Question) -> None:
        _revise(old, new, (row, "utterance"), ({}, ""))
        if new.references[:1] in (("sarcastic",), ("sincere",)):
            row["sarcasm"] = new.references[0] == "sarcastic"


def _turn(row: Row, column: str, conversations: str, *speakers: str) -> Place:
    turns = [turn for turn in listed(row.get(conversations)) if isinstance(turn, dict)]
    said = next((turn for turn in turns if (turn.get("from") or turn.get("role")) in speakers), None)
    return (said, "value" if "value" in said else "content") if said else (row, column)


def _words(question: Question) -> str | None:
    found = _QUOTED.fullmatch(question.text)
    return found[1] if found else None


def _revise(old: Question, new: Question, asked: Place, gold: Place) -> None:
    if new.kind is not Kind.LABEL:
        return
    if new.text != old.text and (words := _words(new)) is not None:
        _change(asked, lambda prompt: _reworded(prompt, _words(old) or "", words))
    if new.options != old.options:
        _change(asked, lambda prompt: _LABELS.sub(lambda _: ", ".join(text for _, text in new.options), prompt))
    if new.references != old.references:
        _change(gold, lambda was: _relabelled(was, "".join(new.references[:1])))


def _change(place: Place, change: Callable[[str], str]) -> None:
    holder, key = place
    holder[key] = change(cell_text(holder.get(key)))


def _reworded(prompt: str, old: str, new: str) -> str:
    before, mark, after = prompt.partition(reader.WORDS)
    if mark:
        return before + mark + (after.replace(old, new, 1) if old else f" {new}{after}")
    return prompt.replace(old, new, 1) if old and old in prompt else new


def _relabelled(gold: str, label: str) -> str:
    """After the same prefix, and with a capital if the old label had one."""
    task, colon, was = gold.rpartition(":")
    space = was[: len(was) - len(was.lstrip())]
    return task + colon + space + (label.capitalize() if was.strip()[:1].isupper() else label)
