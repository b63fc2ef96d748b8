"""Undo and Redo in the window, where the step may be an import or a merge."""

from PySide6.QtWidgets import QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.review import steps
from cuelens.core.study.operations import Operation
from cuelens.core.user import current_user
from cuelens.widgets.dialogs.progress import run_with_study
from cuelens.widgets.dialogs.prompts import ask_confirmation

from .commands import ReviewCommands


def undo(parent: QWidget, reviewer: ReviewCommands, redo: bool = False) -> None:
    """Undoes or redoes the user's last step, whether that is some edits, an import or a merge."""
    study = reviewer.selection.study
    try:
        operation = None
        if not reviewer.saver.pending:
            with study.reading():
                operation = steps.next_operation(study.db, current_user(), redo=redo)
        if operation:
            invert(parent, reviewer, operation, redo)
        else:
            reviewer.undo(redo)
    except CueLensError as error:
        reviewer.said.emit(str(error), True)


def invert(parent: QWidget, reviewer: ReviewCommands, operation: Operation, redo: bool = False) -> None:
    """Undoes or redoes an import or a merge. It asks first, because one key too many would take runs away."""
    verb, selection = "Redo" if redo else "Undo", reviewer.selection
    if not ask_confirmation(parent, verb, f"{verb} this step? Reviews made since then stay.\n\n{operation.words}"):
        return
    try:
        run_with_study(
            parent, f"{verb}ing", selection.study.path, lambda study, _: steps.invert_operation(study, operation)
        )
    except Cancelled:
        return
    selection.reload()
    reviewer.said.emit(f"{verb}ne. {operation.words}", False)
