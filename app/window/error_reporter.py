"""Logs and shows an unexpected error in the window, so that the window can go on."""

import sys
import threading
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QMessageBox

from cuelens.core import faults
from cuelens.core.errors import StillReading
from cuelens.viewers.common.basic_widgets import escape_markup


class ErrorReporter(QObject):
    """Takes the exceptions that nothing caught, on any thread, and shows them in one message box."""

    happened = Signal()  # on the window's thread: the moment to store whatever is only on screen
    must_wait = Signal(str)  # something was asked for that needs scores which are not ready; with words for the user
    _raised = Signal(object, object)  # the error, and the log's path

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.box: QMessageBox | None = None
        self._reported: set[object] = set()  # each as its class and the place where it was raised
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        """Makes this the handler of uncaught exceptions, and has crashes in libraries logged too."""
        sys.excepthook = self.hook
        threading.excepthook = lambda raised: self.hook(raised.exc_type, raised.exc_value, raised.exc_traceback)
        faults.log_crashes()

    def hook(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """Logs and shows an error, but only once for each place, since some come again with every repaint."""
        if isinstance(error, StillReading):  # any action or dialog may meet this, and it is no fault
            self.must_wait.emit(str(error))
            return
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = (kind, trace.tb_frame.f_code, trace.tb_lineno) if trace else kind
        if isinstance(error, Exception) and place not in self._reported:
            self._reported.add(place)
            self._raised.emit(error, faults.log(error))

    def _show(self, error: Exception, log: Path | None) -> None:
        self.happened.emit()
        if self.box is not None:
            self.box.setDetailedText(f"{self.box.detailedText()}\n{faults.report(error)}")
            return
        where = f"The details are in {log}." if log else "The log could not be written; Show Details has them."
        message = f"{faults.summary(error)}\n\nWhat you had done before is kept, and you can go on. {where}"
        box = self.box = QMessageBox(QMessageBox.Icon.Warning, "An unexpected error in CueLens", escape_markup(message))
        box.setDetailedText(faults.report(error))
        box.addButton("&Copy the details", QMessageBox.ButtonRole.ActionRole).clicked.connect(
            lambda: QApplication.clipboard().setText(box.detailedText())
        )
        if log:
            box.addButton("Open the &log", QMessageBox.ButtonRole.ActionRole).clicked.connect(
                lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log))
            )
        ok = box.addButton(QMessageBox.StandardButton.Ok)
        box.setDefaultButton(ok)
        box.setEscapeButton(ok)
        box.finished.connect(self._drop_box)
        box.show()

    def _drop_box(self) -> None:
        if self.box is not None:
            self.box.deleteLater()
        self.box = None
