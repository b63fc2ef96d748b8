"""Says how lmms-eval's adapters choose a video's frames. Each model has an adapter, and each adapter its own code."""

from collections.abc import Mapping
from typing import Any

from cuelens.core.text import parse_number

# Adapters that always take their number of frames by one rule: the argument for it, its default, and the rule.
_FIXED_RULES = {
    "gpt4v": ("max_frames_num", 10, "lmms-eval"),
    "llava_hf": ("max_frames_num", 32, "lmms-eval"),
    "llava_onevision": ("max_frames_num", 32, "lmms-eval"),
    "longva": ("max_frames_num", 32, "lmms-eval"),
    "internvl2": ("num_frame", None, "internvl"),  # its default differs between versions
    "internvl3": ("num_frame", 32, "internvl"),
    "internvl3_5": ("num_frame", 32, "internvl"),
}
_FRAME_ARGUMENTS = (
    *("max_frames_num", "max_num_frames", "max_frame_num", "num_frame", "num_frames", "nframes", "num_segments"),
)
_QWEN_FRAMES = 32


def frame_settings(adapter: str, arguments: Mapping[str, str], is_old: bool) -> dict[str, Any]:
    """Returns a run's `frames`, `fps` and `sampling`, as far as they can be told. With `fps`, `frames` is a limit.

    A log `is_old` if it is of a version before 0.5, and so holds the dataset's rows.
    """
    rate = parse_number(arguments.get("fps") or arguments.get("video_fps") or "")
    rate = rate if rate and 0 < rate <= 240 else None
    if adapter in _FIXED_RULES:
        name, default, rule = _FIXED_RULES[adapter]
        return _settings(_whole_argument(arguments, name) or default, None, rule)
    if adapter == "llava_vid":
        return _llava_vid(arguments, is_old)
    if adapter in ("qwen3_vl", "qwen3_5"):
        frames = _whole_argument(arguments, "max_num_frames") or _QWEN_FRAMES
        rate = rate or (2 if "total_pixels" in arguments else None)
        return _settings(frames, rate, f"qwen-{rate:g}fps" if rate else "qwen")
    if adapter == "qwen2_5_vl" and not (is_old or rate):  # with a rate, only some versions obey the limit
        return _settings(_whole_argument(arguments, "max_num_frames") or _QWEN_FRAMES, None, "qwen")
    return _settings(_whole_argument(arguments, *_FRAME_ARGUMENTS), rate, None)


def _llava_vid(arguments: Mapping[str, str], is_old: bool) -> dict[str, Any]:
    """LLaVA-Video's adapter takes frames at a rate, up to a limit, unless it is forced to take a fixed number."""
    frames = _whole_argument(arguments, "max_frames_num")
    if arguments.get("force_sample", "").casefold() == "true":
        return _settings(frames or 20, None, "lmms-eval")
    if is_old and "video_fps" not in arguments:  # only some of those versions go by a rate
        return _settings(frames, None, None)
    rate = _whole_argument(arguments, "video_fps") or 1
    is_known = arguments.get("video_decode_backend", "decord") == "decord" and rate <= 240
    return _settings(20 if frames is None else frames, rate, f"llava-{rate}fps" if is_known else None)


def _whole_argument(arguments: Mapping[str, str], *names: str) -> int | None:
    """Returns the first of these arguments that is a whole number."""
    texts = (arguments.get(name, "") for name in names)
    return next((int(text) for text in texts if text.isascii() and text.isdecimal() and len(text) <= 6), None)


def _settings(frames: int | None, rate: float | None, rule: str | None) -> dict[str, Any]:
    """Returns the settings that are known. A run that saw no frames has no rule."""
    settings = {"frames": frames, "fps": f"{rate:g}" if rate else None, "sampling": rule if frames != 0 else None}
    return {name: value for name, value in settings.items() if value is not None}
