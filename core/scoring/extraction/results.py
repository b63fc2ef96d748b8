"""The values that the extraction rules return: a `Reading` of a whole reply, and a `Mention` of one option."""

from collections.abc import Sequence
from typing import NamedTuple

# The start and end of a stretch of the reply, in characters.
Span = tuple[int, int]


class Reading(NamedTuple):
    """What the rules read from one reply.

    A rule returns None if it does not apply, and the next rule is tried. It returns a Reading without a key if it
    finds that the reply gives no answer.
    """

    key: str | None  # the chosen option's letter, or the chosen label
    reason: str  # why, in words for the user
    span: Span | None = None  # the part of the reply that decided
    refused: bool = False  # whether the reply declines to answer
    rival: str | None = None  # the option that the words name, where the letter names another
    denied: tuple[str, ...] = ()  # the options that a reply without an answer negates

    def before_cuts(self, cuts: Sequence[tuple[int, int]]) -> "Reading":
        """Returns the reading with its span in the text as it was before characters were cut out of it.

        Each cut is a position in the text that was read, and the number of characters that are missing there.
        """
        if not (cuts and self.span):
            return self
        start, end = (place + sum(length for cut, length in cuts if cut <= place) for place in self.span)
        return self._replace(span=(start, end))


class Mention(NamedTuple):
    """A place in the reply where an option is named, by its letter or by its words."""

    key: str
    start: int
    end: int
