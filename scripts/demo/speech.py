"""Speaks a scene's lines with Piper's voices."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice

from cuelens.core.records import Turn
from cuelens.core.text import format_time

from .scenes import RATE, Scene

_VOICES, _REVISION = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"


@cache
def _voice(name: str) -> Any:
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(*(hf_hub_download(_VOICES, file, revision=_REVISION) for file in (stem, f"{stem}.json")))


def speak(scene: Scene) -> tuple[NDArray[np.float32], list[Turn]]:
    sound = np.zeros(round(scene.seconds * RATE), np.float32)
    turns = []
    for line, limit in zip(scene.lines, [*(line.start for line in scene.lines[1:]), scene.seconds], strict=False):
        pause = np.zeros(RATE // 8, np.float32)
        spoken = np.concatenate(
            [part for chunk in _voice(line.voice).synthesize(line.text) for part in (chunk.audio_float_array, pause)]
        )
        audible = np.flatnonzero(np.abs(spoken) > 0.02)
        spoken = spoken[audible[0] : audible[-1] + RATE // 20]
        end = line.start + len(spoken) / RATE
        if end > limit:
            raise SystemExit(f'"{line.text}" runs until {end:.2f} s, past {limit} s. Give it more time.')
        sound[round(line.start * RATE) :][: len(spoken)] = spoken * 0.6
        turns.append(Turn(line.start, end, line.speaker, line.text))
    return sound, turns


def write_captions(path: Path, turns: list[Turn]) -> None:
    cues = [f"{format_time(t.start, 3)} --> {format_time(t.end, 3)}\n<v {t.speaker}>{t.text}\n" for t in turns]
    path.write_text("\n".join(["WEBVTT\n", *cues]), encoding="utf-8")
