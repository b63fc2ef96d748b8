"""Finding which of many texts hold a word, without a loop over them in Python."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_END = b"\xff"  # UTF-8 never has it, so no word reaches from one text into the next
_SAMPLED = 100_000


class Haystack:
    def __init__(self, texts: Iterable[str]) -> None:
        each = [_encoded(text) + _END for text in texts]
        self._bytes = np.frombuffer(b"".join(each), np.uint8)
        self._ends = np.cumsum([len(text) for text in each], dtype=np.int64)
        self._frequencies = np.bincount(self._bytes[:: len(self._bytes) // _SAMPLED + 1], minlength=256)

    def holding(self, word: str) -> NDArray[np.bool_]:
        """In any case. It starts from the word's rarest byte, and each of the others leaves fewer places."""
        wanted = _encoded(word)
        found = np.full(len(self._ends), not wanted)
        if wanted and (room := len(self._bytes) - len(wanted)) > 0:
            first, *rest = sorted(range(len(wanted)), key=lambda at: self._frequencies[wanted[at]])
            starts = np.flatnonzero(self._bytes[first : first + room] == wanted[first])
            for at in rest:
                starts = starts.compress(self._bytes[at:].take(starts) == wanted[at])
            found[self._ends.searchsorted(starts, side="right")] = True
        return found


def _encoded(text: str) -> bytes:
    return text.casefold().encode(errors="surrogatepass")
