"""The kind of track "sync": by how much a video's sound is later than the lips, or why that cannot be told."""

from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.readers import by_ending, hdf5_files, hdf5_signals
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.track import CutFile, CutRequest, Track, is_own_estimate

SOUND_DELAY = "sound_delay"  # the name of its one signal
LONGEST_DELAY = 0.6  # seconds either way that are looked at
_IN_STEP = 60  # milliseconds, within which the estimate cannot tell a delay from the way that someone speaks


class SyncDoubt(IntEnum):
    """Why the delay cannot be told, or is not sure. Files hold these numbers."""

    NONE = 0
    NO_SOUND = 1
    NO_SPEECH = 2
    NO_FACE = 3
    STILL_LIPS = 4
    TOO_SHORT = 5
    NO_MATCH = 6
    WEAK_MATCH = 7  # the only doubt that comes with a delay


_REASONS = {
    SyncDoubt.NO_SOUND: "the video has no sound",
    SyncDoubt.NO_SPEECH: "nobody is heard to speak",
    SyncDoubt.NO_FACE: "no mouth is seen while someone speaks",
    SyncDoubt.STILL_LIPS: "no lips move while someone speaks",
    SyncDoubt.TOO_SHORT: "too little speech is seen",
    SyncDoubt.NO_MATCH: f"the lips fit the sound at no one offset within {LONGEST_DELAY:g} s",
}


class SoundDelay(NamedTuple):
    """The offset between lips and sound, with the seconds from which it was estimated."""

    start: float
    end: float
    milliseconds: int | None  # over 0 where the sound comes after the lips; None if it cannot be told
    doubt: SyncDoubt = SyncDoubt.NONE

    @property
    def sure_milliseconds(self) -> int | None:
        return None if self.doubt else self.milliseconds

    @property
    def words(self) -> str:
        if (delay := self.milliseconds) is None:
            return f"the offset between lips and sound cannot be told, since {_REASONS[self.doubt]}"
        if self.doubt:
            return f"the offset is in doubt: the lips fit the sound best at {delay:+d} ms, but that may be chance"
        if abs(delay) <= _IN_STEP:
            return f"the sound is in step with the lips ({delay:+d} ms)"
        return f"the sound comes {abs(delay)} ms {'after' if delay > 0 else 'before'} the lips ({delay:+d} ms)"

    def write(self, path: Path, label: EstimateLabel | None) -> None:
        """Writes it as a signal, which is NaN if the delay cannot be told."""
        times = np.array([self.start, max(self.end, self.start + 0.001)])
        values = np.full(2, np.nan if self.milliseconds is None else self.milliseconds, float)
        extras = {"doubt": np.full(2, self.doubt, np.float32)}
        hdf5_signals.write_signals(path, [Signal(SOUND_DELAY, times, values, unit="ms", extras=extras)], label)

    @classmethod
    def read(cls, path: Path) -> Self:
        for signal in hdf5_signals.read(path):
            doubts = np.ravel(signal.extras.get("doubt", ()))
            if signal.name == SOUND_DELAY and len(doubts):
                start, end, value = float(signal.times[0]), float(signal.times[-1]), signal.values[0]
                if np.isfinite(value):
                    return cls(start, end, round(value), SyncDoubt.WEAK_MATCH if doubts[0] else SyncDoubt.NONE)
                if doubts[0] in _REASONS:
                    return cls(start, end, None, SyncDoubt(int(doubts[0])))
        raise FileError(path, "it is no estimate of the offset between lips and sound.")


@dataclass(frozen=True, eq=False)
class LipSync(Track):
    """One estimate of the offset between lips and sound. Its lane is the line that any estimate has."""

    kind = "sync"
    title = "Lips and sound"
    noun = "an estimated lip sync"
    endings = hdf5_files.ENDINGS
    icon = "lipstick"

    delay: SoundDelay

    @classmethod
    def load(cls, file: TrackFile, clip: Clip, frame_times: Series | None) -> Self:
        return cls(file, SoundDelay.read(file.path)).shifted(file.offset)

    @property
    def end(self) -> float:
        return self.delay.end

    def shifted(self, seconds: float) -> Self:
        return replace(self, delay=self.delay._replace(start=self.delay.start + seconds, end=self.delay.end + seconds))

    def write_cut(self, request: CutRequest) -> CutFile | None:
        self.shifted(-self.file.offset).delay.write(request.out, request.estimate)
        return CutFile(request.out)

    def summaries(self, start: float, end: float) -> list[str]:
        return [] if self.delay.sure_milliseconds is None else [self.estimate_remark.rstrip(". ")]

    @property
    def estimate_remark(self) -> str:
        words = self.delay.words
        return f"{words[0].upper()}{words[1:]}. "

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return is_own_estimate(cls, path)

    @classmethod
    def estimate_in(cls, path: Path) -> EstimateLabel | None:
        return by_ending.estimate_in(path)
