"""Lists of options in a reply: copied from the prompt, or gone through one by one."""

import re
from typing import NamedTuple

from cuelens.core.patterns import regex

from .cleaning import blank
from .letters import LetterFinder
from .results import Mention, Reading
from .stance import negates

_MARKER = regex(r"(?<![\w'])[A-Z](?=[.):\]、])")
_BETWEEN_COPIES = regex(r"(?:[\s.,;(\[\"'•-]|or\b|and\b|[Oo]ption\b)*+")
_ITEM = regex(
    r"^[ \t(\[{\"'•>-]*+(?:\d{1,2}[.)] +)?(?:(?i:option|choice) +\(?([A-Z])\b|(?:选项)?([A-Z])"
    r"(?: {0,4}[)\]:、,。]|\.(?![A-Za-z]\.)|[ \t\"'}]*+$| {1,4}- | {1,4}\())",
    re.M,
)
_NEW_PARAGRAPH = regex(r"\n[ \t]*+\n(?![\n \t•-])|\n[ \t]*+\n +[A-Z][^\n]{0,60}: *\n")
_NEW_LINE = regex(r"\n(?![ \t]*+[•-]|[ \t]{3})|\Z")
_APPROVED = regex(
    r"\b(?:correct|true|yes|match(?:es)?|fits|aligns|consistent|accurate(?:ly)?|best|most likely|supported)\b"
    r"|正确|符合|[✓✔✅]",
    re.I,
)
_REJECTED = regex(r"\b(?:incorrect|wrong|false|inconsistent|inaccurate|contradict\w+)\b|错误|[✗✘❌]", re.I)
_FIRST_REMARK = regex(r"\W*+[^,;.\n]*")


class LetteredLine(NamedTuple):
    """A line that opens with a letter, and the lines that belong to it."""

    key: str
    start: int
    letter: int
    end: int


def without_copied_options(letters: LetterFinder) -> str:
    """The reply without any run of letters that carry nothing but their own options' texts."""
    text = letters.text
    markers = [match.start() for match in _MARKER.finditer(text) if match[0] in letters.keys]
    runs: list[list[Mention]] = []
    for at in markers if len(markers) > 1 else ():
        words = letters.words_after(at)
        if words and letters.matcher.texts[words.key] == letters.matcher.texts[text[at]]:
            last = runs[-1][-1] if runs else None
            if not (last and last.key < text[at] and _BETWEEN_COPIES.fullmatch(text, last.end, at)):
                runs.append([])
            runs[-1].append(Mention(text[at], at, words.end))
    for run in runs:
        if len(run) >= min(3, max(2, len(letters.keys))):
            text = blank(text, run[0].start, run[-1].end)
    return text


def lettered_lists(letters: LetterFinder) -> list[list[LetteredLine]]:
    """Lines that open with a letter. Those that follow one another in the alphabet's order form one run."""
    text = letters.text
    runs: list[list[LetteredLine]] = []
    for match in _ITEM.finditer(text):
        at = match.start(match.lastindex or 0)
        if text[at] not in letters.keys:
            continue
        last = runs[-1][-1] if runs else None
        if last and last.key < text[at] and not _NEW_PARAGRAPH.search(text, last.letter, match.start() - 1):
            runs[-1][-1] = last._replace(end=match.start())
        else:
            runs.append([])
        line_end = _NEW_LINE.search(text, at, at + 600)
        runs[-1].append(LetteredLine(text[at], match.start(), at, line_end.start() if line_end else at + 1))
    return runs


def accepted_by_list(letters: LetterFinder, items: list[LetteredLine]) -> Reading | None:
    """The one option that a list approves of, or the one left when it rejects all the others."""
    approved, standing = [], []
    for item in items:
        words = letters.words_after(item.letter)
        remark = letters.text[words.end if words else item.letter + 1 : item.end]
        opening = _FIRST_REMARK.match(remark)
        if opening and _APPROVED.search(opening[0]) and not _rejects(opening[0]):
            approved.append(item)
        elif not _rejects(remark):
            standing.append(item)
            approved += [item] if _APPROVED.search(remark) else []
    if len(approved) == 1:
        return letters.at(approved[0].letter, "the only option that its list accepts")
    if not approved and len(standing) == 1 and len(items) == len(letters.keys):
        return letters.at(standing[0].letter, "the only option that its list does not reject")
    return None


def _rejects(remark: str) -> bool:
    return negates(remark) or bool(_REJECTED.search(remark))
