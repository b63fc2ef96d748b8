"""Imports files from the window, and asks the user whatever the import cannot tell for itself.

The readers are slow to load, so other modules import this one only inside the functions that need it.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from cuelens.core.errors import Cancelled, FileError, ImportChoice, InDoubt
from cuelens.core.folders import absolute
from cuelens.core.formats import detect
from cuelens.core.importing import Report, import_files, saved_mappings, study_for
from cuelens.core.importing.inputs import Progress
from cuelens.core.importing.options import with_choice
from cuelens.widgets.dialogs.import_choice import ImportChoiceDialog
from cuelens.widgets.dialogs.import_mapping import ImportMappingDialog
from cuelens.widgets.dialogs.progress import run_in_background, run_with_progress

PerFile = Mapping[str, Mapping[str, Any]]  # the options of `import_files` for single files, by their paths


def import_to_open(parent: QWidget | None, study: Path | None, paths: Sequence[Path]) -> tuple[Path, Report]:
    """Imports into `study`, or else into the study that these files have in the user's data folder, and returns it."""
    target = study or run_in_background(parent, "Opening", lambda _: study_for(paths))
    try:
        return target, import_paths(parent, target, paths, reopening=study is None)
    except (FileError, Cancelled) as error:
        if study or not target.exists():
            raise
        # The folder's study holds the user's work, and must open even if a file in the folder has gone bad.
        cause = error.brief if isinstance(error, FileError) else "What is new in the folder was not imported."
        return target, Report(notes=[f"{cause} The study is as it was last time."])


def import_mapped(parent: QWidget | None, study: Path, path: Path) -> Report:
    """Imports one table, after asking which of its columns holds what."""
    return import_paths(parent, study, [path], per_file={str(absolute(path)): _ask_columns(parent, path)})


def import_paths(
    parent: QWidget | None, study: Path, paths: Sequence[Path], per_file: PerFile | None = None, reopening: bool = False
) -> Report:
    """Imports files. Each time that the import stops at an unknown table or a doubt, this asks and imports again."""
    per_file = per_file or {}
    while True:
        work = partial(_import, study, paths, per_file, reopening)
        try:
            return run_in_background(parent, "Importing", work)
        except detect.NeedsMapping as error:
            if str(error.path) in per_file:
                raise
            per_file = {**per_file, str(error.path): _ask_columns(parent, error.path)}
        except InDoubt as doubt:
            per_file = with_choice(per_file, *_ask_choice(parent, doubt))


def _import(study: Path, paths: Sequence[Path], per_file: PerFile, reopening: bool, progress: Progress) -> Report:
    return import_files(study, paths, per_file=per_file, reopening=reopening, progress=progress)


def _ask_choice(parent: QWidget | None, doubt: InDoubt) -> tuple[list[Path], ImportChoice]:
    """Asks how to settle a doubt. Returns the files that the choice is for, and the choice."""
    dialog = ImportChoiceDialog(doubt, parent)
    try:
        if not dialog.exec():
            raise Cancelled
        return [doubt.path, *(doubt.alike if dialog.for_all.isChecked() else ())], dialog.choice
    finally:
        dialog.deleteLater()


def _ask_columns(parent: QWidget | None, path: Path) -> dict[str, Any]:
    """Asks which column of a table holds what. Returns the options of `import_files` for this one table."""
    try:
        table = run_with_progress(parent, "Reading", lambda _: detect.load_rows(path))
        settings = {}
    except InDoubt as doubt:
        settings = _ask_choice(parent, doubt)[1].options["mapping"]
        table = run_with_progress(parent, "Reading", lambda _: detect.load_rows(path, settings))
    dialog = ImportMappingDialog(table, parent)
    try:
        if not dialog.exec():
            raise Cancelled
        if dialog.remember.isChecked():
            saved_mappings.save(dialog.mapping)
        names = {"run": dialog.run.text().strip() or None, "dataset": dialog.dataset.text().strip() or None}
        return {"mapping": {**settings, **dialog.mapping}, **names}
    finally:
        dialog.deleteLater()
