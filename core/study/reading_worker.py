"""The process that reads a study's unread replies for the window, whose own thread it would otherwise slow.

It is started with the study's path, prints a line for each step, and ends when it is done or its input is closed.
"""

import os
import sys
import threading

from cuelens.core.errors import CueLensError

from . import unread_runs
from .reading_on import read_unread_runs
from .study import Study


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _report(step: str) -> None:
    os.write(1, f"{step}\n".encode(errors="replace"))


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        # Opening would read the replies too, but would keep quiet about a failure.
        with unread_runs.left_to_background(), Study(sys.argv[1]) as study:
            read_unread_runs(study, _report)
    except CueLensError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
