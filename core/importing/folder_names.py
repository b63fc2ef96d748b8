"""What the folders in a path say about which recording it is, when several files have one name."""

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
_COUNTER = re.compile(r"\d+|(?<![a-z])(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?)(?![a-z])")


def plain_name(name: str) -> str:
    return normalize("NFC", name).casefold()


def folders_of(path: PurePath) -> Folders:
    names = (name for name in reversed(path.parts[:-1]) if name not in ("/", ".."))
    return tuple(plain_name(name) for name in names if not IN_EVERY_RECORDING.fullmatch(name))


def shared_folders(one: Folders, other: Folders) -> int:
    """Returns how many of the nearest folders agree."""
    pairs = list(zip(one, other, strict=False))
    return next((at for at, (mine, theirs) in enumerate(pairs) if mine != theirs), len(pairs))


@lru_cache(maxsize=4096)
def series_of(folder: str) -> str:
    """Returns the same text for day1 and day2, and for train and test."""
    return _COUNTER.sub(lambda found: "\0" if found[0].isdigit() else "\1", folder)


def are_siblings(one: str, other: str) -> bool:
    """Returns whether two folders are different members of one series."""
    return series_of(one) == series_of(other) and _unpadded(one) != _unpadded(other)


def _unpadded(folder: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", folder).replace("validation", "val")


class FolderIndex(Generic[T]):
    """Finds the items of a name whose folders agree best with a path's, without looking at the others."""

    def __init__(self) -> None:
        self._items: dict[tuple[Hashable, Folders], list[T]] = defaultdict(list)
        self._unsorted: dict[Hashable, list[tuple[PurePath, T]]] = defaultdict(list)

    def add(self, name: Hashable, path: PurePath, item: T) -> None:
        self._unsorted[name].append((path, item))

    def nearest(self, name: Hashable, folders: Folders) -> tuple[int, list[T]]:
        """Returns how many folders agree, and the items."""
        for path, item in self._unsorted.pop(name, ()):
            known = folders_of(path)
            for depth in range(len(known) + 1):
                self._items[name, known[:depth]].append(item)
        for depth in range(len(folders), -1, -1):
            if found := self._items.get((name, folders[:depth])):
                return depth, found
        return 0, []


class PathMention(NamedTuple):
    """A video or track as a table names it."""

    named: str
    name: Hashable  # what it is looked up by
    table: str  # anything that tells its table, or its dataset, from others
    kind: str  # of track, and empty for a video


class Mentions:
    """All the paths that a study's tables name. A file that fits one of them is not lent to another."""

    def __init__(self, mentions: Iterable[PathMention] = ()) -> None:
        self._tables: dict[str, str] = {}
        self._claimed: set[tuple[Hashable, ...]] = set()
        self._branches: dict[tuple[Hashable, ...], set[str]] = defaultdict(set)
        self._series: dict[tuple[Hashable, ...], set[str]] = defaultdict(set)
        for named, name, table, kind in mentions:
            self._tables.setdefault(named, table)
            folders, root = folders_of(parse_path(named)), _root(named)
            for depth, folder in enumerate(folders):
                self._claimed |= {(root, name, folders[: depth + 1]), (table, folders[: depth + 1])}
                self._branches[table, name, folders[:depth]].add(folder)
                self._branches[root, name, folders[:depth], series_of(folder)].add(folder)
                self._series[root, kind, depth, series_of(folder)].add(folder)

    def scope(self, named: str) -> tuple[str, str]:
        """Returns all that `is_claimed` takes from a path."""
        return _root(named), self._tables.get(named, "")

    def is_claimed(self, scope: tuple[str, str], name: Hashable, folders: Folders) -> bool:
        """Returns whether a path from the same place names this file there, or the same table names any."""
        root, table = scope
        return (root, name, folders) in self._claimed or (table, folders) in self._claimed

    def has_twin(self, named: str, name: Hashable, folders: Folders, depth: int) -> bool:
        """Returns whether another path agrees with this one in `depth` folders, and then names another recording."""
        root, table = self.scope(named)
        keys = (table, name, folders[:depth]), (root, name, folders[:depth], series_of(folders[depth]))
        return any(len(self._branches.get(key, ())) > 1 for key in keys)

    def has_sibling(self, named: str, kind: str, folders: Folders, depth: int) -> bool:
        """Returns whether a path from the same place has another folder of the series at this depth: day1 for day2."""
        return len(self._series.get((_root(named), kind, depth, series_of(folders[depth])), ())) > 1


def _root(named: str) -> str:
    """Paths with different roots may be from two machines, and name one file by different folders."""
    found = re.match(r"\w+://[^/]*|(?:[A-Za-z]:)?[/\\][^/\\]*", named)
    return found[0] if found else ""
