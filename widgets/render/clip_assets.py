"""A clip's pictures, sound and tracks on its own clock, for drawing away from the window."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
from PySide6.QtGui import QImage

from cuelens.core.answer import Answer
from cuelens.core.cases import PAST_THE_END, CaseSummary
from cuelens.core.clips.loading import ClipMedia, open_views
from cuelens.core.clips.shifting import load_with_margin, within
from cuelens.core.errors import FileError, never_cancelled
from cuelens.core.export.frames_seen import FramesSeen, frames_seen
from cuelens.core.faults import error_message
from cuelens.core.locations import without_locations
from cuelens.core.media import VideoReader, audio
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.viewers.state.captions import untimed_words

Size = tuple[int, int]
Pictures = Callable[[float, Size], QImage | None]  # by clip time, within a size; None where there is no picture


class ClipAssets:
    """Whatever cannot be read is left out, and named in `problems`. Use it from one thread."""

    def __init__(
        self, clip: Clip | None, recordings: RecordingCache, cancelled: Callable[[], bool] = never_cancelled
    ) -> None:
        self._clip, self._recordings, self.cancelled = clip, recordings, cancelled
        media = open_views(clip, cameras_of(clip)[:1], recordings, lambda _: cancelled()) if clip else ClipMedia()
        self._views: dict[int, Footage | None] = dict(media.pictures)
        self.view = next(iter(media.pictures), 0)
        self.footage = media.pictures.get(self.view)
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

    def span(self, case: CaseSummary) -> tuple[float, float]:
        """The case's interval. It is empty if that lies past the clip's end."""
        return case.interval(self.duration) or (self.duration, self.duration)

    def warnings(self, case: CaseSummary) -> list[str]:
        outside = [PAST_THE_END] if self.duration and case.interval(self.duration) is None else []
        return [f"{case.question.key}: {problem}" for problem in (*self.problems, *outside)]

    def footage_of(self, view: int) -> Footage | None:
        """By its position in the clip. It is opened when it is first needed."""
        if view not in self._views and self._clip:
            media = open_views(self._clip, [view], self._recordings, lambda _: self.cancelled())
            self._views[view] = media.pictures.get(view)
        return self._views.get(view)

    def add_problem(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    @contextmanager
    def pictures(self, view: int | None = None) -> Iterator[Pictures]:
        """Those of the first view, or of another. A window has none outside itself."""
        footage = self.footage if view is None else self.footage_of(view)
        reader: VideoReader | None = None
        has_failed = False

        def picture(time: float, bounds: Size) -> QImage | None:
            nonlocal reader, has_failed
            if footage is None or not footage.covers(time) or time >= self.duration:
                return None
            try:
                reader = reader or VideoReader(footage.path, index=footage.index, cache_bytes=0)
                pixels = reader.frame(footage.frame_at(time), bounds)
            except FileError as error:
                if not has_failed:
                    self.add_problem(error.brief)
                has_failed = True
                return None
            height, width, _ = pixels.shape
            return QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()

        try:
            yield picture
        finally:
            if reader is not None:
                reader.close()

    def sound_blocks(self, start: float, end: float, length: int) -> Generator[audio.Samples, None, None]:
        """Blocks of `length` samples of a stretch, the last filled up with silence. There are none without sound."""
        if self.sound is None:
            return
        rest, left = np.zeros((0, 2), np.int16), round((end - start) * audio.RATE)
        try:
            with closing(audio.stream_samples(self.sound.path, self.sound.start + start)) as blocks:
                for block in blocks:
                    rest = np.concatenate([rest, block])
                    while len(rest) >= length:
                        if left <= 0:
                            return
                        yield np.pad(rest[: min(length, left)], ((0, max(length - left, 0)), (0, 0)))
                        rest, left = rest[length:], left - length
        except FileError as error:
            self.add_problem(error.brief)

    def spoken(self, case: CaseSummary, start: float, end: float) -> list[str]:
        """What is said between two times, a line for each turn, and no words from outside the case's stretch.

        A transcript with no times holds throughout, so it goes only with the whole clip.
        """
        turns = [turn for turn in self.tracks.turns if turn.text]
        if not turns:
            words = untimed_words(self._clip.fields) if self._clip and case.covers_clip(self.duration) else ""
            return [words] if words else []
        during = case.speech((turn for turn in turns if turn.start <= end and start < turn.end), self.duration)
        lines = [": ".join(filter(None, [turn.speaker, turn.text])) for turn in during]
        return [*lines[:-1], lines[-1] + self.transcript_notice] if lines else []

    @property
    def transcript_notice(self) -> str:
        """A model's transcript must not pass for what was said."""
        tracks = self.tracks
        paths = {file.path for turn, file in zip(tracks.turns, tracks.turns_from, strict=True) if turn.text}
        models = [estimate.models.partition(" + ")[0] for file, estimate in tracks.estimated if file.path in paths]
        return f" [estimated by {without_locations(models[0])}]" if models else ""

    def seen(self, case: CaseSummary, answer: Answer) -> FramesSeen:
        return frames_seen(case, answer, self.footage_of, self.duration)

    def times_of(self, view: int, frames: Sequence[int]) -> list[float]:
        """On the clip's clock. Each view has its own rate, so no other can place its frames."""
        footage = self.footage_of(view) if frames else None
        return [max(footage.time_of(frame), 0.0) for frame in frames] if footage else []

    def _read_tracks(self, clip: Clip) -> ClipTracks:
        try:
            return within(load_with_margin(clip, self.footage.index.times if self.footage else None), clip.duration)
        except Exception as error:  # noqa: BLE001 - a bad track costs only itself
            return ClipTracks(problems={"pose": error_message(error)})
