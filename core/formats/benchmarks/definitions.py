"""Loads what is known of each benchmark from resources/benchmarks: its tasks, groups, labels and published scores."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from cuelens.core.records import Question
from cuelens.resources import FOLDER, load_json

_MIN_SHARE = 0.98  # of its questions that a copy of a benchmark must have


@dataclass(frozen=True)
class BenchmarkTask:
    """One of a benchmark's tasks, as its paper describes it."""

    name: str
    group: str
    whole_video: bool  # its questions' times are ignored
    human: float | None  # people's published score on the task
    group_human: float | None  # and on its group


class Benchmark:
    """One file of resources/benchmarks. `data` is the file's object, for keys that only one reader needs."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.name: str = data["name"]
        self.average: str = data.get("average", "question")  # or the mean of its tasks, or of its datasets
        # Whether chance is one over a task's mean number of options, in place of the mean of one over each number.
        self.chance_from_mean_options: bool = data.get("chance_from_mean_options", False)

    def task(self, name: str) -> BenchmarkTask | None:
        """Returns the task with this name or alias, however it is spelt."""
        return self._tasks.get(name_key(name))

    def with_group(self, question: Question) -> Question:
        """Returns the question with its task's group, unless its file gave it one."""
        task = self.task(question.task)
        return replace(question, group=task.group) if task and not question.group else question

    def is_published(self, dataset_size: int) -> bool:
        """Returns whether a dataset in this format has the paper's number of questions, but for a few lost ones.

        The format alone says little, since people write their own questions in it.
        """
        size: int = self.data.get("questions", 0)
        return 0 < _MIN_SHARE * size <= dataset_size <= size

    def published_human(self, task_name: str) -> tuple[float, str] | None:
        """Returns people's score in the paper, and what it is for: the task, or else its group, or the benchmark."""
        task = self.task(task_name)
        scores = [(task.human, task_name), (task.group_human, task.group)] if task else []
        scores.append((self.data.get("human"), self.name))
        return next(((score, scope) for score, scope in scores if score), None)

    @cached_property
    def _tasks(self) -> dict[str, BenchmarkTask]:
        return {
            name_key(name): BenchmarkTask(
                task["name"], group["name"], group.get("whole_video", False), task.get("human"), group.get("human")
            )
            for group in self.data.get("groups", ())
            for task in group["tasks"]
            for name in (task["name"], *task.get("aliases", ()))
        }


@cache
def known_benchmarks() -> dict[str, Benchmark]:
    """Returns every benchmark in resources/benchmarks, by name."""
    paths = sorted(FOLDER.glob("benchmarks/*.json"))
    benchmarks = (Benchmark(load_json(f"benchmarks/{path.name}")) for path in paths)
    return {benchmark.name: benchmark for benchmark in benchmarks}


@cache
def name_key(name: str) -> str:
    """Returns a task's or dataset's name for comparing, with only its letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", name.casefold().replace("&", "and"))
