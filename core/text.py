"""Small functions on strings that every layer uses: parsing, comparing and formatting numbers, times and names."""

import math
import re
from functools import lru_cache
from pathlib import PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):(\d\d?(?:[.,]\d+)?))")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_QUOTED_SIGN = re.compile(r"'[=+\-@]\w*'(?!\w)")  # as in: '-ed' marks the past
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_number(text: str) -> float | None:
    """Returns the finite number in `text`, which may have a decimal point or comma, or None if it is not one."""
    text = normalize("NFKC", text).strip().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def parse_time(text: str) -> float | None:
    """Returns the seconds in a time such as 62.5, 62,5 s, 1:02.5 or 00:01:02,500, or None if it is not a time."""
    text = re.sub(r"\s*s(ec(ond)?s?)?$", "", normalize("NFKC", text).strip())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in clock.groups())
        if seconds >= 60 or (clock[1] and minutes >= 60):
            return None
        return round(hours * 3600 + minutes * 60 + seconds, 9)
    value = parse_number(text)
    return value if value is not None and value >= 0 else None


@lru_cache(maxsize=256)
def parse_path(named: str) -> PurePosixPath:
    """Returns the path in a URL, or in a path that was written on any operating system."""
    if "://" in named:
        try:
            return PurePosixPath(unquote(urlsplit(named).path))
        except ValueError:
            pass
    return PurePosixPath(named.replace("\\", "/"))


def fold_text(text: str) -> str:
    """Returns text in a form for comparing, which ignores case, spacing, curly quotes and a closing full stop."""
    if not text.isascii():
        text = normalize("NFC", text).replace("‘", "'").replace("’", "'").replace("“", '"').replace("”", '"')
    return " ".join(text.casefold().split()).rstrip(".。")


def normalise_name(text: str) -> str:
    """Returns a column's name in snake case, so that "Question Type", "question-type" and "questionType" are equal."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text.strip())
    return re.sub(r"[\s_-]+", "_", text).casefold()


def replace_surrogates(text: str) -> str:
    """Replaces lone surrogates, which cannot be stored. JSON allows them, and cut-off model replies contain them."""
    if not text.isascii():
        try:
            text.encode()  # which is many times quicker than a search
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", text)
    return text


def escape_formula(text: str) -> str:
    """Puts an apostrophe before a CSV cell that a spreadsheet would run as a formula. Numbers stay as they are."""
    if _FORMULA.match(text) and not (_NUMBER.fullmatch(text) or _QUOTED_SIGN.match(text)):
        return "'" + text
    return text


def unescape_formula(cell: str) -> str:
    """Takes off the apostrophe that `escape_formula` adds."""
    if cell.startswith("'") and _FORMULA.match(cell) and not _QUOTED_SIGN.match(cell):
        return cell[1:]
    return cell


def is_live_formula(cell: str) -> bool:
    """Returns whether a spreadsheet would run this CSV cell."""
    return escape_formula(cell) != cell and not cell.startswith("'")


def format_number(value: float) -> str:
    """Returns a number without an exponent or trailing zeros, such as 3 or 0.25."""
    return f"{round(value, 9) + 0.0:.9f}".rstrip("0").rstrip(".")


def format_span(start: float, end: float) -> str:
    """Returns a span of time as references and answers hold it, such as [2, 6.5]."""
    return f"[{format_number(start)}, {format_number(end)}]"


def format_time(seconds: float, decimals: int = 2) -> str:
    """Returns a position in a clip as 01:02.50, or as 1:01:02.50 from an hour on."""
    minutes, rest = divmod(round(max(seconds, 0.0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    width = decimals + 3 if decimals else 2
    text = f"{minutes:02d}:{rest:0{width}.{decimals}f}"
    return f"{hours}:{text}" if hours else text


def format_duration(seconds: float) -> str:
    """Returns a rough length of time, such as "3 min", for saying how long work will take."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def count_of(number: float, noun: str, plural: str = "") -> str:
    """Returns a number with its noun, such as "1 clip" or "1,200 clips"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
