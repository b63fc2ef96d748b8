"""The dialog that shows exactly what the model was given in a mark's pass, beside what it was given in the baseline."""

import tempfile
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QImage, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from cuelens.core.evidence.display import DrawnMark, EvidenceDisplay
from cuelens.core.evidence.masking import pass_prompt
from cuelens.core.evidence.pictures import frames_of_pass, pictures_of_pass, sound_of_pass
from cuelens.core.evidence.records import Evidence, EvidenceKind, PassRole
from cuelens.core.inference.message import SOUND_RATE
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import (
    ElidedLabel,
    column,
    described,
    escape_markup,
    label,
    plain_tooltip,
    row,
)
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.playback.frames import to_image
from cuelens.viewers.playback.sound import SoundOutput
from cuelens.viewers.video.evidence_overlay import effect_colour
from cuelens.widgets.answers.markup import TextBox
from cuelens.widgets.asking.given_dialog import FittedPicture, PictureList
from cuelens.widgets.controls import push_button

_ROLES = (PassRole.OMISSION, PassRole.BLIND, PassRole.INTERVAL, PassRole.CONTROL)
_WAVEFORM_SIZE = (900, 80)


class PassMedia(NamedTuple):
    """The pictures and the sound of one pass."""

    images: list[QImage]
    frames: list[int | None]  # the number of each picture's frame; None for a blank one
    sound: NDArray[np.int16] | None = None
    sound_file: Path | None = None
    doubt: str = ""  # why the pictures may not be exact


class PassColumn(QWidget):
    """One pass: what the model said, and the pictures, the sound and the prompt that it was given."""

    def __init__(self, name: str, play_key: str) -> None:
        super().__init__()
        self.media = PassMedia([], [])
        self.title, self.reply = ElidedLabel(style="title"), TextBox(f"The reply in {name}")
        self.reply.setFixedHeight(36)
        self.large, self.waveform = FittedPicture(), FittedPicture()
        self.waveform.setFixedHeight(44)
        self.strip = PictureList(f"The pictures of {name}", QSize(48, 36))
        self.strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.strip.currentRowChanged.connect(self._enlarge)
        self.play = push_button("Play", f"Play the sound of {name}, or stop it ({play_key})")
        self.prompt = TextBox(f"The prompt of {name}")
        self.prompt.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        sound = row(self.play, self.waveform)
        sound.setStretchFactor(self.waveform, 1)
        layout = column(self.title, self.reply, self.large, self.strip, sound, self.prompt)
        layout.setStretchFactor(self.large, 5)
        layout.setStretchFactor(self.prompt, 3)
        self.setLayout(layout)

    def show_words(self, title: str, evidence: Evidence, number: int, hidden: tuple[int, int] | None) -> None:
        """Shows a pass's reply and prompt. The characters `hidden` of the baseline's prompt are marked in it."""
        made = evidence.passes[number]
        shares = ", ".join(f"{name[:30]} {share:.0%}" for name, share in made.reply.probabilities.items())
        self.title.setText(title)
        self.reply.setHtml("<br>".join(map(escape_markup, [f"It says: {made.reply.response.strip()}", shares])))
        prompt = pass_prompt(evidence.prompt, made.inputs)
        start, end = hidden or (0, 0)
        end += len(prompt) - len(evidence.prompt)
        style = f"background-color: {theme.colour('accent').name()}; color: {theme.colour('on_accent').name()}"
        marked = f'<a name="hidden"><b style="{style}">{escape_markup(prompt[start:end])}</b></a>'
        self.prompt.setHtml(escape_markup(prompt[:start]) + marked + escape_markup(prompt[end:]))
        self.prompt.scrollToAnchor("hidden")

    def show_media(self, media: PassMedia, has_pictures: bool, has_sound: bool) -> None:
        self.strip.clear()
        self.media = media
        for image, frame in zip(media.images, media.frames, strict=True):
            self.strip.add_image(image, "blank" if frame is None else str(frame))
        self._enlarge(-1)
        self.waveform.show_image(QImage() if media.sound is None else _waveform_image(media.sound))
        self.play.setEnabled(media.sound is not None)
        for part in (self.large, self.strip):
            part.setVisible(has_pictures)
        for sound_part in (self.play, self.waveform):
            sound_part.setVisible(has_sound)

    def go_to_frame(self, frame: int) -> None:
        """Enlarges the picture of this frame, or of the nearest."""
        distances = {place: abs(own - frame) for place, own in enumerate(self.media.frames) if own is not None}
        self.strip.setCurrentRow(min(distances, key=distances.__getitem__, default=-1))

    def _enlarge(self, place: int) -> None:
        self.large.show_image(self.media.images[place] if 0 <= place < len(self.media.images) else QImage())


class MarkDialog(QDialog):
    """Lists every pass of the shown evidence. It makes the chosen one's pictures again, on a thread of its own."""

    def __init__(self, study_path: Path, display: EvidenceDisplay, first: DrawnMark | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("What the model was given")
        self._study_path, self._display = study_path, display
        self._marks: dict[int, DrawnMark] = {}  # by row of the list
        self._thread, self._sound = WorkerThread(self, "passes", reads_files=True), SoundOutput(self)
        self._sound_folder = tempfile.TemporaryDirectory(prefix="cuelens-", ignore_cleanup_errors=True)
        self._playing: PassColumn | None = None
        self._feeding = QTimer(self, interval=20)
        self._feeding.timeout.connect(self._feed_sound)
        self.list = described(QListWidget(), "Passes", "Up and Down go through them")
        self.list.setFixedWidth(250)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.baseline, self.changed = PassColumn("the baseline", "B"), PassColumn("this pass", "Space")
        self.outcome, self.problem = label(wrap=True), label(style="problem", wrap=True)
        whose = label(display.label, "warning" if display.first.stand_in else "muted", wrap=True)
        columns = row(self.baseline, self.changed, spacing=14)
        right = column(whose, self.outcome, self.problem, columns)
        right.setStretchFactor(columns, 1)
        for side in (self.baseline, self.changed):
            columns.setStretchFactor(side, 1)
            side.play.clicked.connect(lambda _=False, side=side: self._play(side))
        self.setLayout(row(self.list, right, spacing=14, margins=(10, 10, 12, 10)))
        self.resize(QSize(1280, 680).boundedTo(parent.window().size() - QSize(40, 40)))
        keys = {
            "Left": lambda: self._step(-1),
            "Right": lambda: self._step(1),
            "B": lambda: self._play(self.baseline),
            "Space": lambda: self._play(self.changed),
        }
        for key, act in keys.items():
            QShortcut(QKeySequence(key), self, act)
        self.changed.strip.currentRowChanged.connect(self._follow_picture)
        self.list.currentRowChanged.connect(self._show_mark)
        self.finished.connect(self._release)
        self._list_marks(first)
        self.list.setFocus()

    def _list_marks(self, first: DrawnMark | None) -> None:
        for kind in self._display.by_kind:
            heading = QListWidgetItem(kind.capitalize(), self.list)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(theme.font(13, bold=True))
            for role in _ROLES:
                marks = self._display.marks(kind, role)
                for drawn in marks if kind is EvidenceKind.SWEEP else sorted(marks, key=_falls_first):
                    self._marks[self.list.count()] = drawn
                    self._add_item(drawn, role)
        rows = [place for place, drawn in self._marks.items() if drawn == first] or list(self._marks)
        self.list.setCurrentRow(rows[0] if rows else -1)

    def _add_item(self, drawn: DrawnMark, role: PassRole) -> None:
        swatch = QPixmap(10, 10)
        amount, ink = drawn.amount, effect_colour(drawn.strength)
        if drawn.kind is EvidenceKind.SWEEP:  # its marks say what a stretch gives, and not what is lost without it
            amount, ink = "", theme.colour("good", alpha=255 if drawn.mark.gives_chosen else 0)
        swatch.fill(ink)
        words = f"{'control: ' if role is PassRole.CONTROL else ''}{drawn.mark.omission.part}"
        item = QListWidgetItem(QIcon(swatch), f"{amount} {words}".strip(), self.list)
        item.setToolTip(plain_tooltip(self._display.describe(drawn)))

    def _show_mark(self, place: int) -> None:
        if (drawn := self._marks.get(place)) is None:
            return
        self._stop_sound()
        evidence, number = self._display.by_kind[drawn.kind], drawn.mark.number
        hidden, description = evidence.passes[number].inputs.hidden_text, self._display.describe(drawn)
        self.outcome.setText(" ".join(description.split("\n")))
        self.baseline.show_words("With nothing left out", evidence, 0, hidden)
        self.changed.show_words(description.partition("\n")[0], evidence, number, hidden)
        self._show_media(drawn, [PassMedia([], [])] * 2)

        def make(job: Job) -> list[PassMedia]:
            with Study(self._study_path) as study:
                return [self._media_of(study, evidence, each, job) for each in (0, number)]

        self._thread.submit(make, lambda both: self._show_media(drawn, both), self._show_problem)

    def _media_of(self, study: Study, evidence: Evidence, number: int, job: Job) -> PassMedia:
        """Runs on the dialog's thread."""
        doubts: list[str] = []
        images = list(map(to_image, pictures_of_pass(study, evidence, number, job.cancelled, doubts.append)))
        media = PassMedia(images, frames_of_pass(evidence.passes[number].inputs), doubt="".join(doubts))
        if (sound := sound_of_pass(study, evidence, number)) is None:
            return media
        path = Path(self._sound_folder.name, f"{evidence.kind}-{number}.wav")
        with wave.open(str(path), "wb") as file:
            file.setparams((1, sound.itemsize, SOUND_RATE, len(sound), "NONE", ""))
            file.writeframes(sound.tobytes())
        return media._replace(sound=sound, sound_file=path)

    def _show_media(self, drawn: DrawnMark, both: list[PassMedia]) -> None:
        self._show_problem(both[0].doubt or both[1].doubt)
        evidence = self._display.by_kind[drawn.kind]
        for side, media in zip((self.baseline, self.changed), both, strict=True):
            side.show_media(media, bool(evidence.baseline.inputs.recipe.frames), evidence.setup.audio)
        inputs = evidence.passes[drawn.mark.number].inputs
        masked = (place for place, mask in enumerate(inputs.masks) if mask.covered)
        self.baseline.strip.setCurrentRow(0)
        self.changed.strip.setCurrentRow(next(masked, inputs.blank_before or 0))

    def _show_problem(self, message: str) -> None:
        self.problem.setText(message)
        self.problem.setVisible(bool(message))

    def _step(self, by: int) -> None:
        strip = self.changed.strip if self.changed.strip.count() else self.baseline.strip
        strip.setCurrentRow(min(max(strip.currentRow() + by, 0), strip.count() - 1))

    def _follow_picture(self, place: int) -> None:
        frames = self.changed.media.frames
        if 0 <= place < len(frames) and (frame := frames[place]) is not None:
            self.baseline.go_to_frame(frame)

    def _play(self, side: PassColumn) -> None:
        was_playing = self._playing
        self._stop_sound()
        if side is not was_playing and side.media.sound_file:
            self._sound.start(side.media.sound_file, 0.0, 1.0)
            self._show_problem("" if self._sound.active else "This computer has nothing to play sound on.")
            self._playing = side
            side.play.setText("Stop")
            self._feeding.start()

    def _feed_sound(self) -> None:
        heard, sound = self._sound.heard(), self._playing.media.sound if self._playing else None
        if heard is None or sound is None or heard >= len(sound) / SOUND_RATE:
            self._stop_sound()

    def _stop_sound(self) -> None:
        self._feeding.stop()
        self._sound.stop()
        if self._playing:
            self._playing.play.setText("Play")
        self._playing = None

    def _release(self) -> None:
        self._stop_sound()
        self._sound.close()
        self._thread.close()
        self._sound_folder.cleanup()


def _falls_first(drawn: DrawnMark) -> tuple[bool, float]:
    """Sorts the largest fall first, then the rises, and then what has no effect."""
    return not drawn.strength, -(drawn.mark.effect or drawn.strength)


def _waveform_image(sound: NDArray[np.int16]) -> QImage:
    width, height = _WAVEFORM_SIZE
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(theme.colour("panel"))
    peaks = np.array([np.abs(part, dtype=float).max(initial=0) for part in np.array_split(sound, width)])
    halves = np.sqrt(peaks / 32768) * height / 2
    with QPainter(image) as painter:
        painter.setPen(theme.colour("accent"))
        painter.drawLines(
            [QLineF(x, height / 2 - half, x, height / 2 + half) for x, half in enumerate(halves.tolist())]
        )
    return image
