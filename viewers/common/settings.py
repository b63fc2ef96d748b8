"""How a pane keeps its settings from one window to the next, without knowing where they are stored."""

from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtCore import QByteArray

Section = dict[str, Any]  # its values must suit JSON


class SavedSettings:
    """The stored settings, as the window of one study sees them.

    `WindowSettings` makes one and hands it to each pane in turn. A pane reads its keys to restore itself, and sets
    them in place to save itself. `WindowSettings` then writes every section that was used.
    """

    def __init__(self, study_uid: str, read: Callable[[str], Section], layout: dict[str, QByteArray]) -> None:
        self._study_uid, self._read = study_uid, read
        self.layout = layout  # Qt's own records of the window's geometry and of its splitters
        self.sections: dict[str, Section] = {}  # those that have been used, by their names in the file

    @property
    def general(self) -> Section:
        """The settings that hold for every study."""
        return self._section("window")

    def of_study(self, section: str = "studies") -> Section:
        """Returns the settings of this study. A pane with much to store names a section of its own."""
        return self._section(f"{section}/{self._study_uid}")

    def _section(self, name: str) -> Section:
        if name not in self.sections:
            self.sections[name] = self._read(name)
        return self.sections[name]


class Restorable(Protocol):
    """A part of the window that saves and restores itself. `MainWindow` lists them."""

    def save_settings(self, saved: SavedSettings) -> None: ...

    def restore_settings(self, saved: SavedSettings) -> None: ...
