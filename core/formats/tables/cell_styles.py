"""Spells new values for a cleaned file in the way that the file spelt its old ones.

Throughout, `example` is a cell of the same column, whose type, brackets, letter case and decimals are copied.
"""

import datetime
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.records import Kind, Option, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.text import fold_text, parse_number

from . import cells
from .table import cell_text

_TIME = r"\d+(?::\d+)*(?:[{decimal_marks}]\d+)?"


def reference_texts(question: Question) -> list[str]:
    """Returns a question's references, each as its option's text if it names one."""
    return [question.option_text(key) or key for key in question.references]


def close_letter_gaps(question: Question) -> Question:
    """Returns a question with its options lettered A, B, C, for formats that know an option only by its position."""
    if not question.is_lettered:
        return question
    new_keys = dict(zip(dict(question.options), cells.option_keys(len(question.options)), strict=False))
    options = tuple(Option(new_keys[key], text) for key, text in question.options)
    kind = kind_of(question)
    references = tuple(kind.with_keys(answer, new_keys) for answer in kind.right_answers(question))
    return replace(question, options=options, references=references)


def blank_like(example: Any) -> Any:
    """Returns an empty text, list or object, or None for an example of any other type."""
    return type(example)() if isinstance(example, str | list | dict) else None


def value_like(example: Any, text: str) -> Any:
    """Returns `text`, but as a number if the example is one and the number is written just so."""
    if type(example) in (int, float) and (number := parse_number(text)) is not None and cell_text(number) == text:
        return int(number) if number.is_integer() else number
    return text if text or isinstance(example, str) else None


def references_like(example: str, old: Question, new: Question, text_first: bool) -> list[str]:
    """Returns the references of `new` as letters, texts or both, whichever `example` is of the first one of `old`."""
    old_key = old.references[0] if old.references else ""
    old_text = old.option_text(old_key) if old.kind is Kind.CHOICE else None
    if new.kind is not Kind.CHOICE or old_text is None:
        return list(new.references)
    is_letter = example.strip(" .()").upper() == old_key and not (text_first and example == old_text)
    if is_letter and example.islower():
        return [example.upper().replace(old_key, key).lower() for key in new.references]
    if is_letter:
        return [example.replace(old_key, key) for key in new.references]
    texts = reference_texts(new)
    if fold_text(example) != fold_text(old_text) and (prefix := re.match(rf"\(?{old_key}[.):]\s*", example)):
        return [prefix[0].replace(old_key, key) + text for key, text in zip(new.references, texts, strict=True)]
    return texts


def list_like(example: Any, texts: Sequence[str]) -> Any:
    """Returns the texts as a list, as a list that JSON or Python has printed, or with bars between them."""
    nested = cells.parse_nested(example)
    if isinstance(nested, list):
        return _nested_like(example, [value_like(nested[0] if nested else "", text) for text in texts])
    joined = " | ".join(texts)
    reads_back = cells.split_items(cells.parse_nested(joined)) == list(texts)
    return joined if reads_back else _nested_like("", list(texts))


def choices_like(example: Any, options: Sequence[Option]) -> Any:
    """Returns the options in one cell: as an object, or as a list with or without letters before the texts."""
    nested = cells.parse_nested(example)
    if isinstance(nested, dict) and nested:
        name, value = next(iter(nested.items()))
        return _nested_like(example, {_key_like(name, key): value_like(value, text) for key, text in options})
    first, second, *_ = [*cells.split_items(nested), "", ""]
    prefix = re.match(r"\(?A[.):]\s*", first)
    if prefix and re.match(r"\(?B[.):]", second):
        return list_like(example, [prefix[0].replace("A", key) + text for key, text in options])
    return list_like(example, [text for _, text in options])


def replace_listed_options(prose: str, old: Sequence[Option], new: Sequence[Option]) -> str | None:
    """Returns a prompt with the new options where it lists the old ones, or None if it does not list those.

    What stood between the first two options is put between all the new ones.
    """
    spans, start = [], 0
    for key, text in old:
        letter = "" if key == text else rf"{key}\W{{1,25}}?"
        match = re.compile(rf"(?<!\w){letter}({re.escape(text)})(?!\w)").search(prose, start)
        if match is None:
            return None
        spans.append(match.span(1))
        start = match.end()
    if len(spans) < 2 or not new:
        return None
    between, second = prose[spans[0][1] : spans[1][0]], old[1]
    listing = new[0].text
    for key, text in new[1:]:
        listing += between if second.key == second.text else re.sub(rf"\b{second.key}\b", key, between)
        listing += text
    return prose[: spans[0][0]] + listing + prose[spans[-1][1] :]


def time_like(example: Any, seconds: float | None) -> Any:
    """Returns a time in the example's form, such as 1:02.5 or 62,5 s. It gains decimals rather than lose precision."""
    if seconds is None:
        return blank_like(example)
    seconds = round(seconds, 6)
    if isinstance(example, datetime.time | datetime.timedelta):
        return datetime.timedelta(seconds=seconds)
    if not isinstance(example, str):
        return int(seconds) if isinstance(example, int) and seconds == int(seconds) else seconds
    match = re.match(r"\s*([\d:]+)(?:([.,])(\d+))?(.*)", example)
    clock, decimal_mark, decimals, unit = match.groups("") if match else ("0", "", "", "")
    whole_seconds, _, fraction = f"{seconds:.6f}".partition(".")
    text = _clock_like(clock, int(whole_seconds))
    if fraction := fraction.rstrip("0").ljust(len(decimals), "0"):
        text += (decimal_mark or ".") + fraction
    return text + unit


def _clock_like(example: str, seconds: int) -> str:
    first, *later = example.split(":")
    remaining, tail = seconds, ""
    for _ in later:
        remaining, part = divmod(remaining, 60)
        tail = f":{part:02d}{tail}"
    width = len(first) if later else 1
    return f"{remaining:0{width}d}{tail}"


def interval_like(example: Any, question: Question, current: Any) -> Any:
    """Returns a question's two times in one cell. One cell cannot hold a start alone, so it then stays `current`."""
    if question.end is None:
        return blank_like(example) if question.start is None else current
    times = (question.start or 0.0, question.end)
    if isinstance(example, list) and len(example) == 2:
        return list(map(time_like, example, times))
    # A split around two times has five parts, with the times in the odd places.
    splits = (re.split(f"({_TIME.format(decimal_marks=marks)})", cell_text(example)) for marks in (".,", "."))
    parts = next((parts for parts in splits if len(parts) == 5), ["(", "0.0", ", ", "0.0", ")"])
    parts[1::2] = map(time_like, parts[1::2], times)
    return "".join(parts)


def _key_like(example: str, key: str) -> str:
    return re.sub("[A-Za-z]", key.lower() if example.islower() else key, example)


def _nested_like(example: Any, value: Any) -> Any:
    if not isinstance(example, str):
        return value
    return repr(value) if re.match(r"\s*[\[{]\s*'", example) else json.dumps(value, ensure_ascii=False)
