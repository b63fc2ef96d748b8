"""Stands in for the `av` module, and loads PyAV on first use.

Loading it takes as long as loading Qt, and the window can show its list and answers without it.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["av"]


class _LazyAv:
    def __getattr__(self, name: str) -> object:
        setattr(self, name, value := getattr(importlib.import_module("av"), name))
        return value


if TYPE_CHECKING:
    import av
else:
    av = _LazyAv()
