"""The question and its options, taken back out of the prompt that a harness sent."""

import re
import string

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import BadCell
from cuelens.core.records import Option

_OPTION = re.compile(r"\s*(?:Options?:\s*|- )?(?:\(([A-Z])\)[.:]?|([A-Z])[.):])(?:\s+|$|(?<=\)))(.*)")
_LABELLED = re.compile(r"\s*(?:Caption|Sentence|Option) ([A-Z1-9]):\s*(.*)", re.S)  # as in TempCompass
_TAGGED = re.compile(r"<question>(.*?)</question>\s*<options>(.*?)</options>", re.S)  # as in TOMATO
_LISTED = re.compile(r"\[['\"]\(?A[.)].*['\"]\]|\{['\"][Aa]['\"]:.*\}")
_MEDIA = re.compile(r"<(?:image|video|audio)(?: \d+)?>")
_QUESTION = re.compile(r"^\s*(?:Question|Q)\s*:\s*", re.I)
_HEADING = re.compile(r"\s*(?:options?|choices?|possible answers?( choices)?)\s*:?\s*", re.I)
_BEFORE = re.compile(
    r"\s*(?:Select the best answer|Carefully watch|Answer the following|Please answer the following|"
    r"These are (?:the )?frames|You will receive)",
    re.I,
)
_AFTER = re.compile(
    r"\s(?:(?:Please )?answer (?:the question )?(?:with|using|in|directly)\b|Reply with|Respond with|"
    r"Only give the best|The best answer is|Correct:\s*\Z).*",
    re.I | re.S,
)


def split(prompt: str) -> tuple[str, tuple[Option, ...]]:
    if tagged := _tagged(prompt):
        return tagged
    lines = _MEDIA.sub("", prompt).strip().split("\n")
    first, options = _lettered(lines)
    if not options:
        first, options = _labelled(lines) or _listed(lines) or _inline(lines) or (len(lines), ())
    asked = [line for line in lines[:first] if not _HEADING.fullmatch(line)]
    labelled = [at for at, line in enumerate(asked) if _QUESTION.match(line)]
    instructions = [at + 1 for at, line in enumerate(asked[:-1]) if _BEFORE.match(line)]
    text = _QUESTION.sub("", "\n".join(asked[max([0, *labelled[-1:], *instructions]) :])).strip()
    return (text if options else _AFTER.sub("", text).strip()), options


def without_label(option: str) -> str:
    """The text of an option such as "Caption A: She sits." or "Option 1: She sits."."""
    return found[2] if (found := _LABELLED.fullmatch(option)) else option


def _tagged(prompt: str) -> tuple[str, tuple[Option, ...]] | None:
    start = prompt.rfind("<question>")
    found = _TAGGED.match(prompt, start) if start >= 0 else None
    try:
        return (found[1].strip(), cells.parse_choices(found[2].strip())) if found else None
    except BadCell:
        return None


def _labelled(lines: list[str]) -> tuple[int, tuple[Option, ...]] | None:
    found = [(at, match) for at, line in enumerate(lines) if (match := _LABELLED.fullmatch(line))]
    labels = "".join(match[1] for _, match in found)
    if len(labels) < 2 or not (string.ascii_uppercase.startswith(labels) or "123456789".startswith(labels)):
        return None
    return found[0][0], cells.parse_choices([_AFTER.sub("", match[2]) for _, match in found])


def _lettered(lines: list[str]) -> tuple[int, tuple[Option, ...]]:
    """The last lines that count A, B, ... Earlier ones are worked examples."""
    runs: list[list[tuple[int, str]]] = []
    for at, line in enumerate(lines):
        if found := _OPTION.fullmatch(line):
            place = string.ascii_uppercase.index(found[1] or found[2])
            if place == 0:
                runs.append([(at, found[3])])
            elif runs and place == len(runs[-1]):
                runs[-1].append((at, found[3]))
    run = next((run for run in reversed(runs) if len(run) > 1), None)
    if run is None:
        return 0, ()
    ends = [at for at, _ in run[1:]] + [0]
    texts = ["\n".join([text, *lines[at + 1 : end]]).strip() for (at, text), end in zip(run, ends, strict=True)]
    texts[-1] = _AFTER.sub("", texts[-1])
    return run[0][0], tuple(Option(key, text) for key, text in zip(string.ascii_uppercase, texts, strict=False) if text)


def _listed(lines: list[str]) -> tuple[int, tuple[Option, ...]] | None:
    """Options that were printed as a Python list or dictionary."""
    for at, line in enumerate(lines):
        if _LISTED.fullmatch(line.strip()):
            try:
                return at, cells.parse_choices(line)
            except BadCell:
                continue
    return None


def _inline(lines: list[str]) -> tuple[int, tuple[Option, ...]] | None:
    """Options in one line, as in "Which hand? (A) left (B) right". That line is cut short in `lines`."""
    for at, line in enumerate(lines):
        parts = re.split(r"(?:^|\s)(?:\(([A-Z])\)|([A-Z])[.)])\s", line)
        keys = [one or other for one, other in zip(parts[1::3], parts[2::3], strict=True)]
        if len(keys) > 1 and "".join(keys) == string.ascii_uppercase[: len(keys)]:
            lines[at] = re.sub(r"(?i)(?:options?|answers):\s*$", "", parts[0])
            return at + 1, tuple(
                Option(k, _AFTER.sub("", t).strip(" ,;")) for k, t in zip(keys, parts[3::3], strict=True)
            )
    return None
