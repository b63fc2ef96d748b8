"""Parses options, references, times and verdicts out of the many ways that tables spell them.

Functions here raise BadCell, with the cause and the way out, for a cell that cannot be what it should.
"""

import ast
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

BLANK = frozenset({"", "-", "–", "none", "null", "nan", "na", "n/a", "#n/a"})  # cells that mean "no value"
# Phrases in VLMEvalKit's logs, which tables made from them keep, and why each shows that a verdict is no judgement.
_FAULTS = {
    "randomly generate": "the judge found no option in the reply, so one was picked at random",
    "no GPT-based answer matching": "the reply was not matched, and no judge was there to ask",
    "retries failed": "every call to the judge failed",
}
_RIGHT = frozenset({"true", "yes", "y", "right", "correct", "c", "wahr", "vrai", "verdadero"})
_WRONG = frozenset({"false", "no", "wrong", "incorrect", "i", "n", "falsch", "faux", "falso"})
_OPTION_KEYS = [first + last for first in ("", *string.ascii_uppercase) for last in string.ascii_uppercase]
_RIGHT_FLAGS = ("is_correct", "correct")  # the keys with which an option may say that it is right
_OPTION_TEXT_KEYS = ("text", "choice", "option", "content", "answer", "value")
_SMALL_LETTERS = re.compile(r"[a-z](?:, ?[a-z])+")
_LETTER_PREFIX = re.compile(r"\(?([A-Z]{1,2})[.):]\s*")
_WORDS_BETWEEN_BARS = re.compile(r"[^\W\d][\w' -]++(?:\|[^\W\d][\w' -]++)+")  # such as pulling|dragging
_FRAME_SEPARATORS = str.maketrans("[](),;|", "       ")
_FRAME_NUMBERS = re.compile(r"\s*+(?:[0-9]{1,9}(?:\.0+)?(?:\s++|\Z))*+")
_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def split_items(value: Any) -> list[str]:
    """Returns the texts in a cell that is a list, or that has " | " between them. Blank ones are left out."""
    if value is None:
        return []
    parts = map(cell_text, value) if isinstance(value, list) else cell_text(value).split(" | ")
    return [part.strip() for part in parts if part.strip()]


def parse_nested(value: Any) -> Any:
    """Returns the list or object that a cell spells in JSON, or as Python or NumPy prints it, or else the cell."""
    if not isinstance(value, str) or (text := value.strip())[:1] not in ("[", "{") or len(text) > 100_000:
        return value
    if not _STRING_LITERAL.sub("", text).strip("[] \n"):  # NumPy leaves out the commas, and Python would join the texts
        text = f"[{','.join(_STRING_LITERAL.findall(text))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                nested = parse(text)
                json.dumps(nested)  # fails for sets and other values that JSON could not have held
        except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            continue
        return nested
    return value


def parse_track_path(named: str) -> Path:
    """Returns the path of a track file that a cell names."""
    path = Path(parse_path(named))
    if "\0" in named or len(named) > 2000 or any(len(part.encode()) > 255 for part in path.parts):
        raise BadCell(f'"{named[:40]}…" cannot be the name of a file.')
    return path


def parse_choices(value: Any) -> tuple[Option, ...]:
    """Returns the lettered options in a cell that is an object, a list, or text with " | " between them."""
    value = parse_nested(value)
    if isinstance(value, dict) and value.keys() == {"label", "text"} and all(type(v) is list for v in value.values()):
        value = [{"label": label, "text": text} for label, text in zip(value["label"], value["text"], strict=False)]
    if isinstance(value, dict):
        keys = [str(key).strip(" .()").upper() for key in value]
        texts = [cell_text(text).strip() for text in value.values()]
        if all(len(key) == 1 and key in string.ascii_uppercase for key in keys):
            return tuple(sorted(Option(key, text) for key, text in zip(keys, texts, strict=True) if text))
        numbers = [re.sub(r"\AOPTION[ _]?|\ACHOICE[ _]?", "", key) for key in keys]
        if numbers not in (option_keys(len(keys)), *([str(first + n) for n in range(len(keys))] for first in (0, 1))):
            raise BadCell(f"the choices are named {', '.join(keys[:4])}. Name them A, B, ... or give a list.")
        value = texts
    if text_key := key_in_every_object(value, _OPTION_TEXT_KEYS):
        labels = [choice.get("label", choice.get("key", choice.get("id"))) for choice in value]
        texts = [choice[text_key] for choice in value]
        is_lettered = sorted(map(str, labels)) == option_keys(len(labels))
        return parse_choices(dict(zip(labels, texts, strict=True)) if is_lettered else texts)
    texts = [cell_text(choice).strip() for choice in value] if isinstance(value, list) else split_items(value)
    if len(texts) == 1 and not isinstance(value, list):
        raise BadCell('the choices are one piece of text. Give an object, a list, or separate them with " | ".')
    if len(texts) > len(_OPTION_KEYS):
        raise BadCell(f"there are {len(texts):,} choices, and the limit is {len(_OPTION_KEYS)}. Use a labels column.")
    return tuple(Option(key, text) for key, text in zip(_OPTION_KEYS, _strip_letters(texts), strict=False) if text)


def flagged_options(value: Any, options: tuple[Option, ...]) -> tuple[str, ...]:
    """Returns the options that a list of objects marks as right, as in {"text": "left", "is_correct": true}."""
    value = parse_nested(value)
    flag, text_key = right_flag_in(value), key_in_every_object(value, _OPTION_TEXT_KEYS)
    if not (flag and text_key):
        return ()
    right = [
        cell_text(choice[text_key]).strip() for choice in value if choice[flag] in (True, "true", "True", "correct")
    ]
    return parse_references(right, options, text_first=True)


def right_flag_in(value: Any) -> str:
    """Returns the key with which a list of options says which are right, or an empty string."""
    if key_in_every_object(value, ["answer"]) and all(choice["answer"] in ("correct", "wrong") for choice in value):
        return "answer"
    return key_in_every_object(value, _RIGHT_FLAGS)


def key_in_every_object(value: Any, keys: Iterable[str]) -> str:
    """Returns the first of these keys that all objects of a list have, or an empty string."""
    if not (isinstance(value, list) and value and all(isinstance(member, dict) for member in value)):
        return ""
    return next((key for key in keys if all(key in member for member in value)), "")


def option_keys(count: int) -> list[str]:
    """Returns the keys of so many options. After Z they go on as a spreadsheet's columns do, with AA and AB."""
    return _OPTION_KEYS[:count]


def _strip_letters(texts: list[str]) -> list[str]:
    """Takes "A. " and "B. " off the options' texts, if every one of them starts with its own letter."""
    stripped = []
    for letter, text in zip(_OPTION_KEYS, texts, strict=False):
        prefix = _LETTER_PREFIX.match(text)
        if prefix is None or prefix[1] != letter:
            return texts
        stripped.append(text[prefix.end() :])
    return stripped


def label_options(names: Iterable[str]) -> tuple[Option, ...]:
    """Returns the options of a question that is answered with one of these labels."""
    return tuple(Option(name, name) for name in dict.fromkeys(names))


def parse_references(value: Any, options: tuple[Option, ...], text_first: bool = False) -> tuple[str, ...]:
    """Returns a cell's references. Each that names an option, by its letter, its text or both, becomes its key.

    With `text_first`, "B" means an option whose text is "B", if there is one, and not the second option.
    """
    if not options:
        is_barred = isinstance(value, str) and "|" in value and _WORDS_BETWEEN_BARS.fullmatch(value)
        return tuple(split_items(value.split("|") if is_barred else value))
    if key := option_named(cell_text(value).strip(), options, text_first):
        return (key,)
    if isinstance(value, str) and _SMALL_LETTERS.fullmatch(value):
        return (value.upper(),)
    return tuple(option_named(reference, options, text_first) or reference for reference in split_items(value))


def option_named(reference: str, options: tuple[Option, ...], text_first: bool) -> str | None:
    """Returns the key of the option that a text names, by its letter, its text or both."""
    letter = reference.strip(" .()").upper()
    by_letter = [key for key, _ in options if key == letter]
    if by_letter and not text_first:
        return by_letter[0]
    exact = [key for key, text in options if text == reference]
    by_text = exact or [key for key, text in options if fold_text(text) == fold_text(reference)]
    if keys := by_text + by_letter:
        return keys[0]
    for key, text in options:
        if fold_text(re.sub(rf"^\(?{re.escape(key)}[.):]\s*", "", reference)) == fold_text(text):
            return key
    number = parse_number(reference)
    return next((key for key, text in options if number is not None and parse_number(text) == number), None)


def parse_position(text: str, options: tuple[Option, ...], first: int = 0) -> tuple[str, ...]:
    """Returns the reference that is given as a position among the options, counted from `first`.

    There is none for a blank cell, or for the -1 with which test sets hide it.
    """
    if text.casefold() in BLANK or text == "-1":
        return ()
    if not (re.fullmatch(r"[0-9]{1,3}(?:\.0+)?", text) and 0 <= int(float(text)) - first < len(options)):
        cause = f'the answer is number "{text[:20]}" of {len(options)} options, which are counted from {first}.'
        raise BadCell(cause if first else f"{cause} If they count from 1, use --map answers==from_1.")
    return (options[int(float(text)) - first].key,)


def parse_start_and_end(start: str, end: str) -> tuple[float | None, float | None]:
    """Returns the seconds in the two cells of an interval, with None for a blank one."""
    first, last = _parse_seconds(start, "start"), _parse_seconds(end, "end")
    if first is not None and last is not None and last < first:
        raise BadCell(f"the interval ends ({last:g} s) before it starts ({first:g} s).")
    return first, last


def _parse_seconds(text: str, name: str) -> float | None:
    if text.lower() in BLANK:
        return None
    seconds = parse_time(text)
    if seconds is None:
        raise BadCell(f'{name} time "{text[:40]}" is not a time. Use seconds (62.5) or mm:ss (01:02.5).')
    return seconds


def parse_interval(text: str) -> tuple[float | None, float | None]:
    """Returns the two times in one cell, such as (4.0, 11.5), [4,5; 11,5], 0.00-60.02 or 0:04 to 0:11."""
    inner = text.strip("()[] ")
    if inner.lower() in BLANK:
        return None, None
    for separator in (r"\s*;\s*", r",\s+", r"\s*(?:-->|[-–]|to)\s*", r",", r"\s+"):
        if len(ends := re.split(separator, inner[:200])) == 2:
            return parse_start_and_end(*(end.strip("'\" ") for end in ends))
    raise BadCell(f'"{text[:40]}" is not an interval. Give two times, such as (4.0, 11.5).')


@lru_cache(maxsize=4096)
def parse_frames(text: str) -> tuple[int, ...]:
    """Returns the frame numbers in a cell such as "0 15 30" or "[0, 15, 30]"."""
    spaced = text.translate(_FRAME_SEPARATORS)
    if not _FRAME_NUMBERS.fullmatch(spaced):
        raise BadCell(f'frames "{text[:40]}" are not frame numbers. Use whole numbers from 0, such as 0 15 30.')
    return tuple(map(int, map(float, spaced.split())))


@lru_cache(maxsize=4096)
def parse_verdict(
    correct: str,
    judge: str = "",
    extracted: str = "",
    explanation: str = "",
    top_mark: float = 1,
    has_fractions: bool = False,
) -> Verdict | None:
    """Returns the verdict that a row records, or None if it records nothing.

    The verdict keeps the mark itself if `top_mark` is above 1, or if the column `has_fractions` in other rows.
    """
    outcome, score = _parse_mark(correct, top_mark)
    if (has_fractions or top_mark > 1) and score is None and outcome is not Outcome.UNJUDGED:
        score = float(top_mark) if outcome is Outcome.RIGHT else 0.0
    if outcome is Outcome.UNJUDGED and not (extracted or explanation):
        return None
    verdict = Verdict(VerdictSource.RECORDED, outcome, judge, extracted or None, explanation, score)
    scale = top_mark if top_mark > 1 and score is not None else None
    return verdict._replace(fault=fault_in(explanation), top_mark=scale)


@lru_cache(maxsize=4096)
def _parse_mark(correct: str, top_mark: float) -> tuple[Outcome, float | None]:
    """Returns the outcome, and the mark if it is partial credit."""
    word, number = correct.casefold().removesuffix("."), parse_number(correct)
    if word in BLANK or number == -1:
        return Outcome.UNJUDGED, None
    if word in _RIGHT or number == top_mark:
        return Outcome.RIGHT, None
    if word in _WRONG or number == 0:
        return Outcome.WRONG, None
    if word == "p" or (number is not None and 0 < number < top_mark):
        return Outcome.WRONG, number or top_mark / 2  # partial credit is not right
    usable = f"true or false, 0 to {top_mark:g}"
    raise BadCell(f'the verdict is "{correct[:40]}". Use {usable}, or leave it blank for not judged.')


def fault_in(explanation: str) -> str:
    """Returns why a verdict is no judgement, if its explanation shows that, or else an empty string."""
    return next((fault for phrase, fault in _FAULTS.items() if phrase in explanation), "")


def has_partial_credit(verdicts: Iterable[str]) -> bool:
    """Returns whether any of a column's verdicts is between wrong and right."""
    return any(text.casefold() == "p" or 0 < (parse_number(text) or 0) < 1 for text in set(verdicts))
