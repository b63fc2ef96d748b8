"""JSON track files: reading one, and a cheap look at how one begins."""

import json
import re
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.patterns import regex
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits

_HEAD = 32 * 1024
_LONG_HEAD = 4 * limits.MEGABYTE
# Whisper puts the whole transcript first, and a pose file may begin with many empty frames.
_SLOW_START = regex(r'\s*\{(?:[^\[]*"text"\s*:\s*"|\s*"\d+"\s*:\s*\[)')
_TELLING = regex(r'"(?:segments|chunks|transcription|words|start|timestamp|annotation[23]D)"\s*:')
_TOKEN = regex(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)


class SeveralDocuments(FileError):
    """JSON Lines, or documents back to back."""


def read_json(path: Path, most_bytes: int) -> Any:
    limits.check_size(path, most_bytes)
    text = read_text(path)
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if "Extra" in error.msg:
            raise SeveralDocuments(path, "it holds several JSON documents.", f"line {error.lineno}") from error
        cut = "Unterminated" in error.msg or not re.search(r"[\]}]", text[error.pos :])
        cause = "the file is cut off" if cut else f"this is not JSON ({error.msg})"
        raise FileError(path, f"{cause}.", f"line {error.lineno}") from error
    except RecursionError as error:
        raise FileError(path, "its JSON is nested too deeply to be a track.") from error
    except ValueError as error:
        raise FileError(path, "it holds a number with thousands of digits.") from error


def opening(path: Path) -> Any:
    """The document up to the end of its first row, or None if it has none of a track's keys or is not one document."""
    with path.open("rb") as file:
        data = file.read(_HEAD)
        encoding = json.detect_encoding(data)
        text = data.decode(encoding, "replace")
        if len(data) == _HEAD and _SLOW_START.match(text):
            text = (data + file.read(_LONG_HEAD)).decode(encoding, "replace")
    telling = _TELLING.search(text)
    if not telling:
        return None
    try:
        return json.loads(_closed(text[: telling.end() + _HEAD], telling.end()), strict=False)
    except ValueError:
        return None


def _closed(text: str, least: int) -> str:
    """The start of a document, cut after the first row that ends past `least`, with its brackets closed."""
    waiting = ""
    end, closers = 0, ""
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark in "[{":
            waiting = ("]" if mark == "[" else "}") + waiting
            if len(waiting) > limits.NESTING:
                return ""
        elif mark in "]}":
            waiting = waiting[1:]
            if not waiting:
                return text.rstrip("\x1a\0")
            end, closers = token.end(), waiting
            if end > least and mark == "}" and waiting.rfind("]") == 0:
                break
        elif mark == ",":
            end, closers = token.start(), waiting
    return text[:end] + closers
