"""What the window asks the user about edits that could not be saved, when it opens and when it closes."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMessageBox, QWidget

from cuelens.core.review import unsaved
from cuelens.core.text import count_of
from cuelens.viewers.state.step_saver import StepSaver
from cuelens.widgets.banner import Banner


def offer_doubtful_edits(saver: StepSaver, banner: Banner) -> None:
    """Offers the unsaved edits of a study that is gone, if there are any that fit this one."""
    if saver.doubtful:
        apply_here = QAction("Apply them here", banner)
        apply_here.triggered.connect(banner.hide)
        apply_here.triggered.connect(saver.take_doubtful)
        names = " and ".join(dict.fromkeys(unsaved.read(path).get("study", "") for path in saver.doubtful))
        message = f"Unsaved edits are waiting for {names}, which is gone. They fit this study, and may fit another."
        banner.say([message], apply_here)


def confirm_losing_edits(saver: StepSaver, window: QWidget) -> bool:
    message = f"{count_of(len(saver.pending), 'edit')} could not be saved anywhere, and would be lost."
    discard, cancel = QMessageBox.StandardButton.Discard, QMessageBox.StandardButton.Cancel
    return QMessageBox.warning(window, "Close anyway?", message, discard | cancel, cancel) == discard
