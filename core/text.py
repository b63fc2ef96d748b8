"""Text as people save and type it: encodings, numbers and times."""

import math
import re
from functools import lru_cache
from pathlib import PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):(\d\d?(?:[.,]\d+)?))")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_QUOTED_SIGN = re.compile(r"'[=+\-@]\w*'(?!\w)")  # as in: '-ed' marks the past
_SURROGATE = re.compile("[\ud800-\udfff]")


def replace_surrogates(text: str) -> str:
    """Replaces half characters, which JSON allows and cut-off model replies contain."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def escape_formula(text: str) -> str:
    """For a CSV cell: a spreadsheet would run text that starts like a formula. Numbers stay as they are."""
    return "'" + text if _FORMULA.match(text) and not (_NUMBER.fullmatch(text) or _QUOTED_SIGN.match(text)) else text


def unescape_formula(cell: str) -> str:
    """Undoes `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) and not _QUOTED_SIGN.match(cell) else cell


def is_live_formula(cell: str) -> bool:
    """Returns whether a spreadsheet would run this CSV cell."""
    return escape_formula(cell) != cell and not cell.startswith("'")


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, else None."""
    text = normalize("NFKC", text).strip().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def parse_time(text: str) -> float | None:
    """Seconds from 62.5, 62,5 s, 1:02.5 or 00:01:02,500, else None."""
    text = re.sub(r"\s*s(ec(ond)?s?)?$", "", normalize("NFKC", text).strip())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in clock.groups())
        if seconds >= 60 or (clock[1] and minutes >= 60):
            return None
        return round(hours * 3600 + minutes * 60 + seconds, 9)
    value = parse_number(text)
    return value if value is not None and value >= 0 else None


def format_time(seconds: float, decimals: int = 2) -> str:
    minutes, rest = divmod(round(max(seconds, 0.0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    text = f"{minutes:02d}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{text}" if hours else text


def fold_text(text: str) -> str:
    """Text for comparing: case, spacing, the shape of quotation marks and a closing full stop do not count."""
    if not text.isascii():
        text = normalize("NFC", text).translate(_STRAIGHT)
    return " ".join(text.casefold().split()).rstrip(".。")


def normalise_name(text: str) -> str:
    """A column's name for comparing: "Question Type", "question-type" and "questionType" are one."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text.strip())
    return re.sub(r"[\s_-]+", "_", text).casefold()


@lru_cache(maxsize=256)
def parse_path(named: str) -> PurePosixPath:
    """The path in a URL, or in a path from any system."""
    if "://" in named:
        try:
            return PurePosixPath(unquote(urlsplit(named).path))
        except ValueError:
            pass
    return PurePosixPath(named.replace("\\", "/"))


def format_duration(seconds: float) -> str:
    """Roughly, as for the time that is left."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def count_of(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
