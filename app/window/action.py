"""What is declared of an action."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .main_window import MainWindow

MODES = ("present", "answer", "judge")
_PAGES = {
    "File": ("review", "compare"),
    "Help": ("review", "compare", *MODES),
    "Play": ("review", *MODES),
    "View": ("review", *MODES),
    "Body": ("review", *MODES),
    "Figures": ("compare",),
}


@dataclass(frozen=True)
class Action:
    id: str
    menu: str
    title: str
    keys: tuple[str, ...]
    run: Callable[["MainWindow"], object]
    icon: str | Callable[["MainWindow"], str] = ""
    short: str = ""  # on a button
    checked: Callable[["MainWindow"], bool] | None = None
    enabled: Callable[["MainWindow"], object] | None = None
    anywhere: bool = False  # on Compare too
    modes: tuple[str, ...] = ()  # it works only in these, where its keys come before any other action's
    in_menu: bool = True
    parted: bool = False  # from the entry above it in its menu

    @property
    def repeats(self) -> bool:
        """A key that is held down must not edit again and again."""
        return self.id.startswith(("review.more", "review.fewer")) or not (
            self.modes or self.menu in ("Edit", "Question")
        )

    @property
    def needs_study_free(self) -> bool:
        """Whether it must wait for an import in this window to end."""
        return self.id == "share.merge" or (self.menu == "File" and self.id not in ("file.quit", "file.report"))

    @property
    def pages(self) -> tuple[str, ...]:
        """Where it works, so that the other pages have its keys free."""
        return self.modes or (*_PAGES.get(self.menu, ("review",)), *["compare"] * self.anywhere)


def has_question(w: "MainWindow") -> bool:
    return w.selection.case.question is not None


def has_listed(w: "MainWindow") -> bool:
    return len(w.selection.rows) > 0
