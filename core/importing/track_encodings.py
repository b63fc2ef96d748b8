"""Names the text tracks of an import that are not in Unicode."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cuelens.core.text_files import decode, encoding_note, is_unicode
from cuelens.core.tracks import limits

_POSE_HEADER = 64 * 1024  # the names of joints and people come first, and only numbers follow
_TEXT_ENDINGS = frozenset({".vtt", ".srt", ".rttm", ".eaf", ".json", ".bvh", ".trc"})
_MOST_NAMED = 10


def encoding_notes(tracks: Iterable[tuple[str, Path]]) -> list[str]:
    """`tracks` has each one's kind and file."""
    names = defaultdict(list)
    for kind, path in tracks:
        if path.suffix.lower() in _TEXT_ENDINGS:
            with suppress(OSError), path.open("rb") as file:
                size = min(path.stat().st_size, _POSE_HEADER if kind == "pose" else limits.SPEECH_BYTES)
                _, encoding = decode(file.read(size), "replace")
                if not is_unicode(encoding):
                    names[encoding].append(path.name)
    notes = []
    for encoding, found in names.items():
        more = f" and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
        notes.append(f"{', '.join(found[:_MOST_NAMED])}{more}: {encoding_note(encoding)}")
    return notes
