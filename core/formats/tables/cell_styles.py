"""New values, written the way that a file wrote the old ones."""

import datetime
import json
import re
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.records import Kind, Option, Question
from cuelens.core.text import fold_text, parse_number

from . import cells
from .table import cell_text

_TIME = r"\d+(?::\d+)*(?:[{marks}]\d+)?"


def blank(like: Any) -> Any:
    return type(like)() if isinstance(like, str | list | dict) else None


def typed(like: Any, text: str) -> Any:
    """A number where the file has numbers."""
    if type(like) in (int, float) and (number := parse_number(text)) is not None and cell_text(number) == text:
        return int(number) if number.is_integer() else number
    return text if text or isinstance(like, str) else None


def reference_texts(question: Question) -> list[str]:
    return [question.option_text(key) or key for key in question.references]


def relettered(question: Question) -> Question:
    """Without gaps in its letters, for layouts that know an option only by its place."""
    if question.kind is not Kind.CHOICE:
        return question
    keys = dict(zip(dict(question.options), string.ascii_uppercase, strict=False))
    options = tuple(Option(keys[key], text) for key, text in question.options)
    return replace(question, options=options, references=tuple(keys.get(key, key) for key in question.references))


def references_like(like: str, old: Question, new: Question, text_first: bool) -> list[str]:
    """As letters, texts or both, whichever `like` is of the first reference of `old`."""
    if new.kind is not Kind.CHOICE:
        return list(new.references)
    was = old.references[0] if old.references else ""
    text = old.option_text(was) if old.kind is Kind.CHOICE else None
    if text is None:
        return list(new.references)
    pairs = list(zip(new.references, reference_texts(new), strict=True))
    if like.strip(" .()").upper() == was and not (text_first and like == text):
        return [
            like.upper().replace(was, key).lower() if like.islower() else like.replace(was, key) for key, _ in pairs
        ]
    if fold_text(like) != fold_text(text) and (both := re.match(rf"\(?{was}[.):]\s*", like)):
        return [both[0].replace(was, key) + own for key, own in pairs]
    return [own for _, own in pairs]


def listed_like(like: Any, texts: Sequence[str]) -> Any:
    """A list, a list as JSON or Python prints it, or text with bars between."""
    found, joined = cells.unpacked(like), " | ".join(texts)
    if isinstance(found, list):
        return _packed(like, [typed(found[0] if found else "", text) for text in texts])
    return joined if cells.split_items(cells.unpacked(joined)) == list(texts) else _packed("", list(texts))


def choices_like(like: Any, options: Sequence[Option]) -> Any:
    found = cells.unpacked(like)
    if isinstance(found, dict) and found:
        name, value = next(iter(found.items()))
        return _packed(like, {_key_like(name, key): typed(value, text) for key, text in options})
    first, second, *_ = [*cells.split_items(found), "", ""]
    prefix = re.match(r"\(?A[.):]\s*", first) if re.match(r"\(?B[.):]", second) else None
    return listed_like(like, [(prefix[0].replace("A", key) if prefix else "") + text for key, text in options])


def relisted(prose: str, old: Sequence[Option], new: Sequence[Option], start: int = 0) -> str | None:
    """With new options where the old ones are listed, each set off as the second was. None if there is no list."""
    spans = []
    for key, text in old:
        lead = "" if key == text else rf"{key}\W{{1,25}}?"
        found = re.compile(rf"(?<!\w){lead}({re.escape(text)})(?!\w)").search(prose, start)
        if found is None:
            return None
        spans.append(found.span(1))
        start = found.end()
    if len(spans) < 2 or not new:
        return None
    between, second = prose[spans[0][1] : spans[1][0]], old[1]
    rest = (re.sub(rf"\b{second.key}\b", key, between) if second.key != second.text else between for key, _ in new[1:])
    listing = "".join(lead + option.text for lead, option in zip(["", *rest], new, strict=True))
    return prose[: spans[0][0]] + listing + prose[spans[-1][1] :]


def time_like(like: Any, seconds: float | None) -> Any:
    """It gains decimals rather than lose precision."""
    if seconds is None:
        return blank(like)
    seconds = round(seconds, 6)
    if isinstance(like, datetime.time | datetime.timedelta):
        return datetime.timedelta(seconds=seconds)
    if not isinstance(like, str):
        return int(seconds) if isinstance(like, int) and seconds == int(seconds) else seconds
    found = re.match(r"\s*([\d:]+)(?:([.,])(\d+))?(.*)", like)
    whole, mark, decimals, unit = found.groups("") if found else ("0", "", "", "")
    count, _, fraction = f"{seconds:.6f}".partition(".")
    first, *later = whole.split(":")
    left, clock = int(count), ""
    for _ in later:
        left, part = divmod(left, 60)
        clock = f":{part:02d}{clock}"
    fraction = fraction.rstrip("0").ljust(len(decimals), "0")
    return f"{left:0{len(first) if later else 1}d}{clock}{(mark or '.') * bool(fraction)}{fraction}{unit}"


def interval_like(own: Any, like: Any, question: Question) -> Any:
    """Two times in one cell. The cell stays as it is, `own`, if the question has a start and no end."""
    if question.end is None:
        return blank(like) if question.start is None else own
    times = (question.start or 0.0, question.end)
    if isinstance(like, list) and len(like) == 2:
        return list(map(time_like, like, times))
    splits = (re.split(f"({_TIME.format(marks=marks)})", cell_text(like)) for marks in (".,", "."))
    parts = next((parts for parts in splits if len(parts) == 5), ["(", "0.0", ", ", "0.0", ")"])
    parts[1::2] = map(time_like, parts[1::2], times)
    return "".join(parts)


def _key_like(like: str, key: str) -> str:
    return re.sub("[A-Za-z]", key.lower() if like.islower() else key, like)


def _packed(like: Any, value: Any) -> Any:
    if not isinstance(like, str):
        return value
    return repr(value) if re.match(r"\s*[\[{]\s*'", like) else json.dumps(value, ensure_ascii=False)
