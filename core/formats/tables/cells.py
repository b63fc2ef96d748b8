"""Options, references, times and verdicts, from the many ways that tables spell them."""

import ast
import hashlib
import json
import re
import string
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from cuelens.core.records import Option, Outcome, Verdict, VerdictSource
from cuelens.core.text import fold_text, parse_number, parse_path, parse_time

from .table import BadCell, cell_text

BLANK = frozenset({"", "-", "–", "none", "null", "nan", "na", "n/a", "#n/a"})
# What VLMEvalKit's logs say, which tables made from them keep.
_FAULTS = {
    "randomly generate": "the judge found no option in the reply, so one was picked at random",
    "no GPT-based answer matching": "the reply was not matched, and no judge was there to ask",
    "retries failed": "every call to the judge failed",
}
_RIGHT = frozenset({"true", "yes", "y", "right", "correct", "c", "wahr", "vrai", "verdadero"})
_WRONG = frozenset({"false", "no", "wrong", "incorrect", "i", "n", "falsch", "faux", "falso"})
_LETTERED = re.compile(r"\(?([A-Z])[.):]\s*")
_FRAME_GAPS = str.maketrans("[](),;|", "       ")
_FRAMES = re.compile(r"\s*+(?:[0-9]{1,9}(?:\.0+)?(?:\s++|\Z))*+")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def derived_id(videos: tuple[str, ...], text: str, *rest: object) -> str:
    stems = [parse_path(video).stem for video in videos]
    return hashlib.sha256(json.dumps([stems, text, rest]).encode()).hexdigest()[:12]


def split_items(value: Any) -> list[str]:
    if value is None:
        return []
    parts = map(cell_text, value) if isinstance(value, list) else cell_text(value).split(" | ")
    return [part.strip() for part in parts if part.strip()]


def track_path(named: str) -> Path:
    path = Path(parse_path(named))
    if "\0" in named or len(named) > 2000 or any(len(part.encode()) > 255 for part in path.parts):
        raise BadCell(f'"{named[:40]}…" cannot be the name of a file.')
    return path


def unpacked(value: Any) -> Any:
    """A list or object that a cell holds as JSON, or as Python or NumPy printed it."""
    if not isinstance(value, str) or (text := value.strip())[:1] not in ("[", "{") or len(text) > 100_000:
        return value
    if not _QUOTED.sub("", text).strip("[] \n"):  # NumPy leaves out the commas, and Python would join the texts
        text = f"[{','.join(_QUOTED.findall(text))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = parse(text)
                json.dumps(found)
        except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            continue
        return found
    return value


def parse_choices(value: Any) -> tuple[Option, ...]:
    value = unpacked(value)
    if isinstance(value, dict):
        keys = [str(key).strip(" .()").upper() for key in value]
        texts = [cell_text(text).strip() for text in value.values()]
        if all(len(key) == 1 and key in string.ascii_uppercase for key in keys):
            return tuple(sorted(Option(key, text) for key, text in zip(keys, texts, strict=True) if text))
        raise BadCell(f"the choices are named {', '.join(keys[:4])}. Name them A, B, ... or give a list.")
    texts = [cell_text(item).strip() for item in value] if isinstance(value, list) else split_items(value)
    if len(texts) == 1 and not isinstance(value, list):
        raise BadCell('the choices are one piece of text. Give an object, a list, or separate them with " | ".')
    if len(texts) > 26:
        raise BadCell(f"there are {len(texts)} choices and only 26 letters. Use a labels column.")
    pairs = list(zip(string.ascii_uppercase, texts, strict=False))
    prefixes = [(found := _LETTERED.match(text)) and (found if found[1] == letter else None) for letter, text in pairs]
    if all(prefixes):
        pairs = [
            (letter, text[prefix.end() :]) for (letter, text), prefix in zip(pairs, prefixes, strict=True) if prefix
        ]
    return tuple(Option(letter, text) for letter, text in pairs if text)


def labels(names: Iterable[str]) -> tuple[Option, ...]:
    return tuple(Option(name, name) for name in dict.fromkeys(names))


def parse_references(value: Any, options: tuple[Option, ...], text_first: bool = False) -> tuple[str, ...]:
    """Option keys for references given as a letter, as an option's text, or as both."""
    if not options:
        return tuple(split_items(value))

    def key_of(reference: str) -> str | None:
        letter = reference.strip(" .()").upper()
        by_letter = [key for key, _ in options if key == letter]
        if by_letter and not text_first:
            return by_letter[0]
        exact = [key for key, text in options if text == reference]
        by_text = exact or [key for key, text in options if fold_text(text) == fold_text(reference)]
        if found := by_text + by_letter:
            return found[0]
        by_both = [
            key
            for key, text in options
            if fold_text(re.sub(rf"^\(?{re.escape(key)}[.):]\s*", "", reference)) == fold_text(text)
        ]
        number = parse_number(reference)
        by_value = [key for key, text in options if number is not None and parse_number(text) == number]
        return next(iter(by_both + by_value), None)

    if whole := key_of(cell_text(value).strip()):
        return (whole,)
    return tuple(key_of(reference) or reference for reference in split_items(value))


def option_at(index: str, options: tuple[Option, ...], first: int = 0) -> tuple[str, ...]:
    """Returns the reference that is given as a position among the options. Test sets hide it as -1."""
    if index.casefold() in BLANK or index == "-1":
        return ()
    if not (re.fullmatch(r"[0-9]{1,3}(?:\.0+)?", index) and 0 <= int(float(index)) - first < len(options)):
        cause = f'the answer is number "{index[:20]}" of {len(options)} options, which are counted from {first}.'
        raise BadCell(cause if first else f"{cause} If they count from 1, use --map answers==from_1.")
    return (options[int(float(index)) - first].key,)


def seconds(text: str, name: str) -> float | None:
    if text.lower() in BLANK:
        return None
    found = parse_time(text)
    if found is None:
        raise BadCell(f'{name} time "{text[:40]}" is not a time. Use seconds (62.5) or mm:ss (01:02.5).')
    return found


def span(start: str, end: str) -> tuple[float | None, float | None]:
    first, last = seconds(start, "start"), seconds(end, "end")
    if first is not None and last is not None and last < first:
        raise BadCell(f"the interval ends ({last:g} s) before it starts ({first:g} s).")
    return first, last


def parse_interval(text: str) -> tuple[float | None, float | None]:
    """Two times in one cell: (4.0, 11.5), [4,5; 11,5], 0.00-60.02 or 0:04 to 0:11."""
    inner = text.strip("()[] ")
    if inner.lower() in BLANK:
        return None, None
    for separator in (r"\s*;\s*", r",\s+", r"\s*(?:-->|[-–]|to)\s*", r",", r"\s+"):
        if len(ends := re.split(separator, inner[:200])) == 2:
            return span(*(end.strip("'\" ") for end in ends))
    raise BadCell(f'"{text[:40]}" is not an interval. Give two times, such as (4.0, 11.5).')


@lru_cache(maxsize=4096)
def frames(text: str) -> tuple[int, ...]:
    spaced = text.translate(_FRAME_GAPS)
    if not _FRAMES.fullmatch(spaced):
        raise BadCell(f'frames "{text[:40]}" are not frame numbers. Use whole numbers from 0, such as 0 15 30.')
    return tuple(map(int, map(float, spaced.split())))


@lru_cache(maxsize=4096)
def recorded(
    correct: str, judge: str = "", extracted: str = "", explanation: str = "", scale: float = 1, graded: bool = False
) -> Verdict | None:
    """The verdict keeps the mark itself on a scale above 1, and in a `graded` column, which also holds fractions."""
    outcome, score = _mark(correct, scale)
    if (graded or scale > 1) and score is None and outcome is not Outcome.UNJUDGED:
        score = float(scale) if outcome is Outcome.RIGHT else 0.0
    if outcome is Outcome.UNJUDGED and not (extracted or explanation):
        return None
    return Verdict(
        VerdictSource.RECORDED, outcome, judge, extracted or None, explanation, score, False, fault_in(explanation)
    )


def fault_in(explanation: str) -> str:
    """Why a verdict with this explanation is no judgement, if it says so."""
    return next((words for sign, words in _FAULTS.items() if sign in explanation), "")


@lru_cache(maxsize=4096)
def _mark(correct: str, scale: float) -> tuple[Outcome, float | None]:
    word, number = correct.casefold(), parse_number(correct)
    if word in BLANK or number == -1:
        return Outcome.UNJUDGED, None
    if word in _RIGHT or number == scale:
        return Outcome.RIGHT, None
    if word in _WRONG or number == 0:
        return Outcome.WRONG, None
    if word == "p" or (number is not None and 0 < number < scale):
        return Outcome.WRONG, number or scale / 2  # partial credit is not right
    usable = f"true or false, 0 to {scale:g}"
    raise BadCell(f'the verdict is "{correct[:40]}". Use {usable}, or leave it blank for not judged.')


def has_fractions(verdicts: Iterable[str]) -> bool:
    return any(text.casefold() == "p" or 0 < (parse_number(text) or 0) < 1 for text in set(verdicts))


@lru_cache(maxsize=4096)
def derived(right: bool, author: str, reading: str | None, reason: str = "", fault: str = "") -> Verdict:
    """The verdict that a benchmark's own scoring gives a reply, where the file leaves it to be worked out."""
    outcome = Outcome.RIGHT if right else Outcome.WRONG
    return Verdict(VerdictSource.RECORDED, outcome, author, reading, reason, derived=True, fault=fault)
