"""Takes what is private or has been replaced out of the records that leave a study, and puts it back in a merge.

A `public_` function removes folders, servers' addresses and keys. A `withheld_` function leaves a placeholder for a
replaced revision or reply, which holds its id and not its words. Each `public_` and `_id` function gives the same for a
record and for its exported form, so a merge can tell that the two are one, and keep the fuller.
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
from cuelens.core.study.clip_keys import withheld_key
from cuelens.core.study.portable import AnswerContent, AttemptRecord, RevisionContent, VerdictRecord
from cuelens.core.tracks import corrections

WITHHELD = "withheld"
_WITHHELD_PREFIX = f"{WITHHELD}:"


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a run's settings or an answer's fields, without servers' addresses, keys and folders."""
    return {name: _public_value(name, value) for name, value in settings.items() if name != "server"}


def _public_value(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public_value(key, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_public_value(name, inner) for inner in value]
    if not (value and isinstance(value, str)) or name == "prompt":
        return value
    return WITHHELD if names_a_server_or_key(name) else without_locations(value)


def public_run_names(runs: Iterable[Run]) -> dict[str, str]:
    """Returns runs' names by uid, without folders and servers. Runs that only those tell apart get a suffix."""
    named = [(run, without_locations(run.name)) for run in runs]
    counts = Counter(name.casefold() for _, name in named)
    return {
        run.uid: name if name == run.name or counts[name.casefold()] == 1 else f"{name} [{run.uid[:6]}]"
        for run, name in named
    }


def restored_settings(settings: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """Returns exported settings with what the export took out put back, from the `known` settings of the same run."""
    public = public_settings(known)
    unchanged = {name: known[name] for name, value in settings.items() if name in public and public[name] == value}
    return {name: value for name, value in known.items() if name not in public} | dict(settings) | unchanged


@lru_cache(maxsize=4096)
def public_answer_fields(fields: str | None) -> str | None:
    """Does what `public_settings` does, to JSON text."""
    return fields and to_json(public_settings(json.loads(fields)))


def public_question_fields(fields: str) -> dict[str, Any]:
    """Returns the fields in JSON text, with only the file's name left of each local path."""
    values = json.loads(fields)
    return {name: without_folders(value) if isinstance(value, str) else value for name, value in values.items()}


def public_verdict(verdict: VerdictRecord) -> VerdictRecord:
    """Returns a verdict without locations: a judge may be known by its folder, and a failure may name its server."""
    author, reason = _public_author(verdict.author), public_reason(verdict.reason, verdict.outcome, verdict.fault)
    if author == verdict.author and reason == verdict.reason:
        return verdict
    return verdict._replace(author=author, reason=reason)


def public_reason(reason: str, outcome: str, fault: str) -> str:
    """Returns a verdict's reason, without locations if it is an error message. A judge's own words stay whole."""
    return without_locations(reason) if fault or outcome in (Outcome.JUDGE_FAILED, Outcome.MISSING) else reason


_public_author = lru_cache(maxsize=256)(without_locations)


def public_clip_key(key: str) -> str:
    """Returns a clip's key, or a digest of it if it has a local path. A key holds its videos' paths as written."""
    return withheld_key(key) if any(map(is_local, key.split('"'))) else key


def public_source_path(stored: str) -> str:
    """Returns a stand-in for the path of an imported file, which keeps its name and leads nowhere."""
    return stored if stored.startswith(f"{WITHHELD}-") else f"{WITHHELD}-{digest(stored)}/{PurePosixPath(stored).name}"


def revision_id(content: RevisionContent) -> str:
    """Returns a digest of a revision, which is the same in every study."""
    return content.text.removeprefix(_WITHHELD_PREFIX) if is_withheld_revision(content) else digest(list(content))


def is_withheld_revision(content: RevisionContent) -> bool:
    return content.text.startswith(_WITHHELD_PREFIX) and len(content.text) == len(_WITHHELD_PREFIX + digest(None))


def withheld_revision(content: RevisionContent, references_in_force: Sequence[str]) -> RevisionContent:
    """Returns only what tells whether an answer to a revision is stale, and whether a verdict on it is retired."""
    references = set(json.loads(content.references))
    equal = (other for other in ("[]", *references_in_force) if set(json.loads(other)) == references)
    # A withheld revision without a start is one whose interval is not known.
    start = content.start if is_withheld_revision(content) else content.start or 0.0
    text = _WITHHELD_PREFIX + revision_id(content)
    return content._replace(text=text, options="[]", references=next(equal, to_json([WITHHELD])), start=start)


def attempt_id(attempt: AttemptRecord) -> str:
    """Returns a digest of an attempt, which is the same in every study.

    As in an import, a file's other columns and the spacing of a reply do not make another answer.
    """
    response, prompt, frames, fields, shown = attempt.content
    if is_withheld_attempt(attempt):
        return str(json.loads(fields or "{}")[WITHHELD])
    asked = public_answer_fields(fields) if attempt.source is None else None
    return digest([response.split(), prompt and prompt.split(), frames, asked, shown, attempt.parent is None])


def is_withheld_attempt(attempt: AttemptRecord) -> bool:
    return bool(attempt.withdrawn) and str(attempt.content.fields).startswith(f'{{"{WITHHELD}":')


def asked_at(attempt: AttemptRecord) -> str:
    """Returns the time at which an answer was given in CueLens, or "" for an imported one."""
    return str(json.loads(attempt.content.fields or "{}").get("time", "")) if attempt.source is None else ""


def withheld_attempt(attempt: AttemptRecord) -> AttemptRecord:
    """Returns only an attempt's id and place, by which a copy that has it knows that it was replaced."""
    fields = to_json({WITHHELD: attempt_id(attempt), "time": asked_at(attempt)})
    return attempt._replace(source=None, withdrawn=1, content=AnswerContent("", None, None, fields, None), verdicts=[])


def corrections_within(settings: Mapping[str, Any], turns: Sequence[Turn]) -> dict[str, Any]:
    """Returns a speech track's settings with only the corrections of these turns, and digests of the others.

    Retyped words stay only if their turn has exactly those, which it has not if some were cut off.
    """
    written = [list(turn.as_written or ()) for turn in turns]
    texts = {corrections.words_key(turn.as_written): turn.text for turn in turns if turn.as_written}
    changes = [change for change in settings.get("turns", ()) if change["was"] in written]
    speakers = {str(was[0]) for was in written} | {change["speaker"] for change in changes if "speaker" in change}
    shown = {settings.get("names", {}).get(speaker, speaker) for speaker in speakers}
    wanted_keys: dict[str, set[str]] = {
        "turns": {to_json(change["was"]) for change in changes},
        "words": {key for key, text in settings.get("words", {}).items() if texts.get(key) == text},
        "names": speakers,
        "people": shown,
    }
    entries = _corrections(settings)
    left_out = [digest([kind, key, value]) for (kind, key), value in entries.items() if key not in wanted_keys[kind]]
    if not left_out:
        return dict(settings)
    within = {(kind, key): value for (kind, key), value in entries.items() if key in wanted_keys[kind]}
    return _with_corrections(settings, within, [*settings.get(WITHHELD, ()), *left_out])


def restored_corrections(value: Mapping[str, Any], known: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Puts back into a track's edit the corrections that a part left out, where they are among `known` settings."""
    settings = value.get("settings", {})
    if not (wanted := settings.get(WITHHELD)):
        return dict(value)
    by_digest = {
        digest([*place, entry]): (place, entry) for earlier in known for place, entry in _corrections(earlier).items()
    }
    entries = dict(by_digest[name] for name in wanted if name in by_digest) | _corrections(settings)
    still_withheld = [name for name in wanted if name not in by_digest]
    return {**value, "settings": _with_corrections(settings, entries, still_withheld)}


def _corrections(settings: Mapping[str, Any]) -> dict[tuple[str, str], Any]:
    """Returns each correction by its kind, and by the turn or the speaker that it is about."""
    entries = {("turns", to_json(change["was"])): change for change in settings.get("turns", ())}
    return entries | {
        (kind, key): value for kind in ("names", "words", "people") for key, value in settings.get(kind, {}).items()
    }


def _with_corrections(
    settings: Mapping[str, Any], entries: Mapping[tuple[str, str], Any], left_out: list[str]
) -> dict[str, Any]:
    by_kind = {
        kind: {key: value for (of_kind, key), value in entries.items() if of_kind == kind}
        for kind in corrections.SETTINGS
    }
    changed = {**by_kind, "turns": list(by_kind["turns"].values()), WITHHELD: left_out}
    return {name: value for name, value in {**settings, **changed}.items() if value or name not in changed}
