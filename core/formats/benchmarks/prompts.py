"""Recovers a question and its options from the prompt that a harness sent, for logs that keep nothing else."""

import re
import string
from functools import lru_cache
from itertools import pairwise

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import BadCell
from cuelens.core.records import Option

_LETTERED_LINE = re.compile(r"\s*(?:Options?:\s*|- )?(?:\(([A-Z])\)[.:]?|([A-Z])[.):])(?:\s+|$|(?<=\)))(.*)")
_LABELLED_LINE = re.compile(r"\s*(?:Caption|Sentence|Options?|Choice) ([A-Z1-9]):\s*(.*)", re.S)  # as in TempCompass
_TAGGED = re.compile(r"<question>(.*?)</question>\s*<options>(.*?)</options>", re.S)  # as in TOMATO
_PRINTED_LIST = re.compile(r"\[['\"]\(?A[.)].*['\"]\]|\{['\"][Aa]['\"]:.*\}")
_MEDIA_TAG = re.compile(r"<(?:image|video|audio)(?: \d+)?>")
_QUESTION_LABEL = re.compile(r"^\s*(?:Question|Q)\s*:\s*", re.I)
_OPTIONS_HEADING = re.compile(r"\s*(?:options?|choices?|possible answers?( choices)?)\s*:?\s*", re.I)
_OPENING_INSTRUCTION = re.compile(
    r"\s*(?:Select the best answer|Carefully watch|Answer the following|Please answer the following|"
    r"These are (?:the )?frames|You will receive)",
    re.I,
)
_CLOSING_INSTRUCTION = re.compile(
    r"\s(?:(?:Please )?answer (?:the question )?(?:with|using|in|directly)\b|(?:Please )?(?:Reply|Respond) with|"
    r"Only give the best|The best answer is|Correct:\s*\Z).*",
    re.I | re.S,
)

_MAY_LIST_OPTIONS = re.compile(r"\b[Bb2][.):'\"]")
_SMALL_LETTER = re.compile(r"(?:^|(?<=\s))\([a-z]\)|^[a-z][.)](?= )", re.M)
_OPTIONS_LEAD_IN = re.compile(r"\s(?:options?|choices?|candidates|possible answers?):\Z", re.I)

_Split = tuple[list[str], tuple[Option, ...]]  # the lines before the options, and the options


def split(prompt: str) -> tuple[str, tuple[Option, ...]]:
    """Returns the question's text without the instructions around it, and its options if the prompt lists any."""
    if tagged := _split_tagged(prompt):
        return tagged
    lines = _MEDIA_TAG.sub("", prompt).strip().split("\n")
    parts = _split_lettered(lines) or _split_labelled(lines) or _split_printed(lines) or _split_inline(lines)
    before, options = parts or (lines, ())
    before = [line for line in before if not _OPTIONS_HEADING.fullmatch(line)]
    # The question starts at its last label, or after the last instruction.
    starts = [index for index, line in enumerate(before) if _QUESTION_LABEL.match(line)]
    starts += [index + 1 for index, line in enumerate(before[:-1]) if _OPENING_INSTRUCTION.match(line)]
    text = _QUESTION_LABEL.sub("", "\n".join(before[max(starts, default=0) :])).strip()
    return (text if options else _without_instruction(text).strip()), options


@lru_cache(maxsize=64)
def split_question(question: str) -> tuple[str, tuple[Option, ...]]:
    """Returns a question's text up to the options that it lists, and those. Unlike `split`, it keeps any context."""
    if len(question) < 8 or not _MAY_LIST_OPTIONS.search(question):
        return question, ()
    lines = question.strip().split("\n")
    parts = _split_lettered(lines) or _split_labelled(lines) or _split_printed(lines) or _split_inline(lines)
    if parts is None and (recased := _SMALL_LETTER.sub(lambda match: match[0].upper(), question)) != question:
        lines = recased.strip().split("\n")
        parts = _split_lettered(lines) or _split_inline(lines)
    text = _OPTIONS_LEAD_IN.sub("", "\n".join(parts[0]).strip()) if parts else ""
    return (_QUESTION_LABEL.sub("", text), parts[1]) if parts and text else (question, ())


def without_label(option: str) -> str:
    """Returns the text of an option such as "Caption A: She sits." or "Option 1: She sits."."""
    return match[2] if (match := _LABELLED_LINE.fullmatch(option)) else option


def _without_instruction(text: str) -> str:
    return _CLOSING_INSTRUCTION.sub("", text)


def _split_tagged(prompt: str) -> tuple[str, tuple[Option, ...]] | None:
    start = prompt.rfind("<question>")
    match = _TAGGED.match(prompt, start) if start >= 0 else None
    try:
        return (match[1].strip(), cells.parse_choices(match[2].strip())) if match else None
    except BadCell:
        return None


def _split_lettered(lines: list[str]) -> _Split | None:
    """Finds the last lines that count A, B, and so on. Earlier ones are worked examples."""
    series: list[list[tuple[int, str]]] = []  # each has the line and the text of its options
    for index, line in enumerate(lines):
        if match := _LETTERED_LINE.fullmatch(line):
            position = string.ascii_uppercase.index(match[1] or match[2])
            if position == 0:
                series.append([(index, match[3])])
            elif series and position == len(series[-1]):
                series[-1].append((index, match[3]))
    last = next((starts for starts in reversed(series) if len(starts) > 1), None)
    if last is None:
        return None
    # An option goes on until the next one starts. The last has only its own line.
    texts = ["\n".join([text, *lines[index + 1 : end]]).strip() for (index, text), (end, _) in pairwise(last)]
    texts.append(_without_instruction(last[-1][1].strip()))
    options = tuple(Option(key, text) for key, text in zip(string.ascii_uppercase, texts, strict=False) if text)
    return (lines[: last[0][0]], options) if options else None


def _split_labelled(lines: list[str]) -> _Split | None:
    """Finds options on lines such as "Caption A: ..." or "Option 1: ..."."""
    matches = [(index, match) for index, line in enumerate(lines) if (match := _LABELLED_LINE.fullmatch(line))]
    labels = "".join(match[1] for _, match in matches)
    if len(labels) < 2 or not (string.ascii_uppercase.startswith(labels) or "123456789".startswith(labels)):
        return None
    return lines[: matches[0][0]], cells.parse_choices([_without_instruction(match[2]) for _, match in matches])


def _split_printed(lines: list[str]) -> _Split | None:
    """Finds options that were printed as a Python list or dictionary."""
    for index, line in enumerate(lines):
        if _PRINTED_LIST.fullmatch(line.strip()):
            try:
                return lines[:index], cells.parse_choices(line)
            except BadCell:
                continue
    return None


def _split_inline(lines: list[str]) -> _Split | None:
    """Finds options within one line, as in "Which hand? (A) left (B) right"."""
    for index, line in enumerate(lines):
        parts = re.split(r"(?:^|\s)(?:\(([A-Z])\)|([A-Z])[.):])\s", line)
        keys = [bracketed or bare for bracketed, bare in zip(parts[1::3], parts[2::3], strict=True)]
        if len(keys) > 1 and string.ascii_uppercase.startswith("".join(keys)):
            question = re.sub(r"(?i)(?:options?|answers):\s*$", "", parts[0])
            texts = (_without_instruction(text).strip(" ,;") for text in parts[3::3])
            return [*lines[:index], question], tuple(map(Option, keys, texts))
    return None
