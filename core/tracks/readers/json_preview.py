"""Parses the start of a JSON file, so that tracks are told from a benchmark's large files without reading those."""

import json
import re
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.text_files import read_start
from cuelens.core.tracks import limits

_START_BYTES, _LONG_START_BYTES = 32 * 1024, 4 * limits.MEGABYTE
# Whisper puts the whole transcript first, and a pose file may begin with many empty frames.
_SLOW_START = re.compile(r'\s*\{(?:[^\[]*"text"\s*:\s*"|\s*"\d+"\s*:\s*\[)')
_TRACK_KEY = re.compile(r'"(?:segments|chunks|transcription|words|start|timestamp|annotation[23]D)"\s*:')
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)


def preview(path: Path) -> Any:
    """Returns a file's document up to the end of its first row.

    Returns None if the file cannot be read, starts with none of a track's keys, or is not one JSON document.
    """
    try:
        text = read_start(path, _START_BYTES) if path.is_file() else ""
        if _SLOW_START.match(text) and path.stat().st_size > _START_BYTES:
            text = read_start(path, _LONG_START_BYTES)
        key = _TRACK_KEY.search(text)
        return key and json.loads(_with_brackets_closed(text[: key.end() + _START_BYTES], key.end()), strict=False)
    except (FileError, ValueError):
        return None


def _with_brackets_closed(text: str, least: int) -> str:
    """Cuts the start of a document after the first row that ends past `least`, and closes what is open there."""
    open_brackets = ""  # as the brackets that would close them, the innermost first
    end, closers = 0, ""
    for token in _STRING_OR_MARK.finditer(text):
        mark = token[0]
        if mark in "[{":
            open_brackets = ("]" if mark == "[" else "}") + open_brackets
            if len(open_brackets) > limits.NESTING:
                return ""
        elif mark in "]}":
            open_brackets = open_brackets[1:]
            if not open_brackets:
                return text
            end, closers = token.end(), open_brackets
            is_row = mark == "}" and open_brackets.rfind("]") == 0  # an object in the outermost list
            if is_row and end > least:
                break
        elif mark == ",":
            end, closers = token.start(), open_brackets
    return text[:end] + closers
