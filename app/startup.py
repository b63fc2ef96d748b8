"""Starting Qt, and opening the window."""

import builtins
import ctypes
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import Cancelled, CueLensError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication, QWidget

    from .window.settings import WindowSettings


def application(platform: str | None = None) -> "QApplication":
    try:
        from PySide6.QtCore import QLoggingCategory
        from PySide6.QtGui import QIcon
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise CueLensError(f"Qt does not load ({error}). `cuelens doctor` says what to install.") from error
    from cuelens.resources import FOLDER

    if isinstance(running := QApplication.instance(), QApplication):
        return running
    # For `from __feature__ import`, which nothing here uses, PySide reads the source of every module that is imported.
    if builtins.__import__.__name__ == "__feature_import__":
        builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    # Notices about sound back ends, and the offscreen platform's about having no window manager.
    QLoggingCategory.setFilterRules("qt.multimedia.*=false" + "\ndefault.warning=false" * (platform == "offscreen"))
    # The window's thread hands over each picture, and must not wait long for the interpreter.
    sys.setswitchinterval(0.0002)
    started = QApplication(["cuelens", *(["-platform", platform] if platform else [])])
    started.setApplicationName("CueLens")
    started.setDesktopFileName("cuelens")
    started.setWindowIcon(QIcon(str(FOLDER / "icons" / "cuelens.svg")))
    return started


def show_window(paths: Sequence[Path], blind: str | None = None, where: str = "", from_desktop: bool = False) -> None:
    """With no paths, shows the welcome page; or, to go blind or to filter, the last study.

    A start `from_desktop` has no terminal, so what cannot be opened is explained over the welcome page.
    """
    check_display()
    gc.disable()  # starting makes a great many objects, and no garbage
    _load_numpy()
    running = application()
    from PySide6.QtCore import QTimer

    from cuelens.viewers.common import theme

    from .window.error_reporter import ErrorReporter
    from .window.settings import WindowSettings

    memory, faults = WindowSettings(), ErrorReporter(running)
    theme.apply(memory.theme)
    try:
        window = _window_for(paths, memory, blind, where)
    except Cancelled:
        return
    except Exception as error:
        if not from_desktop:
            raise
        window = _welcome_after(error, memory)
    finally:
        gc.enable()
    faults.happened.connect(_keep_work)
    faults.catch_all()
    window.show()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Through the event loop: a handler runs in the middle of whatever else is under way.
        signal.signal(number, lambda *_: QTimer.singleShot(0, running.closeAllWindows))
    pulse = QTimer(interval=500)  # Python sees a signal only while it runs
    pulse.timeout.connect(lambda: None)
    pulse.start()
    running.exec()


def _load_numpy() -> None:
    """With no threads of its own: they spin while they wait, on the cores that the video needs. Models keep theirs."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        try:
            importlib.import_module("numpy")
        finally:
            del os.environ["OPENBLAS_NUM_THREADS"]


def _window_for(paths: Sequence[Path], memory: "WindowSettings", blind: str | None, where: str) -> "QWidget":
    if not (paths or blind or where):
        from .window.welcome_window import WelcomeWindow

        return WelcomeWindow(memory)
    from cuelens.core.demo import users_demo
    from cuelens.viewers.common import theme

    from .window.main_window import MainWindow
    from .window.menus.file import prepare

    gc.freeze()  # so that no collection ever has to walk the modules
    gc.enable()
    study, report = prepare(None, paths or memory.recent[:1] or [users_demo()])
    with theme.unstyled():
        window = MainWindow(study, memory)
    window.announce(report)
    try:
        if where or blind:
            window.query.set_query(where, at_once=True)
        if blind:
            window.modes.go_blind(judging=blind == "judge", alone=True)
    except CueLensError:
        window.close()
        raise
    return window


def _welcome_after(error: Exception, memory: "WindowSettings") -> "QWidget":
    from PySide6.QtCore import QTimer

    from .window.welcome_window import WelcomeWindow

    def fail() -> list[Path]:
        raise error

    welcome = WelcomeWindow(memory)
    QTimer.singleShot(0, welcome, lambda: welcome.open(fail))
    return welcome


def _keep_work() -> None:
    from .window.main_window import open_windows

    for window in open_windows:
        window.save_work()


def check_display() -> None:
    """Qt aborts the process when it cannot reach a display, so look first."""
    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY"):
        return
    advice = "The other commands, `cuelens snapshot` among them, work without one."
    if not os.environ.get("DISPLAY"):
        raise CueLensError(f"There is no display to open the window on. {advice}")
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise CueLensError(f"A system library is missing ({error}). `cuelens doctor` says what to install.") from error
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server may reset when its last client goes.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise CueLensError(f"The display {os.environ['DISPLAY']} cannot be reached. {advice}")
