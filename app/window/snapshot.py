"""The real window, saved as a picture."""

import math
import re
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.app.cli.printing import warn
from cuelens.app.startup import application
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import atomic_write
from cuelens.core.importing import import_files
from cuelens.core.study.study import is_study

if TYPE_CHECKING:
    from .main_window import MainWindow

_PATIENCE = 120.0


def save_snapshot(path: Path, out: Path, question: str | None, seconds: float | None, size: str, colours: str) -> None:
    """`path` is a study, or a folder or file to show as one."""
    sides = re.fullmatch(r"(\d{3,4})[x×](\d{3,4})", size)
    if not sides:
        raise CueLensError(f'--size "{size}" is not a size. Write it as 1920x1080.')
    if out.suffix.lower() != ".png":
        raise FileError(out, "a snapshot is a PNG picture. End its name in .png.")
    application("offscreen")
    from PySide6.QtCore import QSize

    from cuelens.viewers.common import theme

    from .main_window import MainWindow

    theme.apply(colours)
    with tempfile.TemporaryDirectory() as scratch:
        if path.exists() and not is_study(path):
            import_files(study := Path(scratch, "snapshot.cuelens"), [path])
            path = study
        window = MainWindow(path, recovers_work=False)
        try:
            window.start_at(QSize(int(sides[1]), int(sides[2])))
            window.show()
            if question is not None:
                window.selection.select(window.selection.study.catalog.find_question(question), play=False)
            settle(window)
            if seconds is not None:
                _seek(window, seconds)
            for problem in filter(None, [window.scene.problem, *window.scene.tracks.problems.values()]):
                warn(problem)
            _write(window, out)
        finally:
            window.close()


def settle(window: "MainWindow") -> None:
    """Runs the event loop until every pane has caught up."""
    from PySide6.QtCore import QEventLoop, QTimer

    deadline, calm = time.monotonic() + _PATIENCE, 0
    while calm < 5:  # drawing one pane can start work for another
        if time.monotonic() > deadline:
            raise CueLensError(f"The window was still loading after {_PATIENCE:g} s.")
        loop = QEventLoop()
        QTimer.singleShot(25, loop.quit)
        loop.exec()
        calm = calm + 1 if window.settled else 0


def _seek(window: "MainWindow", seconds: float) -> None:
    duration = window.clock.duration
    if not math.isfinite(seconds) or seconds < 0 or (duration and seconds > duration + 1e-3):
        raise CueLensError(f"--time {seconds:g} is outside the clip, which lasts {duration:.2f} s.")
    window.player.seek(seconds)
    settle(window)


def _write(window: "MainWindow", out: Path) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(out) as partial:
            if not window.grab().save(str(partial), "PNG"):
                raise FileError(out, "the picture cannot be written there.")
    except OSError as error:
        raise FileError.from_os(out, error) from error
