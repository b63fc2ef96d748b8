"""Finds the installed plug-ins, and never anything that merely lies in the current folder or beside a script."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

GROUP = "cuelens.plugins"


class Plugin(NamedTuple):
    """One entry point of an installed package."""

    package: str
    version: str
    target: str  # "module:function"
    problem: str = ""  # why the package's list of entry points cannot be read, if so


def are_switched_off() -> bool:
    return os.environ.get("CUELENS_PLUGINS") == "0"


def installed_plugins() -> list[Plugin]:
    """Returns the plug-ins by the names of their packages. None of their code is run."""
    if are_switched_off() or getattr(sys, "frozen", False):
        return []
    from importlib.metadata import distributions

    plugins: dict[tuple[str, str], Plugin] = {}
    for package in distributions(path=_package_folders()):
        name = ""
        try:
            # Few packages have the group, and parsing the metadata of the others would take most of the time.
            if GROUP in (package.read_text("entry_points.txt") or ""):
                name = package.name
                for point in package.entry_points.select(group=GROUP):
                    plugins.setdefault((name, point.name), Plugin(name, package.version, point.value))
        except (OSError, ValueError, TypeError):
            if name:
                plugins[name, ""] = Plugin(name, package.version, "", "its list of entry points is damaged")
    return sorted(plugins.values(), key=str)


@contextmanager
def without_users_folders() -> Iterator[None]:
    """Keeps the current folder and the script's from being imported from, so that no file there passes for a plug-in.

    Python itself puts one of them on its path, and a notebook adds the current folder as an empty name.
    """
    hidden = {place for place, folder in enumerate(sys.path) if not os.path.isabs(folder)}  # noqa: PTH117
    if not sys.flags.safe_path and sys.path and sys.path[0] not in _package_folders():
        hidden.add(0)
    removed = [(place, sys.path[place]) for place in sorted(hidden)]
    sys.path[:] = [folder for place, folder in enumerate(sys.path) if place not in hidden]
    try:
        yield
    finally:
        for place, folder in removed:
            sys.path.insert(place, folder)


def _package_folders() -> list[str]:
    """Returns where pip installs, and the absolute folders of PYTHONPATH. A worker process sees the same ones."""
    named = [] if sys.flags.ignore_environment else os.environ.get("PYTHONPATH", "").split(os.pathsep)
    users = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    folders = [*named, *users, *site.getsitepackages()]
    return [os.path.normpath(folder) for folder in folders if os.path.isabs(folder)]  # noqa: PTH117
