"""The bar along the bottom of the window that shows while a study's replies are read in the background."""

import sys

from PySide6.QtCore import QProcess, Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from cuelens.core.study import outcomes, unread_runs
from cuelens.viewers.common.basic_widgets import ElidedLabel, label, row
from cuelens.viewers.state.selection import Selection

from .controls import push_button
from .query_bar import QueryBar

_WORKER = "cuelens.core.study.reading_worker"
_RETRY_MS = 10_000


class ReadingBar(QFrame):
    """Has another process read the replies of the runs that are unread, and shows how far it has come."""

    def __init__(self, selection: Selection, query: QueryBar) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._selection, self._query = selection, query
        self._unread_count = 0
        self._is_paused = False
        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._show_step)
        self._process.finished.connect(self._follow_end)
        self._process.errorOccurred.connect(lambda: self._follow_failure(self._process.errorString()))
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(self._follow_study)

        self.status = ElidedLabel(style="muted")
        self._progress = QProgressBar(textVisible=False, maximum=0)
        self._progress.setAccessibleName("Replies are being read")
        self._progress.setFixedWidth(140)
        self.pause = push_button("Pause", "Stop reading for now, or go on. What has been read is kept")
        self.pause.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.pause.clicked.connect(self._toggle)
        title = label("Scores are not ready", style="title")
        layout = row(title, self._progress, self.status, self.pause, spacing=10, margins=(10, 3, 6, 3))
        layout.setStretchFactor(self.status, 1)
        self.setLayout(layout)
        self.hide()
        selection.listed.connect(self._follow_study)
        QTimer.singleShot(0, self, self._follow_study)

    def shut_down(self) -> None:
        """Stops reading. It goes on when the study is next opened."""
        self._is_paused = True
        self._selection.listed.disconnect(self._follow_study)
        self._retry.stop()
        self._stop()
        self._unread_count = -1

    def _follow_study(self) -> None:
        """Starts reading if any run is unread, and tries a query again that may have waited for one."""
        selection = self._selection
        if self._unread_count < 0 or not unread_runs.is_left_to_background:
            return
        with selection.study.reading():
            db = selection.study.db
            count = len(outcomes.unread(db, selection.runs)) if unread_runs.can_be_read_elsewhere(db) else 0
        has_fallen, self._unread_count = count < self._unread_count, count
        self.setVisible(count > 0)
        if has_fallen and selection.query_error:
            selection.search(self._query.field.text())
        is_idle = self._process.state() == QProcess.ProcessState.NotRunning
        if count and is_idle and not (self._is_paused or self._retry.isActive()):
            self.status.setText("Reading the replies")
            self._process.start(sys.executable, ["-P", "-m", _WORKER, str(selection.study.path)])

    def _show_step(self) -> None:
        while self._process.canReadLine():
            step = bytes(self._process.readLine().data()).decode(errors="replace").strip()
            self.status.setText(f"{step}. You can browse and review meanwhile.")
        self._follow_study()

    def _follow_end(self, exit_code: int) -> None:
        if exit_code:
            errors = bytes(self._process.readAllStandardError().data()).decode(errors="replace")
            self._follow_failure(errors.strip().rpartition("\n")[2] or self._process.errorString())
        self._follow_study()

    def _follow_failure(self, cause: str) -> None:
        if not self._is_paused:
            self.status.setText(f"Reading has stopped, and will be tried again: {cause}")
            self._retry.start()

    def _toggle(self) -> None:
        self._is_paused = not self._is_paused
        self.pause.setText("Go on" if self._is_paused else "Pause")
        self._progress.setVisible(not self._is_paused)
        if self._is_paused:
            self._stop()
            self.status.setText("Reading the replies is paused.")
        self._follow_study()

    def _stop(self) -> None:
        if self._process.state() != QProcess.ProcessState.NotRunning:
            self._process.kill()
            self._process.waitForFinished(2000)
