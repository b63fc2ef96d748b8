"""Shows the progress of a Python call: as one line that is written over, in a notebook or in a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cuelens.app.cli import printing
from cuelens.core.errors import CueLensError
from cuelens.core.workers.progress import ProgressReporter, line_reporter

from .warning import warn
from .wording import with_model_keywords

_SECONDS_BETWEEN_UPDATES = 0.25  # a notebook drops output that comes too fast


def remark(message: str) -> None:
    """Prints what a command would say on standard error, such as a forecast, where that is no warning."""
    (printing.say if _is_in_notebook() else printing.warn)(message)


@contextmanager
def reporting(every_status: bool = False) -> Iterator[ProgressReporter]:
    """Gives a reporter whose line goes away at the end. Its warnings, and any error, name keywords and not flags."""
    with _notebook_line() if _is_in_notebook() else printing.progress_line() as show:
        try:
            yield line_reporter(show, remark, lambda message: warn(with_model_keywords(message)), every_status)
        except CueLensError as error:
            error.args = (with_model_keywords(str(error)),)
            raise


def collected(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Returns the rows of long work. If that is interrupted, it says that nothing finished is lost."""
    try:
        return list(rows)
    except KeyboardInterrupt:
        remark("Stopped. What was finished is stored; the same call goes on from there.")
        raise


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_line() -> Iterator[Callable[[str], None]]:
    display = sys.modules["IPython.display"].display
    line, shown_at = None, time.monotonic()

    def show(message: str) -> None:
        nonlocal line, shown_at
        if message and time.monotonic() < shown_at + _SECONDS_BETWEEN_UPDATES:
            return
        shown_at = time.monotonic()
        if line is not None:
            line.update({"text/plain": message}, raw=True)
        elif message:
            line = display({"text/plain": message}, raw=True, display_id=True)

    try:
        yield show
    finally:
        show("")
