"""The Ask menu: dialogs collect the choices, and the queue does the work."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError
from cuelens.core.records import Kind
from cuelens.core.text import count_of
from cuelens.widgets.dialogs.prompts import ask_confirmation, showing_errors

if TYPE_CHECKING:
    from cuelens.app.window.main_window import MainWindow


def debug(window: "MainWindow") -> None:
    chosen = window.reviewing.answer
    window.debugging.stop() if window.debugging.active else window.debugging.start(chosen.run if chosen else None)


def pick_frame(window: "MainWindow") -> None:
    if not window.debugging.active:
        window.debugging.start()
    if footage := window.scene.footage:
        window.debugging.pick(footage.frame_at(window.player.moment))


def choose_model(window: "MainWindow") -> None:
    from cuelens.widgets.asking.dialogs import ModelsDialog

    box = window.answers.ask.model
    dialog = ModelsDialog(window.asker, box.currentText().strip(), window)
    dialog.accepted.connect(lambda: box.setCurrentText(dialog.name.text().strip()))
    dialog.open()


def ask_listed(window: "MainWindow") -> None:
    """As the Ask card would ask this question. One question's own frames and words do not carry over."""
    from cuelens.core.inference.setup import with_spread_frames

    rows, question = window.selection.rows, window.selection.case.question
    with showing_errors(window, "Nothing was asked"):
        setup = window.answers.ask.setup()
        setup = with_spread_frames(setup, frames=len(setup.picked)) if setup.picked else setup
        kind = ""
        if question and window.debugging.original and window.form.is_prompt_edited:  # for questions of its kind
            rows, kind = rows[window.selection.study.catalog.is_kind(question.kind)[rows - 1]], f"{question.kind} "
        else:
            setup = replace(setup, prompt=None)
        where = f"on {setup.model.server}" if setup.model.server else "on this computer"
        words = (
            f"Ask the {count_of(len(rows), f'{kind}question')} in the list, {where}?\n\nThe answers go into the run "
            f"“{setup.run_name}”, and count. Those that it has already are skipped."
        )
        if ask_confirmation(window, "Ask", words):
            window.asker.ask_all(setup, rows.tolist())


def judge_listed(window: "MainWindow") -> None:
    from cuelens.widgets.asking.dialogs import JudgeDialog

    rows = window.selection.rows
    with showing_errors(window, "Nothing was judged"):
        rows = rows[window.selection.study.catalog.is_kind(Kind.OPEN)[rows - 1]]
        if not len(rows):
            raise CueLensError("The list has no open question. Choices and labels are read by the rules.")
        dialog = JudgeDialog(window.asker, len(rows), window)
        if dialog.exec():
            window.asker.judge_all(*dialog.chosen(), rows.tolist())
        dialog.deleteLater()
