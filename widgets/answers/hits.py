"""Marks, in a box of text, the words that the query's `reply:` and `reason:` terms found."""

from collections.abc import Iterable, Sequence

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTextEdit

from cuelens.core.query.words import Phrase, phrase_spans, phrase_text
from cuelens.viewers.common import theme

_MOST_MARKS = 200  # a reply that loops can hold a phrase thousands of times


def mark_hits(box: QTextEdit, hits: Iterable[tuple[str, Sequence[Phrase]]]) -> None:
    """Marks phrases, in place of any earlier marks. Each of `hits` is a text that the box shows, and its phrases."""
    shown, spans = None, set[tuple[int, int]]()
    for text, phrases in hits:
        shown = shown or box.toPlainText()
        # The box can have labels too, and its own spacing, so the text is first found by its words.
        for first, last in [(0, len(shown))] if shown.split() == text.split() else phrase_spans(shown, text):
            places = (place for phrase in phrases for place in phrase_spans(shown[first:last], phrase_text(phrase)))
            spans.update((first + start, first + end) for start, end in places)
    marks = []
    for span in sorted(spans)[:_MOST_MARKS]:
        start, end = (len((shown or "")[:place].encode("utf-16-le")) // 2 for place in span)  # as Qt counts
        cursor = QTextCursor(box.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        mark = QTextEdit.ExtraSelection()
        mark.cursor = cursor
        mark.format.setBackground(theme.colour("warning", of="dark"))
        mark.format.setForeground(theme.colour("on_accent", of="dark"))
        marks.append(mark)
    box.setExtraSelections(marks)


def scroll_to_hit(box: QTextEdit) -> bool:
    """Brings the first mark to the middle of the box, and returns whether there is one."""
    if not (marks := box.extraSelections()):
        return False
    bar = box.verticalScrollBar()
    bar.setValue(bar.value() + box.cursorRect(marks[0].cursor).center().y() - box.viewport().height() // 2)
    return True
