"""Reads the user's JSON files with `json`, for tables, tracks and settings alike. Errors name the line and the cause.

A file may hold one document, or several: one per line, or back to back, the last perhaps cut off by a crash.
"""

import json
import re
from itertools import accumulate, chain, compress, count
from pathlib import Path
from typing import Any

from .errors import FileError
from .text_files import CUT_OFF, MAX_CELL_CHARACTERS, TOO_LONG, read_text

MAX_DEPTH = 100
_DECODER = json.JSONDecoder(strict=False)  # hand-written files have line breaks and tabs inside their strings
_SPACE = re.compile(r"\s*")
_TWO_OBJECTS = re.compile(r"\}\s*+,\s*+\{")
_PART_OF_A_TOKEN = re.compile(r"[\w.\\+-]{0,8}\s*")
_CONTAINERS = frozenset({dict, list})
_BLOCK_CHARACTERS = 2**18
_NO_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)|[^"\[\]{}]++)++', re.S)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_LINES_PER_BAD_LINE = 10  # with more bad lines than this allows, the file itself is taken to be bad
_MOST_BAD_LINES = 100

Documents = list[tuple[int, Any]]  # each document, after the number of the line on which it starts


class SeveralDocuments(FileError):
    """A file that should hold one JSON document holds several, as JSON Lines does."""


def read_json(path: Path) -> Any:
    """Returns the one document in a file. Raises SeveralDocuments if there are more, and FileError if it is bad."""
    text = read_text(path)
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            cause = "it holds several JSON documents. Give each a file of its own."
            raise SeveralDocuments(path, cause, f"line {error.lineno}") from error
        raise _file_error(path, error) from error


def read_optional_object(path: Path) -> dict[str, Any]:
    """Returns the object in a file that only adds details to another, or an empty one if it is missing or bad."""
    try:
        return as_dict(read_json(path))
    except FileError:
        return {}


def parse_documents(path: Path, text: str, notes: list[str]) -> Documents:
    """Returns every document in a file's text. Raises FileError if one is bad, or is past the limits for a table.

    If the last one is cut off and whole ones come before it, it is left out, with a note in `notes`. So is a bad line
    among many lines that each hold an object.
    """
    _check_opening_depth(path, text)
    documents, end = _parse_lines_in_blocks(path, text)
    line, counted_to = 1, 0
    bad_lines: list[tuple[int, FileError]] = []
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if documents and _is_cut_off(error) and (text[start] == "[" or "\n" not in text[start:].rstrip()):
                notes.append(CUT_OFF.format(place=f"the entry at line {line}"))
                break
            bad_lines.append((line, _file_error(path, error, f"line {line}")))
            if not isinstance(error, json.JSONDecodeError):
                raise bad_lines[-1][1] from error
            if not (end := _end_of_bad_line(text, start)) or len(bad_lines) > _MOST_BAD_LINES:
                raise bad_lines[0][1] from error
            continue
        if _has_many_brackets(text[start:end]) and _is_too_deep(value):
            raise _too_deep(path, f"line {line}")
        if end - start > MAX_CELL_CHARACTERS and _has_long_text(value):
            raise FileError(path, TOO_LONG, f"the entry at line {line}")
        documents.append((line, value))
    if len(bad_lines) * _LINES_PER_BAD_LINE > len(documents):
        raise bad_lines[0][1]
    if bad_lines:
        more = f", as were {len(bad_lines) - 1:,} more" if len(bad_lines) > 1 else ""
        notes.append(f"line {bad_lines[0][0]} is not valid JSON, and was left out{more}.")
    return documents


def dig(value: Any, *steps: str | int) -> Any:
    """Returns what these keys and indexes lead to inside a JSON value, or None if the value has another shape."""
    for step in steps:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and -len(value) <= step < len(value) else None
    return value


def as_list(value: Any) -> list[Any]:
    """Returns a list as it is, an empty list for None, and any other value in a list of its own."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def as_dict(value: Any) -> dict[str, Any]:
    """Returns an object as it is, and an empty one for any other value."""
    return value if isinstance(value, dict) else {}


def _parse_lines_in_blocks(path: Path, text: str) -> tuple[Documents, int]:
    """Returns the objects at the start of the text, for as long as each line holds one, and where they end.

    `json` parses a block of lines as one list in half the time that it takes for the lines one by one. If no line
    holds two objects and the counts agree, each line holds one.
    """
    documents: Documents = []
    first_line, start = 1, 0
    while (end := text.rfind("\n", start, start + _BLOCK_CHARACTERS) + 1) > start:
        if _TWO_OBJECTS.search(text, start, end):
            break
        lines = text[start : end - 1].split("\n")
        filled_lines = list(filter(None, lines))
        try:
            values = json.loads("[" + ",\n".join(filled_lines) + "]")
        except (ValueError, RecursionError):
            break
        if list(map(type, values)) != [dict] * len(filled_lines):
            break
        block = list(zip(compress(count(first_line), lines), values, strict=True))
        if max(map(len, lines)) > 2 * MAX_DEPTH:
            for (number, value), line in zip(block, filled_lines, strict=True):
                if _has_many_brackets(line) and _is_too_deep(value):
                    raise _too_deep(path, f"line {number}")
        documents += block
        first_line, start = first_line + len(lines), end
    return documents, start


def _end_of_bad_line(text: str, start: int) -> int:
    """Returns where a bad entry ends if it has a line to itself, as in JSON Lines, and otherwise 0."""
    end = text.find("\n", start)
    if end < 0 or text[start - 1 : start] not in ("", "\n"):
        return 0
    following = _SPACE.match(text, end)
    assert following
    return end if following.end() == len(text) or text.startswith('\n{"', following.end() - 1) else 0


def _check_opening_depth(path: Path, text: str) -> None:
    """Refuses a large file whose very start is nested too deep, without taking the time to parse it."""
    if len(text) > _BLOCK_CHARACTERS:
        # In JSON Lines, a bad line could pair its quotation marks with those of the next.
        first_entry = text[:_BLOCK_CHARACTERS].partition("\n{")[0]
        if max(accumulate(map(_STEPS.__getitem__, _NO_BRACKETS.sub("", first_entry))), default=0) > MAX_DEPTH:
            raise _too_deep(path, "near its start")


def _file_error(path: Path, error: ValueError | RecursionError, place: str = "") -> FileError:
    """Puts an error of `json` into the user's words. `place` is for the errors that do not know their own line."""
    if isinstance(error, RecursionError):
        return _too_deep(path, place)
    if not isinstance(error, json.JSONDecodeError):
        return FileError(path, "a number is too long to read. Put it in quotation marks.", place)
    if _is_cut_off(error):
        cause = "the file is cut off here. Complete or remove its last entry."
    else:
        cause = f"this is not valid JSON ({error.msg.lower()}, column {error.colno}). Correct it there."
    return FileError(path, cause, f"line {error.lineno}")


def _is_cut_off(error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or _PART_OF_A_TOKEN.fullmatch(error.doc, error.pos) is not None


def _too_deep(path: Path, place: str) -> FileError:
    return FileError(path, f"a value is nested too deep: the limit is {MAX_DEPTH} levels. Remove it.", place)


def _has_many_brackets(source: str) -> bool:
    """Returns whether a document could be too deep, which is quicker to tell than whether it is."""
    return len(source) > 2 * MAX_DEPTH and source.count("[") + source.count("{") > MAX_DEPTH


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = chain.from_iterable(parent.values() if type(parent) is dict else parent for parent in level)
        level = [child for child in children if type(child) in _CONTAINERS]
        if not level:
            return False
    return True


def _has_long_text(value: Any) -> bool:
    """Returns whether a string is too long for a cell. Data URLs are exempt, since logs embed whole videos in them."""
    level = [value]
    while level:
        texts = (node for node in level if type(node) is str)
        if any(len(text) > MAX_CELL_CHARACTERS and not text.startswith("data:") for text in texts):
            return True
        parents = (node.values() if type(node) is dict else node for node in level if type(node) in _CONTAINERS)
        level = list(chain.from_iterable(parents))
    return False
