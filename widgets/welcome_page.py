"""The page that a user sees first: the demo, recent studies, and a place to drop files."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QListWidget, QListWidgetItem, QWidget

from cuelens.core.folders import data_folder
from cuelens.resources import FOLDER
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, described, label, plain_tooltip, row

from .controls import push_button

_LONGEST_PLACE = 80
_ABOUT_THE_DEMO = "Three short clips with poses, speech, questions and real models' answers. It needs no download."


class WelcomePage(QWidget):
    """Only shows the choices. `WelcomeWindow` listens to its buttons, and opens what is chosen."""

    recent_chosen = Signal(object)  # the study's path

    def __init__(self, recent: Sequence[Path], formats: Sequence[str]) -> None:
        """`formats` are the titles of the file formats that can be dropped."""
        super().__init__()
        self.demo = push_button(
            "Open the &demo", "Your own copy, which keeps what you add to it", "" if recent else "primary"
        )
        self.folder = push_button("Open a &folder…", "A folder of clips, questions and answers (Ctrl+Shift+O)")
        self.files = push_button("&Open files…", "A study, question and answer files, or a video (Ctrl+O)")
        self.recent = QListWidget()
        self.recent.setObjectName("recent")
        described(self.recent, "Recent studies", "A click, or Return, opens one")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for path in recent:
            item = QListWidgetItem(f"{path.stem}\n{describe_location(path)}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, path)
            item.setSizeHint(QSize(0, 46))
            item.setToolTip(plain_tooltip(str(path)))
        self.recent.setCurrentRow(0)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self.recent_chosen.emit(item.data(Qt.ItemDataRole.UserRole)))
        no_studies = label("Studies that you open are listed here.", "muted", wrap=True)
        no_studies.setAlignment(Qt.AlignmentFlag.AlignTop)
        studies = _panel("Recent studies", self.recent if recent else no_studies)
        demo = _panel("New here?", label(_ABOUT_THE_DEMO, wrap=True), self._left_aligned(self.demo))
        self._drop_area = self._make_drop_area(formats)
        left = column(demo, studies, spacing=12)
        left.setStretchFactor(studies, 1)
        body = row(left, self._drop_area, spacing=12)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        layout = column(self._heading(), body, spacing=18, margins=(28, 24, 28, 28))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.first_focus = self.recent if recent else self.demo

    def highlight_drop_area(self, is_lit: bool) -> None:
        self._drop_area.setProperty("lit", is_lit)
        self._drop_area.style().polish(self._drop_area)

    @staticmethod
    def _left_aligned(button: QWidget) -> QWidget:
        holder = QWidget()
        holder.setObjectName("clear")
        holder.setLayout(row(button, None))
        return holder

    @staticmethod
    def _heading() -> QWidget:
        logo, name = _picture(QIcon(str(FOLDER / "icons" / "cuelens.svg")), 52), label("CueLens", "name")
        heading = QWidget()
        about = label("Find out why video models misread people.")
        heading.setLayout(row(logo, column(name, about, spacing=0), None, spacing=14))
        return heading

    def _make_drop_area(self, formats: Sequence[str]) -> QFrame:
        area = QFrame()
        area.setObjectName("drop")
        arrow = _picture(theme.icon("tray-arrow-down", theme.colour("accent")), 56)
        what_it_reads = (
            "CueLens opens a study, a video, or clips with their questions and results. It reads these formats as they "
            f"are: {', '.join(formats)}. Your files are never changed."
        )
        words = label(what_it_reads, "muted", wrap=True)
        title = label("Drop a folder or files here", "large")
        for part in (arrow, title, words):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, self.folder, self.files, None)
        area.setLayout(column(None, arrow, title, words, buttons, None, spacing=12, margins=(40, 16, 40, 16)))
        return area


def describe_location(study: Path) -> str:
    """Returns where a study is, in a few words for a list of recent studies."""
    if study.is_relative_to(data_folder().resolve()):
        return "Kept in CueLens's own folder"
    folder = study.parent
    place = str("~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder)
    return place if len(place) <= _LONGEST_PLACE else f"…{place[-_LONGEST_PLACE:]}"


def _panel(title: str, *parts: QWidget) -> QFrame:
    panel = QFrame()
    panel.setObjectName("panel")
    layout = column(label(title, "title"), *parts, spacing=8, margins=(14, 12, 14, 12))
    layout.setStretchFactor(parts[0], 1)
    panel.setLayout(layout)
    return panel


def _picture(icon: QIcon, pixels: int) -> QLabel:
    picture = QLabel()
    picture.setPixmap(icon.pixmap(pixels, pixels))
    return picture
