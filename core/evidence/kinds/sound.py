"""Plans the passes that silence each turn of speech in the sound that a model hears."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from cuelens.core.evidence.masking import MaskStyle
from cuelens.core.evidence.records import Omission, PassRole, PlannedPass
from cuelens.core.evidence.stored import AnswerContext
from cuelens.core.inference.message import SOUND_RATE
from cuelens.core.inference.setup import Setup
from cuelens.core.text import format_time
from cuelens.core.workers.errors import MissingInput

from .base import PassPlanner
from .words import turn_omission

_STRETCHES = 8  # of a clip that has no turns
_CONTROL_SECONDS = 0.03  # less than a syllable


class SoundPlanner(PassPlanner):
    """Silences one turn at a time, or equal stretches if the clip has no turns. Its controls silence an instant."""

    def __init__(self, context: AnswerContext, setup: Setup, style: MaskStyle) -> None:
        if not setup.audio:
            run = context.original.run.name
            raise MissingInput(f"{run} answered without the sound. Choose a run that was asked with --audio.")
        super().__init__(context, setup, style)
        sound, footage = self.plan.sound, self.plan.footage
        assert sound and footage
        self._start = sound.start - footage.index.origin + footage.offset  # on the clip's clock
        self._end = self._start + sound.seconds

    def omissions(self) -> list[PlannedPass]:
        turns = [turn for turn in self.tracks.turns if turn.start < self._end and turn.end > self._start]
        heard = [replace(turn, start=max(turn.start, self._start), end=min(turn.end, self._end)) for turn in turns]
        omissions = list(map(turn_omission, heard))
        if not omissions:
            self.notes.append("The clip has no turns of speech with known times, so equal stretches were silenced.")
            edges = np.linspace(self._start, self._end, _STRETCHES + 1).round(4).tolist()
            omissions = [Omission(f"{format_time(a)} to {format_time(b)}", a, b) for a, b in pairwise(edges)]
        if self.setup.transcript:
            self.notes.append("The transcript stayed in the prompt, so the model could still read what was silenced.")
        return [self._silenced(omission, PassRole.OMISSION) for omission in omissions]

    def blind(self) -> list[PlannedPass]:
        return [self._silenced(Omission("the sound", self._start, self._end), PassRole.BLIND)]

    def controls(self) -> list[PlannedPass]:
        starts = np.linspace(self._start, max(self._start, self._end - _CONTROL_SECONDS), 3).round(4).tolist()
        return [
            self._silenced(Omission(f"an instant at {format_time(at)}", at, at + _CONTROL_SECONDS), PassRole.CONTROL)
            for at in starts
        ]

    def _silenced(self, omission: Omission, role: PassRole) -> PlannedPass:
        times = omission.start or 0.0, omission.end or 0.0
        first, last = (max(round((time - self._start) * SOUND_RATE), 0) for time in times)
        return self.planned(omission, role, silenced=(first, last))
