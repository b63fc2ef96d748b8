"""The File menu, and files dropped on the window: dialogs collect the paths, and the core does the work."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox, QWidget

from cuelens.core.demo import users_demo, users_demo_path
from cuelens.core.errors import CueLensError
from cuelens.core.folders import data_folder
from cuelens.core.study import Study
from cuelens.core.study.study import ENDING, is_study
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.widgets.dialogs.progress import run_with_progress, run_with_study
from cuelens.widgets.dialogs.prompts import showing_errors
from cuelens.widgets.welcome_page import describe_location

if TYPE_CHECKING:
    from cuelens.app.window.main_window import MainWindow
    from cuelens.core.importing import Report


def prepare(parent: QWidget | None, paths: Sequence[Path]) -> "tuple[Path, Report | None]":
    """The study that these paths stand for, with loose files imported into it, and the import's report."""
    studies = [path for path in paths if is_study(path)]
    loose = [path for path in paths if path not in studies]
    if len(studies) > 1:
        raise CueLensError("Open one study at a time.")
    if not loose:
        run_with_progress(parent, "Opening", partial(_make_ready, studies[0]), uses_qt=False)
        return studies[0], None
    from cuelens.app.window.importing import import_loose

    return import_loose(parent, next(iter(studies), None), loose)


def _make_ready(study: Path, progress: Callable[[str], None]) -> None:
    Study(study, progress=progress).close()
    if study.is_relative_to(data_folder().resolve() / "studies"):  # the importers are slow to load
        from cuelens.core.importing.folder_studies import follow_renamed_folder

        follow_renamed_folder(study)


def accept_drop(event: QDropEvent) -> list[Path]:
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    if paths:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete the files
        event.accept()
    return paths


def choose_files(parent: QWidget) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, "Open a study, question and answer files, or a video")
    return list(map(Path, names))


def choose_folder(parent: QWidget) -> list[Path]:
    name = QFileDialog.getExistingDirectory(parent, "Open a folder of clips, questions and answers")
    return [Path(name)] if name else []


def open_files(window: "MainWindow") -> None:
    _open(window, lambda: choose_files(window))


def open_folder(window: "MainWindow") -> None:
    _open(window, lambda: choose_folder(window))


def open_recent(window: "MainWindow") -> None:
    menu = QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for path in window.recent:
        action = menu.addAction(f"{path.stem}\t{describe_location(path)}".replace("&", "&&"))
        action.triggered.connect(lambda _=False, path=path: _open(window, lambda: [path]))
    if menu.isEmpty():
        menu.addAction("No other study was open lately").setEnabled(False)
    menu.popup(window.action_map.bar.mapToGlobal(window.action_map.bar.rect().bottomLeft()))


def open_demo(window: "MainWindow") -> None:
    _open(window, lambda: [users_demo()])


def add_files(window: "MainWindow") -> None:
    names, _ = QFileDialog.getOpenFileNames(window, "Add question or answer files to this study")
    _add(window, list(map(Path, names)))


def add_folder(window: "MainWindow") -> None:
    name = QFileDialog.getExistingDirectory(window, "Add a folder to this study")
    _add(window, [Path(name)] if name else [])


def add_table(window: "MainWindow", path: Path | None = None) -> None:
    from cuelens.app.window.importing import import_mapped

    name = path or QFileDialog.getOpenFileName(window, "Add a table to this study")[0]
    if name:
        with showing_errors(window, "Nothing was added"):
            report = import_mapped(window, window.selection.study.path, Path(name))
            window.selection.reload()
            window.announce(window.report.updated(report) if path and window.report else report)


def take_dropped(window: "MainWindow", paths: list[Path]) -> None:
    if any(map(is_study, paths)) or window.selection.study.path == users_demo_path():
        _open(window, lambda: paths)
        return
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Open or add", "", QMessageBox.StandardButton.Cancel, window)
    what = paths[0].name if len(paths) == 1 else f"these {len(paths)} items"
    box.setText(escape_markup(f"Add {what} to {window.selection.study.path.stem}, or start a new study?"))
    add = box.addButton("&Add to this study", QMessageBox.ButtonRole.AcceptRole)
    new = box.addButton("&New study", QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(add)
    box.exec()
    if box.clickedButton() is add:
        _add(window, paths)
    elif box.clickedButton() is new:
        _open(window, lambda: paths)


def show_report(window: "MainWindow") -> None:
    from cuelens.widgets.dialogs.import_report import ImportReportDialog

    assert window.report is not None
    dialog = ImportReportDialog(window.report, window)
    dialog.map_wanted.connect(lambda path: add_table(window, path))
    dialog.locate_wanted.connect(lambda: locate(window))
    dialog.open()


def locate(window: "MainWindow") -> None:
    from cuelens.core.importing.clip_linker import locate_media

    name = QFileDialog.getExistingDirectory(window, "The folder that holds the videos and tracks")
    if name:
        with showing_errors(window, "The media were not linked"):
            path, title = window.selection.study.path, "Looking for the media"
            window.banner.say(run_with_study(window, title, path, lambda study, _: locate_media(study, Path(name))))
            window.selection.reload()


def save_as(window: "MainWindow") -> None:
    source = window.selection.study.path
    dialog = QFileDialog(window, "Save the study as", str(Path.cwd() / source.name), f"Studies (*{ENDING})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(ENDING)

    if dialog.exec():
        target = Path(dialog.selectedFiles()[0])
        with showing_errors(window, "The study was not saved"):
            run_with_study(window, "Saving", source, lambda study, _: study.save_as(target))
            with Study(target) as copy:
                window.reviewer.saver.store_in(copy)
            window.replace_with(target, None)


def _add(window: "MainWindow", paths: list[Path]) -> None:
    from cuelens.app.window.importing import import_paths

    if paths:
        with showing_errors(window, "Nothing was added"):
            report = import_paths(window, window.selection.study.path, paths)
            window.selection.reload()
            window.announce(report, even_if_idle=True)


def _open(window: "MainWindow", paths: Callable[[], list[Path]]) -> None:
    with showing_errors(window, "It could not be opened"):
        if chosen := paths():
            window.replace_with(*prepare(window, chosen))
