"""What a run was given, where its settings do not say: from the frames that it recorded, or else from its name."""

import json
import re
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..patterns import regex
from ..records import Run

_SAMPLE = 200
_SIGNS = {
    "video": r"(?:no|without)[-_ ]?(?:video|frames)|text[-_ ]?only(?![-_ ]false)|blind",
    "audio": r"(?:no|without)[-_ ]?(?:audio|sound)|muted",
    "with_audio": r"(?:with[-_ ]?)(?:audio|sound)",
    "with_video": r"(?:with[-_ ]?)video",
    "frames": r"(\d{1,4})[-_ ]?(?:frames?|f)|n?frames?[-_ =]?(\d{1,4})",
}
_PATTERNS = {name: regex(rf"(?<![a-z\d])(?:{sign})(?![a-z\d])", re.I) for name, sign in _SIGNS.items()}


def frames_of(db: sqlite3.Connection, run: Run) -> int | None:
    """The most that its first answers recorded. A short clip has fewer."""
    (found,) = db.execute(
        """SELECT json_group_array(frames) FROM (SELECT frames FROM answers WHERE run = ? AND parent IS NULL LIMIT ?)
           WHERE frames NOT NULL""",
        (run.row, _SAMPLE),
    ).fetchone()
    return max((len(frames.split()) for frames in json.loads(found)), default=None)


def completed(db: sqlite3.Connection, run: Run) -> Run:
    """The run with `model`, and with `frames`, `video` and `audio` where they can be told. Its own settings win."""
    return with_implied_settings(run, frames_of(db, run))


def with_implied_settings(run: Run, frames: int | None) -> Run:
    if run.is_human:
        return run
    implied = _from_name(run.name) | ({} if frames is None or "fps" in run.settings else {"frames": frames})
    settings = implied | {name: value for name, value in run.settings.items() if value is not None}
    if "frames" in settings and run.settings.get("video") is None:
        settings["video"] = settings["frames"] != 0
    return replace(run, settings=settings)


def all_completed(runs: list[Run], frames: Mapping[int, int | None]) -> list[Run]:
    """Beside a run that is called "omni-no-audio", plain "omni" had the audio."""
    done = [with_implied_settings(run, frames[run.row]) for run in runs]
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


def is_blind(run: Run) -> bool:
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
