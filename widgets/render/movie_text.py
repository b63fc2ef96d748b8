"""Lays out the text of a movie: the question, its options, and a card for the people and for each run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cuelens.core.answer_words import asked_words, changes_words, frames_words, headline
from cuelens.core.cases import CaseSummary, RunSummary, score_of
from cuelens.core.media.footage import Footage
from cuelens.viewers.common import theme

from .blocks import Block, beside, flow, mark, placed, rectangle, stack
from .case_text import options_of, people_words, quoted
from .text import StyledText, TextStyle

MARKER = "#4a4d8c"
_GAP, _PAD = 8, 10
_CARD_WIDTH = 280  # the least
_MOST_CARDS, _MOST_OPTIONS = 4, 8


class _TextBudget(NamedTuple):
    """A size of type, with how many lines each kind of text may take at it."""

    pixels: int
    question_lines: int
    option_lines: int
    reply_lines: int
    fewer_runs: int = 0


# From the most generous to one that always fits.
_BUDGETS = [
    *(_TextBudget(22, 5, 3, lines) for lines in (6, 4, 3, 2)),
    *(_TextBudget(20, 6, 3, lines) for lines in (3, 2)),
    *(_TextBudget(18, 7, 3, lines) for lines in (2, 1)),
    _TextBudget(16, 7, 3, 2),
    _TextBudget(16, 7, 3, 1),
    _TextBudget(16, 5, 2, 1, 1),
    _TextBudget(16, 3, 2, 1, 1),
    _TextBudget(16, 2, 1, 1, 1),
    _TextBudget(16, 1, 1, 1, 2),
]


def slide_text(
    summary: CaseSummary,
    width: float,
    height: float,
    names: bool = False,
    footage_of: Callable[[int], Footage | None] = lambda _: None,
) -> tuple[Block, Sequence[RunSummary]]:
    """Returns the text as large and as complete as fits, with the runs that it has room for."""
    people_cards, is_narrow = 1 if summary.people else 0, width < _MOST_CARDS * _CARD_WIDTH
    notices = [summary.interval_notice(model.answer, footage_of) for model in summary.models[:_MOST_CARDS]]
    for budget in _BUDGETS:
        runs = summary.models[: _MOST_CARDS - 1 - budget.fewer_runs if is_narrow else _MOST_CARDS - people_cards]
        style = TextStyle(budget.pixels, MARKER)
        question = style.sized(1.25).typeset(
            [StyledText(summary.question.text, bold=True)], width, budget.question_lines
        )
        parts = [
            stack([_heading(summary, style, width), question]),
            _options(summary, style, width, budget.option_lines),
            _cards(summary, runs, notices, style, width, budget.reply_lines, is_narrow, names),
        ]
        if (block := stack(parts, _GAP)).height <= height:
            break
    return block, runs


def _small(style: TextStyle) -> TextStyle:
    return TextStyle(max(15, style.pixels - 5), MARKER)


def _heading(summary: CaseSummary, style: TextStyle, width: float) -> Block:
    """Returns the case's title, with the models' score at the right."""
    score = f"Models: {score_of(summary.models).words()}" if len(summary.models) > 1 else ""
    right = _small(style).typeset([StyledText(score, "muted")], width * 0.7)
    left = _small(style).typeset([StyledText(summary.title, "accent", bold=True)], width - right.width - 2 * _GAP)
    return placed([(0, 0, left), (width - right.width, 0, right)])


def _options(summary: CaseSummary, style: TextStyle, width: float, lines: int) -> Block:
    """Returns a chip for each option, with the references outlined."""
    chips = []
    options = options_of(summary, _MOST_OPTIONS)
    reference_label = _small(style).typeset([StyledText("reference", "good")], width)
    for words, is_reference in options:
        chip_width = width if lines > 1 else (width + _GAP) / min(len(options), max(1, width // 400)) - _GAP - 1
        room = chip_width - 2 * _PAD - (reference_label.width + _GAP if is_reference else 0)
        text = style.typeset([StyledText(words, bold=is_reference)], room, lines)
        if is_reference:
            text = placed(
                [(0, 0, text), (text.width + _GAP, (style.line - reference_label.height) * 0.65, reference_label)]
            )
        edge = theme.colour("good") if is_reference else None
        chip = rectangle(text.width + 2 * _PAD, text.height + 8, theme.colour("raised"), edge, 6)
        chips.append(placed([(0, 0, chip), (_PAD, 4, text)]))
    return flow(chips, width, _GAP, 6)


def _cards(
    summary: CaseSummary,
    runs: Sequence[RunSummary],
    notices: Sequence[str],
    style: TextStyle,
    width: float,
    lines: int,
    is_narrow: bool,
    names: bool,
) -> Block:
    """Returns the people's and the runs' cards: side by side, or one under another if the room is narrow."""
    score, answered = score_of(summary.people).words(), people_words(summary, names)
    across = 1 if is_narrow else max(1, len(runs) + (1 if score else 0))
    inside = (width + _GAP) / across - _GAP - 2 * _PAD
    contents = _run_cards(summary, runs, notices, style, inside, lines)
    if score and is_narrow:
        words = [StyledText("People: ", bold=True), StyledText(score), StyledText(f" ({answered})", "muted")]
        contents.insert(0, style.sized(0.9).typeset(words, inside, min(lines, 2)))
    elif score:
        rows = [
            style.sized(0.9).typeset([StyledText("People", bold=True)], inside),
            style.typeset([StyledText(score, bold=True)], inside),
        ]
        contents.insert(0, stack([*rows, style.sized(0.9).typeset([StyledText(answered)], inside, lines)], 1))
    tallest = max((content.height for content in contents), default=0)

    def card(content: Block) -> Block:
        height = (content.height if is_narrow else tallest) + 14
        return placed(
            [(0, 0, rectangle(inside + 2 * _PAD, height, theme.colour("raised"), radius=8)), (_PAD, 7, content)]
        )

    cards = [card(content) for content in contents]
    return stack(cards, _GAP) if is_narrow else beside(cards, _GAP)


def _run_cards(
    summary: CaseSummary, runs: Sequence[RunSummary], notices: Sequence[str], style: TextStyle, width: float, lines: int
) -> list[Block]:
    """Returns what each run's card holds: its name, verdict, reply, and how it was asked."""
    plain, indent, answers = style.sized(0.9), style.pixels + 2, [model.answer for model in runs]
    verdicts = [
        [StyledText(headline(summary.question, answer), theme.outcome_key(answer.assessment.final.outcome), bold=True)]
        for answer in answers
    ]
    name_style = plain.shrunk_for([[StyledText(answer.run.name, bold=True)] for answer in answers], width - indent, 16)
    verdict_style = style.shrunk_for(verdicts, width - indent, 18)
    blocks = []
    for number, (model, answer, verdict) in enumerate(zip(runs, answers, verdicts, strict=True)):
        dot = rectangle(10, 10, theme.colour("runs", number), radius=5)
        name = name_style.typeset_name(answer.run.name, width - indent)
        sign = mark(answer.assessment.final.outcome, style.pixels * 0.8, verdict_style.line)
        rows = [
            placed([(sign.width / 2 - 5, name_style.line / 2 - 5, dot), (indent, 0, name)]),
            placed([(0, 0, sign), (indent, 0, verdict_style.typeset(verdict, width - indent))]),
            plain.typeset(quoted(answer, (), plain, width, lines), width, lines),
        ]
        frames = ", ".join(filter(None, [frames_words(answer).partition(":")[0], changes_words(answer)]))
        facts = " · ".join(filter(None, [model.counting_words, frames, asked_words(summary.question, answer)]))
        pieces = [StyledText(facts, "muted"), StyledText(notices[number] and f" · {notices[number]}", "warning")]
        rows.append(_small(style).typeset(pieces, width, min(lines + 1, 3)))
        blocks.append(stack(rows, 1))
    return blocks
