"""Compares the folders in paths, to tell which recording a file is when several files have one name.

Folders whose names differ only by a number or a split, as day1 and day2 or train and test do, are "siblings" in one
"series". They hold different recordings.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import lru_cache
from pathlib import PurePath
from typing import Generic, NamedTuple, TypeVar
from unicodedata import normalize

from cuelens.core.text import parse_path

T = TypeVar("T")
Folders = tuple[str, ...]  # of a path, the nearest first

# Every Nymeria or Ego-Exo4D recording has these folders, with files of the same names in them.
IN_EVERY_RECORDING = re.compile(r"body|frame_aligned_videos|downscaled|448|recording_\w+")
_NUMBER_OR_SPLIT = re.compile(r"\d+|(?<![a-z])(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?)(?![a-z])")


def normalise_name(name: str) -> str:
    """Returns a file's or folder's name without the differences in case and accents' encoding that systems make."""
    return normalize("NFC", name).casefold()


def folders_of(path: PurePath) -> Folders:
    """Returns the folders above a file that may say which recording it is."""
    names = (name for name in reversed(path.parts[:-1]) if name not in ("/", ".."))
    return tuple(normalise_name(name) for name in names if not IN_EVERY_RECORDING.fullmatch(name))


def shared_depth(first: Folders, second: Folders) -> int:
    """Returns how many of the nearest folders agree."""
    pairs = list(zip(first, second, strict=False))
    return next((depth for depth, (folder, other) in enumerate(pairs) if folder != other), len(pairs))


@lru_cache(maxsize=4096)
def series_of(folder: str) -> str:
    """Returns the same text for day1 and day2, and for train and test."""
    return _NUMBER_OR_SPLIT.sub(lambda match: "\0" if match[0].isdigit() else "\1", folder)


def are_siblings(first: str, second: str) -> bool:
    """Returns whether two folders are different members of one series."""
    return series_of(first) == series_of(second) and _shortest_spelling(first) != _shortest_spelling(second)


def _shortest_spelling(folder: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", folder).replace("validation", "val")


class FolderIndex(Generic[T]):
    """Holds values by a name and a path.

    It finds those whose folders agree best with another path's, without a scan.
    """

    def __init__(self) -> None:
        self._values: dict[tuple[Hashable, Folders], list[T]] = defaultdict(list)
        self._unindexed: dict[Hashable, list[tuple[PurePath, T]]] = defaultdict(list)  # until their name is asked for

    def add(self, name: Hashable, path: PurePath, value: T) -> None:
        self._unindexed[name].append((path, value))

    def nearest(self, name: Hashable, folders: Folders) -> tuple[int, list[T]]:
        """Returns how many folders agree at best, and the values of this name for which so many do."""
        for path, value in self._unindexed.pop(name, ()):
            known = folders_of(path)
            for depth in range(len(known) + 1):
                self._values[name, known[:depth]].append(value)
        for depth in range(len(folders), -1, -1):
            if values := self._values.get((name, folders[:depth])):
                return depth, values
        return 0, []


class WrittenPath(NamedTuple):
    """A video or track as a table names it."""

    named: str
    name: Hashable  # what it is looked up by
    table: str  # anything that tells its table, or its dataset, from others
    kind: str  # of track, and empty for a video


class WrittenPaths:
    """All the paths that a study's tables name, indexed so that a file which fits one is not given to another."""

    def __init__(self, paths: Iterable[WrittenPath] = ()) -> None:
        self._tables: dict[str, str] = {}
        self._claimed: set[tuple[Hashable, ...]] = set()
        self._next_folders: dict[tuple[Hashable, ...], set[str]] = defaultdict(set)
        self._series: dict[tuple[Hashable, ...], set[str]] = defaultdict(set)
        for named, name, table, kind in paths:
            self._tables.setdefault(named, table)
            folders, root = folders_of(parse_path(named)), _root(named)
            for depth, folder in enumerate(folders):
                self._claimed |= {(root, name, folders[: depth + 1]), (table, folders[: depth + 1])}
                self._next_folders[table, name, folders[:depth]].add(folder)
                self._next_folders[root, name, folders[:depth], series_of(folder)].add(folder)
                self._series[root, kind, depth, series_of(folder)].add(folder)

    def scope(self, named: str) -> tuple[str, str]:
        """Returns a path's root and its table. Only paths that share one of these can contradict it."""
        return _root(named), self._tables.get(named, "")

    def is_claimed(self, scope: tuple[str, str], name: Hashable, folders: Folders) -> bool:
        """Returns whether a path with the same root names this file there, or the same table names any file there."""
        root, table = scope
        return (root, name, folders) in self._claimed or (table, folders) in self._claimed

    def has_rival(self, named: str, name: Hashable, folders: Folders, depth: int) -> bool:
        """Returns whether another path agrees with this one in `depth` folders, and then names another recording."""
        root, table = self.scope(named)
        keys = (table, name, folders[:depth]), (root, name, folders[:depth], series_of(folders[depth]))
        return any(len(self._next_folders.get(key, ())) > 1 for key in keys)

    def has_sibling(self, named: str, kind: str, folders: Folders, depth: int) -> bool:
        """Returns whether a path with the same root has another folder of the series at this depth: day1 for day2."""
        return len(self._series.get((_root(named), kind, depth, series_of(folders[depth])), ())) > 1


def _root(named: str) -> str:
    """Returns a path's host or top folder. Paths with different ones may name one file on two machines."""
    match = re.match(r"\w+://[^/]*|(?:[A-Za-z]:)?[/\\][^/\\]*", named)
    return match[0] if match else ""
