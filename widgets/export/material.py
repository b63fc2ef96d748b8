"""A clip's pictures, sound and tracks on its own clock, for drawing away from the window."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np
from PySide6.QtGui import QImage

from ...core.errors import FileError, never
from ...core.media import VideoReader, audio
from ...core.media.footage import Footage, cameras_of
from ...core.media.recording import Recordings
from ...core.records import Clip, Question
from ...core.study.answers import Answer
from ...core.tracks.clip_tracks import ClipTracks
from ...viewers.state.captions import untimed_words
from ...viewers.state.footage import Media, open_views
from ...viewers.state.jobs import message_of
from ...viewers.state.shifting import read_around, within

Size = tuple[int, int]
Pictures = Callable[[float, Size], QImage | None]  # by clip time, within a size; None where there is no picture


class Material:
    """Whatever cannot be read is left out, and named in `problems`. Use it from one thread."""

    def __init__(self, clip: Clip | None, recordings: Recordings, cancelled: Callable[[], bool] = never) -> None:
        self._clip, self._recordings = clip, recordings
        self._cameras = cameras_of(clip)
        media = open_views(clip, self._cameras[:1], recordings, lambda _: cancelled()) if clip else Media()
        self._views: dict[int, Footage | None] = dict(media.pictures)
        self.footage = next(iter(media.pictures.values()), None)
        self.sound = next(iter(media.sounds.values()), None)
        self.problems = list(media.problems.values()) if clip else ["it has no video."]
        self.tracks = self._read_tracks(clip) if clip else ClipTracks()
        self.problems += self.tracks.problems.values()
        if self.footage and self.footage.index.warning:
            self.problems.append(f"{self.footage.path.name}: {self.footage.index.warning}")
        own = self.footage or self.sound or self.tracks
        self.duration = max(0.0, own.end if clip is None or clip.duration is None else clip.duration)

    @property
    def aspect(self) -> float | None:
        width, height = self.footage.index.orientation.size if self.footage else (0, 1)
        return width / height or None

    def span(self, question: Question) -> tuple[float, float]:
        return question.interval(self.duration) or (0.0, self.duration)

    def warnings(self, question: Question) -> list[str]:
        outside = (question.start or 0) >= self.duration > 0
        found = self.problems + ["its interval starts after the clip's end, so the whole clip is shown."] * outside
        return [f"{question.key}: {problem}" for problem in found]

    def complain(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    @contextmanager
    def pictures(self) -> Iterator[Pictures]:
        footage = self.footage
        reader: VideoReader | None = None
        has_failed = False

        def picture(time: float, bounds: Size) -> QImage | None:
            nonlocal reader, has_failed
            if footage is None or not footage.covers(time):
                return None
            try:
                reader = reader or VideoReader(footage.path, index=footage.index, cache_bytes=0)
                pixels = reader.frame(footage.frame_at(time), bounds)
            except FileError as error:
                if not has_failed:
                    self.complain(error.brief)
                has_failed = True
                return None
            height, width, _ = pixels.shape
            return QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()

        try:
            yield picture
        finally:
            if reader is not None:
                reader.close()

    def heard(self, start: float, length: int) -> Generator[audio.Samples, None, None]:
        """Blocks of `length` samples from a clip time on. There are none without sound."""
        if self.sound is None:
            return
        rest = np.zeros((0, 2), np.int16)
        try:
            with closing(audio.samples(self.sound.path, self.sound.start + start)) as blocks:
                for block in blocks:
                    rest = np.concatenate([rest, block])
                    while len(rest) >= length:
                        yield rest[:length]
                        rest = rest[length:]
        except FileError as error:
            self.complain(error.brief)

    def spoken(self, start: float, end: float) -> list[str]:
        """What is said in a stretch, a line for each turn. A transcript with no times holds throughout."""
        turns = [turn for turn in self.tracks.turns if turn.text]
        if not turns:
            return list(filter(None, [untimed_words(self._clip.fields if self._clip else {})]))
        during = [turn for turn in turns if turn.start <= end and start < turn.end]
        lines = [": ".join(filter(None, [turn.speaker, turn.text])) for turn in during]
        return [*lines[:-1], lines[-1] + self.scribe] if lines else []

    @property
    def scribe(self) -> str:
        """A model's transcript must not pass for what was said."""
        tracks = self.tracks
        paths = {file.path for turn, file in zip(tracks.turns, tracks.turns_from, strict=True) if turn.text}
        models = [estimate.models.partition(" + ")[0] for file, estimate in tracks.estimated if file.path in paths]
        return f" [estimated by {models[0]}]" if models else ""

    def seen(self, answer: Answer) -> list[float]:
        """The clip times of the frames that a run saw, as far as they are known and within the clip."""
        clip = self._clip
        if clip is None or not self._cameras or not (answer.frames or answer.sampling):
            return []
        view = answer.view_in(clip)
        # Each view has its own rate, so no other can place these frames.
        if view not in self._views:
            self._views[view] = open_views(clip, [view], self._recordings, lambda _: False).pictures.get(view)
        if (footage := self._views[view]) is None:
            return []
        within_clip = range(footage.frame_at(0), footage.frame_at(self.duration - 1e-4) + 1)
        return sorted(
            {max(footage.time_of(frame), 0.0) for frame in answer.frames_in(footage, clip) if frame in within_clip}
        )

    def _read_tracks(self, clip: Clip) -> ClipTracks:
        try:
            return within(read_around(clip, self.footage.index.times if self.footage else None), clip.duration)
        except Exception as error:  # noqa: BLE001 - a bad track costs only itself
            return ClipTracks(problems={"pose": message_of(error)})
