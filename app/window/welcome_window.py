"""The window that opens when CueLens is started with nothing. It gives way to the study that is chosen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QShortcut
from PySide6.QtWidgets import QMainWindow, QPushButton

from cuelens.core.demo import users_demo
from cuelens.widgets.dialogs.prompts import showing_errors
from cuelens.widgets.welcome_page import WelcomePage

from .menus import file
from .settings import WindowSettings


class WelcomeWindow(QMainWindow):
    def __init__(self, memory: WindowSettings) -> None:
        super().__init__()
        self._memory = memory
        self._is_opening = False
        self.setWindowTitle("CueLens")
        self.setAcceptDrops(True)
        self.page = WelcomePage(memory.recent)
        self.setCentralWidget(self.page)
        self.resize(940, 560)
        self.page.chose.connect(lambda path: self.open(lambda: [path]))
        self.page.demo.clicked.connect(lambda: self.open(lambda: [users_demo()]))
        self.page.folder.clicked.connect(lambda: self.open(lambda: file.choose_folder(self)))
        self.page.files.clicked.connect(lambda: self.open(lambda: file.choose_files(self)))
        QShortcut("Ctrl+O", self, self.page.files.click)
        QShortcut("Ctrl+Shift+O", self, self.page.folder.click)
        QShortcut("Ctrl+Q", self, self.close)
        self.page.first.setFocus()

    def open(self, paths: Callable[[], list[Path]]) -> None:
        from .main_window import MainWindow

        if self._is_opening or not self.isVisible():  # the second half of a double click
            return
        self._is_opening = True
        with showing_errors(self, "It could not be opened"):
            if chosen := paths():
                study, report = file.prepare(self, chosen)
                window = MainWindow(study, self._memory)
                window.announce(report)
                window.show()
                self.close()
        self._is_opening = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focus = self.focusWidget()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(focus, QPushButton):
            focus.click()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.page.light_target(bool(file.accept_drop(event)))

    def dragLeaveEvent(self, event: QEvent) -> None:
        self.page.light_target(False)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = file.accept_drop(event)
        self.page.light_target(False)
        QTimer.singleShot(0, self, lambda: self.open(lambda: paths))  # the file manager waits for this to return
