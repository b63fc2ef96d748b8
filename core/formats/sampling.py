"""Works out which frames a model saw, from its run's settings, when the result file does not list them.

"16 uniform frames" is not enough to know: each harness and model has its own rule, and two rules may share no frame.
"""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.records import Question
from cuelens.core.text import parse_number

from .benchmarks.vlmevalkit.datasets import chooses_own_frames, rules_for_dataset

if TYPE_CHECKING:
    from cuelens.core.media.clip_frames import ClipFrames
    from cuelens.core.media.index import FrameIndex

MIDDLE, NONE = "middle", "none"
# The rules that take a fixed number of frames, each with its description for the user.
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
_STYLE_TITLES = {"qwen": "Qwen's", "llava": "LLaVA-Video's", "mimeqa": "MimeQA's GPT-4o"}
# Tasks of lmms-eval that pick frames themselves and hand them over as pictures, or that show no video.
_NO_VIDEO_FILE = re.compile(r"samples_(?:\w*_(?:i|multiimage|frames|no_visual|question_only)|mmsi_video\w*)\.\w+$")


class Sampling(NamedTuple):
    """A way of choosing frames from a video."""

    rule: str  # one of SAMPLING_RULES, or a rate such as "2fps" or "qwen-2fps"
    frames: int  # how many; with a rate, the most, or 0 for no limit
    interval: tuple[float, float] | None = None  # the part of the clip that they are taken from, if not all of it

    @property
    def goes_by_rate(self) -> bool:
        return _RATE.fullmatch(self.rule) is not None

    @property
    def words(self) -> str:
        """The rule, described for the user."""
        if not (rate := _RATE.fullmatch(self.rule)):
            return SAMPLING_RULES[self.rule]
        parts = [f"{rate['rate']} a second"]
        if self.frames:
            parts.append(f"at most {self.frames}")
        if rate["style"]:
            parts.append(f"by {_STYLE_TITLES[rate['style']]} rule")
        return ", ".join(parts)

    def of_clip(self, index: "FrameIndex | ClipFrames", offset: float, duration: float | None) -> tuple[int, ...]:
        """Returns the frames chosen from a clip. Where it is a window into a recording, a harness saw only that."""
        start, end = (-offset, duration - offset) if duration else (0, index.duration)
        if self.interval:
            start, end = start + self.interval[0], min(start + self.interval[1], end)
        return self.between(index, start, end)

    def between(self, index: "FrameIndex | ClipFrames", start: float, end: float) -> tuple[int, ...]:
        """Returns the frames chosen between two times of a video, or none if the video does not reach them."""
        if start >= index.duration or end <= 0:
            return ()
        seconds = max(min(end, index.duration) - max(start, 0), 1e-3)
        if self.rule == "mvbench":  # it rounds both times to the nearest frame, at the video's average rate
            size, rate = index.frame_count, round(index.frame_count / index.duration, 9)
            first, last = (min(max(round(time * rate), 0), size - 1) for time in (start, end))
        else:
            first, last = index.frame_at(start), index.frame_at(end - 1e-4)
        return self.pick(first, max(first, last), seconds)

    def pick(self, first: int, last: int, seconds: float) -> tuple[int, ...]:
        """Returns the frames chosen from `first` to `last`, which last `seconds`. No frame is given twice."""
        length = last - first + 1
        if rate := _RATE.fullmatch(self.rule):
            offsets = _at_rate(rate["style"], float(rate["rate"]), self.frames, length, seconds)
        else:
            offsets = _PICKERS[self.rule](self.frames, length)
        return tuple(dict.fromkeys(first + min(offset, length - 1) for offset in offsets))


def parse_sampling_rule(rule: str) -> str:
    """Returns a rule that the user typed, as it is stored. Raises CueLensError if there is no such rule."""
    rule = rule.casefold().replace(" ", "")
    rate = _RATE.fullmatch(rule)
    if rule not in (*SAMPLING_RULES, NONE, "") and not (rate and 0 < float(rate["rate"]) <= 240):
        rules = ", ".join(SAMPLING_RULES)
        raise CueLensError(f'"{rule}" is no sampling rule. Use {rules}, a rate such as 2fps, or {NONE}.')
    return rule


def sampling_of(
    settings: Mapping[str, Any], file_format: str | None, file_name: str | None, question: Question
) -> Sampling | None:
    """Returns how a run chose its frames for a question, if that is known. The file is the answer's result file."""
    rule, frames = settings.get("sampling"), settings.get("frames") or 0
    if settings.get("video") is False or (file_format == "lmms-eval" and _NO_VIDEO_FILE.search(file_name or "")):
        return None
    if not rule and file_format == "VLMEvalKit":
        rule = _vlmevalkit_rule(settings, file_name or "")
    if not rule or not (_RATE.fullmatch(rule) or (rule in SAMPLING_RULES and frames)):
        return None
    if (rule == "mvbench" or settings.get("interval_only")) and question.end is not None:
        return Sampling(rule, frames, (question.start or 0, question.end))
    return Sampling(rule, frames)


def _vlmevalkit_rule(settings: Mapping[str, Any], file_name: str) -> str | None:
    """Returns the rule for one file. In VLMEvalKit each dataset chooses the frames, so one run has several rules."""
    dataset, rate = rules_for_dataset(file_name), parse_number(str(settings.get("fps", "")))
    if chooses_own_frames(str(settings.get("model", file_name))):
        return None
    if settings.get("frames"):
        return dataset.sampling
    return f"{rate:g}fps" if rate and 0 < rate <= 240 and dataset.has_rate else None


# Each function below returns the offsets that one rule takes from a stretch of `length` frames.


def _equal_parts(frames: int, length: int, at_middle: bool) -> list[int]:
    count = min(frames, length)
    half_parts = 1 if at_middle else 0
    return [(2 * part + half_parts) * length // (2 * count) for part in range(count)]


def _with_ends(frames: int, length: int) -> list[int]:
    return list(map(int, np.linspace(0, length - 1, min(frames, length))))


def _without_ends(frames: int, length: int) -> list[int]:
    return [int(number * (length / (frames + 1))) for number in range(1, frames + 1)]


def _qwen(frames: int, length: int) -> list[int]:
    """Qwen takes frames in pairs, and rounds to the nearest where others round down."""
    count = max(2, min(round(frames / 2), length // 2) * 2)
    return list(map(int, np.linspace(0, length - 1, count).round()))


def _internvl(frames: int, length: int) -> list[int]:
    part_length = (length - 1) / frames
    return [int(part_length / 2 + round(part_length * part)) for part in range(frames)]


def _at_rate(style: str | None, rate: float, limit: int, length: int, seconds: float) -> list[int]:
    """Where the rate would give more than `limit` frames, every style spreads that many over the whole stretch."""
    wanted, step = seconds * rate + 1e-6, length / (seconds * rate)
    if style == "qwen":
        return _qwen(int(min(max(wanted, 4), limit or 768)) // 2 * 2, length)
    if style is None:
        offsets = [int(number * step + 1e-6) for number in range(max(1, int(wanted)))]
    else:  # these step by a whole number of frames
        whole_step = round(step) if style == "llava" else int(step + 1e-6)
        offsets = list(range(0, length, max(1, whole_step)))
    is_capped = len(offsets) >= limit if style == "mimeqa" else len(offsets) > limit
    return _with_ends(limit, length) if limit and is_capped else offsets


_PICKERS: dict[str, Callable[[int, int], list[int]]] = {
    MIDDLE: lambda frames, length: _equal_parts(frames, length, at_middle=True),
    "start": lambda frames, length: _equal_parts(frames, length, at_middle=False),
    "lmms-eval": _with_ends,
    "vlmevalkit": _without_ends,
    "qwen": _qwen,
    "internvl": _internvl,
    "mvbench": _internvl,
}
