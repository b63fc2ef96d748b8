"""The window's actions as Qt's, with their menus and the sheet of keys."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolButton

from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described
from cuelens.widgets.dialogs.key_sheet import KeySheet

from .action import MODES, Action
from .actions import ACTIONS

if TYPE_CHECKING:
    from .main_window import MainWindow

_MENUS = (
    "&File",
    "&Edit",
    "&Question",
    "&Go",
    "&Ask",
    "&Play",
    "&View",
    "&Body",
    "&Tracks",
    "F&igures",
    "&Share",
    "&Help",
)
_MODE_KEYS = {mode: {key for action in ACTIONS if mode in action.modes for key in action.keys} for mode in MODES}


class ActionMap(dict[str, QAction]):
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._icons: dict[str, tuple[str, str]] = {}
        self.is_closed = False
        super().__init__({action.id: self._command(action) for action in ACTIONS})
        self.bar = QMenuBar()
        self.bar.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        for more in self.bar.findChildren(QToolButton):
            described(more, "More menus", "The menus that have no room")
        self._menus = {title.replace("&", ""): QMenu(title, window) for title in _MENUS}
        for name, menu in self._menus.items():
            for own in ACTIONS:
                if own.menu == name and own.in_menu:
                    if own.parted:
                        menu.addSeparator()
                    menu.addAction(self[own.id])
            self.bar.addMenu(menu)
        self._batches: list[str] = []
        window.asker.queue.changed.connect(self._follow_batches)

    def follow(self) -> None:
        """Enables and ticks each as the window's state has it. A menu with nothing for this page is hidden."""
        window, page, used = self._window, self._window.page, set()
        for action in ACTIONS:
            command = self[action.id]
            if action.checked:
                command.setChecked(action.checked(window))
            here = page in action.pages and (action.modes or _MODE_KEYS.get(page, set()).isdisjoint(action.keys))
            is_free = not (action.needs_study_free and window.background.busy)
            command.setEnabled(bool(here and is_free and (action.enabled is None or action.enabled(window))))
            used |= {action.menu} if here else set()
            self._give_icon(action, command)
        for name, menu in self._menus.items():
            menu.menuAction().setVisible(name in used)

    def show_keys(self) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for action in sorted(ACTIONS, key=lambda action: action.menu not in ("Edit", "Go", "Question", "Share")):
            if action.keys and action.title:
                keys = "1 to 9" if action.id == "review.type-1" else " or ".join(action.keys)
                groups.setdefault(action.menu, []).append((keys, action.title.rstrip("…")))
        KeySheet(groups, self._window).show()

    def _follow_batches(self) -> None:
        states = [task.state for task in self._window.asker.queue.tasks if not task.is_quick]
        if states != self._batches and not self.is_closed:
            self._batches = states
            self.follow()

    def _command(self, action: Action) -> QAction:
        command = QAction(action.title, self._window)
        command.setShortcuts([QKeySequence(key) for key in action.keys])
        command.setIconText(action.short or action.title)
        command.setToolTip(action.title.rstrip("…") + (f" ({action.keys[0]})" if action.keys else ""))
        command.setCheckable(action.checked is not None)
        command.setIconVisibleInMenu(False)
        command.setAutoRepeat(action.repeats)
        command.triggered.connect(lambda: self._run(action))
        self._give_icon(action, command)
        self._window.addAction(command)
        return command

    def _run(self, action: Action) -> None:
        if action.menu == "File":  # so that a copy, or the study that is left, has the note being typed
            self._window.notes.save()
        action.run(self._window)
        if not self.is_closed:
            self.follow()

    def _give_icon(self, action: Action, command: QAction) -> None:
        glyph = action.icon if isinstance(action.icon, str) else action.icon(self._window)
        if glyph and self._icons.get(action.id) != (glyph, theme.name()):
            self._icons[action.id] = (glyph, theme.name())
            command.setIcon(theme.icon(glyph))
