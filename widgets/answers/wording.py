"""An answer in words and marks, as the cards show it."""

import html

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QTextBrowser

from ...core.formats.sampling import RULES
from ...core.records import Kind, Outcome, Question, Source, Verdict
from ...core.study.answers import Answer
from ...core.text import count_of
from ...viewers import theme
from ...viewers.parts import escaped


class TextBox(QTextBrowser):
    """Selectable text that scrolls. Its markup is ours: text from files reaches it escaped."""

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
        """Only the verdict marks, by their outcome's name."""
        text = name if isinstance(name, str) else name.toString()
        is_mark = kind == QTextDocument.ResourceType.ImageResource and text in tuple(Outcome)
        return theme.mark(Outcome(text), 10) if is_mark else None


def mark_markup(outcome: Outcome) -> str:
    return f'<img src="{outcome}" width="10" height="10">'


def muted(text: str) -> str:
    return f'<span style="color: {theme.colour("muted").name()}">{escaped(text)}</span>'


def option_words(question: Question, key: str) -> str:
    text = question.option_text(key)
    return f"{key}. {text}" if question.kind is Kind.CHOICE and text is not None else key


def headline(question: Question, answer: Answer) -> str:
    assessment = answer.assessment
    words = theme.outcome_words(assessment.final.outcome).capitalize() + " (disputed)" * assessment.disputed
    return f"{words}: {option_words(question, assessment.reading)}" if assessment.reading else words


def reply_markup(answer: Answer) -> str:
    """The whole reply, with the span that the rules read marked."""
    text, span = answer.response, answer.assessment.by_source[Source.RULES].span
    if not text.strip():
        return muted("(empty reply)")
    if span is None:
        return escaped(text)
    before, read, after = (html.escape(part) for part in (text[: span[0]], text[span[0] : span[1]], text[span[1] :]))
    shade = theme.colour("accent", alpha=110)
    style = f"background-color: rgba({shade.red()}, {shade.green()}, {shade.blue()}, 0.4); font-weight: 600"
    marked = f'<a name="read"><span style="{style}">{read}</span></a>'
    return f'<span style="white-space: pre-wrap">{before}{marked}{after}</span>'


def facts_markup(answer: Answer, suspicions: list[str], pixels: int = 11) -> str:
    """What the audit finds, each verdict with its source and reason, what the run saw, and the tags and notes."""
    warning = theme.colour("warning").name()
    lines = [f'<span style="color: {warning}"><b>Suspect:</b> {escaped(reason)}</span>' for reason in suspicions]
    lines += map(_verdict_markup, answer.assessment.verdicts)
    if not answer.run.is_human:
        lines.append(muted(frames_words(answer)))
    if answer.probabilities:
        lines.append(muted(probability_words(answer)))
    if answer.tags:
        lines.append(escaped("Tags: " + ", ".join(answer.tags)))
    if answer.note:
        lines.append(escaped(f"Note: {answer.note}"))
    return f'<div style="font-size: {pixels}px">' + "<br>".join(lines) + "</div>"


def frames_words(answer: Answer) -> str:
    if sampling := answer.sampling:
        return f"Frames reconstructed: {f'{sampling.frames}, by ' * (sampling.rule in RULES)}{sampling.words}"
    if answer.frames is None:
        return "Frames not recorded"
    if not answer.frames:
        return "Saw no video"
    return f"Saw {count_of(len(answer.frames), 'frame')}"


def probability_words(answer: Answer) -> str:
    return ", ".join(f"{key} {share:.0%}" for key, share in (answer.probabilities or {}).items())


def _verdict_markup(verdict: Verdict) -> str:
    who = verdict.source.capitalize()
    notes = [
        verdict.author if verdict.source is not Source.RULES else "",
        "derived" * verdict.derived,
        f"not counted: {verdict.fault}" * bool(verdict.fault),
        "retired: the question has changed" * verdict.retired,
    ]
    if any(notes):
        who += f" ({', '.join(filter(None, notes))})"
    outcome = theme.outcome_words(verdict.outcome) + ("" if verdict.score is None else f" ({verdict.score:g})")
    details = [f"read {verdict.reading}" if verdict.reading else "", verdict.reason]
    tail = muted("; " + ", ".join(filter(None, details))) if any(details) else ""
    return f"{mark_markup(verdict.outcome)} {escaped(f'{who}: {outcome}')}{tail}"
