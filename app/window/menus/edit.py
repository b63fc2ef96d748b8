"""The Edit and Question menus: dialogs collect the choices, and the reviewer stores them."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QInputDialog, QMenu

from cuelens.core.errors import CueLensError
from cuelens.core.query.syntax import quote
from cuelens.core.records import Change, EditAction, EditTarget, Kind, Question, Status
from cuelens.core.review import changes
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.core.user import current_user, set_user
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.widgets.dialogs.progress import run_with_study
from cuelens.widgets.dialogs.prompts import ask_lines, showing_errors

if TYPE_CHECKING:
    from cuelens.app.window.main_window import MainWindow


def go(window: "MainWindow", found: bool, what: str) -> None:
    if not found:
        window.review.say(f"The list has no {what}.", True)


def show_history(window: "MainWindow") -> None:
    from cuelens.widgets.review.history_dialog import HistoryDialog

    HistoryDialog(window.reviewer, window).open()


def choose_tag(window: "MainWindow") -> None:
    catalog, own = window.selection.study.catalog, window.reviewer.own(EditAction.TAG)
    only = window.selection.only_author
    used = sorted(
        {edit.name for edit in catalog.edits if edit.action == EditAction.TAG and only in (None, edit.author)}
    )
    names = list(dict.fromkeys(["", *own, *window.reviewer.error_types, *used]))
    name, chosen = QInputDialog.getItem(window, "Tag", "Type or choose a tag. One that you gave is taken away.", names)
    if chosen and name.strip():
        window.reviewer.toggle_tag(name.strip())


def edit_types(window: "MainWindow") -> None:
    words = "One on each line; the first nine have the keys 1 to 9. Tags that were given keep their names."
    if (lines := ask_lines(window, "Error types", words, window.reviewer.error_types)) is not None:
        window.reviewer.do(changes.set_error_types(lines))


def hide_others(window: "MainWindow") -> None:
    window.selection.only_author = None if window.selection.only_author else current_user()
    window.selection.reload()


def choose_name(window: "MainWindow") -> None:
    words = "Your edits and answers carry this name from now on, in every study."
    name, chosen = QInputDialog.getText(window, "Your name", words, text=current_user())
    if chosen:
        with showing_errors(window, "The name was not changed"):
            set_user(name)
            window.selection.only_author = window.selection.only_author and current_user()
            window.selection.reload()


def draw_sample(window: "MainWindow") -> None:
    from cuelens.widgets.review.sample_dialog import SampleDialog

    dialog = SampleDialog(window.selection, window)
    if dialog.exec() and dialog.change and window.reviewer.do(dialog.change):
        window.selection.set_scope(None)
        window.query.set_query(f"set:{quote(dialog.change.name)}")
    dialog.deleteLater()


def save_query(window: "MainWindow") -> None:
    text = window.query.field.text().strip()
    with showing_errors(window, "Nothing was saved"):
        if not text or window.selection.query_error:
            raise CueLensError("Type a query that works first; / goes to the bar.")
        name, chosen = QInputDialog.getText(window, "Save the query", escape_markup(f"A name for: {text}"))
        if chosen:
            window.reviewer.do(changes.saved_query(name, text))


def choose_query(window: "MainWindow") -> None:
    catalog, menu = window.selection.study.catalog, QMenu(window)
    saved = [(EditAction.QUERY, name, text) for name, text in sorted(catalog.named(EditAction.QUERY).items())]
    saved += [
        (act, name, f"{act}:{quote(name)}")
        for act in (EditAction.SET, EditAction.REEL)
        for name in sorted(catalog.named(act))
    ]
    usual = {"Starred": "is:starred", "Not reviewed": "is:unreviewed", "Dropped": "is:dropped", "All questions": ""}
    for group in ([own[1:] for own in saved], usual.items()):
        for name, text in group:
            menu.addAction(f"{name}\t{text[:60]}".replace("&", "&&"), partial(window.query.set_query, text))
        menu.addSeparator()
    menu.addAction(window.action_map["go.save-query"])
    forget = menu.addMenu("Forget")
    forget.setEnabled(bool(saved))
    for act, name, _ in saved:
        gone = Change(act, EditTarget(), name, None)
        forget.addAction(f"The {act} {name}".replace("&", "&&"), partial(window.reviewer.do, gone))
    menu.aboutToHide.connect(menu.deleteLater)
    menu.popup(window.query.mapToGlobal(window.query.rect().bottomLeft()))
    menu.setActiveAction(next(action for action in menu.actions() if not action.isSeparator()))


def edit_question(window: "MainWindow", start: Question | None = None) -> None:
    case = window.selection.case
    assert case.question is not None
    if new := _ask_for(window, start or case.question, case.question):
        window.reviewer.do(*changes.revision(window.selection.study.db, case.row, new))


def make_option(window: "MainWindow") -> None:
    question, answer = window.selection.case.question, window.reviewing.answer
    assert question is not None and answer is not None
    with showing_errors(window, "It was not made an option"):
        if question.options and answer.assessment.reading:
            raise CueLensError(f"{answer.run.name} chose {answer.assessment.reading}, which is an option already.")
        edit_question(window, changes.with_option(question, answer.response))


def add_question(window: "MainWindow") -> None:
    case, clock = window.selection.case, window.clock
    study = window.selection.study
    datasets = study.catalog.column("dataset").values
    like = case.question or Question("", "", dataset=datasets[0] if len(datasets) == 1 else study.path.stem)
    start, end = window.reviewing.span or (clock.time, clock.time)
    end = end if end > start else min(start + 5, clock.duration)
    times = {"start": round(start, 2), "end": round(end, 2)} if clock.duration else {"start": None, "end": None}
    blank = replace(like, text="", options=like.options * (like.kind is Kind.LABEL), references=(), **times)
    if new := _ask_for(window, blank, None):
        change = changes.addition(window.selection.study.db, new, case.clip.row if case.clip else None)
        window.reviewer.do(change)
        if row := window.selection.study.catalog.rows_by_key.get(change.target.key):
            window.selection.select(row, play=False)


def drop_solved_blind(window: "MainWindow") -> None:
    from cuelens.core.analysis.data import AnalysisRequest
    from cuelens.core.analysis.registry import run_analysis

    selection = window.selection

    def work(study: Study, _: object) -> list[tuple[str, list[int]]]:
        (table,) = run_analysis(study, "blind", AnalysisRequest(selection.query))
        if not table.lines:
            raise CueLensError(table.note)
        return [(line.name, (at + 1).tolist()) for line in table.lines if (at := line.cells[0].at) is not None]

    with showing_errors(window, "Nothing was dropped"):
        found = run_with_study(window, "Counting", selection.study.path, work)
        names = [f"{name}: {count_of(len(rows), 'question')}" for name, rows in found]
        words = "Drop the listed questions that were answered right without the video in"
        name, chosen = QInputDialog.getItem(window, "Drop", words, names, (len(names) - 1) // 2, editable=False)
        if chosen:
            keys = selection.study.catalog.keys_by_row
            dropped = (Question(keys[row][1], "", dataset=keys[row][0]) for row in found[names.index(name)][1])
            window.reviewer.do(*(changes.status(question, Status.DROPPED) for question in dropped))


def _ask_for(window: "MainWindow", start: Question, old: Question | None) -> Question | None:
    from cuelens.widgets.review.question_dialog import QuestionDialog

    window.player.pause()
    dialog = QuestionDialog(
        start, old, sum(map(len, window.selection.case.answers.values())), window.clock.duration, window
    )
    new = dialog.question if dialog.exec() else None
    dialog.deleteLater()
    return new
