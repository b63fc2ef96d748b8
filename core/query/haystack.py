"""Finding which of many texts hold a word, without a loop over them in Python."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_END = b"\xff"  # UTF-8 never has it, so no word reaches from one text into the next
_SAMPLED = 100_000


class Haystack:
    def __init__(self, texts: Iterable[str]) -> None:
        each = [_encoded(text) + _END for text in texts]
        padded = b"".join([*each, _END * 8])
        self._bytes = np.frombuffer(padded, np.uint8)[:-8]
        self._numbers = np.ndarray(len(self._bytes), "<u8", padded, strides=(1,))  # the eight bytes from each place on
        self._ends = np.cumsum([len(text) for text in each], dtype=np.int64)
        self._frequencies = np.bincount(self._bytes[:: len(self._bytes) // _SAMPLED + 1], minlength=256)

    def holding(self, word: str) -> NDArray[np.bool_]:
        """In any case. Only the places that have the word's rarest byte are compared with it."""
        wanted = _encoded(word)
        found = np.full(len(self._ends), not wanted)
        if wanted and (room := len(self._bytes) - len(wanted)) > 0:
            rarest = min(range(len(wanted)), key=lambda at: self._frequencies[wanted[at]])
            starts = np.flatnonzero(self._bytes[rarest : rarest + room] == wanted[rarest])
            for at in range(0, len(wanted), 8):  # eight bytes at a time, as one number
                part = wanted[at : at + 8]
                numbers = self._numbers[at:][starts] & np.uint64(256 ** len(part) - 1)
                starts = starts.compress(numbers == np.uint64(int.from_bytes(part, "little")))
            found[self._ends.searchsorted(starts, side="right")] = True
        return found


def _encoded(text: str) -> bytes:
    return text.casefold().encode(errors="surrogatepass")
