"""The registry: a named list of the things of one sort that CueLens can use, such as readers or analyses."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

from .errors import CueLensError
from .plugins.guard import PluginGuard, require
from .plugins.loading import PendingEntry, load_plugins, pending_entries

T = TypeVar("T")

PluginCheck = Callable[[str, Any, PluginGuard], T]  # raises WrongShape, or returns the entry with its code guarded


class Registry(Generic[T]):
    """Holds entries by name, in the order in which they were registered.

    Each protocol has one registry. The built-in entries are registered when the registry's package is imported, and
    plug-ins add theirs with the same call. Menus, file filters and help texts are made by iterating over it.

    Plug-ins are loaded when a registry is first listed, or asked for a name that it lacks.
    """

    def __init__(self, noun: str) -> None:
        """`noun` is what an entry is called in error messages, such as "analysis"."""
        self._noun = noun
        self._plugin_check: PluginCheck[T] | None = None
        self._entries: dict[str, T] = {}
        self._guards: dict[str, PluginGuard] = {}  # by the name of an entry that a plug-in added

    def open_to_plugins(self, check: PluginCheck[T]) -> None:
        """Lets plug-ins add entries. It is called after the built-in ones, which a plug-in's imports may register."""
        self._plugin_check = check

    def register(self, name: str, entry: T) -> None:
        """Adds an entry. Raises ValueError if the name is taken, so that no entry replaces another by accident."""
        pending = pending_entries() if self._plugin_check else None
        if name in self._entries or any((other.noun, other.name) == (self._noun, name) for other in pending or ()):
            raise ValueError(f'The {self._noun} "{name}" is registered already.')
        if pending is None:
            self._entries[name] = entry
        else:
            pending.append(PendingEntry(self._noun, name, partial(self._checked, name, entry)))

    def unregister(self, name: str) -> None:
        require(pending_entries() is None, f'a plug-in cannot remove the {self._noun} "{name}"')
        del self._entries[name]
        self._guards.pop(name, None)

    def names(self) -> list[str]:
        self._load_plugins()
        return list(self._entries)

    def built_in(self) -> list[T]:
        """Returns the entries that no plug-in added. It neither loads plug-ins nor waits for them."""
        return [entry for name, entry in list(self._entries.items()) if name not in self._guards]

    def from_plugins(self) -> list[T]:
        return [self._entries[name] for name in self.names() if name in self._guards]

    def guard_of(self, name: str) -> PluginGuard | None:
        """Returns the guard of the plug-in that added an entry, or None if no plug-in did."""
        return self._guards.get(name)

    def will_have(self, name: str) -> bool:
        """Returns whether there is such an entry, or the plug-in that is being checked has registered one."""
        return name in self or any((other.noun, other.name) == (self._noun, name) for other in pending_entries() or ())

    def __getitem__(self, name: str) -> T:
        """Returns the entry of that name. Raises CueLensError, which lists the known names, if there is none."""
        if name not in self:
            hint = broken_plugins_hint() if self._plugin_check else ""
            known = ", ".join(self._entries)
            raise CueLensError(f'There is no {self._noun} called "{name}". Use one of: {known}.{hint}')
        return self._entries[name]

    def __contains__(self, name: object) -> bool:
        if name not in self._entries:
            self._load_plugins()
        return name in self._entries

    def __iter__(self) -> Iterator[T]:
        self._load_plugins()
        return iter(list(self._entries.values()))

    def _load_plugins(self) -> None:
        if self._plugin_check:
            load_plugins()

    def _checked(self, name: str, entry: T, guard: PluginGuard) -> Callable[[], None]:
        require(isinstance(name, str) and name.strip(), "its name must be a text")
        assert self._plugin_check
        guarded = self._plugin_check(name, entry, guard)

        def add() -> None:
            self._guards[name] = guard
            self._entries[name] = guarded

        return add


def broken_plugins_hint() -> str:
    """Returns a sentence, with a space before it, that names the plug-ins which did not load; or "" if all did."""
    broken = dict.fromkeys(loaded.plugin.package for loaded in load_plugins() if loaded.problem)
    return f" The plug-in {' and '.join(broken)} did not load: `cuelens doctor` says why." if broken else ""
