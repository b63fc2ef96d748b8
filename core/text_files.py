"""Turns the bytes of the user's files into text, and holds the limits on their size. chardet names the encoding."""

import re
from itertools import islice
from pathlib import Path

from .errors import FileError

MAX_FILE_BYTES = 2 * 1024**3
MAX_CELL_CHARACTERS = 10_000_000
TOO_LONG = (
    f"a cell holds more than {MAX_CELL_CHARACTERS:,} characters, which is the limit. Shorten it, or remove the row."
)
CUT_OFF = "the file is cut off in {place}, which was left out."

# What editors, spreadsheets and subtitle programs save. Rarer encodings would only win by mistake, on short texts:
# Mac Roman, for one, would turn Windows' curly apostrophe into í.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (850, 852, 866, 874, 932, 949, *range(1250, 1258))),
    *("iso8859-2", "iso8859-5", "iso8859-7", "koi8-r", "koi8-u", "gb18030", "big5", "euc-jp"),
)
_BLOCK_BYTES = 4096
_EXCERPT_BLOCKS = 32
_FIGURES = re.compile(rb"(?<=[ -~\s])[^A-Za-z\x80-\xff]{2,}")
_LONG_ASCII = re.compile(rb"([ -~\s]{24})[ -~\s]+([ -~\s]{24})")


def read_text(path: Path, notes: list[str] | None = None) -> str:
    """Returns a file's text, with Unix line ends. If its encoding is not Unicode, a note in `notes` names it."""
    text, encoding = decode_text(path, _read_bytes(path))
    if notes is not None and not is_unicode(encoding):
        notes.append(encoding_note(encoding))
    text = _tidy(text)
    if "\0" in text:
        raise FileError(path, "this is not a text file, or it is damaged: it holds zero bytes.")
    return text


def read_start(path: Path, size: int) -> str:
    """Returns the text in a file's first `size` bytes, for telling its format. Undecodable bytes are replaced."""
    data = _read_bytes(path, size)
    return _tidy(data.decode(encoding_of(data), "replace"))


def decode_text(path: Path, data: bytes) -> tuple[str, str]:
    """Returns the text in `data`, with its line ends as they are, and its encoding. Errors name `path`."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise FileError(path, "the file is cut off in the middle of a character.") from error
        raise FileError(path, f"this is not readable text (byte {error.start}). Save it as UTF-8.") from error


def encoding_of(data: bytes) -> str:
    """Returns the encoding that chardet finds. Data that is not text is called UTF-8, and fails when it is decoded."""
    import chardet

    return chardet.detect(_excerpt(data), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "ascii"))


def encoding_note(encoding: str) -> str:
    """Returns the import report's note on a file that is not in Unicode."""
    return f"not UTF-8, so read as {encoding}. If letters look wrong, save it as UTF-8."


def check_size(path: Path, unpacked_size: int | None = None) -> None:
    """Raises FileError if a file, or what an archive unpacks to, is over the limit."""
    try:
        size = path.stat().st_size if unpacked_size is None else unpacked_size
    except OSError as error:
        raise FileError.from_os(path, error) from error
    if size > MAX_FILE_BYTES:
        raise FileError(path, f"it holds {size / 1024**3:.1f} GB, and the limit is 2 GB. Split it.")


def _excerpt(data: bytes) -> bytes:
    """Returns the words around the bytes that are not ASCII, since only those tell encodings apart.

    chardet weighs only the first 16 KB that it is given, in which times, ids and English would drown a few accents.
    """
    blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    telling = (block for block in blocks if not block.isascii() or b"\0" in block)
    excerpt = b"".join(islice(telling, _EXCERPT_BLOCKS))
    unpadded = excerpt.rstrip(b"\0")
    if b"\0" in unpadded:  # characters may be two or four bytes wide, so no single bytes can be left out
        return excerpt
    return _LONG_ASCII.sub(rb"\1 \2", _FIGURES.sub(b" ", unpadded))


def _read_bytes(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise FileError.from_os(path, error) from error


def _tidy(text: str) -> str:
    """Makes line ends Unix's, and drops the padding of old programs and the byte-order marks of joined files."""
    text = text.rstrip("\x1a\0").replace("\ufeff", "")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
