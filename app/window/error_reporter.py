"""An unexpected error in the window is logged and shown, and the window goes on."""

import sys
import threading
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QMessageBox

from cuelens.core import faults
from cuelens.viewers.common.basic_widgets import escape_markup


class ErrorReporter(QObject):
    happened = Signal()  # on the window's thread: the moment to store whatever is only on screen
    _raised = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.box: QMessageBox | None = None
        self._known: set[object] = set()
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def catch_all(self) -> None:
        sys.excepthook = self.hook
        threading.excepthook = lambda raised: self.hook(raised.exc_type, raised.exc_value, raised.exc_traceback)
        faults.log_crashes()

    def hook(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """One that comes with every repaint is logged and shown once."""
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = kind, trace and (trace.tb_frame.f_code, trace.tb_lineno)
        if isinstance(error, Exception) and place not in self._known:
            self._known.add(place)
            self._raised.emit(error, faults.log(error))

    def _show(self, error: Exception, log: Path | None) -> None:
        self.happened.emit()
        if self.box is not None:
            self.box.setDetailedText(f"{self.box.detailedText()}\n{faults.report(error)}")
            return
        where = f"The details are in {log}." if log else "The log could not be written; Show Details has them."
        words = f"{faults.summary(error)}\n\nWhat you had done before is kept, and you can go on. {where}"
        box = self.box = QMessageBox(QMessageBox.Icon.Warning, "An unexpected error in CueLens", escape_markup(words))
        box.setDetailedText(faults.report(error))
        box.addButton("&Copy the details", QMessageBox.ButtonRole.ActionRole).clicked.connect(
            lambda: QApplication.clipboard().setText(box.detailedText())
        )
        if log:
            box.addButton("Open the &log", QMessageBox.ButtonRole.ActionRole).clicked.connect(
                lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log))
            )
        box.setDefaultButton(ok := box.addButton(QMessageBox.StandardButton.Ok))
        box.setEscapeButton(ok)
        box.finished.connect(self._forget)
        box.show()

    def _forget(self) -> None:
        if self.box is not None:
            self.box.deleteLater()
        self.box = None
