"""The words of a movie: the question, its options, and a card for the people and for each run."""

from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.answer_words import asked_words, changes_words, frames_words, headline
from cuelens.core.cases import CaseSummary, RunSummary, score_of
from cuelens.viewers.common import theme

from .blocks import Block, beside, flow, mark, placed, rectangle, stack
from .case_text import options_of, people_words, quoted
from .text import StyledText, TextStyle

MARKER = "#4a4d8c"
_GAP, _PAD = 8, 10
_CARD_WIDTH = 280  # the least
_MOST_CARDS, _MOST_OPTIONS = 4, 8


class _Fit(NamedTuple):
    pixels: int
    question_lines: int
    option_lines: int
    reply_lines: int
    fewer_runs: int = 0


# From the most generous to one that always fits.
_FITS = [
    *(_Fit(22, 5, 3, lines) for lines in (6, 4, 3, 2)),
    *(_Fit(20, 6, 3, lines) for lines in (3, 2)),
    *(_Fit(18, 7, 3, lines) for lines in (2, 1)),
    _Fit(16, 7, 3, 2),
    _Fit(16, 7, 3, 1),
    _Fit(16, 5, 2, 1, 1),
    _Fit(16, 3, 2, 1, 1),
    _Fit(16, 2, 1, 1, 1),
    _Fit(16, 1, 1, 1, 2),
]


def slide_text(
    summary: CaseSummary, width: float, height: float, names: bool = False
) -> tuple[Block, Sequence[RunSummary]]:
    """As large and as complete as fits, and the runs that it shows."""
    has_people, is_narrow = bool(summary.people), width < _MOST_CARDS * _CARD_WIDTH
    for fit in _FITS:
        runs = summary.models[: _MOST_CARDS - 1 - fit.fewer_runs if is_narrow else _MOST_CARDS - has_people]
        face = TextStyle(fit.pixels, MARKER)
        question = face.sized(1.25).set([StyledText(summary.question.text, bold=True)], width, fit.question_lines)
        parts = [
            stack([_heading(summary, face, width), question]),
            _options(summary, face, width, fit.option_lines),
            _cards(summary, runs, face, width, fit.reply_lines, is_narrow, names),
        ]
        if (block := stack(parts, _GAP)).height <= height:
            break
    return block, runs


def _small(face: TextStyle) -> TextStyle:
    return TextStyle(max(15, face.pixels - 5), MARKER)


def _heading(summary: CaseSummary, face: TextStyle, width: float) -> Block:
    score = f"Models: {score_of(summary.models).words()}" if len(summary.models) > 1 else ""
    right = _small(face).set([StyledText(score, "muted")], width * 0.7)
    left = _small(face).set([StyledText(summary.title, "accent", bold=True)], width - right.width - 2 * _GAP)
    return placed([(0, 0, left), (width - right.width, 0, right)])


def _options(summary: CaseSummary, face: TextStyle, width: float, lines: int) -> Block:
    chips = []
    options = options_of(summary, _MOST_OPTIONS)
    tail = _small(face).set([StyledText("reference", "good")], width)
    for words, is_reference in options:
        own_width = width if lines > 1 else (width + _GAP) / min(len(options), max(1, width // 400)) - _GAP - 1
        room = own_width - 2 * _PAD - (tail.width + _GAP) * is_reference
        text = face.set([StyledText(words, bold=is_reference)], room, lines)
        if is_reference:
            text = placed([(0, 0, text), (text.width + _GAP, (face.line - tail.height) * 0.65, tail)])
        edge = theme.colour("good") if is_reference else None
        chip = rectangle(text.width + 2 * _PAD, text.height + 8, theme.colour("raised"), edge, 6)
        chips.append(placed([(0, 0, chip), (_PAD, 4, text)]))
    return flow(chips, width, _GAP, 6)


def _cards(
    summary: CaseSummary,
    runs: Sequence[RunSummary],
    face: TextStyle,
    width: float,
    lines: int,
    is_narrow: bool,
    names: bool,
) -> Block:
    score, said = score_of(summary.people).words(), people_words(summary, names)
    across = 1 if is_narrow else max(1, len(runs) + bool(score))
    inside = (width + _GAP) / across - _GAP - 2 * _PAD
    contents = _runs(summary, runs, face, inside, lines)
    if score and is_narrow:
        words = [StyledText("People: ", bold=True), StyledText(score), StyledText(f" ({said})", "muted")]
        contents.insert(0, face.sized(0.9).set(words, inside, min(lines, 2)))
    elif score:
        rows = [
            face.sized(0.9).set([StyledText("People", bold=True)], inside),
            face.set([StyledText(score, bold=True)], inside),
        ]
        contents.insert(0, stack([*rows, face.sized(0.9).set([StyledText(said)], inside, lines)], 1))
    tallest = max((content.height for content in contents), default=0)

    def card(content: Block) -> Block:
        height = (content.height if is_narrow else tallest) + 14
        return placed(
            [(0, 0, rectangle(inside + 2 * _PAD, height, theme.colour("raised"), radius=8)), (_PAD, 7, content)]
        )

    cards = [card(content) for content in contents]
    return stack(cards, _GAP) if is_narrow else beside(cards, _GAP)


def _runs(summary: CaseSummary, runs: Sequence[RunSummary], face: TextStyle, width: float, lines: int) -> list[Block]:
    plain, indent, answers = face.sized(0.9), face.pixels + 2, [model.answer for model in runs]
    verdicts = [
        [StyledText(headline(summary.question, answer), theme.outcome_key(answer.assessment.final.outcome), bold=True)]
        for answer in answers
    ]
    naming = plain.shrunk_for([[StyledText(answer.run.name, bold=True)] for answer in answers], width - indent, 16)
    judging = face.shrunk_for(verdicts, width - indent, 18)
    blocks = []
    for number, (model, answer, verdict) in enumerate(zip(runs, answers, verdicts, strict=True)):
        dot = rectangle(10, 10, theme.colour("runs", number), radius=5)
        name = naming.set_name(answer.run.name, width - indent)
        sign = mark(answer.assessment.final.outcome, face.pixels * 0.8, judging.line)
        rows = [
            placed([(sign.width / 2 - 5, naming.line / 2 - 5, dot), (indent, 0, name)]),
            placed([(0, 0, sign), (indent, 0, judging.set(verdict, width - indent))]),
            plain.set(quoted(answer, (), plain, width, lines), width, lines),
        ]
        frames = ", ".join(filter(None, [frames_words(answer).partition(":")[0], changes_words(answer)]))
        facts = " · ".join(filter(None, [model.repeats_words, frames, asked_words(summary.question, answer)]))
        rows.append(_small(face).set([StyledText(facts, "muted")], width, min(lines + 1, 3)))
        blocks.append(stack(rows, 1))
    return blocks
