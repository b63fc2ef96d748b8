"""Loads the plug-ins, once for each process. Either all that a plug-in registers is added, or nothing is."""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from pkgutil import resolve_name
from typing import NamedTuple

from cuelens.core import faults

from .discovery import Plugin, installed_plugins, without_users_folders
from .guard import PluginGuard, WrongShape, cause_of, require


class PendingEntry(NamedTuple):
    """An entry that a plug-in has registered, and that waits until all of its entries are known to be sound."""

    noun: str
    name: str
    check: Callable[[PluginGuard], Callable[[], None]]  # raises if the entry is unsound, or returns what adds it


class LoadedPlugin(NamedTuple):
    """What became of one plug-in."""

    plugin: Plugin
    added: list[str]  # such as 'reader "Quiz"'
    problem: str = ""  # why nothing of it is used, if so


class _Loading(threading.local):
    entries: list[PendingEntry] | None = None  # those of the plug-in that this thread is loading


_lock = threading.RLock()
_loading = _Loading()
_loaded: list[LoadedPlugin] | None = None


def load_plugins() -> list[LoadedPlugin]:
    """Loads the plug-ins unless that has been done, and returns what became of each. Other threads wait for it."""
    global _loaded
    with _lock:
        if _loaded is None:
            _loaded = []  # a plug-in may look into a registry while it loads
            _loaded.extend(map(_load, installed_plugins()))
        return _loaded


def pending_entries() -> list[PendingEntry] | None:
    """Returns what the plug-in that this thread is loading has registered so far, or None if it is loading none."""
    return _loading.entries


def _load(plugin: Plugin) -> LoadedPlugin:
    entries = _loading.entries = []
    try:
        require(not plugin.problem, plugin.problem)
        with without_users_folders(), redirect_stdout(sys.stderr):  # what it prints must not end up in --json
            register = resolve_name(plugin.target.partition("[")[0].strip())
            require(callable(register), f"its entry point, {plugin.target}, must name a function")
            register()
        require(entries, f"its entry point, {plugin.target}, registered nothing")
        guard = PluginGuard(plugin)
        adders = [_checked(entry, guard) for entry in entries]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 - even a plug-in that calls sys.exit must cost only itself
        if not isinstance(error, WrongShape):
            faults.log(error)
        return LoadedPlugin(plugin, [], cause_of(error))
    finally:
        _loading.entries = None
    for add in adders:
        add()
    return LoadedPlugin(plugin, [f'{entry.noun} "{entry.name}"' for entry in entries])


def _checked(entry: PendingEntry, guard: PluginGuard) -> Callable[[], None]:
    try:
        return entry.check(guard)
    except WrongShape as error:
        raise WrongShape(f'the {entry.noun} "{entry.name}": {error}') from error
