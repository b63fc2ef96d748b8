"""Finding the files that tables name, often by a path from another machine or a URL."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath
from unicodedata import normalize

from ..folders import absolute, walk
from ..text import count_of, written_path
from ..tracks.files import ENDINGS, kind_of

VIDEO_ENDINGS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".flv", ".wmv", ".ogv"}
)
MEDIA_ENDINGS = VIDEO_ENDINGS | {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac"}
_TRACK_ENDINGS = frozenset(ending for endings in ENDINGS.values() for ending in endings)
# Every Nymeria or Ego-Exo4D recording has these folders, with files of the same names in them.
_IN_EVERY_RECORDING = re.compile(r"body|frame_aligned_videos|downscaled|448|recording_\w+")


class Finder:
    """`folders` are searched, in order, for files that are not where a table says."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._files_under = cache(_files_under)
        self._loose: dict[str, Path] = {}  # found by name, in a folder other than the one written
        self.ambiguous: dict[str, list[Path]] = {}

    def find(self, named: str, *own: Path, kind: str = "") -> Path | None:
        """A video or sound, or a track of this kind. `own` is the folder of the file that names it."""
        written = written_path(named)
        for base in (*own, *self._folders):
            # Quicker than pathlib, and never raises.
            if "://" not in named and os.path.isfile(os.path.join(base, written)):  # noqa: PTH113, PTH118
                return absolute(base / written)
        name = written.name if kind else media_stem(written)
        for base in (*self._folders, *own):
            if not (found := self._files_under(base).get((bool(kind), _plain(name)))):
                continue
            needs_folder = bool(_IN_EVERY_RECORDING.fullmatch(written.parent.name) and _telling(written))
            likeness = {path: _likeness(written, path) for path in found if not kind or kind_of(path) == kind}
            likeness = {path: alike for path, alike in likeness.items() if alike[0] or not needs_folder}
            if likeness:
                most = max(likeness.values())
                best = [path for path, alike in likeness.items() if alike == most]
                if len(best) > 1:
                    self.ambiguous[named] = best
                    return None
                self.ambiguous.pop(named, None)
                if written.parent.name and not most[0]:
                    self._loose[named] = best[0]
                return absolute(best[0])
        return None

    def notes(self) -> list[str]:
        notes = [
            f"{named} could be {found[0]} or {found[1]}: it is ambiguous, so neither is used."
            for named, found in self.ambiguous.items()
        ]
        if len(notes) > 3:
            notes[3:] = [f"{count_of(len(notes) - 3, 'more name')} fit several files."]
        if self._loose:
            named, path = next(iter(self._loose.items()))
            notes.append(f"{count_of(len(self._loose), 'file')} matched by name alone, such as {named} to {path}.")
        return notes


def media_stem(written: PurePath) -> str:
    """Tables often leave the ending out, and a name may hold dots."""
    return written.stem if written.suffix.lower() in MEDIA_ENDINGS else written.name


def shared_folders(one: PurePath, other: PurePath) -> int:
    """How many folders at the end of two paths agree."""
    pairs = zip(_telling(one), _telling(other), strict=False)
    return next((at for at, (mine, theirs) in enumerate([*pairs, ("", "?")]) if mine != theirs), 0)


def _telling(path: PurePath) -> list[str]:
    names = (name for name in reversed(path.parent.parts) if name not in ("/", ".."))
    return [_plain(name) for name in names if not _IN_EVERY_RECORDING.fullmatch(name)]


def _plain(name: str) -> str:
    return normalize("NFC", name).casefold()


def _files_under(folder: Path) -> dict[tuple[bool, str], list[Path]]:
    """Tracks by name and media by stem."""
    found = defaultdict(list)
    for path in walk(folder):
        if path.suffix.lower() in MEDIA_ENDINGS:
            found[False, _plain(path.stem)].append(path)
        elif path.suffix.lower() in _TRACK_ENDINGS:
            found[True, _plain(path.name)].append(path)
    return found


def _likeness(written: PurePath, path: Path) -> tuple[int, bool, bool, bool]:
    same_name = written.name == path.name
    is_video = path.suffix.lower() in VIDEO_ENDINGS
    return shared_folders(written, path), same_name or is_video, same_name, written.parent.name == path.parent.name
