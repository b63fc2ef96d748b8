"""What is said before and after a clip, where its source knows."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from cuelens.core.records import Clip
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, escape_markup, label

from .markup import TextBox, muted
from .run_card import CARD_MARGINS


class DialogueCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(250)
        self.text = TextBox("The dialogue around the clip")
        self.setLayout(column(label("Dialogue", "title"), self.text, spacing=4, margins=CARD_MARGINS))
        self._settle = QTimer(self, singleShot=True)
        self._settle.timeout.connect(self._show_own_line)

    def show_clip(self, clip: Clip | None) -> None:
        lines = clip.fields.get("dialogue", ()) if clip else ()
        self.setVisible(bool(lines))
        ink = theme.colour("accent").name()
        paragraphs = [
            f'<a name="own"><b style="color: {ink}">{escape_markup(speaker)}</b></a> {escape_markup(words)}'
            if is_own
            else f"<b>{muted(speaker)}</b> {muted(words)}"
            for speaker, words, is_own in lines
        ]
        self.text.setHtml("".join(f'<p style="font-size: 12px; margin: 0 0 3px 0">{line}</p>' for line in paragraphs))
        self._settle.start()

    def _show_own_line(self) -> None:
        """With the line before it, which is what it answers."""
        self.text.scrollToAnchor("own")
        bar = self.text.verticalScrollBar()
        if bar.value() < bar.maximum():
            bar.setValue(bar.value() - self.text.height() // 3)
