"""The card that shows what is said before and after a clip, where its source gives the dialogue."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from cuelens.core.records import Clip
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, escape_markup, label

from .markup import TextBox, muted
from .run_card import CARD_MARGINS


class DialogueCard(QFrame):
    """Lists the dialogue's lines, with the clip's own line highlighted. It hides itself for a clip without any."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(250)
        self.text = TextBox("The dialogue around the clip")
        self.setLayout(column(label("Dialogue", "title"), self.text, spacing=4, margins=CARD_MARGINS))
        self._after_layout = QTimer(self, singleShot=True)
        self._after_layout.timeout.connect(self._scroll_to_clip)

    def show_clip(self, clip: Clip | None) -> None:
        lines = clip.fields.get("dialogue", ()) if clip else ()
        self.setVisible(bool(lines))
        accent = theme.colour("accent").name()
        paragraphs = [
            f'<a name="clip"><b style="color: {accent}">{escape_markup(speaker)}</b></a> {escape_markup(words)}'
            if is_this_clip
            else f"<b>{muted(speaker)}</b> {muted(words)}"
            for speaker, words, is_this_clip in lines
        ]
        self.text.setHtml("".join(f'<p style="font-size: 12px; margin: 0 0 3px 0">{line}</p>' for line in paragraphs))
        self._after_layout.start()

    def _scroll_to_clip(self) -> None:
        """Shows the clip's line with the line before it, which is what it answers."""
        self.text.scrollToAnchor("clip")
        bar = self.text.verticalScrollBar()
        if bar.value() < bar.maximum():
            bar.setValue(bar.value() - self.text.height() // 3)
