"""A cache of tensors with a limit on its memory, and the digests that serve as its keys.

Importing this module loads torch, so only the worker process does.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import Any

import torch

MAX_BYTES = 1 << 30
_WORDS_AT_ONCE = 1 << 21


class TensorCache:
    """Holds values that are made of tensors, within a number of bytes. The one that was used longest ago goes first."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self.max_bytes = max_bytes
        self.size = 0
        self._values: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()

    def get(self, key: bytes) -> Any:
        """Returns the value with this key, or None."""
        if key not in self._values:
            return None
        self._values.move_to_end(key)
        return self._values[key][0]

    def put(self, key: bytes, value: Any) -> None:
        if self.get(key) is not None or (size := bytes_in(value)) > self.max_bytes:
            return
        self._values[key] = value, size
        self.size += size
        while self.size > self.max_bytes:
            self.size -= self._values.popitem(last=False)[1][1]

    def clear(self) -> None:
        self._values.clear()
        self.size = 0


def bytes_in(value: Any) -> int:
    if isinstance(value, torch.Tensor):
        return int(value.nbytes)
    if isinstance(value, Mapping):
        return sum(map(bytes_in, value.values()))
    return sum(map(bytes_in, value)) if isinstance(value, list | tuple) else 0


def content_digest(value: Any) -> bytes:
    """Returns a digest of tensors and plain values, in any lists and dicts. Raises TypeError for anything else."""
    digest = hashlib.sha256()
    if isinstance(value, torch.Tensor):
        digest.update(f"{value.dtype} {tuple(value.shape)}".encode())
        data = value.contiguous().flatten().view(torch.uint8)
        digest.update((data if data.is_cpu else _checksums(data)).numpy())
    elif isinstance(value, Mapping):
        digest.update(b"{" + content_digest(sorted(value.items())))
    elif isinstance(value, list | tuple):
        digest.update(b"[" + b"".join(map(content_digest, value)))
    elif value is None or isinstance(value, str | bytes | int | float | Enum):
        digest.update(repr(value).encode())
    else:
        raise TypeError(f"A {type(value).__name__} has no digest.")
    return digest.digest()


def _checksums(data: Any) -> Any:
    """Returns sums of the bytes under random 64-bit weights, which spares copying them all from a GPU.

    Different bytes give the same sums at most once in 2**48 times.
    """
    words = data if len(data) % 2 or data.storage_offset() % 2 else data.view(torch.int16)
    weights = _random_weights(data.device)
    return torch.stack([(part * weights[: len(part)]).sum() for part in words.split(_WORDS_AT_ONCE)]).cpu()


@cache
def _random_weights(device: Any) -> Any:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(-(1 << 63), (1 << 63) - 1, (_WORDS_AT_ONCE,), generator=generator).to(device)
