"""Lays out the cards of the answer that is being debugged, and finds their pictures off the window's thread."""

from collections.abc import Callable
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
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.selection import Selection

from .given_dialog import GivenDialog, image_of
from .try_cards import ObservedCard, TryCard

_THUMBNAIL = 76  # pixels high, for screens with two to a point
_HINT = "Change one thing on the left and ask again (A), or press Y for the standard set of tries."


class TriesRow(QScrollArea):
    promoted = Signal(object)  # the run

    def __init__(self, selection: Selection, debugging: DebugState) -> None:
        super().__init__(widgetResizable=True)
        self._selection, self._debugging = selection, debugging
        self._worker = WorkerThread(self, "pictures")
        self._images: dict[object, list[QImage]] = {}
        self._shown: object = None
        self.cards: list[TryCard] = []
        self.observed: ObservedCard | None = None
        self._row = row()
        inside = QWidget()
        inside.setObjectName("clear")
        inside.setLayout(row(self._row, None, spacing=0))
        self.setWidget(inside)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        debugging.changed.connect(self._refresh)
        debugging.marked.connect(self._mark_chosen)

    def show_given(self, answer: Answer | None = None) -> None:
        answer = answer or self._debugging.chosen or self._debugging.original
        if answer:
            GivenDialog(self._selection.study.path, answer, self._selection.case.clip, self).show()

    def step(self, by: int) -> None:
        if tries := self._debugging.tries:
            chosen = self._debugging.chosen
            self._debugging.choose(tries[(tries.index(chosen) - by) % len(tries) if chosen else -1])
            self.ensureWidgetVisible(next(card for card in self.cards if card.answer is self._debugging.chosen))

    def promote(self, attempt: Answer | None = None) -> None:
        from cuelens.core.inference.tries import promote

        if attempt := attempt or self._debugging.chosen:
            try:
                self.promoted.emit(promote(self._selection.study, attempt))
            except CueLensError as error:
                QMessageBox.warning(self, "The try was not promoted", escape_markup(str(error)))

    def shut_down(self) -> None:
        self._worker.close()

    def _refresh(self) -> None:
        original, tries, question = self._debugging.original, self._debugging.tries, self._selection.case.question
        shown = (theme.name(), original, tries)
        if shown == self._shown:
            for card, answer in zip(self.cards, (original, *reversed(tries)), strict=False):
                card.answer = answer or card.answer
            return
        self._shown = shown
        clear_layout(self._row)
        self.cards, self.observed = [], None
        if original is None or question is None:
            return
        self.observed = ObservedCard(question, original, tries)
        self.cards = [TryCard(question, answer, original) for answer in (original, *reversed(tries))]
        parts: list[QWidget] = [*[self.observed] * bool(self.observed.found), *self.cards]
        for part in parts if tries else [*parts, label(_HINT, "muted")]:
            self._row.addWidget(part)
            part.show()
        for card in self.cards:
            card.pressed.connect(
                lambda card=card: self._debugging.choose(None if card.answer.parent is None else card.answer)
            )
            card.promoted.connect(lambda card=card: self.promote(card.answer))
            card.strip.clicked.connect(lambda _=False, card=card: self.show_given(card.answer))
        self._mark_chosen()
        self._find_pictures()
        QTimer.singleShot(0, self, lambda: self.horizontalScrollBar().setValue(0))

    def _mark_chosen(self) -> None:
        for card in self.cards:
            card.set_chosen(card.answer is self._debugging.chosen)

    def _find_pictures(self) -> None:
        answers = {_key(card.answer): card.answer for card in self.cards}
        self._images = {key: images for key, images in self._images.items() if key in answers}
        wanted = [answer for key, answer in answers.items() if key not in self._images]
        path, clip = self._selection.study.path, self._selection.case.clip

        def work(job: Job) -> None:
            with Study(path) as study:
                for answer in wanted:
                    if not job.cancelled():
                        job.post(partial(self._found, _key(answer), _thumbnails(study, answer, clip, job.cancelled)))

        self._found(None, [])
        self._worker.submit(work, lambda _: None)

    def _found(self, key: object, images: list[QImage]) -> None:
        self._images[key] = images
        for card in self.cards:
            card.strip.show_images(self._images.get(_key(card.answer), []))


def _key(answer: Answer) -> object:
    return answer.run.row, answer.question, answer.key, answer.sampling


def _thumbnails(study: Study, answer: Answer, clip: Clip | None, cancelled: Callable[[], bool]) -> list[QImage]:
    from cuelens.core.inference.given_pictures import pictures_given_for, stored_copies

    try:
        pictures = stored_copies(study, answer) or pictures_given_for(study, answer, clip, cancelled).pictures
    except CueLensError:
        return []
    return [
        image_of(picture).scaledToHeight(_THUMBNAIL, Qt.TransformationMode.SmoothTransformation) for picture in pictures
    ]
