"""A case in words: its options, what people chose, and replies cut around what matters in them."""

from collections.abc import Sequence

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary, ReplyExcerpt

from .text import RichText, StyledText, TextStyle


def options_of(summary: CaseSummary, most: int) -> list[tuple[str, bool]]:
    """At most so many options, each with whether it is a reference. An open question has only its references."""
    choices, others = summary.tally(most)
    listed = [choice for choice in choices if choice.is_listed]
    if not others and len(listed) <= most:
        return [(choice.words, choice.is_reference) for choice in listed]
    wanted = sorted(listed, key=lambda choice: (not choice.is_reference, -len(choice.runs)))[: most - 1]
    shown = [(choice.words, choice.is_reference) for choice in listed if choice in wanted]
    return [*shown, (f"and {len(listed) + len(others) - len(shown)} more", False)]


def people_words(summary: CaseSummary, names: bool) -> str:
    """What people said, the commonest first."""
    is_counted = len(summary.people) > 1 and bool(summary.question.options)
    each = []
    for said in summary.people_groups():
        words = f"“{said.words}”" if said.is_quoted else said.key or said.words
        if is_counted or len(said.runs) > 1:
            words += f" ×{len(said.runs)}"
        each.append(f"{words} [{', '.join(run.name for run in said.runs)}]" if names else words)
    return ", ".join(each)


def quoted(
    answer: Answer, phrases: Sequence[str], face: TextStyle, width: float, lines: int, *around: RichText
) -> RichText:
    """The reply's excerpt, as long as fits. `around` are the pieces before it and after it.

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

    most = face.capacity(width, lines)
    whole = version(None if len(excerpt.text) <= 4 * most else most)
    return whole if face.fits(whole, width, lines) else face.longest(version, most, width, lines)
