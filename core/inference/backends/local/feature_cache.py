"""Remembering what was worked out from a set of pictures. On a CPU that is nine tenths of an answer."""

import copy
from collections import OrderedDict
from collections.abc import Mapping
from functools import wraps
from typing import Any

import torch

_ROOM = 1 << 30  # bytes


class FeatureCache:
    """Holds the results of some of one model's methods, by the pictures that they came from."""

    def __init__(self) -> None:
        self._key = ""
        self._used: set[tuple[str, str]] = set()
        self._kept: OrderedDict[tuple[str, str], tuple[Any, int]] = OrderedDict()

    def remember(self, owner: Any, name: str) -> None:
        """The method must depend on nothing but the pictures. Only its first call in a pass is remembered."""
        method = getattr(owner, name, None)
        if method is None:
            return

        @wraps(method)  # generate() reads the signature
        def remembering(*arguments: Any, **options: Any) -> Any:
            shapes = [tuple(value.shape) for value in (*arguments, *options.values()) if hasattr(value, "shape")]
            key = (self._key, f"{name} {shapes}")
            if not self._key or key in self._used:
                return method(*arguments, **options)
            self._used.add(key)
            if key not in self._kept:
                result = method(*arguments, **options)
                self._kept[key] = result, _size(result)
            self._kept.move_to_end(key)
            result = self._kept[key][0]
            while len(self._kept) > 2 and sum(size for _, size in self._kept.values()) > _ROOM:
                self._kept.popitem(last=False)
            return copy.copy(result)  # callers take entries out of it

        setattr(owner, name, remembering)

    def turn_to(self, key: str) -> None:
        """Starts a pass over the pictures with this digest. With none, nothing is remembered."""
        self._key, self._used = key, set()


def _size(value: Any) -> int:
    if isinstance(value, torch.Tensor):
        return int(value.nbytes)
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return sum(map(_size, parts))
