"""The name of the person at this computer, which their reviews carry."""

import getpass
import os
from contextlib import suppress
from pathlib import Path

from .errors import CueLensError, FileError
from .folders import settings_file


def current_user() -> str:
    """Returns the name in CUELENS_USER, or else the one that the user has set, or else their login name."""
    if name := os.environ.get("CUELENS_USER", "").strip():
        return name
    with suppress(OSError, ValueError):
        if name := _name_file().read_text(encoding="utf-8").strip():
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a user id with no name, as in some containers
        return "reviewer"


def set_user(name: str) -> None:
    """Stores the name for later reviews. An empty one goes back to the login name."""
    if os.environ.get("CUELENS_USER", "").strip():
        raise CueLensError("CUELENS_USER is set, and gives your name.")
    try:
        _name_file().parent.mkdir(parents=True, exist_ok=True)
        _name_file().write_text(" ".join(name.split()), encoding="utf-8")
    except OSError as error:
        raise FileError.from_os(_name_file(), error) from error


def _name_file() -> Path:
    return settings_file().with_name("reviewer.txt")
