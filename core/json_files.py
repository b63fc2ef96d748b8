"""JSON as programs leave it: one value, one per line, several back to back, or cut off by a crash."""

import json
import re
from itertools import chain, compress, count
from pathlib import Path
from typing import Any

from .errors import FileError
from .text_files import CUT_OFF, MAX_CELL_CHARACTERS, TOO_LONG, read_text

MOST_DEPTH = 100
_SPACE = re.compile(r"\s*")
_TWO_OBJECTS = re.compile(r"\}\s*+,\s*+\{")
_NESTING = frozenset({dict, list})
_BLOCK = 2**18  # characters

Documents = list[tuple[int, Any]]


def parse_documents(path: Path, text: str, notes: list[str]) -> Documents:
    """Each JSON value with its line. A last one that is cut off is left out, with a note, if whole ones precede it."""
    decode = json.JSONDecoder(strict=False).raw_decode
    documents, at = _one_per_line(path, text)
    line, counted = 1, 0
    while (space := _SPACE.match(text, at)) and (start := space.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, at = decode(text, start)
        except json.JSONDecodeError as error:
            rest = text[error.pos :].rstrip()
            cut = error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.\\+-]{0,8}", rest) is not None
            if not cut:
                cause = f"this is not valid JSON ({error.msg.lower()}, column {error.colno})."
            elif documents and (text[start] == "[" or "\n" not in text[start:].rstrip()):
                notes.append(CUT_OFF.format(place=f"the entry at line {line}"))
                break
            else:
                cause = "the file is cut off here. Complete or remove its last entry."
            raise FileError(path, cause, f"line {error.lineno}") from error
        except RecursionError as error:
            raise _too_deep(path, line) from error
        except ValueError as error:
            raise FileError(path, "a number is too long to read.", f"line {line}") from error
        if _opens_often(text[start:at]) and _is_too_deep(value):
            raise _too_deep(path, line)
        if at - start > MAX_CELL_CHARACTERS and _has_long_text(value):
            raise FileError(path, TOO_LONG, f"the entry at line {line}")
        documents.append((line, value))
    return documents


def _one_per_line(path: Path, text: str) -> tuple[Documents, int]:
    """The objects from the start, while each line is one, and where in the text they end.

    A block of lines is parsed as one list, in half the time. If no line holds two objects and the counts agree,
    each line holds one.
    """
    documents: Documents = []
    first, at = 1, 0
    while (end := text.rfind("\n", at, at + _BLOCK) + 1) > at and not _TWO_OBJECTS.search(text, at, end):
        lines = text[at : end - 1].split("\n")
        filled = list(filter(None, lines))
        try:
            values = json.loads("[" + ",\n".join(filled) + "]")
        except (ValueError, RecursionError):
            break
        if list(map(type, values)) != [dict] * len(filled):
            break
        block = list(zip(compress(count(first), lines), values, strict=True))
        if max(map(len, lines)) > 2 * MOST_DEPTH:
            for (line, value), written in zip(block, filled, strict=True):
                if _opens_often(written) and _is_too_deep(value):
                    raise _too_deep(path, line)
        documents += block
        first, at = first + len(lines), end
    return documents, at


def companion(path: Path) -> dict[str, Any]:
    """The object in a file that only adds to another. Empty if it is absent or bad: the other is whole without it."""
    try:
        return keyed(json.loads(read_text(path)))
    except (FileError, ValueError, RecursionError):
        return {}


def dig(value: Any, *steps: str | int) -> Any:
    """The value at the end of these keys and indexes, or None where the shape is another."""
    for step in steps:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and -len(value) <= step < len(value) else None
    return value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def keyed(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _opens_often(written: str) -> bool:
    return len(written) > 2 * MOST_DEPTH and written.count("[") + written.count("{") > MOST_DEPTH


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MOST_DEPTH):
        inner = chain.from_iterable(outer.values() if type(outer) is dict else outer for outer in level)
        level = [one for one in inner if type(one) in _NESTING]
        if not level:
            return False
    return True


def _has_long_text(value: Any) -> bool:
    """Logs may embed whole videos as data URLs, which are no cells."""
    level = [value]
    while level:
        if any(type(one) is str and len(one) > MAX_CELL_CHARACTERS and not one.startswith("data:") for one in level):
            return True
        nested = (one.values() if type(one) is dict else one for one in level if type(one) in _NESTING)
        level = list(chain.from_iterable(nested))
    return False


def _too_deep(path: Path, line: int) -> FileError:
    return FileError(path, f"a value is nested too deep: the limit is {MOST_DEPTH} levels.", f"line {line}")
