"""Reads Praat's TextGrid files, in their long and their short text form.

Both forms hold the same numbers and quoted texts in the same order. Praat skips all else, and so does this reader.
"""

import math
import re
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.text_files import read_start, read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.signals import Span

# Brackets and comments are matched so that the numbers in them are skipped.
_TOKEN = re.compile(
    r'"(?P<text>[^"]*(?:""[^"]*)*)"|\[[^\]\n]*\]|![^\n]*|(?<![^\s=])(?P<number>[-+]?\.?\d[\d.eE+-]*)(?!\S)'
)
_INTERVALS, _POINTS = "IntervalTier", "TextTier"


class _Tokens:
    """A file's numbers and texts, one after the other."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)
        self._matches = (match for match in _TOKEN.finditer(self._text) if match.lastgroup)
        self._position = 0

    def text(self) -> str:
        return self._next("text").replace('""', '"')

    def number(self) -> float:
        written = self._next("number")
        try:
            value = float(written)
        except ValueError:
            value = math.inf
        if abs(value) > limits.SECONDS:
            raise self.error(f"{written[:40]} is not a time or a count.")
        return value

    def error(self, cause: str) -> FileError:
        line = self._text.count("\n", 0, self._position) + 1
        return FileError(self._path, cause, f"line {line}")

    def check_used_up(self) -> None:
        if match := next(self._matches, None):
            self._position = match.start()
            raise self.error("it holds more than its counts of tiers and intervals say. Save it again in Praat.")

    def _next(self, wanted: str) -> str:
        match = next(self._matches, None)
        if match is None:
            raise FileError(self._path, "the file is cut off.")
        self._position = match.start()
        if match.lastgroup != wanted:
            raise self.error(f"a {wanted} is missing here. Save it again in Praat.")
        return match[wanted]


def read(path: Path) -> list[Span]:
    """Returns the intervals that have a text, and all points."""
    limits.check_size(path, limits.SPEECH_BYTES)
    opening = read_start(path, 1024)
    if not ('"ooTextFile' in opening and '"TextGrid"' in opening):
        raise FileError(path, 'this is not a TextGrid in text form. In Praat, use "Save as text file".')
    tokens = _Tokens(path)
    tokens.text(), tokens.text(), tokens.number(), tokens.number()  # the file's type, class, start and end
    spans: list[Span] = []
    names: list[str] = []
    for _ in range(0 if "<absent>" in opening.partition("Tier")[0] else int(tokens.number())):
        tier_class, name = tokens.text(), tokens.text().strip() or "tier"
        if tier_class not in (_INTERVALS, _POINTS):
            raise tokens.error(f'"{tier_class[:40]}" is no class of tier.')
        names.append(name)
        tier = name if names.count(name) == 1 else f"{name} {names.count(name)}"
        tokens.number(), tokens.number()
        for _ in range(int(tokens.number())):
            start = tokens.number()
            end = tokens.number() if tier_class == _INTERVALS else start
            if end < start:
                raise tokens.error("an interval ends before it starts.")
            if (label := tokens.text().strip()) or tier_class == _POINTS:
                spans.append(Span(tier, start, end, label))
    tokens.check_used_up()
    return spans
