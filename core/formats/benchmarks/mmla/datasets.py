"""Describes MMLA's datasets, tells from a name which one is meant, and makes a question of each utterance."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from cuelens.core.formats.benchmarks.definitions import known_benchmarks, name_key
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Table
from cuelens.core.records import Kind, Option, Question

MMLA = "MMLA"


@dataclass(eq=False)
class MMLADataset:
    """One of MMLA's datasets, as resources/benchmarks/mmla.json lists it. Each has one task and one set of labels."""

    name: str
    task: str
    labels: list[str]
    ids: str = ".*"  # a pattern for the ids in its tsv files
    aliases: list[str] = field(default_factory=list)
    counts_as: dict[str, str] = field(default_factory=dict)  # the label that another word in a file stands for

    @cached_property
    def options(self) -> tuple[Option, ...]:
        return cells.label_options(self.labels)

    def label(self, gold: str) -> str:
        """Returns the label in a cell such as "joy", "Joy" or "emotion: joy"."""
        text = gold.rpartition(":")[2].strip().lower()
        return self._labels_by_key.get(name_key(self.counts_as.get(text, text)), text) if text else ""

    def question(self, name: str, video: str, words: str, gold: str, position: int | None = None) -> Question:
        """Returns the question about one utterance, whose `words` it quotes and whose label is in `gold`."""
        asking = f"What is the speaker's {self.task.replace('_', ' ')}?"
        task = known_benchmarks()[MMLA].task(self.task)
        return Question(
            name,
            f"“{words}” {asking}" if words else asking,
            Kind.LABEL,
            self.options,
            (label,) if (label := self.label(gold)) else (),
            task=self.task,
            group=task.group if task else "",
            fields={"utterance": words} if words else {},
            videos=(video,) if video else (),
            position=position,
        )

    def empty_contents(self, table: Table, file_format: str) -> Contents:
        """Returns the contents of a table of this dataset, for a reader to fill."""
        return Contents(table.path, file_format, table.unit, dataset=self.name, family=self.name, benchmark=MMLA)

    def extract_label(self, response: str) -> str:
        """Reads a reply by MMLA's rule: the one label that stands in it as a word, or else "unknown" or "multi"."""
        lowered = response.lower()
        labels = [label for label, pattern in self._patterns if label in lowered and pattern.search(lowered)]
        if len(labels) == 1:
            return labels[0]
        return "multi" if labels else "unknown"

    @cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(label, re.compile(rf"(?<!\w){re.escape(label)}(?!\w)")) for label in self.labels]

    @cached_property
    def _labels_by_key(self) -> dict[str, str]:
        return {name_key(label): label for label in self.labels}


@cache
def mmla_datasets() -> dict[str, MMLADataset]:
    """Returns all of MMLA's datasets, by name."""
    return {entry["name"]: MMLADataset(**entry) for entry in known_benchmarks()[MMLA].data["datasets"]}


def task_named(text: str) -> str:
    """Returns MMLA's name for a task, or an empty string if it has no such task."""
    task = known_benchmarks()[MMLA].task(text)
    return task.name if task else ""


def dataset_in_name(name: str, task: str = "") -> MMLADataset | None:
    """Returns the dataset that a video's, file's or folder's name starts with.

    If `task` is not that dataset's, it picks among those with the same videos: MELD's dialogue acts are MELD-DA's.
    """
    pattern, by_name = _dataset_names()
    prefix = pattern.match(name)
    dataset = by_name[prefix[0].casefold()] if prefix else None
    if dataset and task and dataset.task != task:
        relatives = (other for other in mmla_datasets().values() if other.name.startswith(dataset.name))
        return next((other for other in relatives if other.task == task), None)
    return dataset


def dataset_in_path(path: Path, task: str = "") -> MMLADataset | None:
    """Returns the dataset that a file's name starts with, or else the name of one of the two folders above it."""
    names = (path.name, *reversed(path.parent.parts[-2:]))
    return next(filter(None, (dataset_in_name(name, task) for name in names)), None)


def split_in_path(path: Path) -> str:
    """Returns the split that a file's name gives: "train", "dev", "test", or an empty string."""
    match = re.search(r"(?<![a-z])(train|dev|val(?:id(?:ation)?)?|test)(?![a-z])", path.stem.lower())
    if match is None:
        return ""
    return "dev" if match[1].startswith("val") else match[1]


@cache
def _dataset_names() -> tuple[re.Pattern[str], dict[str, MMLADataset]]:
    by_name = {
        name.casefold(): dataset for dataset in mmla_datasets().values() for name in (dataset.name, *dataset.aliases)
    }
    longest_first = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    return re.compile(rf"({longest_first})(?![A-Za-z0-9])", re.I | re.A), by_name
