"""Names the fields that are measured from signals and spans, and tells from such a name whose it is."""

import re
from collections.abc import Iterable

from cuelens.core.text import normalise_name

SIGNAL, SPAN = "signal", "span"
_OF_RUN = "run_"


def field_name(sort: str, name: str, run: str) -> str:
    """Returns a name such as signal_smile, or run_mine_signal_attention for a signal of the run "mine"."""
    return f"{_OF_RUN}{_as_word(run)}_{sort}_{_as_word(name)}" if run else f"{sort}_{_as_word(name)}"


def is_by_interval(field: str) -> bool:
    """Returns whether a measured field is one of these, and so has a value for each question's interval."""
    return field.startswith((f"{SIGNAL}_", f"{SPAN}_", _OF_RUN))


def may_use_fields(texts: Iterable[object]) -> bool:
    """Returns whether any of some queries, fields to split by, or analyses' names may need these fields."""
    words = (text.casefold() for text in texts if isinstance(text, str))
    return any(text == "findings" or f"{SIGNAL}_" in text or f"{SPAN}_" in text for text in words)


def is_of_a_run(field: str) -> bool:
    return field.startswith(_OF_RUN)


def is_of_run(field: str, run: str) -> bool:
    return field.startswith(tuple(f"{_OF_RUN}{_as_word(run)}_{sort}_" for sort in (SIGNAL, SPAN)))


def at_interval(field: str, start: float | None, end: float | None) -> str:
    """Returns the key under which a clip's measurement holds a field's value for one interval."""
    return f"{field}@{'' if start is None else float(start)}:{'' if end is None else float(end)}"


def for_question(key: str, question: str) -> str:
    """Returns, for a key from `at_interval`, that of the value which holds for only the question of this id."""
    return f"{key}@{question}"


def field_of(key: str) -> str:
    """Returns the field in a key from `at_interval`."""
    return key.partition("@")[0]


def _as_word(name: str) -> str:
    return normalise_name(re.sub(r"[\W_]+", "_", name)).strip("_") or "unnamed"
