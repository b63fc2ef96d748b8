"""PyAV, loaded when it is first used. That takes as long as Qt does, and the list and the answers need none of it."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["av"]


class _OnFirstUse:
    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(importlib.import_module("av"), name))
        return found


if TYPE_CHECKING:
    import av
else:
    av = _OnFirstUse()
