"""The forms in which things leave a study, without what is private or has been replaced.

Each function gives the same for a thing and for its exported form. So a merge can tell that the two are one, and
keep the fuller.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from cuelens.core.locations import is_local, names_a_server_or_key, without_folders, without_locations
from cuelens.core.records import Outcome, Run, Turn
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study.portable import AttemptRecord
from cuelens.core.tracks import corrections

WITHHELD = "withheld"
_REVISION = f"{WITHHELD}:"


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's settings or an answer's fields, without servers' addresses, keys and folders."""
    return {name: _public(name, value) for name, value in settings.items() if name != "server"}


def _public(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(key, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_public(name, inner) for inner in value]
    if not (value and isinstance(value, str)) or name == "prompt":
        return value
    return WITHHELD if names_a_server_or_key(name) else without_locations(value)


def public_run_names(runs: Iterable[Run]) -> dict[str, str]:
    """By uid, without folders and servers. Runs that only those tell apart get a suffix."""
    named = [(run, without_locations(run.name)) for run in runs]
    counts = Counter(name.casefold() for _, name in named)
    return {
        run.uid: name if name == run.name or counts[name.casefold()] == 1 else f"{name} [{run.uid[:6]}]"
        for run, name in named
    }


def restored_settings(settings: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """Puts back into settings what an export took out of `known`."""
    public = public_settings(known)
    same = {name: known[name] for name, value in settings.items() if name in public and public[name] == value}
    return {name: value for name, value in known.items() if name not in public} | dict(settings) | same


@lru_cache(maxsize=4096)
def public_answer_fields(fields: str | None) -> str | None:
    return fields and to_json(public_settings(json.loads(fields)))


def public_question_fields(fields: str) -> dict[str, Any]:
    values = json.loads(fields)
    return {name: without_folders(value) if isinstance(value, str) else value for name, value in values.items()}


def public_verdict(verdict: Sequence[Any]) -> tuple[Any, ...]:
    """A judge may be known by its folder, and a failure's reason may name its server."""
    revision, source, outcome, author, reading, reason, score, derived, fault = verdict
    reason = public_reason(reason, outcome, fault)
    return revision, source, outcome, _public_author(author), reading, reason, score, derived, fault


def public_reason(reason: str, outcome: str, fault: str) -> str:
    return without_locations(reason) if fault or outcome in (Outcome.JUDGE_FAILED, Outcome.MISSING) else reason


_public_author = lru_cache(maxsize=256)(without_locations)


def public_clip_key(key: str) -> str:
    """A clip's key holds its videos' paths as a table wrote them."""
    return to_json(["", WITHHELD, digest(key)]) if any(map(is_local, key.split('"'))) else key


def public_source_path(stored: str) -> str:
    """Stands for the path of an imported file, and leads nowhere."""
    return stored if stored.startswith(f"{WITHHELD}-") else f"{WITHHELD}-{digest(stored)}/{PurePosixPath(stored).name}"


def revision_id(content: Sequence[Any]) -> str:
    return str(content[0]).removeprefix(_REVISION) if is_withheld_revision(content) else digest(list(content))


def is_withheld_revision(content: Sequence[Any]) -> bool:
    return str(content[0]).startswith(_REVISION) and len(content[0]) == len(_REVISION + digest(None))


def withheld_revision(content: Sequence[Any], references_in_force: Sequence[str]) -> tuple[Any, ...]:
    """Keeps only what tells whether an answer to it is stale, and whether a verdict on it is retired."""
    _, kind, _, references, start, end, wording = content
    same = [other for other in ("[]", *references_in_force) if set(json.loads(other)) == set(json.loads(references))]
    if not is_withheld_revision(content):
        start = start or 0.0  # a withheld revision without a start is one whose interval is not known
    return _REVISION + revision_id(content), kind, "[]", next(iter(same), to_json([WITHHELD])), start, end, wording


def attempt_id(attempt: AttemptRecord) -> str:
    """As in an import, a file's other columns and the spacing of a reply do not make another answer."""
    if is_withheld_attempt(attempt):
        return str(json.loads(attempt.content[3])[WITHHELD])
    response, prompt, frames, fields, shown = attempt.content
    asked = public_answer_fields(fields) if attempt.source is None else None
    return digest([response.split(), prompt and prompt.split(), frames, asked, shown, attempt.parent is None])


def is_withheld_attempt(attempt: AttemptRecord) -> bool:
    return bool(attempt.withdrawn) and str(attempt.content[3]).startswith(f'{{"{WITHHELD}":')


def asked_at(attempt: AttemptRecord) -> str:
    """Returns the time at which an answer was given in CueLens, or "" for an imported one."""
    return str(json.loads(attempt.content[3] or "{}").get("time", "")) if attempt.source is None else ""


def withheld_attempt(attempt: AttemptRecord) -> AttemptRecord:
    """Keeps only its place among the attempts, so that a copy which has it knows that it was replaced."""
    fields = to_json({WITHHELD: attempt_id(attempt), "time": asked_at(attempt)})
    return attempt._replace(source=None, withdrawn=1, content=("", None, None, fields, None), verdicts=[])


def corrections_within(settings: Mapping[str, Any], turns: Iterable[Turn]) -> dict[str, Any]:
    """A speech track's settings without the corrections of other turns and speakers than these."""
    written = [list(turn.as_written or ()) for turn in turns]
    changes = [change for change in settings.get("turns", ()) if change["was"] in written]
    speakers = {str(was[0]) for was in written} | {change["speaker"] for change in changes if "speaker" in change}
    shown = {settings.get("names", {}).get(speaker, speaker) for speaker in speakers}
    heard: dict[str, set[str]] = {
        "turns": {to_json(change["was"]) for change in changes},
        "names": speakers,
        "people": shown,
    }
    entries = _corrections(settings)
    left_out = [digest([kind, key, value]) for (kind, key), value in entries.items() if key not in heard[kind]]
    if not left_out:
        return dict(settings)
    kept = {(kind, key): value for (kind, key), value in entries.items() if key in heard[kind]}
    return _with_corrections(settings, kept, [*settings.get(WITHHELD, ()), *left_out])


def restored_corrections(value: Mapping[str, Any], known: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Puts back into a track's edit the corrections that a part left out, where they are among `known` settings."""
    settings = value.get("settings", {})
    if not (wanted := settings.get(WITHHELD)):
        return dict(value)
    every = {digest([*place, entry]): (place, entry) for each in known for place, entry in _corrections(each).items()}
    entries = dict(every[name] for name in wanted if name in every) | _corrections(settings)
    return {**value, "settings": _with_corrections(settings, entries, [name for name in wanted if name not in every])}


def _corrections(settings: Mapping[str, Any]) -> dict[tuple[str, str], Any]:
    """Each by its kind, and by the turn or the speaker that it is about."""
    entries = {("turns", to_json(change["was"])): change for change in settings.get("turns", ())}
    return entries | {
        (kind, key): value for kind in ("names", "people") for key, value in settings.get(kind, {}).items()
    }


def _with_corrections(
    settings: Mapping[str, Any], entries: Mapping[tuple[str, str], Any], left_out: list[str]
) -> dict[str, Any]:
    by_kind = {
        kind: {key: value for (its, key), value in entries.items() if its == kind} for kind in corrections.SETTINGS
    }
    changed = {**by_kind, "turns": list(by_kind["turns"].values()), WITHHELD: left_out}
    return {name: value for name, value in {**settings, **changed}.items() if value or name not in changed}
