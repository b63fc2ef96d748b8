"""Reads a reply that is a table, in which each option has a verdict or a probability."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .reply import CleanedReply
from .results import Mention, Reading

# The end of a row: yes, no, a percentage or a fraction.
_VALUE = re.compile(
    r"[|:=-] *(?:(?P<yes>yes|true|correct|[✓✔✅])|(?P<no>no|false|incorrect|wrong|[✗✘❌])"
    r"|(?P<percent>\d{1,3}(?:\.\d+)?) ?%|(?P<share>0\.\d+))[ |.]*+(?:$|[/,;] )",
    re.I | re.M,
)
_ROW_OPENS = re.compile(r"[ |(•-]*+(?:[Oo]ption +)?")
_AFTER_LETTER = re.compile(r" *[|:=.)-]")
_ABOUT_THE_ANSWER = re.compile(
    r"\b(?:verdict|correct|answer|match|fits?|chosen|yes/no|probabilit\w+|likelihood|confidence|chance)", re.I
)
_REVERSED = re.compile(r"\b(?:not|wrong|incorrect|error|rul\w+ out|eliminat\w+|exclud\w+)\b", re.I)
_LIKE_A_VALUE = re.compile(r"\A(?:yes|no|true|false)\Z|%|\d\.\d")
_MAJORITY = 0.5


class _ScoredOption(NamedTuple):
    option: Mention
    score: float


def in_table(reply: CleanedReply) -> Reading | None:
    r"""Reads the one option that a table says yes to, or makes likelier than not.

    Example [mood]: "sad: 10%\nhappy: 80%\nangry: 10%" -> happy
    """
    rows = list(_rows(reply))
    if len(rows) < 2 or len({row.option.key for row in rows}) < len(rows):
        return None
    if any(map(_LIKE_A_VALUE.search, reply.matcher.texts.values())) or not _judges(reply.text, rows[0].option):
        return None
    chosen = [row.option for row in rows if row.score > _MAJORITY]
    return reply.read_only_option(chosen, "the only option that its table favours")


def _rows(reply: CleanedReply) -> Iterator[_ScoredOption]:
    text, start = reply.text, 0
    for value in _VALUE.finditer(text):
        opens = _ROW_OPENS.match(text, max(start, text.rfind("\n", start, value.start()) + 1))
        position, start = opens.end() if opens else start, value.end()
        lettered = text[position] in reply.letters.keys and _AFTER_LETTER.match(text, position + 1)
        if (
            option := Mention(text[position], position, position + 1)
            if lettered
            else reply.matcher.written_at(text, position)
        ):
            yield _ScoredOption(option, _score(value))


def _score(value: re.Match[str]) -> float:
    if value["percent"]:
        return float(value["percent"]) / 100
    if value["share"]:
        return float(value["share"])
    return 1.0 if value["yes"] else 0.0


def _judges(text: str, first: Mention) -> bool:
    r"""Returns whether the table's heading, if it has one, is about the answer. "Visible?" and "Ruled out?" are not.

    Example [hand]: "| Option | Visible? |\n| A | yes |\n| B | no |" -> no answer
    """
    above = [line for line in text[: first.start].split("\n")[:-1] if line.strip(" |:-")]
    heading = above[-1].strip(" |").rpartition("|")[2] if above else ""
    return not heading or (bool(_ABOUT_THE_ANSWER.search(heading)) and not _REVERSED.search(heading))
