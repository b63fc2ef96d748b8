"""Reads a cleaned file as an import would, and says where it differs from the study."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.formats import detect
from cuelens.core.formats.tables.cell_styles import reference_texts
from cuelens.core.importing.datasets import bare_id
from cuelens.core.records import Question
from cuelens.core.text import count_of

_MOST_NAMED = 100
_PARTS: dict[str, Callable[[Question], object]] = {
    "text": lambda question: question.text.strip(),
    "options": lambda question: (question.kind, tuple(text.strip() for _, text in question.options)),
    "references": lambda question: frozenset(text.strip() for text in reference_texts(question)),
    "interval": lambda question: (round(question.start or 0, 6), question.end and round(question.end, 6)),
}


def differences(path: Path, mapping: Mapping[str, str], wanted: Sequence[Question]) -> list[str]:
    try:
        parts = detect.read(path, mapping)
    except FileError as error:
        return [f"CueLens cannot import it: {f'{error.place}: ' * bool(error.place)}{error.cause}"]
    found = [question for part in parts for question in part.questions]
    if len(found) != len(wanted):
        lost = Counter(map(_content, wanted)) - Counter(map(_content, found))
        which = named([question for question in wanted if _content(question) in lost] or wanted)
        return [f"it reads back as {count_of(len(found), 'question')}, not {len(wanted):,}. Check {which}."]

    faults: dict[str, list[Question]] = {}
    for own, read in zip(wanted, found, strict=True):
        for name in _differing(own, read):
            faults.setdefault(name, []).append(own)
    notes = []
    if renamed := faults.pop("id", None):
        notes.append(f"an import of it gives other ids to {named(renamed, 3)}, as its layout cannot keep them.")
    if parts[0].is_part and faults.pop("task", []):
        notes.append(f"its name is taken for its task. Call it {wanted[0].task}{path.suffix}.")
    return [f"its layout cannot hold the {name} of {named(own)}." for name, own in faults.items()] + notes


def named(questions: Sequence[Question], most: int = _MOST_NAMED) -> str:
    more = f" and {len(questions) - most:,} more" * (len(questions) > most)
    return ", ".join(question.id for question in questions[:most]) + more


def _content(question: Question) -> tuple[object, ...]:
    return tuple(part(question) for part in _PARTS.values())


def _differing(own: Question, read: Question) -> list[str]:
    names = []
    if any(getattr(own, name) != getattr(read, name) for name in ("text", "options", "references", "start", "end")):
        names = [name for name, part in _PARTS.items() if part(own) != part(read)]
        names += ["letters"] * ("options" not in names and list(dict(own.options)) != list(dict(read.options)))
    names += ["task"] * (own.task != read.task) + ["video"] * (bool(own.videos) and own.videos != read.videos)
    return names + ["id"] * (own.id != read.id and bare_id(own) not in (read.id, bare_id(read)))
