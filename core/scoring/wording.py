"""What the words of an open reply show by themselves, set against a reference answer."""

import re
import unicodedata

from .reading.words import NOT, stems_of

Stems = tuple[str, ...]

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(number) for number, word in enumerate(_ORDINALS.split(), 1)} | {
    word: str(number * 10) for number, word in enumerate(_TENS.split(), 2)
}
_LIGHT = frozenset(
    stems_of(
        "of in on at to by for from with as and or that this these those which who what when where why how "
        "him them i you we so because while about around approximately"
    )
)
_DOUBTS = frozenset({NOT, *stems_of("or nor neither instead rather than without unlike but whether if")})


def stems(text: str) -> Stems:
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return stems_of(re.sub(r"[a-z]+", lambda word: _NUMBERS.get(word[0], word[0]), bare.casefold()))


def content(words: Stems) -> frozenset[str]:
    return frozenset(words) - _LIGHT


def states(reply: Stems, reference: Stems) -> bool:
    size = len(reference)
    holds = size > 0 and any(reply[at : at + size] == reference for at in range(len(reply)))
    return holds and not (set(reply) - set(reference)) & _DOUBTS
