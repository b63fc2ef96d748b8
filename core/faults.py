"""The log of errors that are CueLens's own fault, for a report to its authors."""

import faulthandler
import platform
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from .errors import CueLensError, FileError, first_line

_MOST_BYTES = 1 << 20  # then it becomes errors.old.log


def log_file() -> Path:
    return Path(platformdirs.user_log_dir("cuelens", appauthor=False)) / "errors.log"


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {first_line(error)}"


def report(error: BaseException) -> str:
    return f"{_heading()}\n{''.join(traceback.format_exception(error))}"


def log(error: BaseException) -> Path | None:
    """Returns the log. If it cannot be written, the report goes to standard error."""
    try:
        with _room().open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(report(error), file=file)
    except OSError:
        print(report(error), file=sys.stderr)
        return None
    return log_file()


def log_crashes() -> None:
    """A crash in a library's own code leaves each thread's place in the log."""
    with suppress(OSError):
        faulthandler.enable(_room().open("a"))


def _room() -> Path:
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
    """What to tell the user. A fault of our own is logged too."""
    if isinstance(error, CueLensError):
        return error.brief if isinstance(error, FileError) else str(error)
    sys.excepthook(type(error), error, error.__traceback__)
    return f"Unexpected error: {summary(error)}"
