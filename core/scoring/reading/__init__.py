"""Reads the chosen option or label from a reply. It sees no reference, and never guesses."""

from .found import Reading
from .rules import read_against, read_reply
from .wording import Wording

__all__ = ["Reading", "Wording", "read_against", "read_reply"]
