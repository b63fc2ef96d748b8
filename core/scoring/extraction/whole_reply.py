"""Reads the commonest kind of reply: one that is nothing but a letter, or an option's text."""

from cuelens.core.text import fold_text

from .option_matcher import OptionMatcher
from .results import Reading

_LONGEST_OPTION = 300  # characters


def whole_reply(text: str, matcher: OptionMatcher, wrapping: str) -> Reading | None:
    """Reads a reply that is only a letter or an option's text, apart from the characters in `wrapping` around it.

    Example [hand]: "(b)" -> right hand
    Example [hand]: "Left hand." -> left hand
    """
    bare = text.strip(wrapping)
    if len(bare) > _LONGEST_OPTION:
        return None
    key: str | None = bare.upper()
    if key not in matcher.letters:
        key = matcher.key_of(folded) if (folded := fold_text(bare)) else None
    if key is None:
        return None
    start = text.find(bare)
    return Reading(key, "the whole reply", (start, start + len(bare)))
