"""Turns what the user wants asked, judged or estimated into tasks for the queue."""

import base64
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cuelens.core.answer import Answer
from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.message import AT_ONCE, TIMEOUT
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.scoring.default_judge.equivalence import DEFAULT_MODEL
from cuelens.core.study import Study, operations
from cuelens.core.text import count_of
from cuelens.core.workers import downloads
from cuelens.core.workers.progress import ProgressReporter
from cuelens.viewers.common.settings import SavedSettings
from cuelens.viewers.state.model_queue import ModelQueue, ModelTask, Steps
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.dialogs.progress import run_with_progress
from cuelens.widgets.dialogs.prompts import ask_confirmation

if TYPE_CHECKING:
    from cuelens.core.estimating.options import EstimateOptions
    from cuelens.core.inference.runner import ModelRunner


@dataclass
class ModelPreferences:
    """What comes back on reopening. Leave to run remote code does not."""

    server: str = ""
    at_once: int = AT_ONCE
    timeout: float = TIMEOUT
    max_tokens: int = 0  # 0 raises the limit as needed
    judge_max_tokens: int = 0
    judge: str = ""  # empty for the default
    judge_on_server: bool = False
    rubric: str | None = None
    detector: str = ""  # likewise empty for the defaults
    whisper: str = ""
    weights: str = ""


class Asker(QObject):
    changed = Signal()  # the preferences, the adapter or `trusted`
    batches_changed = Signal()  # which batches are unfinished, and so should be saved

    def __init__(self, selection: Selection, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.queue = ModelQueue(selection.study.path, self)
        self.preferences = ModelPreferences()
        self.adapters: dict[str, str] = {}  # by model
        self.trusted: set[str] = set()  # the models whose own code may run
        self._fetchable: set[object] = set()
        self._orders: list[dict[str, Any]] = []
        self.queue.changed.connect(self._note_unfinished_batches)

    def save_settings(self, saved: SavedSettings) -> None:
        saved.general["asking"] = asdict(self.preferences)
        saved.general["adapters"] = {name: adapter for name, adapter in self.adapters.items() if adapter}
        saved.of_study("batches")["orders"] = self._orders

    def restore_settings(self, saved: SavedSettings) -> None:
        with suppress(TypeError):
            self.preferences = ModelPreferences(**saved.general.get("asking", {}))
        self.adapters = dict(saved.general.get("adapters", {}))
        self.changed.emit()
        for order in list(saved.of_study("batches").get("orders", ())):
            self.offer_again(order)

    def _note_unfinished_batches(self) -> None:
        tasks = self.queue.tasks
        orders = [task.order for task in tasks if task.order and (task.is_open or task.state == "interrupted")]
        if orders != self._orders:
            self._orders = orders
            self.batches_changed.emit()

    def model_named(self, name: str) -> Model:
        if self.preferences.server:
            return Model(name, server=self.preferences.server)
        return Model(name, self.adapters.get(name, ""), name in self.trusted)

    def ask(self, setup: Setup, row: int, title: str) -> ModelTask:
        def steps(study: Study, runner: "ModelRunner", reporter: ProgressReporter) -> Steps:
            from cuelens.core.inference.asking import ask

            yield ask(study, runner, setup, row, reporter)

        return self._add(ModelTask(title, steps, is_quick=True), setup.model)

    def try_again(self, original: Answer, setup: Setup, title: str) -> ModelTask:
        def steps(study: Study, runner: "ModelRunner", reporter: ProgressReporter) -> Steps:
            from cuelens.core.inference.tries import try_again

            yield try_again(study, runner, original, setup, reporter)

        return self._add(ModelTask(title, steps, is_quick=True), setup.model)

    def why_wrong(self, original: Answer, model: Model, title: str) -> ModelTask:
        def steps(study: Study, runner: "ModelRunner", reporter: ProgressReporter) -> Steps:
            from cuelens.core.inference.standard_tries import why_wrong

            yield from why_wrong(study, runner, original, model, reporter)

        return self._add(ModelTask(title, steps, is_quick=True), Setup(model).model)

    def ask_all(self, setup: Setup, rows: Sequence[int]) -> ModelTask:
        title = f"{setup.run_name}: {count_of(len(rows), 'question')}"
        return self.start({"title": title, "setup": setup.kept, "rows": _packed(rows)})

    def judge_all(self, model: Model, rubric: str | None, rows: Sequence[int]) -> ModelTask:
        title = f"Judge: the open answers to {count_of(len(rows), 'question')}"
        how = {"judge": asdict(model), "rubric": rubric, "max_tokens": self.preferences.judge_max_tokens or None}
        return self.start({"title": title, **how, "rows": _packed(rows)})

    def estimate(
        self, choices: "EstimateOptions", rows: Sequence[int], clips: str | int, *, again: bool, view: int | None = None
    ) -> ModelTask:
        """`clips` is the name of the one clip, or their number."""
        from cuelens.core.estimating.options import NOUNS

        what = clips if isinstance(clips, str) else count_of(clips, "clip")
        order = {"title": f"{NOUNS[choices.kind].capitalize()}: {what}", "estimate": asdict(choices.settled())}
        how = {"since": Study.now() if again else None, "view": view, "alone": isinstance(clips, str)}
        return self.start({**order, **how, "rows": _packed(rows)})

    def agree_to(self, choices: "EstimateOptions") -> None:
        """Finds its models, or has leave to download them, or raises."""
        from cuelens.core.estimating.options import NOUNS, download_size

        words = f"The models that find {NOUNS[choices.kind]} are not on this computer yet.\n\nDownload {{size}}?"
        self._agree(settled := choices.settled(), partial(download_size, settled), words)

    def start(self, order: dict[str, Any]) -> ModelTask:
        """A batch. What it has done already is skipped, so this also resumes one."""
        order.setdefault("made", Study.now())
        if "estimate" in order:
            from cuelens.core.estimating.options import EstimateOptions

            self.agree_to(EstimateOptions(**order["estimate"]))
            return self.queue.add(ModelTask(order["title"], _batch(order), is_pressing=order["alone"], order=order))
        kept = order["setup"]["model"] if "setup" in order else order["judge"]
        trusted = {Model(name).resolved.name for name in self.trusted}
        kept["remote_code"] &= Model(kept["name"]).resolved.name in trusted  # leave does not outlast the window
        model = Model(**kept)
        return self._add(
            ModelTask(order["title"], _batch(order), order=order),
            model if model.name or model.server else Model(DEFAULT_MODEL),
        )

    def offer_again(self, order: dict[str, Any]) -> None:
        """A batch that was under way when the window last closed."""
        self.queue.add(ModelTask(order["title"], _batch(order), order=order, state="interrupted"))

    def _add(self, task: ModelTask, model: Model) -> ModelTask:
        def size() -> int:
            if not downloads.models_installed():
                raise CueLensError(downloads.HOW_TO_INSTALL)
            return sum(file.size for file in downloads.missing(model))

        if not model.server:
            self._agree(
                model, size, f"{model.resolved.name} is not on this computer yet. Download {{size}} from the hub?"
            )
        self.queue.limits = self.preferences.at_once, self.preferences.timeout
        return self.queue.add(task)

    def _agree(self, models: object, size: Callable[[], int], question: str) -> None:
        """Raises Cancelled if something would have to be downloaded, and the user does not want that."""
        if models not in self._fetchable:
            needed = run_with_progress(self._window, "Looking for the model", lambda _: size())
            if needed and not ask_confirmation(
                self._window, "Download", question.replace("{size}", downloads.format_size(needed))
            ):
                raise Cancelled
            self._fetchable.add(models)


def _batch(order: dict[str, Any]) -> Callable[[Study, "ModelRunner", ProgressReporter], Steps]:
    def checked(study: Study, runner: "ModelRunner", reporter: ProgressReporter) -> Steps:
        def check() -> None:
            if operations.was_inverted_since(study.db, order["made"]):
                raise CueLensError("An import or a merge was undone after this batch was started. Start it anew.")

        check()
        with closing(steps(study, runner, reporter)) as work:
            for step in work:
                yield step
                check()

    def steps(study: Study, runner: "ModelRunner", reporter: ProgressReporter) -> Steps:
        from cuelens.core.inference.asking import ask_all
        from cuelens.core.inference.judging import judge_all

        rows = np.cumsum(np.frombuffer(zlib.decompress(base64.b64decode(order["rows"])), "<i4"))
        if "estimate" in order:
            yield from _estimates(order, rows.tolist(), study, runner, reporter)
            return
        with study.reading():
            own = rows[rows <= study.catalog.size].tolist()
        if "setup" in order:
            yield from ask_all(study, runner, Setup.restored(order["setup"]), own, reporter)
        else:
            judge, limit = Model(**order["judge"]), order.get("max_tokens")
            yield from judge_all(study, runner, judge, own, reporter, order["rubric"], max_tokens=limit)

    return checked


def _estimates(
    order: dict[str, Any], rows: list[int], study: Study, runner: "ModelRunner", reporter: ProgressReporter
) -> Steps:
    from cuelens.core.estimating.options import EstimateOptions
    from cuelens.core.estimating.study_clips import clips_to_estimate, estimate_clips

    how = {"view": order["view"], "since": order["since"], "is_watched": True}
    yield from estimate_clips(
        study, runner, EstimateOptions(**order["estimate"]), clips_to_estimate(study, rows), reporter, **how
    )


def _packed(rows: Sequence[int]) -> str:
    return base64.b64encode(zlib.compress(np.diff(rows, prepend=0).astype("<i4").tobytes())).decode()
