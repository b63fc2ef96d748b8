"""What the rules find in a reply."""

from typing import NamedTuple

Span = tuple[int, int]


class Reading(NamedTuple):
    key: str | None
    reason: str
    span: Span | None = None
    refused: bool = False
    rival: str | None = None  # the option that the words name, where the letter names another
    denied: tuple[str, ...] = ()  # the options that a reply without an answer negates


class Mention(NamedTuple):
    """A place where an option is named, by its letter or by its words."""

    key: str
    start: int
    end: int
