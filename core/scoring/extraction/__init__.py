"""Reads the chosen option or label from a reply. It sees no reference, and never guesses."""

from .option_matcher import OptionMatcher
from .results import Reading
from .rules import read_against, read_reply

__all__ = ["OptionMatcher", "Reading", "read_against", "read_reply"]
