"""Decides which of the networks' finds are text, and gathers a clip's lines without repeats.

The networks read a character into almost anything, such as a face or a door, and are often sure of it. So one
character alone never counts, and two count only if both networks are very sure.
"""

from difflib import SequenceMatcher
from typing import NamedTuple

_MIN_CONFIDENCE, _MIN_DETECTION = 0.9, 0.7
_MIN_CONFIDENCE_OF_TWO, _MIN_DETECTION_OF_TWO = 0.98, 0.85
_MIN_CHARACTERS_PER_SQUARE = 0.7  # with fewer for its length, most of a line was not read
_MIN_DETECTION_UNREAD, _MIN_ELONGATION_UNREAD, _MIN_VARIETY_UNREAD = 0.9, 3.0, 0.4
_SAME_LINE = 0.9  # two readings that are this much alike are of one line
_MAX_CHARACTERS = 1000


class TextLine(NamedTuple):
    """Something in a picture that looks like a line of text."""

    text: str
    confidence: float  # the recogniser's, that it says this
    detection: float  # the detector's, that it is text
    elongation: float  # its length over its height
    variety: float  # near 0 for a regular pattern, such as a fence

    @property
    def is_read(self) -> bool:
        """Whether it is text, and `text` can be believed."""
        characters = _characters(self.text)
        if len(set(characters)) < 2 or len(characters) < _MIN_CHARACTERS_PER_SQUARE * self.elongation:
            return False
        if len(characters) == 2:
            return self.confidence >= _MIN_CONFIDENCE_OF_TWO and self.detection >= _MIN_DETECTION_OF_TWO
        return self.confidence >= _MIN_CONFIDENCE and self.detection >= _MIN_DETECTION

    @property
    def is_text(self) -> bool:
        """Whether it is text, even if in a script that the recogniser does not know, such as Cyrillic or Arabic."""
        return self.is_read or (
            self.detection >= _MIN_DETECTION_UNREAD
            and self.elongation >= _MIN_ELONGATION_UNREAD
            and self.variety >= _MIN_VARIETY_UNREAD
        )


class ClipText:
    """The text of one clip, in the order in which it was first seen."""

    def __init__(self) -> None:
        self.has_text = False
        self._lines: list[TextLine] = []

    @property
    def words(self) -> str:
        """The lines as one text, which ends in "…" if there may have been more."""
        words = " / ".join(line.text for line in self._lines)
        return f"{words} …" if self.is_full else words

    @property
    def is_full(self) -> bool:
        """Whether there are as many words as a field should hold."""
        return sum(len(line.text) for line in self._lines) >= _MAX_CHARACTERS

    def add(self, line: TextLine) -> None:
        """Adds a line. Of several readings of one line, such as while it slides in, the fullest and surest is kept."""
        self.has_text |= line.is_text
        if not line.is_read or self.is_full:
            return
        for at, known in enumerate(self._lines):
            if _are_alike(_characters(known.text), _characters(line.text)):
                self._lines[at] = max(known, line, key=lambda kept: len(_characters(kept.text)) * kept.confidence**4)
                return
        self._lines.append(line)


def _characters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _are_alike(one: str, other: str) -> bool:
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= _SAME_LINE
