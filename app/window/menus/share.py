"""The Share menu: presenting, exporting and merging."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QMenu

from cuelens.core.cases import slides_for
from cuelens.core.export import exporting
from cuelens.core.records import EditAction
from cuelens.core.review import reels
from cuelens.core.review.reels import Slide
from cuelens.core.study import Study
from cuelens.core.study.study import ENDING
from cuelens.core.text import count_of
from cuelens.widgets.dialogs.progress import run_with_study
from cuelens.widgets.dialogs.prompts import showing_errors

if TYPE_CHECKING:
    from cuelens.app.window.main_window import MainWindow

CaseChoices = dict[str, tuple[str, Callable[[], list[Slide]]]]  # by their words: a title, and how to get the cases


def present(window: "MainWindow") -> None:
    """A reel or the starred cases, with a choice if there are several; failing both, the list from here on."""
    selection, choices = window.selection, _gathered(window)
    if not choices:
        rows = selection.rows[selection.position or 0 :].tolist() or [selection.case.row]
        shown = tuple(selection.active_pins or ())
        window.modes.present(
            selection.study.path.stem, [own._replace(runs=shown) for own in slides_for(selection.study, rows)]
        )
    elif len(choices) == 1:
        _start(window, *next(iter(choices.values())))
    else:
        menu = QMenu(window)
        for words, choice in choices.items():
            menu.addAction(words.replace("&", "&&"), partial(_start, window, *choice))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(window.mapToGlobal(window.rect().center()))
        menu.setActiveAction(menu.actions()[0])


def edit_reels(window: "MainWindow") -> None:
    from cuelens.widgets.presenting.reel_dialog import ReelDialog

    dialog = ReelDialog(window.selection, window)
    accepted, name = dialog.exec(), dialog.name.text().strip()
    dialog.deleteLater()
    if accepted and dialog.changes:
        window.reviewer.do(*dialog.changes)
    known = window.selection.study.catalog.rows_by_key
    if accepted and dialog.then == "export":
        export(window, name)
    elif accepted and dialog.then and (slides := [own for own in dialog.slides if own.target.key in known]):
        window.modes.present(name, slides)


def export(window: "MainWindow", reel: str | None = None) -> None:
    from cuelens.core.export.cleaned import question_file_name
    from cuelens.widgets.export.export_dialog import ExportDialog

    selection, study, question = window.selection, window.selection.study, window.selection.case.question
    assert question is not None
    name, chosen, listed = study.path.stem, sorted(window.reviewing.chosen), selection.rows.tolist()
    choices: CaseChoices = {
        f"This question: {question.id}": (question.id, partial(slides_for, study, [selection.case.row]))
    }
    for words, rows in (("selected", chosen), ("listed", listed)):
        choices |= (
            {f"The {count_of(len(rows), f'{words} question')}": (name, partial(slides_for, study, rows))}
            if rows
            else {}
        )
    choices |= _gathered(window)
    titles = [title for title, _ in choices.values()]
    first = len(titles) - 1 - titles[::-1].index(reel) if reel in titles else int(bool(chosen))
    folder = window.export_folder
    starts = [folder / re.sub(r'[<>:"/\\|?*.\x00-\x1f]+', "-", title)[:80] for title in titles]
    ending = Path(question_file_name(study, [selection.case.row])).suffix
    window.player.pause()
    dialog = ExportDialog(list(choices), first, starts, ending, titles.index(name, 1) if listed else 0, window)

    def order() -> exporting.ExportRequest:
        title, slides = list(choices.values())[dialog.what.currentIndex()]
        runs = selection.pinned if dialog.only_pinned else ()
        return exporting.ExportRequest(
            slides(), dialog.out, dialog.form, title, runs, names=dialog.has_names, whole_clips=dialog.has_whole_clips
        )

    def description() -> Callable[[Callable[[str], None]], list[str]]:
        wanted, path = order(), study.path

        def work(progress: Callable[[str], None]) -> list[str]:
            with Study(path) as opened:
                return exporting.describe(opened, wanted, progress)

        return work

    dialog.check = lambda: exporting.check(study, order())
    dialog.describe_with(description)
    accepted = dialog.exec()
    dialog.deleteLater()
    if accepted:
        window.export_folder = dialog.out.parent
        with showing_errors(window, "Nothing was exported"):
            _write(window, order())


def merge(window: "MainWindow") -> None:
    from cuelens.core.merge import merging
    from cuelens.core.review.disagreements import disagreements

    path = window.selection.study.path
    names, _ = QFileDialog.getOpenFileNames(window, "Merge into this study", "", f"Studies (*{ENDING});;All files (*)")

    def work(study: Study, progress: Callable[[str], None]) -> tuple[list[merging.MergeReport], int]:
        return merging.merge(study, list(map(Path, names)), progress), len(disagreements(study))

    if names:
        with showing_errors(window, "Nothing was merged"):
            gains, count = run_with_study(window, "Merging", path, work)
            window.selection.reload()
            lines = [f"{Path(name).name}: {gained.words}." for name, gained in zip(names, gains, strict=True)]
            window.banner.say([f"Merged, with {count_of(count, 'disagreement')} to settle.", *lines])
            if count:
                settle(window)


def settle(window: "MainWindow") -> None:
    from cuelens.widgets.review.settle_dialog import SettleDialog

    window.pages.show_review()
    dialog = window.findChild(SettleDialog) or SettleDialog(window.reviewer, window)
    dialog.show()
    dialog.activateWindow()


def _gathered(window: "MainWindow") -> CaseChoices:
    catalog = window.selection.study.catalog
    found = [(f"The reel {name}", name, reels.slides_of(catalog, name)) for name in catalog.named(EditAction.REEL)]
    found.append(("The starred questions", "Starred", reels.starred(catalog)))
    known = [
        (words, title, [own for own in each if own.target.key in catalog.rows_by_key]) for words, title, each in found
    ]
    return {f"{words} ({len(slides)})": (title, slides.copy) for words, title, slides in known if slides}


def _start(window: "MainWindow", title: str, slides: Callable[[], list[Slide]]) -> None:
    window.modes.present(title, slides())


def _write(window: "MainWindow", order: exporting.ExportRequest) -> None:
    path = window.selection.study.path

    if order.ending in exporting.FIGURES:
        from cuelens.widgets.export.figure_dialog import FigureDialog

        with suppress(OSError):  # saving says what is wrong
            order.out.parent.mkdir(parents=True, exist_ok=True)
        dialog = FigureDialog(
            run_with_study(window, "Exporting", path, lambda study, _: exporting.cases_of(study, order)),
            window,
            order.out,
            window.figure_panels,
            order.names,
        )
        accepted = dialog.exec()
        dialog.deleteLater()
        if not accepted:
            return
        warnings = dialog.warnings
    else:
        warnings = run_with_study(
            window, "Exporting", path, lambda study, progress: exporting.export(study, order, progress)
        )
    unsaved = ["The edits that are not saved yet are not in it."] * bool(window.reviewer.saver.pending)
    window.banner.say([*[f"Wrote {order.out}."] * order.out.is_file(), *unsaved, *warnings])
