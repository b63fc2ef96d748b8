"""The state of showing one answer's evidence, which the timeline, the video, the body and the question all draw."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.evidence.records import Evidence, EvidenceKind
from cuelens.core.inference.model import Model
from cuelens.core.records import Outcome, VerdictSource
from cuelens.core.study import Study
from cuelens.viewers.common.threads import Job, WorkerThread

from .debugging import DebugState
from .review_cursor import ReviewCursor
from .scene import Scene
from .selection import Selection

if TYPE_CHECKING:
    from cuelens.core.evidence.display import EvidenceDisplay
    from cuelens.core.tracks.boxes import BoxTrack

VIDEO_KINDS = (EvidenceKind.REGIONS, EvidenceKind.PEOPLE, EvidenceKind.PARTS)  # one at a time is drawn on the video


class EvidenceState(QObject):
    """Holds the current evidence of the chosen answer, while evidence is shown. It reads nothing while it is hidden.

    Panes draw `display` if there is one. It follows the selection, the review cursor and the study by itself.
    """

    changed = Signal()  # anything that is shown
    loaded = Signal()  # `found` has been read
    mark_clicked = Signal(object)  # a DrawnMark, whose pictures the user wants to see

    def __init__(self, selection: Selection, scene: Scene, debugging: DebugState, review_cursor: ReviewCursor) -> None:
        super().__init__(selection)
        self._selection, self._scene = selection, scene
        self._debugging, self._review_cursor = debugging, review_cursor
        self.is_shown = False
        self.answer: Answer | None = None  # whose evidence is shown
        self.found: list[Evidence] | None = None  # by every model. It is None until it has been read
        self.problem = ""  # why it could not be read
        self.display: EvidenceDisplay | None = None
        self._wanted = ""  # empty for the answer given
        self._wants_reference = False
        self._model: Model | None = None
        self._video_kind: EvidenceKind | None = None
        self._held: Answer | None = None
        self._thread = WorkerThread(self, "evidence", reads_files=True)
        selection.selected.connect(self._follow_question)
        for signal in (selection.listed, review_cursor.changed, debugging.changed, scene.tracks_loaded):
            signal.connect(self.reload)
        scene.closed.connect(self._close)

    @property
    def chosen_answer(self) -> Answer | None:
        """The model's answer that the evidence key acts on, whether or not evidence is shown."""
        answers = self._selection.case.answers
        for answer in (self._held, self._debugging.original, self._review_cursor.answer):
            if answer and not answer.run.is_human and answer.question == self._selection.case.row:
                return next((now for now in answers.get(answer.run.row, ()) if now.repeat == answer.repeat), None)
        return next(iter(self._debugging.candidates), None)

    @property
    def video_kind(self) -> EvidenceKind | None:
        """The kind that is drawn on the video. Until the user chooses, it is the first that has an effect."""
        display, kinds = self.display, self.video_kinds
        if self._video_kind in kinds:
            return self._video_kind
        return next((kind for kind in kinds if display and display.strongest(kind)), next(iter(kinds), None))

    @property
    def video_kinds(self) -> list[EvidenceKind]:
        """The kinds that can be drawn on the video."""
        return [kind for kind in VIDEO_KINDS if self.display and kind in self.display.by_kind]

    @property
    def models(self) -> list[Model]:
        """The models that have made passes for the answer."""
        return sorted({evidence.setup.model for evidence in self.found or ()}, key=repr)

    @property
    def people(self) -> "dict[str, BoxTrack]":
        """The people in the picture that the model saw, by the names that their marks have."""
        from cuelens.core.evidence.body_masks import people_in_view

        scene = self._scene
        footage = scene.media.pictures.get(self.display.view, scene.media.first_footage) if self.display else None
        if self.display is None or footage is None:
            return {}
        return people_in_view(scene.tracks, scene.clip, self.display.view, footage.index.orientation)

    def show(self, answer: Answer | None = None, kind: EvidenceKind | None = None) -> None:
        """Shows the evidence of the chosen answer, or of this one until another question is selected.

        A `kind` of `VIDEO_KINDS` is the one to draw on the video. It measures nothing.
        """
        self.is_shown, self._held, self._video_kind = True, answer, kind or self._video_kind
        self.reload()
        self.changed.emit()

    def hide(self) -> None:
        self.is_shown, self._held = False, None
        self.reload()
        self.changed.emit()

    def show_for(self, wanted: str) -> None:
        """Shows the marks for GIVEN, REFERENCE or an option's key. An option holds only for this question."""
        from cuelens.core.evidence.marks import REFERENCE

        self._wanted, self._wants_reference = wanted, wanted == REFERENCE
        self._make_display()

    def draw_on_video(self, kind: EvidenceKind) -> None:
        self._video_kind = kind
        self.changed.emit()

    def show_model(self, model: Model | None) -> None:
        """Shows this model's passes where it has made any. None prefers the run's own model."""
        self._model = model
        self._make_display()

    def reload(self) -> None:
        """Reads the evidence again, off the window's thread. What belongs to another answer goes at once."""
        answer = self.chosen_answer if self.is_shown and not self._scene.blind else None
        is_same = is_same_answer(answer, self.answer)
        self.answer = answer
        if not is_same:
            self._thread.cancel()
            self.found, self.problem, self._model = None, "", None
            self._make_display()
        elif self.found and self._holding(self.found) != self.found:
            self._show(self.found)
        if answer:
            path = self._selection.study.path

            def read(_: Job) -> list[Evidence]:
                from cuelens.core.evidence.stored import current_evidence

                with Study(path) as study:
                    return current_evidence(study, answer)

            self._thread.submit(read, self._show, self._fail, keep_running=True)

    def _follow_question(self) -> None:
        self._held = None
        if not self._wants_reference:
            self._wanted = ""
        self.reload()

    def _holding(self, found: list[Evidence]) -> list[Evidence]:
        """Returns the evidence that holds for what is on screen, which may have edits that the study's file lacks."""
        if self.answer is None or self.answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE:
            return []
        return [evidence for evidence in found if evidence.question == self._selection.case.question]

    def _show(self, found: list[Evidence]) -> None:
        found = self._holding(found)
        if found != self.found or self.problem:
            self.found, self.problem = found, ""
            self._make_display()
        self.loaded.emit()

    def _fail(self, message: str) -> None:
        self.found, self.problem = [], message
        self._make_display()

    def _make_display(self) -> None:
        self.display = None
        if self.found:
            from cuelens.core.evidence.display import EvidenceDisplay
            from cuelens.core.evidence.marks import GIVEN

            try:
                self.display = EvidenceDisplay(self.found, self._wanted or GIVEN, self._model)
            except CueLensError:  # this question has no single reference
                self.display = EvidenceDisplay(self.found, GIVEN, self._model)
        self.changed.emit()

    def _close(self) -> None:
        self.is_shown = False
        self._thread.close()


def is_same_answer(answer: Answer | None, other: Answer | None) -> bool:
    """Returns whether two readings, perhaps from before and after a reload, are of one attempt, or both of none."""
    if answer is None or other is None:
        return answer is other
    return (answer.question, answer.run.uid, answer.key) == (other.question, other.run.uid, other.key)
