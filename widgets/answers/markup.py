"""An answer in words and marks, as the cards show it."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QMouseEvent, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QWidget

from cuelens.core.answer import Answer
from cuelens.core.answer_words import frames_words, verdict_words
from cuelens.core.cases import ReplyExcerpt
from cuelens.core.records import Edit, EditAction, Outcome, Verdict
from cuelens.core.review.notes import notes_in
from cuelens.core.user import current_user
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import escape_markup


class TextBox(QTextBrowser):
    """Selectable text that scrolls. Its markup is ours: text from files reaches it escaped."""

    pressed = Signal()

    def __init__(self, name: str, markup: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(1, 18)
        self.document().setDocumentMargin(0)
        self.setHtml(markup)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Only the verdict marks, by their outcome's name and their size."""
        outcome, _, pixels = (name if isinstance(name, str) else name.toString()).partition("/")
        is_mark = kind == QTextDocument.ResourceType.ImageResource and outcome in tuple(Outcome)
        return theme.verdict_mark(Outcome(outcome), int(pixels)) if is_mark else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self.pressed.emit()


def show_as_chosen(card: QWidget, chosen: bool) -> None:
    if card.property("chosen") != chosen:
        card.setProperty("chosen", chosen)
        card.style().polish(card)


def mark_markup(outcome: Outcome, pixels: int = 10) -> str:
    return f'<img src="{outcome}/{pixels}" width="{pixels}" height="{pixels}">'


def muted(text: str) -> str:
    return f'<span style="color: {theme.colour("muted").name()}">{escape_markup(text)}</span>'


def reply_markup(answer: Answer) -> str:
    """The whole reply, with the span that the rules read marked."""
    if not answer.response.strip():
        return muted("(empty reply)")
    shade = theme.colour("accent", alpha=110)
    style = f"background-color: rgba({shade.red()}, {shade.green()}, {shade.blue()}, 0.4); font-weight: 600"
    marked = f'<a name="read"><span style="{style}">{{}}</span></a>'
    parts = (
        (marked if part.is_marked else "{}").format(html.escape(part.text)) for part in ReplyExcerpt.of(answer).parts()
    )
    return f'<span style="white-space: pre-wrap">{"".join(parts)}</span>'


def facts_markup(answer: Answer, suspicions: list[str], pixels: int = 11) -> str:
    """The tags and notes, what the audit finds, each verdict with its source and reason, and what the run saw."""
    warning = theme.colour("warning").name()
    lines = tags_and_notes_markup(answer)
    lines += [f'<span style="color: {warning}"><b>Suspect:</b> {escape_markup(reason)}</span>' for reason in suspicions]
    lines += map(_verdict_markup, answer.assessment.verdicts)
    lines += [
        muted(f"Blind ({e.author}): {e.value['outcome']}") for e in answer.review_edits if e.action == EditAction.BLIND
    ]
    if not answer.run.is_human:
        lines.append(muted(frames_words(answer)))
    if answer.probabilities:
        lines.append(muted(probability_words(answer)))
    return f'<div style="font-size: {pixels}px">' + "<br>".join(lines) + "</div>"


def tags_and_notes_markup(answer: Answer) -> list[str]:
    """The tags and notes of this answer alone."""
    own, ink = [edit for edit in answer.review_edits if edit.target.run], theme.colour("accent").name()
    tags = [f'<b style="color: {ink}">{escape_markup(words)}</b>' for words in _tag_words(own)]
    return tags + list(map(escape_markup, _note_words(own)))


def question_review_words(review_edits: Sequence[Edit]) -> str:
    """What reviewers have made of the question itself."""
    own = {edit.name: edit for edit in review_edits if edit.action == EditAction.QUESTION}
    states = [f"{edit.value.capitalize()} by {edit.author}" for name, edit in own.items() if name == "status"]
    states += [
        f"Added by {edit.author}" if name == "added" else f"{name.capitalize()} changed by {edit.author}"
        for name, edit in own.items()
        if name != "status"
    ]
    return "  ·  ".join([*states, *_tag_words(review_edits), *_note_words(review_edits)])


def _by(author: str) -> str:
    return f" ({author})" * (author != current_user())


def _tag_words(review_edits: Sequence[Edit]) -> list[str]:
    return (
        ["Tags: " + ", ".join(names)]
        if (names := [e.name + _by(e.author) for e in review_edits if e.action == EditAction.TAG])
        else []
    )


def _note_words(review_edits: Sequence[Edit]) -> list[str]:
    return [f"Note{_by(note.author)}{note.when and ' at '}{note.when}: {note.text}" for note in notes_in(review_edits)]


def probability_words(answer: Answer) -> str:
    return ", ".join(f"{key} {share:.0%}" for key, share in (answer.probabilities or {}).items())


def _verdict_markup(verdict: Verdict) -> str:
    said, why = verdict_words(verdict)
    return f"{mark_markup(verdict.outcome)} {escape_markup(said)}{muted(f'; {why}') if why else ''}"
