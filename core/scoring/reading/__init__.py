"""Reads the chosen option or label from a reply. It sees no reference, and never guesses."""

from .found import Reading
from .rules import read_reply

__all__ = ["Reading", "read_reply"]
