"""Tells a script what a command would print as a warning."""

import sys
import warnings


class CueLensWarning(UserWarning):
    """The work was done, and there is something about it that you should know."""


def warn(message: str) -> None:
    """Issues a `CueLensWarning` that points at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cuelens."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CueLensWarning, stacklevel=level)
