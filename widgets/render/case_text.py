"""Words a case for a movie or a figure: its options, what people chose, and replies cut around what matters."""

from collections.abc import Sequence

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary
from cuelens.core.reply_excerpts import ReplyExcerpt

from .text import RichText, StyledText, TextStyle


def options_of(summary: CaseSummary, most: int) -> list[tuple[str, bool]]:
    """Returns at most so many options, each with whether it is a reference.

    Where an answer is not one option, the references follow the options, if there are any.
    """
    choices, others = summary.tally(most)
    listed = [choice for choice in choices if choice.is_listed]
    if options := summary.untallied_options:
        kept = options if len(options) < most else [*options[: most - 2], f"and {len(options) - most + 2} more"]
        return [*((words, False) for words in kept), *((choice.words, True) for choice in listed)]
    if not others and len(listed) <= most:
        return [(choice.words, choice.is_reference) for choice in listed]
    wanted = sorted(listed, key=lambda choice: (not choice.is_reference, -len(choice.runs)))[: most - 1]
    shown = [(choice.words, choice.is_reference) for choice in listed if choice in wanted]
    return [*shown, (f"and {len(listed) + len(others) - len(shown)} more", False)]


def people_words(summary: CaseSummary, names: bool) -> str:
    """Returns what people answered, the commonest first. With `names`, it says who."""
    is_counted = len(summary.people) > 1 and bool(summary.question.options)
    phrases = []
    for group in summary.people_groups():
        words = f"“{group.words}”" if group.is_quoted else (summary.question.options and group.key) or group.words
        if is_counted or len(group.runs) > 1:
            words += f" ×{len(group.runs)}"
        phrases.append(f"{words} [{', '.join(run.name for run in group.runs)}]" if names else words)
    return ", ".join(phrases)


def quoted(
    answer: Answer, phrases: Sequence[str], style: TextStyle, width: float, lines: int, *around: RichText
) -> RichText:
    """Returns as much of a reply as fits, around its highlights. `around` is the text before it and after it.

    The result is too long if the highlights alone are.
    """
    before, after = around or ((), ())
    if not answer.response.strip():
        return [*before, StyledText("(empty reply)", "muted"), *after]
    excerpt = ReplyExcerpt.of(answer, phrases)

    def version(context: int | None) -> RichText:
        parts = excerpt.parts(context)
        pieces = (StyledText(part.text, "muted" if part.is_gap else "text", marked=part.is_marked) for part in parts)
        return [*before, *pieces, *after]

    most = style.capacity(width, lines)
    whole = version(None if len(excerpt.text) <= 4 * most else most)
    return whole if style.fits(whole, width, lines) else style.longest(version, most, width, lines)
