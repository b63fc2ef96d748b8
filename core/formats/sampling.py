"""Which frames "16 uniform frames" are. Each harness and model has its own rule, and two may share no frame."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.records import Question
from cuelens.core.text import parse_number

from .benchmarks.vlmevalkit.datasets import chooses_own_frames, dataset_named

if TYPE_CHECKING:
    from cuelens.core.media.index import FrameIndex

MIDDLE, NONE = "middle", "none"
SAMPLING_RULES = {
    MIDDLE: "the middle of equal parts",
    "start": "the start of equal parts",
    "lmms-eval": "lmms-eval's rule, with both ends",
    "vlmevalkit": "VLMEvalKit's rule, without the ends",
    "qwen": "Qwen's rule, with both ends",
    "internvl": "InternVL's rule, near the middle of equal parts",
    "mvbench": "MVBench's rule, within the question's interval",
}
_RATE = re.compile(r"(?:(?P<style>qwen|llava|mimeqa)-)?(?P<rate>\d+(?:\.\d+)?)fps")
_STYLES = {"qwen": "Qwen's", "llava": "LLaVA-Video's", "mimeqa": "MimeQA's GPT-4o"}
# Tasks of lmms-eval that pick frames themselves and hand them over as pictures, or that show no video.
_NO_VIDEO_FILE = re.compile(r"samples_(?:\w*_(?:i|multiimage|frames|no_visual|question_only)|mmsi_video\w*)\.\w+$")


class Sampling(NamedTuple):
    rule: str  # one of RULES, or a rate such as "2fps" or "qwen-2fps"
    frames: int  # how many; with a rate, the most, or 0 for no limit
    interval: tuple[float, float] | None = None  # the part of the clip that they are taken from, if not all of it

    @property
    def words(self) -> str:
        if not (rate := _RATE.fullmatch(self.rule)):
            return SAMPLING_RULES[self.rule]
        parts = [f"{rate['rate']} a second"]
        if self.frames:
            parts.append(f"at most {self.frames}")
        if rate["style"]:
            parts.append(f"by {_STYLES[rate['style']]} rule")
        return ", ".join(parts)

    def of_clip(self, index: "FrameIndex", offset: float, duration: float | None) -> tuple[int, ...]:
        """A harness is given the clip, and not the whole recording that it is a window into."""
        start, end = (-offset, duration - offset) if duration else (0, index.duration)
        if self.interval:
            start, end = start + self.interval[0], min(start + self.interval[1], end)
        return self.between(index, start, end)

    def between(self, index: "FrameIndex", start: float, end: float) -> tuple[int, ...]:
        """From a stretch of a video, by its own clock. A stretch that the video does not reach has none."""
        if start >= index.duration or end <= 0:
            return ()
        seconds = max(min(end, index.duration) - max(start, 0), 1e-3)
        if self.rule == "mvbench":  # it rounds both times to the nearest frame, at the video's average rate
            size, rate = len(index.times), round(len(index.times) / index.duration, 9)
            first, last = (min(max(round(time * rate), 0), size - 1) for time in (start, end))
        else:
            first, last = index.frame_at(start), index.frame_at(end - 1e-4)
        return self.pick(first, max(first, last), seconds)

    def pick(self, first: int, last: int, seconds: float) -> tuple[int, ...]:
        """From a stretch of frames that lasts so long. A short one gives each of its frames once."""
        length = last - first + 1
        if rate := _RATE.fullmatch(self.rule):
            places = _at_rate(rate["style"], float(rate["rate"]), self.frames, length, seconds)
        else:
            places = _SPREADS[self.rule](self.frames, length)
        return tuple(dict.fromkeys(first + min(place, length - 1) for place in places))


def _equal_parts(frames: int, length: int, at_middle: bool) -> list[int]:
    count = min(frames, length)
    return [(2 * at + int(at_middle)) * length // (2 * count) for at in range(count)]


def _with_ends(frames: int, length: int) -> list[int]:
    return list(map(int, np.linspace(0, length - 1, min(frames, length))))


def _without_ends(frames: int, length: int) -> list[int]:
    return [int(at * (length / (frames + 1))) for at in range(1, frames + 1)]


def _qwen(frames: int, length: int) -> list[int]:
    """Qwen takes frames in pairs, and rounds to the nearest where others round down."""
    count = max(2, min(round(frames / 2), length // 2) * 2)
    return list(map(int, np.linspace(0, length - 1, count).round()))


def _internvl(frames: int, length: int) -> list[int]:
    part = (length - 1) / frames
    return [int(part / 2 + round(part * at)) for at in range(frames)]


_SPREADS: dict[str, Callable[[int, int], list[int]]] = {
    MIDDLE: lambda frames, length: _equal_parts(frames, length, at_middle=True),
    "start": lambda frames, length: _equal_parts(frames, length, at_middle=False),
    "lmms-eval": _with_ends,
    "vlmevalkit": _without_ends,
    "qwen": _qwen,
    "internvl": _internvl,
    "mvbench": _internvl,
}


def _at_rate(style: str | None, rate: float, most: int, length: int, seconds: float) -> list[int]:
    """Frames at a rate. Every style spreads `most` over the whole stretch where the rate would give more."""
    wanted, step = seconds * rate + 1e-6, length / (seconds * rate)
    if style == "qwen":
        return _qwen(int(min(max(wanted, 4), most or 768)) // 2 * 2, length)
    if style is None:
        places = [int(at * step + 1e-6) for at in range(max(1, int(wanted)))]
    else:  # these step by a whole number of frames
        places = list(range(0, length, max(1, round(step) if style == "llava" else int(step + 1e-6))))
    is_capped = len(places) >= most if style == "mimeqa" else len(places) > most
    return _with_ends(most, length) if most and is_capped else places


def parse_sampling_rule(rule: str) -> str:
    rule = rule.casefold().replace(" ", "")
    rate = _RATE.fullmatch(rule)
    if rule not in (*SAMPLING_RULES, NONE, "") and not (rate and 0 < float(rate["rate"]) <= 240):
        raise CueLensError(
            f'"{rule}" is no sampling rule. Use {", ".join(SAMPLING_RULES)}, a rate such as 2fps, or {NONE}.'
        )
    return rule


def sampling_of(
    settings: Mapping[str, Any], file_format: str | None, file_name: str | None, question: Question
) -> Sampling | None:
    """How a run chose its frames for a question, if that is known. The file is the one that its answer came from."""
    rule, frames = settings.get("sampling"), settings.get("frames") or 0
    if settings.get("video") is False or (file_format == "lmms-eval" and _NO_VIDEO_FILE.search(file_name or "")):
        return None
    if not rule and file_format == "VLMEvalKit":
        rule = _vlmevalkit_rule(settings, file_name or "")
    if not rule or not (_RATE.fullmatch(rule) or (rule in SAMPLING_RULES and frames)):
        return None
    if rule == "mvbench" and question.end is not None:
        return Sampling(rule, frames, (question.start or 0, question.end))
    return Sampling(rule, frames)


def _vlmevalkit_rule(settings: Mapping[str, Any], file_name: str) -> str | None:
    """There each dataset chooses the frames, so one run has several rules."""
    dataset, rate = dataset_named(file_name), parse_number(str(settings.get("fps", "")))
    if chooses_own_frames(str(settings.get("model", file_name))):
        return None
    if settings.get("frames"):
        return dataset.sampling
    return f"{rate:g}fps" if rate and 0 < rate <= 240 and dataset.has_rate else None
