"""Lets the rules read the keys of options past Z, such as AA and AB, although they take a letter for one character.

Each such key gets a stand-in: a character that no reply uses, and that the rules' patterns count as a capital. The
reply, the question and the options are rewritten with stand-ins, and the reading is then put back in the real keys.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from cuelens.core.records import Option

from .cleaning import plain
from .option_matcher import FIRST_STAND_IN, OptionMatcher
from .results import Reading

# Two capitals or a number on their own. Two small letters count only as the whole reply.
_KEY = re.compile(r"(?<![A-Za-z0-9])(?<!\d[.,:])(?:[A-Z]{2}|\d{1,3})(?![A-Za-z0-9]|[.,:]\d)|\A[a-z]{2}(?=\W*\Z)")


def read_with_further_letters(
    reply: str, matcher: OptionMatcher, read: Callable[[str, OptionMatcher], Reading]
) -> Reading:
    """Returns what `read` makes of a reply to a question that has `further_keys`."""
    stand_ins, rewritten_matcher = _with_stand_ins(matcher.options, matcher.question, matcher.further_keys)
    text, cuts = _rewritten(reply, stand_ins)
    reading = read(text, rewritten_matcher).before_cuts(cuts)
    keys = {ord(stand_in): key for key, stand_in in stand_ins.items()}
    return reading._replace(
        key=reading.key and reading.key.translate(keys),
        reason=reading.reason.translate(keys),
        rival=reading.rival and reading.rival.translate(keys),
        denied=tuple(key.translate(keys) for key in reading.denied),
    )


@lru_cache(maxsize=64)
def _with_stand_ins(
    options: tuple[Option, ...], question: str, further_keys: tuple[str, ...]
) -> tuple[dict[str, str], OptionMatcher]:
    stand_ins = {key: chr(ord(FIRST_STAND_IN) + place) for place, key in enumerate(further_keys)}
    listed = tuple(Option(stand_ins.get(key, key), _rewritten(text, stand_ins)[0]) for key, text in options)
    return stand_ins, OptionMatcher(listed, _rewritten(question, stand_ins)[0])


def _rewritten(text: str, stand_ins: dict[str, str]) -> tuple[str, list[tuple[int, int]]]:
    """Returns the text with stand-ins for its keys, and the cuts for `Reading.before_cuts`."""
    parts, cuts, position, removed = [], [], 0, 0
    for match in _KEY.finditer(plain(text)):
        if stand_in := stand_ins.get(match[0].upper()):
            parts += [text[position : match.start()], stand_in]
            cuts.append((match.start() - removed + 1, len(match[0]) - 1))
            position, removed = match.end(), removed + len(match[0]) - 1
    return "".join(parts) + text[position:], cuts
