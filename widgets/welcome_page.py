"""The first page: the demo, recent studies, and a place to drop files."""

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

_READS = (
    "Clips, questions and result files of MimeQA, MMLA, SOMA, HumanVBench, lmms-eval, VLMEvalKit and Inspect AI are "
    "read as they are. So is any table, a study, or one video. Your files are never changed."
)
_LONGEST_PLACE = 80
_DEMO = "Three short clips with poses, speech, questions and real models' answers. It needs no download."


class WelcomePage(QWidget):
    chose = Signal(object)  # a recent study's path

    def __init__(self, recent: Sequence[Path]) -> None:
        super().__init__()
        self.demo = push_button(
            "Open the &demo", "Your own copy, which keeps what you add to it", "primary" * (not recent)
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
            signal.connect(lambda item: self.chose.emit(item.data(Qt.ItemDataRole.UserRole)))
        none = label("Studies that you open are listed here.", "muted", wrap=True)
        none.setAlignment(Qt.AlignmentFlag.AlignTop)
        studies = _panel("Recent studies", self.recent if recent else none)
        demo = _panel("New here?", label(_DEMO, wrap=True), self._holder(self.demo))
        self.target = self._drop_target()
        left = column(demo, studies, spacing=12)
        left.setStretchFactor(studies, 1)
        body = row(left, self.target, spacing=12)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        layout = column(self._heading(), body, spacing=18, margins=(28, 24, 28, 28))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.first = self.recent if recent else self.demo

    def light_target(self, is_lit: bool) -> None:
        self.target.setProperty("lit", is_lit)
        self.target.style().polish(self.target)

    @staticmethod
    def _holder(button: QWidget) -> QWidget:
        made = QWidget()
        made.setObjectName("clear")
        made.setLayout(row(button, None))
        return made

    @staticmethod
    def _heading() -> QWidget:
        logo, name = _picture(QIcon(str(FOLDER / "icons" / "cuelens.svg")), 52), label("CueLens", "name")
        heading = QWidget()
        about = label("Find out why video models misread people.")
        heading.setLayout(row(logo, column(name, about, spacing=0), None, spacing=14))
        return heading

    def _drop_target(self) -> QFrame:
        target = QFrame()
        target.setObjectName("drop")
        arrow, words = _picture(theme.icon("tray-arrow-down", theme.colour("accent")), 56), label(_READS, "muted", True)
        title = label("Drop a folder or files here", "large")
        for part in (arrow, title, words):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, self.folder, self.files, None)
        target.setLayout(column(None, arrow, title, words, buttons, None, spacing=12, margins=(40, 16, 40, 16)))
        return target


def describe_location(study: Path) -> str:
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
    made = QLabel()
    made.setPixmap(icon.pixmap(pixels, pixels))
    return made
