"""The dialog that shows all that a model was given for one answer: each picture, and the prompt."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from cuelens.core.answer import Answer
from cuelens.core.answer_words import frames_words
from cuelens.core.media.orientation import Picture
from cuelens.core.records import Clip
from cuelens.core.study import Study
from cuelens.viewers.common.basic_widgets import column, described, label, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.widgets.answers.markup import TextBox
from cuelens.widgets.answers.run_card import whole_markup

if TYPE_CHECKING:
    from cuelens.core.inference.given_pictures import GivenPictures


def image_of(picture: Picture) -> QImage:
    """Returns a copy of an RGB array as a Qt image."""
    height, width, _ = picture.shape
    return QImage(picture.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


class GivenDialog(QDialog):
    """Opens at once, and makes the pictures on a thread of its own."""

    def __init__(self, study_path: Path, answer: Answer, clip: Clip | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"What the model was given: {answer.label or answer.run.name}")
        self._answer = answer
        self.images: list[QImage] = []
        self.note = label("Finding the pictures…", "muted", wrap=True)
        self.large = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.large.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.list = QListWidget()
        described(self.list, "Pictures", "Left and Right go through them")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setWrapping(False)
        self.list.setIconSize(QSize(112, 72))
        self.list.setFixedHeight(112)
        self.list.currentRowChanged.connect(self._enlarge_current)
        text = TextBox("The prompt and the reply", whole_markup(answer, []))
        text.setFixedWidth(330)
        text.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        pictures = column(self.note, self.large, self.list)
        pictures.setStretchFactor(self.large, 1)
        self.setLayout(row(pictures, text, spacing=16, margins=(12, 10, 8, 12)))
        self.resize(QSize(1150, 640).boundedTo(parent.window().size() - QSize(40, 40)))
        self._thread = WorkerThread(self, "given")
        self.finished.connect(lambda: self._thread.close())

        def find_pictures(job: Job) -> "GivenPictures":
            from cuelens.core.inference.given_pictures import pictures_given_for

            with Study(study_path) as study:
                return pictures_given_for(study, answer, clip, job.cancelled)

        self._thread.submit(find_pictures, self._show_pictures, self.note.setText)

    def resizeEvent(self, event: object) -> None:
        self._enlarge_current()

    def _show_pictures(self, given: "GivenPictures") -> None:
        self.images = list(map(image_of, given.pictures))
        if self.images:
            first = self.images[0]
            self.note.setText(f"{given.note} {first.width()} by {first.height()}, in the order given.")
        else:
            self.note.setText(f"{frames_words(self._answer)}.")
        for image, frame in zip(self.images, given.frames, strict=False):
            pixmap = QPixmap.fromImage(image)
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # or it would be tinted
            QListWidgetItem(icon, f"frame {frame}", self.list)
        self.list.setCurrentRow(0)
        self.list.setFocus()

    def _enlarge_current(self) -> None:
        if self.images:
            pixmap, ratio = QPixmap.fromImage(self.images[self.list.currentRow()]), self.devicePixelRatioF()
            smooth = Qt.TransformationMode.SmoothTransformation
            pixmap = pixmap.scaled(self.large.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            pixmap.setDevicePixelRatio(ratio)
            self.large.setPixmap(pixmap)
