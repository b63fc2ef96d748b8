"""The row of cards that replaces the runs' answers while debugging: the original answer, and each of its tries."""

from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMessageBox, QScrollArea, QWidget

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Clip
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import clear_layout, escape_markup, label, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.playback.frames import to_image
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.evidence import is_same_answer
from cuelens.viewers.state.model_queue import ModelQueue
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.answers.reply_extras import ReplyExtras

from .asker import EvidenceTask
from .given_dialog import GivenDialog
from .try_cards import ObservedCard, TryCard

_THUMBNAIL_HEIGHT = 76  # device pixels, which is 38 points on a 2x screen
_HINT = "Change one thing on the left and ask again (A), or press Y for “Why wrong?”."


class TriesRow(QScrollArea):
    """Holds the cards, which follow the debug state, and their thumbnails, which it makes off the window's thread."""

    promoted = Signal(object)  # the run

    def __init__(self, selection: Selection, debugging: DebugState, extras: ReplyExtras, queue: ModelQueue) -> None:
        super().__init__(widgetResizable=True)
        self._selection = selection
        self._debugging = debugging
        self._extras, self._queue = extras, queue
        self._thread = WorkerThread(self, "pictures")
        self._conclusions_thread = WorkerThread(self, "conclusions", reads_files=True)
        self._concluded_from: object = None  # the answer and the tries that its sentences are about
        self._thumbnails: dict[Hashable, list[QImage]] = {}
        self._shown: object = None  # what the cards were made from
        self.cards: list[TryCard] = []
        self.observed = ObservedCard()
        self._row = row()
        inside = QWidget()
        inside.setObjectName("clear")
        inside.setLayout(row(self.observed, self._row, None))
        self.setWidget(inside)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        debugging.changed.connect(self._refresh)
        debugging.marked.connect(self._mark_chosen)
        selection.listed.connect(self._load_conclusions)  # that follows whatever is written to the study
        queue.changed.connect(self._title_conclusions)

    def show_given(self, answer: Answer | None = None) -> None:
        """Shows what the model was given for this answer, or else for the chosen try or the original."""
        answer = answer or self._debugging.chosen or self._debugging.original
        if answer:
            GivenDialog(self._selection.study.path, answer, self._selection.case.clip, self).show()

    def step(self, by: int) -> None:
        """Chooses the try that is this many cards to the right. The newest is on the left."""
        if tries := self._debugging.tries:
            chosen = self._debugging.chosen
            self._debugging.choose(tries[(tries.index(chosen) - by) % len(tries) if chosen else -1])
            self.ensureWidgetVisible(next(card for card in self.cards if card.answer is self._debugging.chosen))

    def promote(self, chosen_try: Answer | None = None) -> None:
        """Copies this try, or else the chosen one, into a run where it counts."""
        from cuelens.core.inference.tries import promote

        if chosen_try := chosen_try or self._debugging.chosen:
            try:
                self.promoted.emit(promote(self._selection.study, chosen_try))
            except CueLensError as error:
                QMessageBox.warning(self, "The try was not promoted", escape_markup(str(error)))

    def shut_down(self) -> None:
        self._thread.close()
        self._conclusions_thread.close()

    def _refresh(self) -> None:
        original, tries, question = self._debugging.original, self._debugging.tries, self._selection.case.question
        follow_ups = [self._extras.follow_ups(answer) for answer in (original, *tries) if answer]
        shown = (theme.name(), original, tries, follow_ups)
        self._load_conclusions()
        if shown == self._shown:  # the answers were read again, and the cards find the chosen one by identity
            for card, answer in zip(self.cards, (original, *reversed(tries)), strict=False):
                card.answer = answer or card.answer
            return
        self._shown = shown
        clear_layout(self._row)
        self.cards = []
        if original is None or question is None:
            return
        from cuelens.core.inference.standard_tries import observations

        self.observed.show_observations(observations(question, original, tries))
        self.cards = [TryCard(question, answer, original, self._extras) for answer in (original, *reversed(tries))]
        parts: list[QWidget] = list(self.cards)
        if not tries:
            parts.append(label(_HINT, "muted"))
        for part in parts:
            self._row.addWidget(part)
            part.show()
        for card in self.cards:
            card.pressed.connect(lambda card=card: self._choose(card.answer))
            card.promoted.connect(lambda card=card: self.promote(card.answer))
            card.strip.clicked.connect(lambda _=False, card=card: self.show_given(card.answer))
        self._mark_chosen()
        self._load_thumbnails()
        QTimer.singleShot(0, self, lambda: self.horizontalScrollBar().setValue(0))

    def _load_conclusions(self) -> None:
        """Works out the closing sentences off the window's thread. Those about another answer go at once."""
        original, path = self._debugging.original, self._selection.study.path
        standard = [attempt for attempt in self._debugging.tries if "why" in attempt.fields]
        subject = original and standard and (original, self._selection.case.question, standard[-1].fields["why"]["set"])
        if subject != self._concluded_from:
            self._concluded_from = subject
            self._conclusions_thread.cancel()
            self.observed.show_conclusions([])
        if not (original and standard):
            return

        def conclude(_: Job) -> list[str]:
            from cuelens.core.evidence.conclusions import conclusions_of

            with Study(path) as study:
                return conclusions_of(study, original)

        self._title_conclusions()
        show = self.observed.show_conclusions
        self._conclusions_thread.submit(conclude, show, lambda message: show([message]), keep_running=True)

    def _title_conclusions(self) -> None:
        is_measuring = any(
            task.is_open and isinstance(task, EvidenceTask) and is_same_answer(task.original, self._debugging.original)
            for task in self._queue.tasks
        )
        self.observed.title.setText("What was observed so far" if is_measuring else "What was observed")

    def _choose(self, answer: Answer) -> None:
        is_try = answer.parent is not None
        self._debugging.choose(answer if is_try else None)

    def _mark_chosen(self) -> None:
        for card in self.cards:
            card.set_chosen(card.answer is self._debugging.chosen)

    def _load_thumbnails(self) -> None:
        answers = {_thumbnail_key(card.answer): card.answer for card in self.cards}
        self._thumbnails = {key: images for key, images in self._thumbnails.items() if key in answers}
        missing = {key: answer for key, answer in answers.items() if key not in self._thumbnails}
        path, clip = self._selection.study.path, self._selection.case.clip

        def make_missing(job: Job) -> None:
            with Study(path) as study:
                for key, answer in missing.items():
                    if not job.cancelled():
                        images = _make_thumbnails(study, answer, clip, job.cancelled)
                        job.post(partial(self._add_thumbnails, key, images))

        self._show_thumbnails()
        self._thread.submit(make_missing, lambda _: None)

    def _add_thumbnails(self, key: Hashable, images: list[QImage]) -> None:
        self._thumbnails[key] = images
        self._show_thumbnails()

    def _show_thumbnails(self) -> None:
        for card in self.cards:
            card.strip.show_images(self._thumbnails.get(_thumbnail_key(card.answer), []))


def _thumbnail_key(answer: Answer) -> Hashable:
    return answer.run.row, answer.question, answer.key, answer.sampling


def _make_thumbnails(study: Study, answer: Answer, clip: Clip | None, cancelled: Callable[[], bool]) -> list[QImage]:
    from cuelens.core.inference.given_pictures import pictures_given_for, stored_copies

    try:
        pictures = stored_copies(study, answer) or pictures_given_for(study, answer, clip, cancelled).pictures
    except CueLensError:
        return []
    smooth = Qt.TransformationMode.SmoothTransformation
    return [to_image(picture).scaledToHeight(_THUMBNAIL_HEIGHT, smooth) for picture in pictures]
