"""The JSON in which studies store values, and the short digests by which they compare them."""

import hashlib
import json
from functools import lru_cache
from itertools import starmap

from .records import Option

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def to_json(value: object) -> str:
    """Returns compact JSON. Studies compare these texts, so their form must never change."""
    return _COMPACT.encode(value)


def digest(value: object) -> str:
    """Returns 16 hexadecimal digits that stand for any value that JSON can hold. Studies store these too."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def parse_options(text: str) -> tuple[Option, ...]:
    """Returns a question's options from their stored JSON."""
    return tuple(starmap(Option, json.loads(text)))


@lru_cache(maxsize=4096)
def parse_references(text: str) -> tuple[str, ...]:
    """Returns a question's references from their stored JSON."""
    return tuple(json.loads(text))
