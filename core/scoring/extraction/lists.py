"""Handles lists of options in a reply: those that are copied from the prompt, and those that it judges one by one."""

import re
from typing import NamedTuple

from .cleaning import blank
from .letters import LetterFinder
from .option_matcher import CAPITAL
from .results import Mention, Reading
from .stance import negates

_MARKER = re.compile(rf"{CAPITAL}(?<![\w'].)(?=[.):\]、])")
_BETWEEN_COPIES = re.compile(r"(?:[\s.,;(\[\"'•-]|or\b|and\b|[Oo]ption\b)*+")
_LETTERED_LINE = re.compile(
    rf"^[ \t(\[{{\"'•>-]*+(?:\d{{1,2}}[.)] +)?(?:(?i:option|choice) +\(?({CAPITAL})\b|(?:选项)?({CAPITAL})"
    r"(?: {0,4}[)\]:、,。]|\.(?![A-Za-z]\.)|[ \t\"'}]*+$| {1,4}- | {1,4}\())",
    re.M,
)
_NEW_PARAGRAPH = re.compile(rf"\n[ \t]*+\n(?![\n \t•-])|\n[ \t]*+\n +{CAPITAL}[^\n]{{0,60}}: *\n")
_NEW_LINE = re.compile(r"\n(?![ \t]*+[•-]|[ \t]{3})|\Z")
_APPROVED = re.compile(
    r"\b(?:correct|true|yes|match(?:es)?|fits|aligns|consistent|accurate(?:ly)?|best|most likely|supported)\b"
    r"|正确|符合|[✓✔✅]",
    re.I,
)
_REJECTED = re.compile(r"\b(?:incorrect|wrong|false|inconsistent|inaccurate|contradict\w+)\b|错误|[✗✘❌]", re.I)
_FIRST_REMARK = re.compile(r"\W*+[^,;.\n]*")


class LetteredLine(NamedTuple):
    """A line that opens with an option's letter, together with the lines that belong to it."""

    key: str
    start: int
    letter: int  # the position of the letter
    end: int


def without_copied_options(letters: LetterFinder) -> str:
    r"""Returns the reply with every copy of the prompt's list of options blanked.

    Example [hand]: "A. left hand B. right hand C. both hands\nB" -> right hand
    """
    text = letters.text
    markers = [match.start() for match in _MARKER.finditer(text) if match[0] in letters.keys]
    copies: list[list[Mention]] = []
    for position in markers if len(markers) > 1 else ():
        words = letters.words_after(position)
        if words and letters.matcher.texts[words.key] == letters.matcher.texts[text[position]]:
            last = copies[-1][-1] if copies else None
            if not (last and last.key < text[position] and _BETWEEN_COPIES.fullmatch(text, last.end, position)):
                copies.append([])
            copies[-1].append(Mention(text[position], position, words.end))
    for copy in copies:
        if len(copy) >= min(3, max(2, len(letters.keys))):
            text = blank(text, copy[0].start, copy[-1].end)
    return text


def lettered_lists(letters: LetterFinder) -> list[list[LetteredLine]]:
    """Returns the lines that open with a letter, grouped into lists in which the letters rise.

    A lettered line on its own is a list of one.
    """
    text = letters.text
    lists: list[list[LetteredLine]] = []
    for match in _LETTERED_LINE.finditer(text):
        position = match.start(match.lastindex or 0)
        if text[position] not in letters.keys:
            continue
        last = lists[-1][-1] if lists else None
        if last and last.key < text[position] and not _NEW_PARAGRAPH.search(text, last.letter, match.start() - 1):
            lists[-1][-1] = last._replace(end=match.start())
        else:
            lists.append([])
        line_end = _NEW_LINE.search(text, position, position + 600)
        lists[-1].append(
            LetteredLine(text[position], match.start(), position, line_end.start() if line_end else position + 1)
        )
    return lists


def accepted_by_list(letters: LetterFinder, lines: list[LetteredLine]) -> Reading | None:
    r"""Reads the one option that a list approves of, or the one that is left when it rejects all the others.

    Example [hand]: "A. Not seen.\nB. This matches the clip.\nC. Wrong." -> right hand
    Example [hand]: "A. Wrong.\nB. Not seen.\nC. Possible." -> both hands
    """
    approved, not_rejected = [], []
    for line in lines:
        words = letters.words_after(line.letter)
        remark = letters.text[words.end if words else line.letter + 1 : line.end]
        opening = _FIRST_REMARK.match(remark)
        if opening and _APPROVED.search(opening[0]) and not _rejects(opening[0]):
            approved.append(line)
        elif not _rejects(remark):
            not_rejected.append(line)
            if _APPROVED.search(remark):
                approved.append(line)
    if len(approved) == 1:
        return letters.read_at(approved[0].letter, "the only option that its list accepts")
    if not approved and len(not_rejected) == 1 and len(lines) == len(letters.keys):
        return letters.read_at(not_rejected[0].letter, "the only option that its list does not reject")
    return None


def _rejects(remark: str) -> bool:
    return negates(remark) or bool(_REJECTED.search(remark))
