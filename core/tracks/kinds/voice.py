"""The kind of track "voice": estimated pitch, loudness, speaking rate and pauses, for each of a clip's speakers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.tracks.guesses import is_guess
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.readers import hdf5_files
from cuelens.core.tracks.signals import Signal, retimed
from cuelens.core.tracks.track import CutFile, CutRequest, Spans
from cuelens.core.tracks.voice import SpeakerVoice, VoiceFrames, by_speaker, guesses_by_speaker, signals_of

from .signals import EstimatedSignals, Signals


@dataclass(frozen=True, eq=False)
class Voice(EstimatedSignals):
    """One estimate of a sound. `load_tracks` shares it out among the speakers, whatever its file says of those."""

    kind = "voice"
    title = "Voice"
    noun = "an estimated voice"
    endings = hdf5_files.ENDINGS
    icon = "waveform"
    lane_builder = "cuelens.viewers.timeline.lanes.voice:build_lanes"
    is_general = False
    is_collected = False

    frames: VoiceFrames = field(kw_only=True)
    voices: Sequence[SpeakerVoice] = field(default=(), kw_only=True)
    guesses: Sequence[Signal] = field(default=(), kw_only=True)  # a classifier's, without their speakers

    @classmethod
    def load(cls, file: TrackFile, clip: Clip, frame_times: Series | None) -> Self:
        stored = Signals.load(file, clip, frame_times).signals
        frames = VoiceFrames.among(stored)
        if not cls.recognises(file.path) or (stored and frames is None):
            raise FileError(file.path, "it is no estimate of a voice. Attach it as signals.")
        frames = frames or VoiceFrames.joined([])
        guesses = [signal for signal in stored if is_guess(signal)]
        if any(guess.times is not guesses[0].times for guess in guesses):
            raise FileError(file.path, "the times of its guesses differ. Estimate the voice again.")
        frames = frames.within(0, clip.duration) if clip.duration else frames
        return cls(file, (), frames=frames, guesses=guesses).shared_among(())

    def shared_among(self, turns: Iterable[Turn]) -> Self:
        """Returns the track with a voice, and its signals, for each speaker of these turns."""
        return self._with(by_speaker(self.frames, turns))

    def within(self, duration: float) -> Self:
        """Returns the track without the speakers who are heard only outside a clip of this length."""
        times = self.frames.times
        inside = [voice for voice in self.voices if ((times[voice.rows] >= 0) & (times[voice.rows] < duration)).any()]
        return self if len(inside) == len(self.voices) else self._with(inside)

    def summaries(self, start: float, end: float) -> list[str]:
        """Returns a line for each voice that is heard between two times, with its speaker's name if that is known."""
        unnamed = "Others: " if any(voice.speaker for voice in self.voices) else ""
        return [
            (f"{voice.speaker}: " if voice.speaker else unnamed) + figures.words
            for voice in self.voices
            if (figures := voice.figures(start, end))
        ]

    def shifted(self, seconds: float) -> Self:
        frames = self.frames._replace(times=self.frames.times + seconds)
        voices = [replace(voice, frames=frames) for voice in self.voices]
        signals, guesses = (retimed(each, lambda times: times + seconds) for each in (self.signals, self.guesses))
        return replace(self, frames=frames, voices=voices, signals=signals, guesses=guesses)

    def lanes(self) -> Sequence[Spans]:
        pauses = sorted((start, end, f"{end - start:.1f} s") for voice in self.voices for start, end in voice.pauses)
        return [Spans("Pauses", pauses)] if pauses else []

    def write_cut(self, request: CutRequest) -> CutFile | None:
        measured = (signal for signal in self.signals if not is_guess(signal))
        return Signals(self.file, [*measured, *self.guesses, self.frames.as_signal()]).write_cut(request)

    @property
    def estimate_remark(self) -> str:
        return "" if self.frames.is_speech.any() else "No speech was found. "

    def _with(self, voices: Sequence[SpeakerVoice]) -> Self:
        signals = signals_of(voices) + guesses_by_speaker(self.guesses, voices)
        return replace(self, voices=voices, signals=[each for each in signals if np.isfinite(each.values).any()])
