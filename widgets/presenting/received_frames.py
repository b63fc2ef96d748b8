"""Covers the video with only the frames that one model was given, for the presenter."""

from bisect import bisect_right

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from cuelens.core.answer import Answer
from cuelens.core.answer_words import saw_no_video
from cuelens.core.inference.given_pictures import GivenPictures, pictures_given_for
from cuelens.core.records import Clip
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.playback.frames import to_image
from cuelens.viewers.playback.player import Player
from cuelens.viewers.video.text_overlay import draw_label

_ALL_FRAMES_MS = 3000  # how long one round through the frames takes, within these limits for each:
_LEAST_FRAME_MS, _MOST_FRAME_MS = 250, 900


class ReceivedFrames(QWidget):
    """An overlay on the video pane that plays the frames of one `answer`, or is hidden while that is None.

    For a model without sound, the frames are shown in turn and the playhead goes to each. For one with sound, the clip
    plays and the frames follow the playhead.
    """

    def __init__(self, player: Player, study: Study, video: QWidget) -> None:
        super().__init__(video)
        self._player, self._path = player, study.path
        self.setAccessibleName("What the model received")
        self._worker = WorkerThread(self, "received")
        self._images: list[QImage] = []
        self._times: list[float] = []  # of the frames, where the clip can place them
        self._title = self._message = ""
        self.answer: Answer | None = None
        self.place = 0  # of the frame on show
        self._timer = QTimer(self)
        self._timer.timeout.connect(lambda: self._show_and_seek((self.place + 1) % len(self._images)))
        player.clock.moved.connect(self._follow_clock)
        video.installEventFilter(self)
        self.hide()

    @property
    def image(self) -> QImage | None:
        return self._images[self.place] if self._images else None

    def play(self, answer: Answer, clip: Clip | None) -> None:
        """Reads the answer's frames in the background, and then shows them."""
        self.stop()
        self._player.pause()
        self.answer, self._title, self._message = answer, answer.run.name, "Reading its frames…"

        def work(job: Job) -> GivenPictures:
            with Study(self._path) as study:
                return pictures_given_for(study, answer, clip, job.cancelled)

        self._worker.submit(work, lambda pictures: self._show(answer, clip, pictures), self._fail)
        self.setGeometry(self.parentWidget().rect())  # type: ignore[union-attr]
        self.show()
        self.raise_()

    def stop(self) -> None:
        self._worker.cancel()
        self._timer.stop()
        self.answer, self._images, self._times, self.place = None, [], [], 0
        self.hide()

    def shut_down(self) -> None:
        self._worker.close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        area, pixels = self.rect().adjusted(16, 10, -16, -10), max(14, self.window().height() // 40)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("screen"))
            if (image := self.image) is not None:
                box = QRect(QPointF().toPoint(), image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
                box.moveCenter(self.rect().center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(box, image)
                draw_label(
                    painter, area, f"{self.place + 1} of {len(self._images)}", Qt.AlignmentFlag.AlignBottom, pixels
                )
            else:
                draw_label(painter, area, self._message, Qt.AlignmentFlag.AlignVCenter, pixels + 4)
            draw_label(painter, area, self._title, Qt.AlignmentFlag.AlignTop, pixels)

    def _show(self, answer: Answer, clip: Clip | None, given: GivenPictures) -> None:
        pictures, numbers = given[0], list(given[1])[: len(given[0])]
        self._images = list(map(to_image, pictures))
        self._times = self._times_of(numbers, answer, clip)
        self._title = _title(answer, len(self._images))
        unknown = "Its frames were not recorded, or the video is missing."
        self._message = "It saw no video." if saw_no_video(answer) else unknown
        plays_sound = answer.run.settings.get("audio") and self._player.scene.sound
        if plays_sound:
            if answer.run.settings.get("interval_only"):
                self._player.rewind()
            else:
                self._player.seek(0)
            self._player.play()
        follows_playhead = plays_sound and self._times and numbers == sorted(numbers)
        if self._images and not follows_playhead:
            self._timer.start(min(max(_ALL_FRAMES_MS // len(self._images), _LEAST_FRAME_MS), _MOST_FRAME_MS))
            self._show_and_seek(0)
        self.update()

    def _times_of(self, numbers: list[int], answer: Answer, clip: Clip | None) -> list[float]:
        """Returns the clip time of each frame on show. It is empty unless the open video has them all."""
        footage = self._player.scene.media.pictures.get(answer.view_in(clip)) if clip else None
        if not footage or len(numbers) != len(self._images):
            return []
        has_all = all(0 <= number < len(footage.index.times) for number in numbers)
        return list(map(footage.time_of, numbers)) if has_all else []

    def _fail(self, message: str) -> None:
        self._message = message
        self.update()

    def _follow_clock(self) -> None:
        if self._times and not self._timer.isActive():
            self._show_frame(max(bisect_right(self._times, self._player.clock.time) - 1, 0))

    def _show_and_seek(self, place: int) -> None:
        self._show_frame(place)
        if self._times and not self._player.clock.playing:
            self._player.seek(self._times[place])

    def _show_frame(self, place: int) -> None:
        if place != self.place:
            self.place = place
            self.update()


def _title(answer: Answer, frame_count: int) -> str:
    parts = []
    if frame_count:
        parts.append(count_of(frame_count, "reconstructed frame" if answer.frames is None else "frame"))
    had_sound = answer.run.settings.get("audio")
    if had_sound is None:
        parts.append("no sound on record")
    else:
        parts.append("with sound" if had_sound else "no sound")
    return f"{answer.run.name} received: {', '.join(parts)}"
