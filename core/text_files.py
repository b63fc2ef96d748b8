"""JOINED: say what this file does."""

from contextlib import suppress
from pathlib import Path

from .errors import FileError

# What editors, spreadsheets and subtitle programs save. Rarer encodings would only win by mistake, on short texts.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (850, 852, 866, 874, 932, 949, *range(1250, 1258))),
    *("iso8859-2", "iso8859-5", "iso8859-7", "koi8-r", "koi8-u", "mac-roman", "gb18030", "big5", "euc-jp"),
)
_LEAST_CONFIDENCE = 0.025  # chardet is less sure than this of English with a stray accent or curly quotation mark


def read_text(path: Path, notes: list[str] | None = None) -> str:
    """Returns a file's text, with Unix line ends. An encoding other than Unicode is named in `notes`."""
    try:
        text, encoding = decode(path.read_bytes())
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except UnicodeDecodeError as error:
        if error.end >= len(error.object) and error.encoding.startswith("utf"):
            raise FileError(path, "the file is cut off in the middle of a character.") from error
        raise FileError(path, f"this is not readable text (byte {error.start}). Save it as UTF-8.") from error
    if notes is not None and not is_unicode(encoding):
        notes.append(encoding_note(encoding))
    text = text.rstrip("\x1a\0").replace("\ufeff", "")
    if "\0" in text:
        raise FileError(path, "this is not a text file, or it is damaged: it holds zero bytes.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode(data: bytes, errors: str = "strict") -> tuple[str, str]:
    """Returns the text and the name of its encoding, which chardet detects unless it is UTF-8."""
    is_wide = b"\0" in data[:16]  # UTF-16 without a byte-order mark is often valid UTF-8 too
    if not is_wide:
        with suppress(UnicodeDecodeError):
            return data.decode(), "utf-8"
    import chardet

    # Times, ids and English lines would outweigh the few lines that tell encodings apart.
    sample = data if is_wide else b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = found["encoding"] if found["encoding"] and found["confidence"] >= _LEAST_CONFIDENCE else "Windows-1252"
    return data.decode(encoding, errors), encoding


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "ascii"))


def encoding_note(encoding: str) -> str:
    return f"not UTF-8, so read as {encoding}. If letters look wrong, save it as UTF-8."


MOST_BYTES = 2 * 1024**3
MAX_CELL_CHARACTERS = 10_000_000  # in one cell
TOO_LONG = (
    f"a cell holds more than {MAX_CELL_CHARACTERS:,} characters, which is the limit. Shorten it, or remove the row."
)
CUT_OFF = "the file is cut off in {place}, which was left out."


def check_size(path: Path, size: int | None = None) -> None:
    """`size` is the unpacked one, for an archive."""
    try:
        size = path.stat().st_size if size is None else size
    except OSError as error:
        raise FileError.from_os(path, error) from error
    if size > MOST_BYTES:
        raise FileError(path, f"it holds {size / 1024**3:.1f} GB, and the limit is 2 GB. Split it.")
