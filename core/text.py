"""Text as people save and type it: encodings, numbers and times."""

import codecs
import math
import re
from functools import lru_cache
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from .errors import FileError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):(\d\d?(?:[.,]\d+)?))")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path, notes: list[str] | None = None) -> str:
    """A file's text, with Unix line ends. An encoding that had to be guessed is named in `notes`."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FileError.from_os(path, error) from error
    encoding = _evident_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end >= len(data) and "end of data" in error.reason and not data[: error.start].isascii():
            raise FileError(path, "the file is cut off in the middle of a character.") from error
        guess = _guess_encoding(data) if encoding == "utf-8" else None
        if guess is None:
            raise FileError(path, f"this is not readable text (byte {error.start}). Save it as UTF-8.") from error
        text = data.decode(guess, errors="replace")
        if notes is not None:
            notes.append(f"not UTF-8, so read as {guess}. If letters look wrong, save it as UTF-8.")
    text = text.rstrip("\x1a\0").replace("\ufeff", "")
    if "\0" in text:
        raise FileError(path, "this is not a text file, or it is damaged: it holds zero bytes.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _evident_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:64:2].count(0), data[1:64:2].count(0)
    if max(even, odd) > 8 and min(even, odd) <= 2:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _guess_encoding(data: bytes) -> str | None:
    # Western text has lone accented letters, on which statistical detectors are unreliable.
    runs = re.findall(rb"[\x80-\xff]+", data[:1_000_000])
    if sum(map(len, runs)) <= 1.6 * len(runs):
        return "cp1252"
    import charset_normalizer

    best = charset_normalizer.from_bytes(data).best()
    return best.encoding if best else None


def storable(text: str) -> str:
    """Replaces half characters, which JSON allows and cut-off model replies contain."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def inert(text: str) -> str:
    """For a CSV cell: a spreadsheet would run text that starts like a formula."""
    return "'" + text if _FORMULA.match(text) else text


def as_typed(cell: str) -> str:
    """Undoes `inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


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


def fold(text: str) -> str:
    """Text for comparing: case, spacing, the shape of quotation marks and a closing full stop do not count."""
    if not text.isascii():
        text = normalize("NFC", text).translate(_STRAIGHT)
    return " ".join(text.casefold().split()).rstrip(".。")


def field_name(text: str) -> str:
    """A column's name for comparing: "Question Type", "question-type" and "questionType" are one."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text.strip())
    return re.sub(r"[\s_-]+", "_", text).casefold()


@lru_cache(maxsize=256)
def written_path(named: str) -> PurePosixPath:
    """The path in a URL, or in a path from any system."""
    if "://" in named:
        try:
            return PurePosixPath(unquote(urlsplit(named).path))
        except ValueError:
            pass
    return PurePosixPath(named.replace("\\", "/"))


def duration_words(seconds: float) -> str:
    """Roughly, as for the time that is left."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def count_of(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
