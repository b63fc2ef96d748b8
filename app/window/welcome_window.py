"""The window that opens when CueLens is started with no paths. It closes once a study has been chosen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QShortcut
from PySide6.QtWidgets import QMainWindow, QPushButton

from cuelens.core.demo import users_demo
from cuelens.core.formats.detect import format_titles
from cuelens.widgets.dialogs.prompts import showing_errors
from cuelens.widgets.welcome_page import WelcomePage

from .opening import NOT_OPENED, accept_drop, choose_files, choose_folder, prepare_study
from .settings import WindowSettings


class WelcomeWindow(QMainWindow):
    """Shows the welcome page, and opens what the user chooses or drops there in a main window."""

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        self._settings = settings
        self._is_opening = False
        self.setWindowTitle("CueLens")
        self.setAcceptDrops(True)
        self.page = WelcomePage(settings.recent, format_titles())
        self.setCentralWidget(self.page)
        self.resize(940, 560)
        self.page.recent_chosen.connect(lambda path: self._open(lambda: [path]))
        self.page.demo.clicked.connect(lambda: self._open(lambda: [users_demo()]))
        self.page.folder.clicked.connect(lambda: self._open(lambda: choose_folder(self)))
        self.page.files.clicked.connect(lambda: self._open(lambda: choose_files(self)))
        QShortcut("Ctrl+O", self, self.page.files.click)
        QShortcut("Ctrl+Shift+O", self, self.page.folder.click)
        QShortcut("Ctrl+Q", self, self.close)
        self.page.first_focus.setFocus()

    def explain(self, error: Exception) -> None:
        """Says why a study could not be opened. An unexpected error is raised again, to be logged and reported."""
        with showing_errors(self, NOT_OPENED):
            raise error

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focus = self.focusWidget()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(focus, QPushButton):
            focus.click()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.page.highlight_drop_area(bool(accept_drop(event)))

    def dragLeaveEvent(self, event: QEvent) -> None:
        self.page.highlight_drop_area(False)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = accept_drop(event)
        self.page.highlight_drop_area(False)
        QTimer.singleShot(0, self, lambda: self._open(lambda: paths))  # the file manager waits for this to return

    def _open(self, get_paths: Callable[[], list[Path]]) -> None:
        from .main_window import MainWindow  # slow to load, and the welcome page needs none of it

        if self._is_opening or not self.isVisible():  # the second half of a double click
            return
        self._is_opening = True
        try:
            with showing_errors(self, NOT_OPENED):
                if paths := get_paths():
                    study, report = prepare_study(self, paths)
                    window = MainWindow(study, self._settings)
                    window.announce(report)
                    window.show()
                    self.close()
        finally:
            self._is_opening = False
