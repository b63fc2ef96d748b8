"""A case in type as large as fits, with as much of it as has been revealed."""

from collections.abc import Callable
from enum import IntEnum

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from cuelens.core.answer_words import asked_words, option_words, reference_words, result_words
from cuelens.core.cases import CaseSummary, PeopleGroup, ReplyExcerpt, RunSummary, score_of
from cuelens.core.records import Outcome, VerdictSource
from cuelens.core.scoring.verdicts import right_keys
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.widgets.answers.markup import TextBox, mark_markup, muted

MOST_MODELS = 4
_MOST_OPTIONS = 8  # more are run together
_SMALLEST = 13
_LEGIBLE = 18  # from the back of a room


class Reveal(IntEnum):
    NOTHING = 0
    PEOPLE = 1
    MODELS = 2
    VERDICTS = 3


class CaseSheet(TextBox):
    def __init__(self, lines: int) -> None:
        """At its largest, the type is such that this many lines fill its height."""
        super().__init__("The case")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._lines = lines
        self._shown: Callable[[int], str] = lambda _: ""
        self._whole: Callable[[int], str] = self._shown
        self.pixels = _SMALLEST

    def show_markup(self, shown: Callable[[int], str], whole: Callable[[int], str] | None = None) -> None:
        """Both give the markup for a size of type. It is sized for `whole`, so that nothing moves at a reveal,
        unless that would make it too small to read."""
        self._shown, self._whole = shown, whole or shown
        self._fit()

    def show_case(self, summary: CaseSummary, reveal: Reveal) -> None:
        self.show_markup(lambda size: _case(summary, reveal, size), lambda size: _case(summary, Reveal.VERDICTS, size))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if (
            event.size().height() != event.oldSize().height()
            or abs(event.size().width() - event.oldSize().width()) > 20
        ):
            self._fit()

    def _fit(self) -> None:
        size = max(_SMALLEST, min(self.window().height() // self._lines, self.width() // 16))
        while size > _SMALLEST:
            self._set(self._whole if size > _LEGIBLE else self._shown, size)
            if self.document().size().height() <= self.viewport().height():
                break
            size -= max(1, size // 14)
        self.pixels = size
        self._set(self._shown, size)
        self.scrollToAnchor("new")  # where even the smallest type does not fit

    def _set(self, markup: Callable[[int], str], size: int) -> None:
        self.setHtml(f'<div style="font-size: {size}px">{markup(size)}</div>')
        self.document().setTextWidth(self.viewport().width())


def heading(text: str, size: int) -> str:
    style = f"font-size: {round(size * 1.25)}px; font-weight: 600; margin: 0 0 {size // 2}px 0"
    return f'<p style="{style}">{escape_markup(text)}</p>'


def card(title: str, body: str, size: int) -> str:
    gap, fill = size // 3, theme.colour("raised").name()
    style = f'width="100%" cellpadding="{gap}" bgcolor="{fill}" style="margin-top: {gap}px"'
    return f"<table {style}><tr><td>{_small(title, size)}<br>{body}</td></tr></table>"


def _as_new(cards: str) -> str:
    """The first of them is scrolled to."""
    return cards.replace("<td>", '<td><a name="new"></a>', 1)


def _small(markup: str, size: int) -> str:
    return f'<span style="font-size: {max(round(size * 0.75), 12)}px">{markup}</span>'


def _cut(text: str, length: int) -> str:
    """A long text loses its middle."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2].rstrip()} … {text[-length // 2 :].lstrip()}"


def _case(summary: CaseSummary, reveal: Reveal, size: int) -> str:
    question, judged = summary.question, reveal >= Reveal.VERDICTS
    # With no people's answers to reveal, the reference stands in for them.
    right = right_keys(question) if judged or (reveal and not summary.people) else set()
    good = f'<b style="color: {theme.colour("good").name()}">{{}}</b>'
    tick, is_listed = mark_markup(Outcome.RIGHT, round(size * 0.75)), len(question.options) <= _MOST_OPTIONS
    options = [
        (f"{good} {tick}" if key in right else "{}").format(escape_markup(option_words(question, key)))
        for key, _ in question.options
    ]
    parts = [heading(_cut(question.text, 600), size), ("<br>" if is_listed else muted("  ·  ")).join(options)]
    references = escape_markup(reference_words(question))
    reference = "" if is_listed and right else card(muted("Reference"), good.format(references), size)
    if reveal >= Reveal.PEOPLE:
        parts.append(_people(summary, judged, size) if summary.people else reference)
        parts[-1] = _as_new(parts[-1]) if reveal is Reveal.PEOPLE else parts[-1]
    if reveal >= Reveal.MODELS:
        parts.append(_as_new("".join(_model(summary, model, judged, size) for model in summary.models[:MOST_MODELS])))
    if judged:
        parts.append(reference * bool(summary.people))
        if others := summary.models[MOST_MODELS:]:
            words = score_of(others).words("other run")
            parts.append(f"<p>{_small(muted(words), size)}</p>")
        notes = [
            _small(
                muted(f"{note.author}{note.when and ' at '}{note.when}: ") + escape_markup(_cut(note.text, 240)), size
            )
            for note in summary.notes[:3]
        ]
        lines = [f"<b>{escape_markup(summary.caption)}</b>"] * bool(summary.caption) + notes
        parts.append(f'<p style="margin: {size // 2}px 0 0 0">{"<br>".join(lines)}</p>' * bool(lines))
    return "".join(parts)


def _people(summary: CaseSummary, judged: bool, size: int) -> str:
    def line(said: PeopleGroup) -> str:
        sign = mark_markup(said.outcome, round(size * 0.75)) + " " if judged else ""
        return (
            sign + escape_markup(_cut(said.words, 120 if said.is_quoted else 70)) + muted(f"  ×\u00a0{len(said.runs)}")
        )

    title = count_of(len(summary.people), "person", "people").capitalize()
    if judged:
        title += f": {score_of(summary.people).words()}"
    return card(muted(title), "<br>".join(map(line, summary.people_groups()[:5])), size)


def _model(summary: CaseSummary, model: RunSummary, judged: bool, size: int) -> str:
    answer = model.answer
    final, reading = answer.assessment.final, answer.assessment.reading
    excerpt = "".join(part.text for part in ReplyExcerpt.of(answer).shortened(260))
    title, body = muted(answer.run.name), escape_markup(" ".join(excerpt.split()) or "(no reply)")
    if reading and len(answer.response.strip(" \n.()*")) <= len(reading):  # a bare letter says little to a room
        body = escape_markup(_cut(option_words(summary.question, reading), 260))
    if asked := asked_words(summary.question, answer):
        body += f"<br>{_small(muted(asked), size)}"
    if judged:
        ink = theme.colour(theme.outcome_key(final.outcome)).name()
        by = {VerdictSource.RULES: "", VerdictSource.RECORDED: final.author or "the file"}.get(
            final.source, final.author
        )
        word = f'<b style="color: {ink}">{result_words(answer).capitalize()}</b>'
        title += f"&nbsp;&nbsp; <nobr>{mark_markup(final.outcome, round(size * 0.6))}&nbsp;{word}</nobr>"
        title += muted(f", by {by}" * bool(by))
        if model.repeats_words:
            title += muted(f"; {model.repeats_words}")
        judge = next(
            (own for own in answer.assessment.verdicts if own.reason and own.source is not VerdictSource.RULES), None
        )
        tags = answer.answer_tags
        more = [muted(f"{judge.source.capitalize()}, {judge.outcome}: {_cut(judge.reason, 200)}")] if judge else []
        more += [
            f'<span style="color: {theme.colour("warning").name()}">{escape_markup(", ".join(tags))}</span>'
        ] * bool(tags)
        body += "".join(f"<br>{_small(line, size)}" for line in more)
    return card(title, body, size)
