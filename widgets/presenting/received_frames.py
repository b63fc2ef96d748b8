"""In place of the video: only what one model was given."""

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
from cuelens.viewers.playback.player import Player
from cuelens.viewers.video.text_overlay import draw_label

_SHOW_MS = 3000, 250, 900  # for all frames together, and for one at least and at most


class ReceivedFrames(QWidget):
    """Without sound the frames are shown in turn, and the playhead goes to each. With it, they follow the playhead."""

    def __init__(self, player: Player, study: Study, video: QWidget) -> None:
        super().__init__(video)
        self._player, self._path = player, study.path
        self.setAccessibleName("What the model received")
        self._worker = WorkerThread(self, "received")
        self._images: list[QImage] = []
        self._times: list[float] = []  # of the frames, where the clip can place them
        self._title = self._message = ""
        self.answer: Answer | None = None
        self.place = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(lambda: self._hold((self.place + 1) % len(self._images)))
        player.clock.moved.connect(self._follow_clock)
        video.installEventFilter(self)
        self.hide()

    @property
    def image(self) -> QImage | None:
        return self._images[self.place] if self._images else None

    def play(self, answer: Answer, clip: Clip | None) -> None:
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

    def _show(self, answer: Answer, clip: Clip | None, pictures: GivenPictures) -> None:
        scene, heard = self._player.scene, answer.run.settings.get("audio")
        self._images = [
            QImage(own.tobytes(), own.shape[1], own.shape[0], 3 * own.shape[1], QImage.Format.Format_RGB888).copy()
            for own in pictures[0]
        ]
        unknown = "Its frames were not recorded, or the video is missing."
        self._message = "It saw no video." if saw_no_video(answer) else unknown
        frames = count_of(len(self._images), "reconstructed frame" if answer.frames is None else "frame")
        sound = "with sound" if heard else "no sound on record" if heard is None else "no sound"
        self._title = f"{answer.run.name} received: {f'{frames}, ' * bool(self._images)}{sound}"
        if heard and scene.sound:
            self._player.rewind() if answer.run.settings.get("interval_only") else self._player.seek(0)
            self._player.play()
        numbers = list(pictures[1])[: len(self._images)]
        footage = scene.media.pictures.get(answer.view_in(clip)) if clip else None
        if footage and len(numbers) == len(self._images) and all(0 <= at < len(footage.index.times) for at in numbers):
            self._times = list(map(footage.time_of, numbers))
        if self._images and not (heard and scene.sound and self._times and numbers == sorted(numbers)):
            whole, least, most = _SHOW_MS
            self._timer.start(min(max(whole // len(self._images), least), most))
            self._hold(0)
        self.update()

    def _fail(self, message: str) -> None:
        self._message = message
        self.update()

    def _follow_clock(self) -> None:
        if self._times and not self._timer.isActive():
            self._go(max(bisect_right(self._times, self._player.clock.time) - 1, 0))

    def _hold(self, place: int) -> None:
        self._go(place)
        if self._times and not self._player.clock.playing:
            self._player.seek(self._times[place])

    def _go(self, place: int) -> None:
        if place != self.place:
            self.place = place
            self.update()
