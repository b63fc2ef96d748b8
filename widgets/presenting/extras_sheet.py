"""Makes the presenter's sheets of a case's evidence and tries. `size` is the sheet's type in pixels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QColor

from cuelens.core.answer import Answer
from cuelens.core.answer_words import asked_words
from cuelens.core.cases import CaseSummary, RunSummary
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.summary import EffectLabel, EvidenceSummary
from cuelens.core.export.extras import try_result, try_title
from cuelens.core.reply_excerpts import ReplyExcerpt
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.viewers.video.evidence_overlay import effect_colour
from cuelens.widgets.answers.markup import mark_markup, muted

from .case_sheet import card, coloured_bold, heading, shortened, small

_TRIES_ON_A_SHEET = 4


class ExtrasSheet(NamedTuple):
    """One sheet about one model's answer."""

    model: RunSummary
    markup: Callable[[int], str]  # by the size of type
    kind: EvidenceKind | None = None  # of the evidence that it is about


def evidence_sheets(case: CaseSummary) -> list[ExtrasSheet]:
    """Returns a sheet for each kind of each model's evidence, and for the sentences that close it."""
    sheets = []
    for model in case.models:
        if evidence := model.evidence:
            kinds = {kind.capitalize(): kind for kind in evidence.display.by_kind}
            for title in [title for title, _ in evidence.sentences if title] or [""]:
                sheets.append(ExtrasSheet(model, partial(_evidence, case, model, evidence, title), kinds.get(title)))
    return sheets


def try_sheets(case: CaseSummary) -> list[ExtrasSheet]:
    """Returns each model's tries, a few to a sheet."""
    return [
        ExtrasSheet(model, partial(_tries, case, model, model.tries[first : first + _TRIES_ON_A_SHEET]))
        for model in case.models
        for first in range(0, len(model.tries), _TRIES_ON_A_SHEET)
    ]


def _evidence(case: CaseSummary, model: RunSummary, evidence: EvidenceSummary, title: str, size: int) -> str:
    sentences = dict(evidence.sentences)
    about = coloured_bold(escape_markup(evidence.about), "warning") if evidence.is_stand_in else muted(evidence.about)
    lines = [still.labels for still in evidence.stills if still.title == title]
    if title == EvidenceKind.WORDS.capitalize():
        lines = list(evidence.words)
    own = "<br>".join([*map(_marked, lines), escape_markup(sentences[title])])
    parts = [
        heading(shortened(case.question.text, 300), size),
        card(f"{muted(f'Evidence of {model.run.name}')} {about}", small(escape_markup(sentences[""]), size), size),
        card(muted(title), own, size) if title else "",
        f"<p>{small(muted(evidence.key), size)}</p>",
    ]
    return "".join(parts)


def _marked(effects: Sequence[EffectLabel]) -> str:
    def word(effect: EffectLabel) -> str:
        if not effect.strength:
            return escape_markup(effect.name)
        style = f"background-color: {effect_colour(effect.strength, 150).name(QColor.NameFormat.HexArgb)}"
        return f'<span style="{style}">{escape_markup(effect.name)}&nbsp;<b>{effect.amount}</b></span>'

    return " ".join(map(word, effects))


def _tries(case: CaseSummary, model: RunSummary, tries: Sequence[Answer], size: int) -> str:
    parts = [heading(shortened(case.question.text, 300), size), small(muted(f"Tries of {model.run.name}"), size)]
    for attempt in tries:
        outcome, words = attempt.assessment.final.outcome, shortened(try_result(case.question, model, attempt), 90)
        result = coloured_bold(escape_markup(words), theme.outcome_key(outcome))
        reply = shortened("".join(part.text for part in ReplyExcerpt.of(attempt).shortened(160)), 200)
        details = " · ".join(filter(None, [f"“{reply}”", asked_words(case.question, attempt)]))
        body = f"{mark_markup(outcome, round(size * 0.7))}&nbsp;{result}<br>{small(muted(details), size)}"
        parts.append(card(escape_markup(try_title(model, attempt)), body, size))
    return "".join(parts)
