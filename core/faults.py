"""Logs errors that are CueLens's own fault, so that the user can report them to its authors."""

import faulthandler
import platform
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from .errors import CueLensError, FileError, first_line

_MOST_BYTES = 1 << 20  # a larger log is renamed to errors.old.log


def log_file() -> Path:
    return Path(platformdirs.user_log_dir("cuelens", appauthor=False)) / "errors.log"


def summary(error: BaseException) -> str:
    """Returns the error's type and message in one line."""
    return f"{type(error).__name__}: {first_line(error)}"


def report(error: BaseException) -> str:
    """Returns the traceback, under a line with the time and the versions."""
    return f"{_heading()}\n{''.join(traceback.format_exception(error))}"


def log(error: BaseException) -> Path | None:
    """Adds the report to the log, and returns its path. If that fails, it goes to standard error, with None."""
    try:
        with _prepare_log().open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(report(error), file=file)
    except OSError:
        print(report(error), file=sys.stderr)
        return None
    return log_file()


def log_crashes() -> None:
    """From here on, a crash in a library's native code writes each thread's traceback to the log."""
    with suppress(OSError):
        faulthandler.enable(_prepare_log().open("a"))


def _prepare_log() -> Path:
    """Returns the log's path, after making its folder and setting a full log aside."""
    path = log_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > _MOST_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return path


def _heading() -> str:
    from importlib.metadata import version

    when = datetime.now(UTC).isoformat(timespec="seconds")
    return f"{when}  CueLens {version('cuelens')}, Python {platform.python_version()}, {platform.platform()}"


def error_message(error: Exception) -> str:
    """Returns what to tell the user about an error. One that is CueLens's own fault is logged too."""
    if isinstance(error, CueLensError):
        return error.brief if isinstance(error, FileError) else str(error)
    sys.excepthook(type(error), error, error.__traceback__)
    return f"Unexpected error: {summary(error)}"
