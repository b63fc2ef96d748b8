"""JOINED: say what this file does."""

import hashlib
import json
from functools import lru_cache
from itertools import starmap

from .records import Option

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def to_json(value: object) -> str:
    return _COMPACT.encode(value)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def parse_options(text: str) -> tuple[Option, ...]:
    return tuple(starmap(Option, json.loads(text)))


@lru_cache(maxsize=4096)
def parse_references(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))
