"""Measures the shown answer's evidence from the window: chooses the model, and knows what is left to do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer
from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.evidence.records import Evidence, EvidenceKind
from cuelens.core.inference.backends import RequestLimits, backend_of, describe_model, resolve_model
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.suggestions import suggestion_named
from cuelens.core.study import Study
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.hardware import this_machine
from cuelens.viewers.common.threads import STEP_SECONDS, Job, WorkerThread
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.evidence import VIDEO_KINDS, EvidenceState, is_same_answer
from cuelens.viewers.state.model_queue import ModelTask
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.asking.ask_card import AskCard
from cuelens.widgets.asking.asker import Asker, EvidenceTask


class WorkLeft(NamedTuple):
    """What is not measured yet of the shown answer."""

    kinds: Sequence[EvidenceKind] = ()  # that can be measured
    forecast: str = ""  # for those
    obstacles: Sequence[str] = ()  # why the others cannot


class EvidenceMeasurer(QObject):
    """Acts on the evidence keys. It measures the answer that the evidence state has, through the queue."""

    changed = Signal()  # `task`, `problem` or `left`
    failed_unseen = Signal(str)  # a measurement has failed whose answer is no longer shown

    def __init__(
        self,
        evidence: EvidenceState,
        selection: Selection,
        scene: Scene,
        debugging: DebugState,
        asker: Asker,
        ask_card: AskCard,
    ) -> None:
        super().__init__(evidence)
        self.evidence, self._ask_card = evidence, ask_card
        self._selection, self._scene, self._debugging, self._asker = selection, scene, debugging, asker
        self.problem = ""  # why the last measurement of the shown answer did not start or end, or what it skipped
        self.left: WorkLeft | None = None  # None until it has been worked out
        self._answer: Answer | None = None  # that those two are about
        self._planned_for: object = None
        self._measures_if_missing = False
        self._thread = WorkerThread(self, "forecast", reads_files=True)
        evidence.changed.connect(self._follow_answer)
        evidence.loaded.connect(self._follow_loading)
        for signal in (asker.changed, ask_card.model.currentTextChanged):
            signal.connect(self._plan)
        asker.queue.changed.connect(self._follow_task)
        asker.queue.stored.connect(self._follow_stored)
        scene.closed.connect(self._thread.close)

    @property
    def task(self) -> EvidenceTask | None:
        """The first task that is measuring the shown answer, or waits to."""
        tasks = (task for task in self._asker.queue.tasks if isinstance(task, EvidenceTask) and task.is_open)
        return next((task for task in tasks if is_same_answer(task.original, self.evidence.answer)), None)

    @property
    def typed_model(self) -> Model:
        """The model in the Ask card, which is where the user chooses a stand-in."""
        return self._ask_card.chosen

    @property
    def model(self) -> Model:
        """The model to measure with: the one whose evidence is shown, or the run's own, or else the Ask card's.

        A study may come from anyone, so it never chooses a model that runs elsewhere, nor one that runs its own code.
        """
        from cuelens.core.inference.tries import original_model

        typed, answer, preferences = self.typed_model, self.evidence.answer, self._asker.preferences
        model = self.evidence.display.model if self.evidence.display else None
        if model is None and answer and not (self._debugging.active or preferences.server or preferences.backend):
            model = original_model(self._selection.study, answer)
        if model is None or not backend_of(model).is_local or _is_too_large(model):
            return typed
        return replace(model, remote_code=model.name in self._asker.trusted)

    def toggle(self) -> None:
        """Shows the chosen answer's evidence, or hides it. If it has none, this measures it."""
        evidence = self.evidence
        if not evidence.is_shown:
            evidence.show()
            self._measures_if_missing = True
        elif evidence.found == [] and not (self.task or self.problem or (self.left and not self.left.kinds)):
            self.measure()
        else:
            evidence.hide()

    def measure_or_cancel(self) -> None:
        if task := self.task:
            self._asker.queue.cancel(task)
        else:
            self.measure()

    def measure(self, kinds: Sequence[EvidenceKind] = (), model: Model | None = None, *, again: bool = False) -> None:
        """Shows the evidence, and measures these kinds, or else those that are left. Stored passes are kept."""
        evidence = self.evidence
        if not evidence.is_shown:
            evidence.show()
        if (answer := evidence.answer) is None or (question := self._selection.case.question) is None:
            return
        kinds = kinds or self._kinds_left(answer, model)
        model, self.problem, self._measures_if_missing = model or self.model, "", False
        try:
            if kinds:
                self._asker.measure_evidence(answer, model, f"Evidence for {question.id}", kinds, again=again)
            evidence.show_model(resolve_model(model))
            if len(kinds) == 1 and kinds[0] in VIDEO_KINDS:
                evidence.draw_on_video(kinds[0])
        except Cancelled:
            self.problem = f"{describe_model(model).short_name} was not downloaded, so nothing was measured."
        except CueLensError as error:
            self.problem = str(error)
        self.changed.emit()

    def _kinds_left(self, answer: Answer, model: Model | None = None) -> list[EvidenceKind]:
        """Returns the usual kinds and those begun, less those that this model, or else the shown one, has finished."""
        from cuelens.core.evidence.series import usual_kinds

        display = self.evidence.display
        model = resolve_model(model) if model else display.model if display else None
        begun = {each.kind: each for each in self.evidence.found or () if each.setup.model == model}
        kinds = (kind for kind in EvidenceKind if kind in begun or kind in usual_kinds(answer))
        return [kind for kind in kinds if not (kind in begun and begun[kind].is_complete)]

    def _follow_answer(self) -> None:
        if not is_same_answer(self._answer, self.evidence.answer):
            self._thread.cancel()
            self._answer, self.problem, self.left, self._planned_for = self.evidence.answer, "", None, None
            self._measures_if_missing = False
        self._plan()

    def _follow_loading(self) -> None:
        if self.evidence.found or self.task:
            self._measures_if_missing = False
        self._plan()

    def _follow_stored(self, _task: ModelTask, stored: object) -> None:
        if isinstance(stored, Evidence) and is_same_answer(stored.original, self.evidence.answer):
            self.evidence.reload()

    def _follow_task(self, task: ModelTask) -> None:
        if not isinstance(task, EvidenceTask):
            return
        failure = task.status if task.state == "failed" else ""
        if is_same_answer(task.original, self.evidence.answer):
            if not task.is_open:
                self.problem, self.left, self._planned_for = " ".join([failure, *task.warnings]).strip(), None, None
                self.evidence.reload()
            self.changed.emit()
        elif failure:
            self.failed_unseen.emit(f"{task.title}: {failure}")

    def _plan(self) -> None:
        """Works out what is left, off the window's thread. That loads no model, and sends nothing."""
        answer, found = self.evidence.answer, self.evidence.found
        if answer is None or found is None or self.task or self._scene.plain:
            return
        model, kinds, case = self.model, self._kinds_left(answer), self._selection.case
        planned_for = found, model, kinds, case.question, case.clip, self._scene.tracks
        if planned_for != self._planned_for:
            self._planned_for = planned_for
            limits = RequestLimits(at_once=self._asker.preferences.at_once)
            work = partial(_work_left, self._selection.study.path, limits, answer, model, kinds)
            self._thread.submit(
                work, self._show_left, lambda cause: self._show_left(WorkLeft(obstacles=[cause])), after=STEP_SECONDS
            )

    def _show_left(self, left: WorkLeft) -> None:
        """The key measures only now, so that the time is on screen before anything is downloaded or sent."""
        measures, self._measures_if_missing, self.left = self._measures_if_missing, False, left
        self.changed.emit()
        if measures and left.kinds:
            self.measure()


def _work_left(
    path: Path, limits: RequestLimits, answer: Answer, model: Model, kinds: Sequence[EvidenceKind], _job: Job
) -> WorkLeft:
    from cuelens.core.evidence.series import EvidenceSeries

    if not kinds:
        return WorkLeft()
    with Study(path) as study, ModelRunner(limits) as runner:
        try:
            series = EvidenceSeries(study, answer, model, kinds)
        except MissingInput as error:
            return WorkLeft(obstacles=[str(error)])
        possible = [kind for kind in kinds if kind not in series.skipped]
        return WorkLeft(possible, series.forecast(runner).words, list(dict.fromkeys(series.skipped.values())))


def _is_too_large(model: Model) -> bool:
    suggestion = suggestion_named(model.name)
    return suggestion is not None and suggestion.memory_needed(this_machine()) > this_machine().memory
