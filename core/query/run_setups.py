"""What a run was given, where its settings do not say: from the frames that it recorded, or else from its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cuelens.core.errors import CueLensError
from cuelens.core.patterns import regex
from cuelens.core.records import Run

_OFF_UNLESS_SET = ("tuning", "subtitles", "thinking", "variant")


def twins(run: Run, among: Sequence[Run]) -> list[tuple[Run, str]]:
    """The same model's runs that differ from this one in one setting, each with that setting's name."""
    model = str(run.settings.get("model", "")).casefold()
    kin = [other for other in among if model and str(other.settings.get("model", "")).casefold() == model]
    differing = [(other, _differences(run.settings, other.settings)) for other in kin if other.row != run.row]
    return [(other, names[0]) for other, names in differing if len(names) == 1]


def _differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """An unknown number of frames, video or audio differs from nothing. The others are off unless they are set."""
    known = [name for name in ("video", "frames", "audio") if name in one and name in other]
    names = [name for name in known if one[name] != other[name]]
    if (
        "frames" not in names
        and one.get("fps") != other.get("fps")
        and all({"fps", "frames"} & s.keys() for s in (one, other))
    ):
        names.append("frames")
    names += [name for name in _OFF_UNLESS_SET if (one.get(name) or None) != (other.get(name) or None)]
    if "video" in names:
        return [name for name in names if name not in ("frames", "audio")]  # they go with the video
    return names + [name for name in ("interval_only", "view") if (one.get(name) or 0) != (other.get(name) or 0)]


def find_run(among: Sequence[Run], name: str) -> Run:
    """The run with this name, or the only one whose name contains it."""
    wanted = name.casefold()
    found = [run for run in among if run.name.casefold() == wanted]
    found = found or [run for run in among if wanted in run.name.casefold()]
    if len(found) == 1:
        return found[0]
    names = ", ".join(run.name for run in (found or among)[:8]) or "none"
    raise CueLensError(
        f'"{name}" fits several runs: {names}.' if found else f'There is no run "{name}". Runs: {names}.'
    )


_SIGNS = {
    "video": r"(?:no|without)[-_ ]?(?:video|frames)|text[-_ ]?only(?![-_ ]false)|blind",
    "audio": r"(?:no|without)[-_ ]?(?:audio|sound)|muted",
    "with_audio": r"(?:with[-_ ]?)(?:audio|sound)",
    "with_video": r"(?:with[-_ ]?)video",
    "frames": r"(\d{1,4})[-_ ]?(?:frames?|f)|n?frames?[-_ =]?(\d{1,4})",
}
_PATTERNS = {name: regex(rf"(?<![a-z\d])(?:{sign})(?![a-z\d])", re.I) for name, sign in _SIGNS.items()}


def imply_settings(run: Run, frames: int | None) -> Run:
    if run.is_human:
        return run
    implied = _from_name(run.name) | ({} if frames is None or "fps" in run.settings else {"frames": frames})
    settings = implied | {name: value for name, value in run.settings.items() if value is not None}
    if "frames" in settings and run.settings.get("video") is None:
        settings["video"] = settings["frames"] != 0
    return replace(run, settings=settings)


def imply_all_settings(runs: list[Run], frames: Mapping[int, int | None]) -> list[Run]:
    """Beside a run that is called "omni-no-audio", plain "omni" had the audio."""
    done = [imply_settings(run, frames[run.row]) for run in runs]
    for name in ("video", "audio"):
        without = {
            own.settings["model"]
            for run, own in zip(runs, done, strict=True)
            if own.settings.get(name) is False and (name == "video" or name not in run.settings)
        }
        done = [
            replace(run, settings={name: True, **run.settings}) if run.settings.get("model") in without else run
            for run in done
        ]
    return done


def is_without_video(run: Run) -> bool:
    return run.settings.get("video") is False


def is_varied(run: Run, *ways: str) -> bool:
    """Whether CueLens asked it with one of these changes, such as "mirrored"."""
    return any(way in run.settings.get("variant", "") for way in ways)


@lru_cache(maxsize=1024)
def _from_name(name: str) -> dict[str, Any]:
    found = {sign: pattern.search(name) for sign, pattern in _PATTERNS.items()}
    for pattern in _PATTERNS.values():
        name = pattern.sub("", name)
    implied: dict[str, Any] = {"model": re.sub(r"\(\s*\)", "", name).strip(" -_,")}
    if found["video"]:
        implied["frames"] = 0
    elif frames := found["frames"]:
        implied["frames"] = int(frames[1] or frames[2])
    if found["audio"] or found["with_audio"]:
        implied["audio"] = not found["audio"]
    return implied
