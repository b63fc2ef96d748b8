"""Gets paths from the user, by a dialog or a drop, and turns them into a study that a window can open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from cuelens.core.errors import CueLensError
from cuelens.core.folders import data_folder
from cuelens.core.study import Study
from cuelens.core.study.study import ENDING, is_study
from cuelens.widgets.dialogs.progress import run_with_progress

if TYPE_CHECKING:
    from cuelens.core.importing import Report

NOT_OPENED = "It could not be opened"  # the title of the message when opening fails


def prepare_study(parent: QWidget | None, paths: Sequence[Path]) -> "tuple[Path, Report | None]":
    """Returns the study that these paths stand for, and the report of importing those that are not a study into it."""
    studies = [path for path in paths if is_study(path)]
    other_paths = [path for path in paths if path not in studies]
    if len(studies) > 1:
        raise CueLensError("Open one study at a time.")
    if not other_paths:
        run_with_progress(parent, "Opening", partial(_bring_up_to_date, studies[0]), uses_qt=False)
        return studies[0], None
    from .importing import import_to_open

    return import_to_open(parent, studies[0] if studies else None, other_paths)


def _bring_up_to_date(study: Path, progress: Callable[[str], None]) -> None:
    """Opens the study once off the window's thread, because that may migrate it or assess its answers again."""
    Study(study, progress=progress).close()
    if study.is_relative_to(data_folder().resolve() / "studies"):  # the importers are slow to load
        from cuelens.core.importing.folder_studies import follow_renamed_folder

        follow_renamed_folder(study)


def accept_drop(event: QDropEvent) -> list[Path]:
    """Accepts a drag or a drop if it holds local files, and returns them."""
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    if paths:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete the files
        event.accept()
    return paths


def file_filters() -> str:
    """Returns a file dialog's filters. All files come first, since videos and tracks are often chosen with the rest."""
    from cuelens.core.formats import detect  # the readers are slow to load

    patterns = " ".join(f"*{ending}" for ending in sorted(detect.endings()))
    return f"All files (*);;Questions and answers ({patterns});;Studies (*{ENDING})"


def choose_files(parent: QWidget, title: str = "Open a study, question and answer files, or a video") -> list[Path]:
    """Asks for files. Returns none if the user cancels."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, "", file_filters())
    return [Path(name) for name in names]


def choose_folder(parent: QWidget, title: str = "Open a folder of clips, questions and answers") -> list[Path]:
    """Asks for a folder. Returns it in a list, which is empty if the user cancels."""
    name = QFileDialog.getExistingDirectory(parent, title)
    return [Path(name)] if name else []
