"""Makes conversations out of the GRID corpus's clips, each of which has one talker saying one sentence.

Put side by side or end to end, they give an exact truth for who speaks when, and where that person is.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from cuelens.core.media.audio import mono
from cuelens.core.records import Turn

FRAME_RATE, SOUND_RATE, CLIP_FRAMES = 25, 16_000, 75
_QUIET_FRAMES = 8  # at the end of a clip. A listener is shown with these, played to and fro


class Shot(NamedTuple):
    """One talker's clip in one pane of the picture. Before and after it, the talker is shown listening."""

    talker: Path
    pane: int | None  # None for a voice without a face
    start: int = 0  # the frame at which the clip starts
    is_heard: bool = True
    is_mirrored: bool = False


class Composite(NamedTuple):
    """A conversation. Each pane shows the latest of its shots that has started, or else its first."""

    kind: str
    shots: Sequence[Shot]

    @property
    def frames(self) -> int:
        return max(shot.start for shot in self.shots) + CLIP_FRAMES

    @property
    def panes(self) -> int:
        return len({shot.pane for shot in self.shots} - {None})

    def shown(self, pane: int, frame: int) -> tuple[Shot, int]:
        """Returns the shot in a pane, and which of its clip's frames is shown."""
        shots = [shot for shot in self.shots if shot.pane == pane]
        shot = next((shot for shot in reversed(shots) if shot.start <= frame), shots[0])
        number = frame - shot.start
        if not 0 <= number < CLIP_FRAMES:
            swing = (number - CLIP_FRAMES) % (2 * _QUIET_FRAMES)
            number = CLIP_FRAMES - 1 - min(swing, 2 * _QUIET_FRAMES - 1 - swing)
        return shot, number

    def sound(self) -> NDArray[np.float32]:
        samples = np.zeros(self.frames * SOUND_RATE // FRAME_RATE, np.float32)
        for shot in (shot for shot in self.shots if shot.is_heard):
            voice = mono(shot.talker, 0, CLIP_FRAMES / FRAME_RATE, SOUND_RATE) / 65536
            samples[shot.start * SOUND_RATE // FRAME_RATE :][: len(voice)] += voice
        return samples

    def write(self, path: Path) -> Path:
        """Writes it as a video with sound, in a container that holds plain samples, such as Matroska."""
        with av.open(path, "w") as container:
            video = container.add_stream("mpeg4", FRAME_RATE, bit_rate=1_000_000 * self.panes)
            video.height, width = _pictures(self.shots[0].talker)[0].shape[:2]
            video.width = width * self.panes
            audio = container.add_stream("pcm_s16le", SOUND_RATE, layout="mono")
            for frame in range(self.frames):
                shown = (self.shown(pane, frame) for pane in range(self.panes))
                panes = [_pictures(shot.talker)[n][:, :: -1 if shot.is_mirrored else 1] for shot, n in shown]
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.hstack(panes), "rgb24")))
            sound = av.AudioFrame.from_ndarray((self.sound()[None] * 32767).astype(np.int16), "s16", "mono")
            sound.sample_rate, sound.time_base, sound.pts = SOUND_RATE, Fraction(1, SOUND_RATE), 0
            container.mux([*audio.encode(sound), *audio.encode(), *video.encode()])
        return path


def composites_of(talkers: Sequence[Path]) -> Iterator[Composite]:
    """Yields every kind of conversation with these talkers, each in every order."""
    later = CLIP_FRAMES
    for one in talkers:
        yield Composite("one talker, with a cut", [Shot(one, 0), Shot(one, 0, later, is_mirrored=True)])
    for one, other in permutations(talkers, 2):
        yield Composite("side by side", [Shot(one, 0), Shot(other, 1, later)])
        yield Composite("end to end", [Shot(one, 0), Shot(other, 0, later)])
        yield Composite("interrupting", [Shot(one, 1), Shot(other, 0, FRAME_RATE)])
        yield Composite("a voice without a face", [Shot(one, 0), Shot(other, None, later)])
        yield Composite("a face that moves unheard", [Shot(one, 0), Shot(other, 1, is_heard=False)])
        unheard = [Shot(other, 1, is_heard=False), Shot(one, 0, later, is_heard=False)]
        yield Composite("side by side, both always moving", [Shot(one, 0), *unheard, Shot(other, 1, later)])
    for three in combinations(talkers, 3):
        yield Composite("three side by side", [Shot(one, n, n * later) for n, one in enumerate(three)])
        yield Composite("three end to end", [Shot(one, 0, n * later) for n, one in enumerate(three)])


def outcome_of(composite: Composite, turns: Sequence[Turn]) -> str:
    """Returns "right", or else the worst fault: "miscounted", "tied wrongly", or "untied" for a face that is seen."""
    heard = [(shot, _main_turn(turns, shot)) for shot in composite.shots if shot.is_heard]
    pairs = {(shot.talker, turn and turn.speaker) for shot, turn in heard}
    talkers, speakers = {shot.talker for shot, _ in heard}, {turn.speaker for turn in turns}
    if {speaker for _, speaker in pairs} != speakers or not len(pairs) == len(talkers) == len(speakers):
        return "miscounted"
    faces = [(shot.pane, turn.notes.face) for shot, turn in heard if turn]
    if any(face and int((face[0] + face[2]) / 2 * composite.panes) != pane for pane, face in faces):
        return "tied wrongly"
    return "untied" if any(pane is not None and not face for pane, face in faces) else "right"


def _main_turn(turns: Sequence[Turn], shot: Shot) -> Turn | None:
    """Returns the turn that fits the sentence in a shot best, by intersection over union."""
    power = np.square(Composite("", [shot]).sound()).reshape(-1, SOUND_RATE // FRAME_RATE).mean(axis=1)
    start, end = np.flatnonzero(power > 0.02 * power.max())[[0, -1]] / FRAME_RATE

    def fit(turn: Turn) -> float:
        return float((min(end, turn.end) - max(start, turn.start)) / (max(end, turn.end) - min(start, turn.start)))

    return max((turn for turn in turns if fit(turn) > 0), key=fit, default=None)


@cache
def _pictures(talker: Path) -> list[NDArray[np.uint8]]:
    with av.open(talker) as container:
        return [frame.to_ndarray(format="rgb24").astype(np.uint8) for frame in container.decode(video=0)]
