"""The queue of work for models. It runs off the window's thread, an answer at a time."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from cuelens.core.errors import Cancelled
from cuelens.core.study import Study
from cuelens.core.workers.progress import ProgressReporter
from cuelens.viewers.common.threads import Job, WorkerThread

if TYPE_CHECKING:
    from cuelens.core.inference.runner import ModelRunner

Steps = Generator[object, None, None]
_ENDED = object()
_KEPT_WARNINGS = 20


@dataclass(eq=False)
class ModelTask:
    title: str
    steps: Callable[[Study, "ModelRunner", ProgressReporter], Steps]  # each item is something that has been stored
    is_quick: bool = False  # the user is waiting for it, so it goes between a batch's answers
    is_pressing: bool = False  # a batch that goes before the others
    order: dict[str, Any] | None = None  # what a batch needs to be started again, as JSON
    state: str = "waiting"  # then "running", and "done", "failed" or "cancelled"; or "interrupted"
    status: str = ""
    text: str = ""  # the reply so far
    download: tuple[int, int] | None = None
    done: int = 0
    total: int = 0
    share: float = 0.0  # of the item that is under way
    seconds: float = 0.0  # spent since its first answer began
    warnings: list[str] = field(default_factory=list)
    warned: int = 0
    running: Steps | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def seconds_left(self) -> float | None:
        return self.seconds / self.done * (self.total - self.done) if self.done else None


class ModelQueue(QObject):
    changed = Signal(object)  # a task
    stored = Signal(object, object)  # a task, and what it has stored

    def __init__(self, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: list[ModelTask] = []
        self.limits: tuple[int, float] | None = None  # requests at once, and their time-out
        self.path = path
        self._worker = WorkerThread(self, "models")
        self._job: Job | None = None
        self._since = 0.0
        self._study: Study | None = None  # these two belong to the worker's thread
        self._engines: ModelRunner | None = None

    def add(self, task: ModelTask) -> ModelTask:
        self.tasks.append(task)
        self.changed.emit(task)
        self._next()
        return task

    def cancel(self, task: ModelTask) -> None:
        if task.is_open:
            task.state = "cancelled"
            self.changed.emit(task)
            self._next()

    def forget(self, task: ModelTask) -> None:
        self.cancel(task)
        if task in self.tasks:
            self.tasks.remove(task)
        self.changed.emit(task)

    def close(self) -> None:
        def release() -> None:
            for task in self.tasks:
                if task.running:
                    task.running.close()
            if self._engines:
                self._engines.close()
            if self._study:
                self._study.close()

        self._worker.close(release)

    def _next(self) -> None:
        waiting = (task for task in self.tasks if task.is_open)
        task = min(waiting, key=lambda task: (not task.is_quick, not task.is_pressing), default=None)
        if task and not self._worker.busy:
            task.state, self._since = "running", time.monotonic()
            self.changed.emit(task)
            self._worker.submit(partial(self._step, task), partial(self._stepped, task), partial(self._failed, task))

    def _step(self, task: ModelTask, job: Job) -> object:
        from cuelens.core.inference.runner import ModelRunner

        self._job = job
        self._study, self._engines = self._study or Study(self.path), self._engines or ModelRunner()
        if self.limits:
            self._engines.at_once, self._engines.timeout = self.limits
        task.running = task.running or task.steps(self._study, self._engines, self._watch(task))
        try:
            return next(task.running, _ENDED)
        except Cancelled:
            return _ENDED

    def _watch(self, task: ModelTask) -> ProgressReporter:
        def post(kind: str, content: Any) -> None:
            assert self._job
            self._job.post(partial(self._hear, task, kind, content))

        return ProgressReporter(
            post,
            lambda: not task.is_open or (self._job is not None and self._job.cancelled()),
            partial(post, "warning"),
            lambda *counts: post("progress", counts),
        )

    def _hear(self, task: ModelTask, kind: str, content: Any) -> None:
        if not task.is_open:
            return
        if kind == "text":
            task.text += content
        elif kind == "status":
            task.status, task.text, task.download = content, "", None
        elif kind == "share":
            task.share = content
        elif kind == "download":
            task.download = content[0], content[1]
        elif kind == "warning":
            task.warnings, task.warned = [*task.warnings, content][:_KEPT_WARNINGS], task.warned + 1
        else:
            (task.done, task.total), task.share = content, 0.0
            task.seconds += (time.monotonic() - self._since) * bool(task.done)
            self._since = time.monotonic()
        self.changed.emit(task)

    def _stepped(self, task: ModelTask, item: object) -> None:
        if item is not _ENDED:
            self.stored.emit(task, item)
        elif task.is_open:
            task.state = "done"
        self._ended_a_step(task)

    def _failed(self, task: ModelTask, message: str) -> None:
        if task.is_open:
            task.state, task.status = "failed", message
        self._ended_a_step(task)

    def _ended_a_step(self, task: ModelTask) -> None:
        self.changed.emit(task)
        self.tasks = [own for own in self.tasks if own.is_open or not own.is_quick]
        self._next()
