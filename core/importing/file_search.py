"""Finding the files that tables name, often by a path from another machine or a URL."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from cuelens.core.folders import absolute
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.discovery import kind_of
from cuelens.core.tracks.readers.by_ending import ENDINGS

from .folder_names import (
    IN_EVERY_RECORDING,
    FolderIndex,
    Mentions,
    PathMention,
    are_siblings,
    folders_of,
    plain_name,
    series_of,
    shared_folders,
)
from .walking import MOST_LEVELS, walk

VIDEO_ENDINGS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".flv", ".wmv", ".ogv"}
)
MEDIA_ENDINGS = VIDEO_ENDINGS | {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac"}
_TRACK_ENDINGS = frozenset(ending for endings in ENDINGS.values() for ending in endings)
_MOST_BASES = 8  # with more folders than this, as when each video is named, files are found by name alone


class _Candidate(NamedTuple):
    rank: tuple[bool, ...]
    path: Path
    next_folder: str  # its first that differs from the written path's
    is_chosen: bool  # whether that is the media folder, or one above it


class FileFinder:
    """`folders` are searched for files that are not where a table says. `media` is one that the user chose for it."""

    def __init__(self, folders: Sequence[Path], media: Path | None = None) -> None:
        given = dict.fromkeys([media, *folders] if media else folders)
        outermost = [folder for at, folder in enumerate(given) if not at or given.keys().isdisjoint(folder.parents)]
        self._bases = outermost if len(outermost) <= _MOST_BASES else [media] if media else []
        self._media = media
        self._too_deep: list[Path] = []
        self._index_of = cache(lambda folder: self._index(outermost if folder is None else [folder]))
        self._mentions = Mentions()
        self._ranked: dict[Hashable, list[list[_Candidate]]] = {}
        self._loose: dict[str, Path] = {}  # found by name, in a folder other than the one written
        self.ambiguous: dict[str, list[Path]] = {}

    def expect(self, mentions: Iterable[tuple[str, str, str]]) -> None:
        """Takes every path that may be looked for, each with its kind of track, if any, and its table."""
        distinct = dict.fromkeys(mentions)
        self._mentions = Mentions(
            PathMention(named, _name(named, kind), table, kind) for named, kind, table in distinct
        )
        self._ranked.clear()

    def find(self, named: str, folder: Path | None = None, kind: str = "", search_folder: bool = True) -> Path | None:
        """Finds a video or sound, or a track of this kind. `folder` is that of the table that names it."""
        written = parse_path(named)
        home = self._home(folder)
        for base in dict.fromkeys(filter(None, (folder, self._media, home, *self._bases))):
            # Quicker than pathlib, and never raises.
            if "://" not in named and os.path.isfile(os.path.join(base, written)):  # noqa: PTH113, PTH118
                path = absolute(base / written)
                is_sure = base in (folder, self._media, home) or len(self._bases) == 1
                if not is_sure and self._is_in_index(named, kind):
                    break  # another imported folder may have a likelier one
                if base is folder or not self._is_another_tables(written, path, folder):
                    return path
        for searched in [None, folder] if folder and search_folder else [None]:
            depth, best = self._best(named, kind, searched, home)
            if len(best) > 1:
                self.ambiguous[named] = best
                return None
            if best and not self._is_another_tables(written, best[0], folder):
                self.ambiguous.pop(named, None)
                if written.parent.name and not depth:
                    self._loose[named] = best[0]
                return absolute(best[0])
        return None

    def find_in_its_folder(self, named: str) -> Path | None:
        """Finds a video only in a folder that has the name that is written."""
        depth, best = self._best(named, "", None, None)
        return absolute(best[0]) if depth and len(best) == 1 else None

    def is_another_recording(self, named: str, path: PurePath, may_be_chosen: bool = False) -> bool:
        """Returns whether a video's folder shows that it is not the one that is named: day1 for day2.

        Where the user may have chosen the folder, its number counts only if the tables name several of its series.
        """
        wanted, found = folders_of(parse_path(named)), folders_of(path)
        depth = shared_folders(wanted, found)
        if depth in (len(wanted), len(found)):
            return False
        is_claimed = self._mentions.is_claimed(self._mentions.scope(named), _name(named, ""), found[: depth + 1])
        is_renamed = may_be_chosen and not self._mentions.has_sibling(named, "", wanted, depth)
        return is_claimed or (are_siblings(wanted[depth], found[depth]) and not is_renamed)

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
        if self._too_deep:
            notes.append(f"{self._too_deep[0]} was searched only {MOST_LEVELS} folders deep, which is the limit.")
        return notes

    def _home(self, folder: Path | None) -> Path | None:
        """Returns the imported folder that a table's folder lies in."""
        homes = (base for base in self._bases if folder and folder.parts[: len(base.parts)] == base.parts)
        return next(homes, None)

    def _is_in_index(self, named: str, kind: str) -> bool:
        return bool(self._index_of(None).nearest(_name(named, kind), ())[1])

    def _best(self, named: str, kind: str, searched: Path | None, home: Path | None) -> tuple[int, list[Path]]:
        """Returns how many folders agree, and the file that fits best, or two that fit equally."""
        written, name = parse_path(named), _name(named, kind)
        wanted = folders_of(written)
        depth, paths = self._index_of(searched).nearest(name, wanted)
        generic = written.parent.name if IN_EVERY_RECORDING.fullmatch(written.parent.name) else ""
        differs = depth < len(wanted)
        if differs and ((generic and not depth) or self._mentions.has_twin(named, name, wanted, depth)):
            return depth, []
        # A thousand paths may come down to the same files, which are then ranked once.
        scope = self._mentions.scope(named) if differs else None
        key = searched, home, kind, written.name, generic, wanted[:depth], scope
        if key not in self._ranked:
            groups = defaultdict(list)
            for path in paths:
                found = folders_of(path)[: depth + 1]
                is_claimed = scope and len(found) > depth and self._mentions.is_claimed(scope, name, found)
                if not is_claimed and (not kind or kind_of(path) == kind):
                    rank = self._rank(written, path, home)
                    candidate = _Candidate(rank, path, "".join(found[depth:]), self._is_chosen(path, depth))
                    groups[candidate.rank, series_of(candidate.next_folder)].append(candidate)
            self._ranked[key] = sorted((group[:2] for group in groups.values()), key=_rank_of, reverse=True)
        # videos_720 may stand for videos_1080 if the user chose it, and the tables name no other folder of the series.
        may_be_renamed = differs and not self._mentions.has_sibling(named, kind, wanted, depth)
        possible = (
            candidate
            for group in self._ranked[key]
            for candidate in group
            if (may_be_renamed and candidate.is_chosen)
            or not (differs and are_siblings(wanted[depth], candidate.next_folder))
        )
        best = list(islice(possible, 2))
        return depth, [candidate.path for candidate in best if candidate.rank == best[0].rank]

    def _is_chosen(self, path: Path, depth: int) -> bool:
        """Returns whether the folder at this depth above a file is the media folder, or one above that."""
        if self._media is None or not path.is_relative_to(self._media):
            return False
        return len(folders_of(path.relative_to(self._media))) <= depth

    def _rank(self, written: PurePath, path: Path, home: Path | None) -> tuple[bool, ...]:
        same_name = written.name == path.name
        is_video = path.suffix.lower() in VIDEO_ENDINGS
        places = (base is not None and path.is_relative_to(base) for base in (self._media, home))
        return *places, same_name or is_video, same_name, written.parent.name == path.parent.name

    def _is_another_tables(self, written: PurePath, path: Path, folder: Path | None) -> bool:
        """day2/questions.csv does not mean a video under day1, unless it says so or the user does."""
        for depth, (mine, theirs) in enumerate(zip(folder.parts if folder else (), path.parts[:-1], strict=False)):
            if mine != theirs:
                is_chosen = self._media is not None and self._media.parts[: depth + 1] == path.parts[: depth + 1]
                return are_siblings(plain_name(mine), plain_name(theirs)) and not (is_chosen or theirs in written.parts)
        return False

    def _index(self, folders: Sequence[Path]) -> FolderIndex[Path]:
        """Tracks are found by their name, and media by their stem."""
        index = FolderIndex[Path]()
        for path in dict.fromkeys(path for folder in folders for path in walk(folder, self._too_deep)):
            if path.suffix.lower() in MEDIA_ENDINGS:
                index.add((False, plain_name(path.stem)), path, path)
            elif path.suffix.lower() in _TRACK_ENDINGS:
                index.add((True, plain_name(path.name)), path, path)
        return index


def media_stem(written: PurePath) -> str:
    """Tables often leave the ending out, and a name may hold dots."""
    return written.stem if written.suffix.lower() in MEDIA_ENDINGS else written.name


def _name(named: str, kind: str) -> tuple[bool, str]:
    written = parse_path(named)
    return bool(kind), plain_name(written.name if kind else media_stem(written))


def _rank_of(group: list[_Candidate]) -> tuple[bool, ...]:
    return group[0].rank
