"""Finds the videos and tracks that tables name, often by a path from another machine or a URL, which is never fetched.

A file is looked for where its table says, and then by name under the media folder and the imported folders. A video's
ending may differ. The longest matching end of the path wins, then a file under the media folder, then one in the
imported folder that holds the table. A tie is left unlinked.

A name without a video's ending may also mean a folder of frames, if no video has it.

A file is never given to another recording of its name. day2/cam01.mp4 stays missing if the only cam01.mp4 is

- in a sibling folder, such as day1, unless the user chose that folder and the tables name no other of its series;
- in a folder that the tables name for other files; or
- just as likely to be a cam01.mp4 that the table names in another folder.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute
from cuelens.core.media.endings import MEDIA_ENDINGS, VIDEO_ENDINGS
from cuelens.core.media.frame_folders import PICTURE_ENDINGS, frame_names
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.discovery import track_endings, track_kind_of

from .folder_names import (
    IN_EVERY_RECORDING,
    FolderIndex,
    Folders,
    WrittenPath,
    WrittenPaths,
    are_siblings,
    folders_of,
    normalise_name,
    series_of,
    shared_depth,
)

_FRAMES = "frames"  # in the place of a kind of track, it asks for a folder of frames
_MAX_DEPTH = 100  # of nested folders
_MAX_BASE_FOLDERS = 8  # with more folders than this, as when each video is named, files are found by name alone


def walk(folder: Path, too_deep: list[Path] | None = None) -> Iterator[Path]:
    """Yields every file below a folder, in a fixed order. Hidden ones are left out and links are followed once.

    A folder with more levels than the limit is refused, or if `too_deep` is given, noted there and read to the limit.
    """
    visited = {folder.resolve()}
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        below = Path(parent).parts[len(folder.parts) :]
        to_visit = []
        for name in sorted(subfolders):
            real = Path(parent, name).resolve()
            if not name.startswith((".", "__MACOSX")) and real not in visited:
                visited.add(real)
                to_visit.append(name)
        if to_visit and len(below) >= _MAX_DEPTH:
            if too_deep is None:
                cause = f"its folders are nested more than {_MAX_DEPTH} deep, which is the limit."
                raise FileError(folder / below[0], f"{cause} Move it away, or name the files to import.")
            too_deep.append(folder / below[0])
            to_visit = []
        subfolders[:] = to_visit
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def media_stem(written: PurePath) -> str:
    """Returns a video's name without its ending. Tables often leave the ending out, and a name may hold dots."""
    return written.stem if written.suffix.lower() in MEDIA_ENDINGS else written.name


class _Candidate(NamedTuple):
    rank: tuple[bool, ...]
    path: Path
    differing_folder: str  # its nearest that differs from the written path's
    is_in_media_folder: bool  # whether that is the media folder, or one above it


class FileFinder:
    """Searches `folders`, and first the `media` folder that the user chose, for files that are not where a table says.

    It indexes a folder when it first needs to, and collects what `notes` reports. In its methods, `named` is a path as
    a table wrote it, and `kind` is a kind of track, or empty for a video or sound.
    """

    def __init__(self, folders: Sequence[Path], media: Path | None = None) -> None:
        given = dict.fromkeys([media, *folders] if media else folders)
        outermost = [
            folder for index, folder in enumerate(given) if index == 0 or given.keys().isdisjoint(folder.parents)
        ]
        self._bases = outermost  # from which a relative path is tried
        if len(outermost) > _MAX_BASE_FOLDERS:
            self._bases = [media] if media else []
        self._media = media
        self._too_deep: list[Path] = []
        self._index_of = cache(lambda folder: self._index(outermost if folder is None else [folder]))
        self._expected = WrittenPaths()
        self._ranking_cache: dict[Hashable, list[_Candidate]] = {}
        self._by_name_alone: dict[str, Path] = {}  # found in a folder other than the one that is written
        self.ambiguous: dict[str, list[Path]] = {}

    def expect(self, paths: Iterable[tuple[str, str, str]]) -> None:
        """Takes every path that may be looked for, with its kind and its table, so that none gets another's file."""
        self._expected = WrittenPaths(
            WrittenPath(named, _index_key(named, kind), table, kind) for named, kind, table in dict.fromkeys(paths)
        )
        self._ranking_cache.clear()

    def find(self, named: str, folder: Path | None = None, kind: str = "", search_folder: bool = True) -> Path | None:
        """Returns the file that a table in `folder` names.

        With `search_folder`, that folder is searched by name too.
        """
        path = self._find(named, folder, kind, search_folder)
        if path or kind or named in self.ambiguous or parse_path(named).suffix.lower() in MEDIA_ENDINGS:
            return path
        return self._find(named, folder, _FRAMES, search_folder)

    def _find(self, named: str, folder: Path | None, kind: str, search_folder: bool) -> Path | None:
        # os.path is quicker than pathlib, and never raises.
        is_there: Callable[[str], object] = _holds_frames if kind == _FRAMES else os.path.isfile
        written, base_of_table = parse_path(named), self._base_of(folder)
        for base in dict.fromkeys(filter(None, (folder, self._media, base_of_table, *self._bases))):
            if "://" not in named and is_there(os.path.join(base, written)):  # noqa: PTH118
                path = absolute(base / written)
                is_sure = base in (folder, self._media, base_of_table) or len(self._bases) == 1
                if not is_sure and self._is_in_index(named, kind):
                    break  # another imported folder may have a likelier one
                if base is folder or not self._is_in_sibling_of(folder, written, path):
                    return path
        for searched in [None, folder] if folder and search_folder else [None]:
            depth, best = self._best(named, kind, searched, base_of_table)
            if len(best) > 1:
                self.ambiguous[named] = best
                return None
            if best and not self._is_in_sibling_of(folder, written, best[0]):
                self.ambiguous.pop(named, None)
                if written.parent.name and not depth:
                    self._by_name_alone[named] = best[0]
                return absolute(best[0])
        return None

    def find_in_named_folder(self, named: str) -> Path | None:
        """Returns a video only if it is in a folder that has the name that is written."""
        depth, best = self._best(named, "", None, None)
        return absolute(best[0]) if depth and len(best) == 1 else None

    def is_another_recording(self, named: str, path: PurePath, may_be_chosen: bool = False) -> bool:
        """Returns whether a video's folder shows that it is not the one that is named: day1 for day2.

        Where the user may have chosen the folder, its number counts only if the tables name several of its series.
        """
        wanted, actual = folders_of(parse_path(named)), folders_of(path)
        depth = shared_depth(wanted, actual)
        if depth in (len(wanted), len(actual)):
            return False
        if self._expected.is_claimed(self._expected.scope(named), _index_key(named, ""), actual[: depth + 1]):
            return True
        is_renamed = may_be_chosen and not self._expected.has_sibling(named, "", wanted, depth)
        return are_siblings(wanted[depth], actual[depth]) and not is_renamed

    def notes(self) -> list[str]:
        """Returns sentences for the report, on names that were ambiguous and on matches that may be wrong."""
        notes = [
            f"{named} could be {paths[0]} or {paths[1]}: it is ambiguous, so neither is used."
            for named, paths in self.ambiguous.items()
        ]
        if len(notes) > 3:
            notes[3:] = [f"{count_of(len(notes) - 3, 'more name')} fit several files."]
        if self._by_name_alone:
            named, path = next(iter(self._by_name_alone.items()))
            count = count_of(len(self._by_name_alone), "file")
            notes.append(f"{count} matched by name alone, such as {named} to {path}.")
        if self._too_deep:
            notes.append(f"{self._too_deep[0]} was searched only {_MAX_DEPTH} folders deep, which is the limit.")
        return notes

    def _base_of(self, folder: Path | None) -> Path | None:
        """Returns the imported folder that a table's folder lies in."""
        return next((base for base in self._bases if folder and folder.parts[: len(base.parts)] == base.parts), None)

    def _is_in_index(self, named: str, kind: str) -> bool:
        return bool(self._nearest(None, named, kind, ())[1])

    def _nearest(self, searched: Path | None, named: str, kind: str, folders: Folders) -> tuple[int, list[Path]]:
        files, frame_folders = self._index_of(searched)
        return (frame_folders if kind == _FRAMES else files).nearest(_index_key(named, kind), folders)

    def _best(self, named: str, kind: str, searched: Path | None, base_of_table: Path | None) -> tuple[int, list[Path]]:
        """Returns how many folders agree, and the file that fits best, or two that fit equally.

        `searched` is the folder to look in, or None for all that the finder was given.
        """
        written, key = parse_path(named), _index_key(named, kind)
        wanted = folders_of(written)
        depth, paths = self._nearest(searched, named, kind, wanted)
        generic_folder = written.parent.name if IN_EVERY_RECORDING.fullmatch(written.parent.name) else ""
        differs = depth < len(wanted)
        if differs and ((generic_folder and not depth) or self._expected.has_rival(named, key, wanted, depth)):
            return depth, []
        # A thousand paths may come down to the same files, which are then ranked once.
        scope = self._expected.scope(named) if differs else None
        cache_key = searched, base_of_table, kind, written.name, generic_folder, wanted[:depth], scope
        if cache_key not in self._ranking_cache:
            usable = [path for path in paths if _is_of_kind(path, kind)]
            if scope:
                usable = [path for path in usable if not self._is_claimed(path, scope, key, depth)]
            self._ranking_cache[cache_key] = self._ranked(usable, written, depth, base_of_table)
        # videos_720 may stand for videos_1080 if the user chose it, and the tables name no other folder of the series.
        may_be_renamed = differs and not self._expected.has_sibling(named, _track_kind(kind), wanted, depth)
        possible = (
            candidate
            for candidate in self._ranking_cache[cache_key]
            if (may_be_renamed and candidate.is_in_media_folder)
            or not (differs and are_siblings(wanted[depth], candidate.differing_folder))
        )
        best = list(islice(possible, 2))
        return depth, [candidate.path for candidate in best if candidate.rank == best[0].rank]

    def _is_claimed(self, path: Path, scope: tuple[str, str], key: Hashable, depth: int) -> bool:
        folders = folders_of(path)[: depth + 1]
        return len(folders) > depth and self._expected.is_claimed(scope, key, folders)

    def _ranked(self, paths: list[Path], written: PurePath, depth: int, base_of_table: Path | None) -> list[_Candidate]:
        """Returns the candidates, the best first. Two of each rank and series are enough to show a tie."""
        groups = defaultdict(list)
        for path in paths:
            rank, differing_folder = self._rank(written, path, base_of_table), folders_of(path)[depth : depth + 1]
            candidate = _Candidate(rank, path, "".join(differing_folder), self._is_in_media_folder(path, depth))
            groups[rank, series_of(candidate.differing_folder)].append(candidate)
        candidates = [candidate for group in groups.values() for candidate in group[:2]]
        return sorted(candidates, key=lambda candidate: candidate.rank, reverse=True)

    def _rank(self, written: PurePath, path: Path, base_of_table: Path | None) -> tuple[bool, ...]:
        is_same_name, is_video = written.name == path.name, path.suffix.lower() in VIDEO_ENDINGS
        is_within = (base is not None and path.is_relative_to(base) for base in (self._media, base_of_table))
        return *is_within, is_same_name or is_video, is_same_name, written.parent.name == path.parent.name

    def _is_in_media_folder(self, path: Path, depth: int) -> bool:
        """Returns whether the folder at this depth above a file is the media folder, or one above that."""
        if self._media is None or not path.is_relative_to(self._media):
            return False
        return len(folders_of(path.relative_to(self._media))) <= depth

    def _is_in_sibling_of(self, folder: Path | None, written: PurePath, path: Path) -> bool:
        """Returns whether a file is under day1 and its table under day2, unless the table or the user names day1."""
        if folder is None:
            return False
        for depth, (of_table, of_file) in enumerate(zip(folder.parts, path.parts[:-1], strict=False)):
            if of_table != of_file:
                is_chosen = self._media is not None and self._media.parts[: depth + 1] == path.parts[: depth + 1]
                is_named = is_chosen or of_file in written.parts
                return not is_named and are_siblings(normalise_name(of_table), normalise_name(of_file))
        return False

    def _index(self, folders: Sequence[Path]) -> tuple[FolderIndex[Path], FolderIndex[Path]]:
        """Returns indexes by `_index_key`: of the media and tracks under these folders, and of those with pictures."""
        index, frame_folders, endings = FolderIndex[Path](), FolderIndex[Path](), track_endings()
        with_pictures = {}
        for path in dict.fromkeys(path for folder in folders for path in walk(folder, self._too_deep)):
            if path.suffix.lower() in MEDIA_ENDINGS:
                index.add((False, normalise_name(path.stem)), path, path)
            elif path.suffix.lower() in endings:
                index.add((True, normalise_name(path.name)), path, path)
            elif path.suffix.lower() in PICTURE_ENDINGS:
                with_pictures[path.parent] = True
        for folder in with_pictures:
            frame_folders.add((False, normalise_name(folder.name)), folder, folder)
        return index, frame_folders


def _holds_frames(path: Path | str) -> bool:
    return bool(frame_names(Path(path)))


def _is_of_kind(path: Path, kind: str) -> bool:
    return _holds_frames(path) if kind == _FRAMES else not kind or track_kind_of(path) == kind


def _track_kind(kind: str) -> str:
    return "" if kind == _FRAMES else kind


def _index_key(named: str, kind: str) -> tuple[bool, str]:
    """Returns whether a file is a track, and what it is found by: a track by its name, and a video by its stem."""
    written, kind = parse_path(named), _track_kind(kind)
    return bool(kind), normalise_name(written.name if kind else media_stem(written))
