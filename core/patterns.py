"""Regular expressions that are compiled on first use. There are hundreds, and the window needs few of them to open."""

import re
from typing import cast


class _OnFirstUse:
    def __init__(self, text: str, flags: int) -> None:
        self._source = text, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(*self._source), name))
        return found


def regex(text: str, flags: int = 0) -> re.Pattern[str]:
    """It has a pattern's methods, but cannot be given to the functions of `re`."""
    return cast(re.Pattern[str], _OnFirstUse(text, flags))
