"""Caches what a model works out from a set of pictures. On a CPU, that is nine tenths of the time of an answer."""

import copy
from collections import OrderedDict
from collections.abc import Mapping
from functools import wraps
from typing import Any, NamedTuple

import torch

_MAX_BYTES = 1 << 30


class _CachedResult(NamedTuple):
    value: Any
    size: int


class FeatureCache:
    """Holds the results of some of one model's methods, by the pictures that they came from. The oldest go first."""

    def __init__(self) -> None:
        self._pictures_key = ""
        self._used_in_pass: set[tuple[str, str]] = set()
        self._results: OrderedDict[tuple[str, str], _CachedResult] = OrderedDict()

    def cache_method(self, owner: Any, name: str) -> None:
        """Replaces a method of `owner`, if it has it, with one that uses the cache.

        The method must depend on nothing but the pictures. Only its first call in a pass is cached.
        """
        method = getattr(owner, name, None)
        if method is None:
            return

        @wraps(method)  # generate() reads the signature
        def cached(*arguments: Any, **options: Any) -> Any:
            shapes = [tuple(value.shape) for value in (*arguments, *options.values()) if hasattr(value, "shape")]
            key = (self._pictures_key, f"{name} {shapes}")
            if not self._pictures_key or key in self._used_in_pass:
                return method(*arguments, **options)
            self._used_in_pass.add(key)
            if key not in self._results:
                value = method(*arguments, **options)
                self._results[key] = _CachedResult(value, _bytes_in(value))
            self._results.move_to_end(key)
            while len(self._results) > 2 and sum(result.size for result in self._results.values()) > _MAX_BYTES:
                self._results.popitem(last=False)
            return copy.copy(self._results[key].value)  # callers take entries out of it

        setattr(owner, name, cached)

    def start_pass(self, pictures_key: str) -> None:
        """Starts a pass over the pictures that have this digest. With an empty one, nothing is cached."""
        self._pictures_key = pictures_key
        self._used_in_pass = set()


def _bytes_in(value: Any) -> int:
    if isinstance(value, torch.Tensor):
        return int(value.nbytes)
    if isinstance(value, Mapping):
        return sum(map(_bytes_in, value.values()))
    return sum(map(_bytes_in, value)) if isinstance(value, list | tuple) else 0
