"""What is known of each benchmark, from resources/benchmarks: its tasks, groups, labels and published scores."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from cuelens.core.records import Question
from cuelens.resources import FOLDER, load_json

_LEAST_SHARE = 0.98


@dataclass(frozen=True)
class BenchmarkTask:
    name: str
    group: str
    whole_video: bool  # its questions' times are ignored
    human: float | None
    group_human: float | None


class Benchmark:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.name: str = data["name"]
        self.average: str = data.get("average", "question")  # or the mean of its tasks, or of its datasets
        # One over a task's mean number of options, in place of the mean of one over each number.
        self.chance_from_mean_options: bool = data.get("chance_from_mean_options", False)

    def task(self, name: str) -> BenchmarkTask | None:
        return self._tasks.get(name_key(name))

    def grouped(self, question: Question) -> Question:
        """The question with its task's group, unless its file gave it one."""
        task = self.task(question.task)
        return replace(question, group=task.group) if task and not question.group else question

    def is_published(self, dataset_size: int) -> bool:
        """Whether a dataset in this layout has the paper's number of questions, but for a few that may be lost.

        The layout alone says little, since people write their own questions in it.
        """
        size: int = self.data.get("questions", 0)
        return 0 < _LEAST_SHARE * size <= dataset_size <= size

    def published_human(self, task_name: str) -> tuple[float, str] | None:
        """People's score in the paper, and on what: the task, or else its group, or else the whole benchmark."""
        task = self.task(task_name)
        scores = [(task.human, task_name), (task.group_human, task.group)] if task else []
        return next(((score, on) for score, on in [*scores, (self.data.get("human"), self.name)] if score), None)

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
    found = (Benchmark(load_json(f"benchmarks/{path.name}")) for path in sorted(FOLDER.glob("benchmarks/*.json")))
    return {benchmark.name: benchmark for benchmark in found}


@cache
def name_key(name: str) -> str:
    """A task's or dataset's name for comparing."""
    return re.sub(r"[\W_]+", "", name.casefold().replace("&", "and"))
