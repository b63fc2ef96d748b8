"""MMLA's datasets, and the question that each of their utterances becomes."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from cuelens.core.formats.benchmarks.definitions import known_benchmarks, name_key
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Table
from cuelens.core.records import Kind, Option, Question
from cuelens.core.text import parse_path

NAME = "MMLA"
_VIDEO = re.compile(r"\.(mp4|avi|mkv|webm|mov|flv)$", re.I)


@dataclass(eq=False)
class MMLADataset:
    """One of MMLA's datasets."""

    name: str
    task: str
    labels: list[str]
    ids: str = ".*"  # a pattern for the ids in its tsv files
    aliases: list[str] = field(default_factory=list)
    counts_as: dict[str, str] = field(default_factory=dict)

    @cached_property
    def options(self) -> tuple[Option, ...]:
        return cells.labels(self.labels)

    def label(self, gold: str) -> str:
        """The label in "joy", "Joy" or "emotion: joy"."""
        text = gold.rpartition(":")[2].strip().lower()
        return self._by_spelling.get(name_key(self.counts_as.get(text, text)), text) if text else ""

    def question(self, name: str, video: str, words: str, gold: str, position: int | None = None) -> Question:
        asks = f"What is the speaker's {self.task.replace('_', ' ')}?"
        task = known_benchmarks()[NAME].task(self.task)
        return Question(
            name,
            f"“{words}” {asks}" if words else asks,
            Kind.LABEL,
            self.options,
            (label,) if (label := self.label(gold)) else (),
            task=self.task,
            group=task.group if task else "",
            fields={"utterance": words} if words else {},
            videos=(video,) if video else (),
            position=position,
        )

    def contents(self, table: Table, taken_for: str = NAME) -> Contents:
        return Contents(table.path, taken_for, table.unit, dataset=self.name, family=self.name, benchmark=NAME)

    def read_as_authors(self, response: str) -> str:
        """The one label that stands in the reply as a word of its own, or else "unknown" or "multi"."""
        lowered = response.lower()
        found = [label for label, pattern in self._patterns if label in lowered and pattern.search(lowered)]
        return found[0] if len(found) == 1 else "multi" if found else "unknown"

    @cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(label, re.compile(rf"(?<!\w){re.escape(label)}(?!\w)")) for label in self.labels]

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {name_key(label): label for label in self.labels}


@cache
def sources() -> dict[str, MMLADataset]:
    return {entry["name"]: MMLADataset(**entry) for entry in known_benchmarks()[NAME].data["datasets"]}


def task_named(text: str) -> str:
    task = known_benchmarks()[NAME].task(text)
    return task.name if task else ""


def stem_of(video: str) -> str:
    return _VIDEO.sub("", parse_path(video).name)


def named_by(text: str, task: str = "") -> MMLADataset | None:
    """The dataset that a video's, file's or folder's name starts with. MELD's dialogue acts are MELD-DA's."""
    start = _prefixes()[0].match(text)
    found = _prefixes()[1][start[0].casefold()] if start else None
    if found and task and found.task != task:
        return next((s for s in sources().values() if s.task == task and s.name.startswith(found.name)), None)
    return found


def named_in(path: Path, task: str = "") -> MMLADataset | None:
    return next(filter(None, (named_by(part, task) for part in (path.name, *path.parent.parts[:-3:-1]))), None)


def split_of(path: Path) -> str:
    """ "train", "dev", "test", or nothing."""
    found = re.search(r"(?<![a-z])(train|dev|val(?:id(?:ation)?)?|test)(?![a-z])", path.stem.lower())
    return ("dev" if found[1].startswith("val") else found[1]) if found else ""


@cache
def _prefixes() -> tuple[re.Pattern[str], dict[str, MMLADataset]]:
    by_name = {name.casefold(): source for source in sources().values() for name in (source.name, *source.aliases)}
    longest_first = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    return re.compile(rf"({longest_first})(?![A-Za-z0-9])", re.I | re.A), by_name
