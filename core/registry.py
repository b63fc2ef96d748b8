"""The registry: a named list of the things of one sort that CueLens can use, such as readers or analyses."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from .errors import CueLensError

T = TypeVar("T")


class Registry(Generic[T]):
    """Holds entries by name, in the order in which they were registered.

    Each protocol has one registry. The built-in entries are registered when the registry's package is imported, and
    other code adds its own with the same call. Menus, file filters and help texts are made by iterating over it.
    """

    def __init__(self, noun: str) -> None:
        """`noun` is what an entry is called in error messages, such as "analysis"."""
        self._noun = noun
        self._entries: dict[str, T] = {}

    def register(self, name: str, entry: T) -> None:
        """Adds an entry. Raises ValueError if the name is taken, so that no entry replaces another by accident."""
        if name in self._entries:
            raise ValueError(f'The {self._noun} "{name}" is registered already.')
        self._entries[name] = entry

    def unregister(self, name: str) -> None:
        del self._entries[name]

    def names(self) -> list[str]:
        return list(self._entries)

    def __getitem__(self, name: str) -> T:
        """Returns the entry of that name. Raises CueLensError, which lists the known names, if there is none."""
        if name not in self._entries:
            raise CueLensError(f'There is no {self._noun} called "{name}". Use one of: {", ".join(self._entries)}.')
        return self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[T]:
        return iter(list(self._entries.values()))
