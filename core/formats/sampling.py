"""Which frames "16 uniform frames" are. Each harness has its own rule, and two may share no frame."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import CueLensError
from ..text import parse_number

if TYPE_CHECKING:
    from ..media.index import FrameIndex

MIDDLE, NONE = "middle", "none"
RULES = {
    MIDDLE: "the middle of equal parts",
    "start": "the start of equal parts",
    "lmms-eval": "lmms-eval's rule, with both ends",
    "vlmevalkit": "VLMEvalKit's rule, without the ends",
}
_RATE = re.compile(r"(\d+(?:\.\d+)?)fps")


class Sampling(NamedTuple):
    rule: str  # one of RULES, or a rate such as "2fps"
    frames: int  # how many; with a rate, the most, or 0 for no limit

    @property
    def words(self) -> str:
        return RULES.get(self.rule) or f"{self.rule.removesuffix('fps')} a second"

    def of_clip(self, index: "FrameIndex", offset: float, duration: float | None) -> tuple[int, ...]:
        """A harness is given the clip, and not the whole recording that it is a window into."""
        return self.between(index, -offset, duration - offset) if duration else self.between(index, 0, index.duration)

    def between(self, index: "FrameIndex", start: float, end: float) -> tuple[int, ...]:
        """From a stretch of a video, by its own clock."""
        first = index.frame_at(start)
        seconds = max(min(end, index.duration) - max(start, 0), 1e-3)
        return self.pick(first, max(first, index.frame_at(end - 1e-4)), seconds)

    def pick(self, first: int, last: int, seconds: float) -> tuple[int, ...]:
        """From a stretch of frames that lasts so long. A short one gives each of its frames once."""
        length = last - first + 1
        count = min(self.frames, length)
        if rate := _RATE.fullmatch(self.rule):
            wanted = max(1, int(seconds * float(rate[1]) + 1e-6))
            if self.frames and wanted > self.frames:
                return Sampling("lmms-eval", self.frames).pick(first, last, seconds)
            places = [int(at * length / (seconds * float(rate[1])) + 1e-6) for at in range(wanted)]
        elif self.rule == "lmms-eval":
            places = np.linspace(0, length - 1, count, dtype=int).tolist()
        elif self.rule == "vlmevalkit":
            places = [int(at * (length / (self.frames + 1))) for at in range(1, self.frames + 1)]
        else:
            places = [(2 * at + (self.rule == MIDDLE)) * length // (2 * count) for at in range(count)]
        return tuple(dict.fromkeys(first + min(place, length - 1) for place in places))


def checked_rule(rule: str) -> str:
    rule = rule.casefold().replace(" ", "")
    rate = _RATE.fullmatch(rule)
    if rule not in (*RULES, NONE, "") and not (rate and 0 < float(rate[1]) <= 240):
        raise CueLensError(f'"{rule}" is no sampling rule. Use {", ".join(RULES)}, a rate such as 2fps, or {NONE}.')
    return rule


def sampling_of(settings: Mapping[str, Any], file_format: str | None) -> Sampling | None:
    """How a run chose its frames: as the user says, or else as the harness that wrote its file does."""
    rule, frames = settings.get("sampling") or (file_format or "").casefold(), settings.get("frames") or 0
    if settings.get("video") is False:
        return None
    if rule == "vlmevalkit" and not frames and (rate := parse_number(str(settings.get("fps", "")))):
        rule = f"{rate:g}fps"
    return Sampling(rule, frames) if _RATE.fullmatch(rule) or (rule in RULES and frames) else None
