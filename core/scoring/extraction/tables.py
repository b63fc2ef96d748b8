"""Reads a reply that is a table, in which each option has a verdict or a probability."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .cleaning import blank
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
    end: int  # of its row


def has_table(reply: CleanedReply) -> bool:
    """Returns whether the reply may hold a table."""
    return _VALUE.search(reply.text) is not None


def in_table(reply: CleanedReply) -> Reading | None:
    r"""Reads the one option that a table says yes to, or makes likelier than not.

    Example [mood]: "sad: 10%\nhappy: 80%\nangry: 10%" -> happy
    """
    rows = list(_rows(reply))
    if len(rows) < 2 or len({row.option.key for row in rows}) < len(rows):
        return None
    if _has_options_like_values(reply) or not _judges(reply.text, rows[0].option):
        return None
    chosen = [row.option for row in rows if row.score > _MAJORITY]
    return reply.read_only_option(chosen, "the only option that its table favours")


def without_table(reply: CleanedReply) -> CleanedReply:
    r"""Blanks a table that gave no answer, so that a row is not taken for a sentence that asserts its option.

    Example [mood]: "| Mood | Ruled out? |\n| sad | yes |\n| happy | no |" -> no answer
    Example [mood]: "sad: no\nhappy: no" -> no answer
    Example [mood]: "sad: yes\nhappy: yes" -> no answer
    Example [mood]: "| Mood | Ruled out? |\n| sad | yes |\n| angry | yes |\nSo he is happy." -> happy
    """
    # Rows that start with a letter are left for the rule on lists.
    rows = [row for row in _rows(reply) if row.option.end - row.option.start > 1]
    if len(rows) < 2 or _has_options_like_values(reply):
        return reply
    text = reply.text
    for row in rows:
        text = blank(text, row.option.start, row.end)
    return CleanedReply(text, reply.matcher)


def _has_options_like_values(reply: CleanedReply) -> bool:
    """Returns whether an option reads like a table's value, so that "A: yes" may only be quoting it."""
    return any(map(_LIKE_A_VALUE.search, reply.matcher.texts.values()))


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
            yield _ScoredOption(option, _score(value), value.end())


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
