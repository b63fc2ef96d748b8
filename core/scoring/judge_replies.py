"""Reads a judge's verdict from its reply. Anything but one clear verdict is the judge's failure."""

import re

from cuelens.core.patterns import regex
from cuelens.core.records import Outcome

from . import flaws

_WORDS = dict.fromkeys(("right", "correct", "yes", "true"), Outcome.RIGHT)
_WORDS |= dict.fromkeys(("wrong", "incorrect", "no", "false"), Outcome.WRONG)
_ANY = "|".join(_WORDS)
_MARKS = r"""[\s*_`"']*"""
# The word must end its statement: "Verdict: right or wrong" and "Verdict: no idea" give none.
_WORD = rf"""{_MARKS}({_ANY})[*_`"']*[ \t]*(?=$|\n|[.!;}}]|,(?! (?:or|but)\b)|\s[-–—(])"""
_STATED = regex(rf"""\b(?:verdict|correct"){_MARKS}(?::|：|is\b){_WORD}""", re.I)
_OPENING = regex(_WORD, re.I)
_LONGEST_REASON = 600


def parse_judge_reply(reply: str) -> tuple[Outcome, str]:
    """The outcome, and the judge's reason."""
    text = reply.rpartition("</think>")[2].strip()
    stated = [*_STATED.finditer(text), *filter(None, [_OPENING.match(text)])]
    outcomes = {_WORDS[found[1].lower()] for found in stated}
    quoted = " ".join(text.split())[:_LONGEST_REASON]
    if len(outcomes) > 1:
        return Outcome.JUDGE_FAILED, f"it gave both verdicts: {quoted}"
    if not outcomes or "<think>" in text or flaws.degenerate(text):
        return Outcome.JUDGE_FAILED, f"it gave no clear verdict: {quoted}" if text else "its reply was empty"
    reason = re.sub(rf"^{_MARKS}reason{_MARKS}:{_MARKS}", "", _STATED.sub("", text), flags=re.I)
    return outcomes.pop(), " ".join(reason.split()).strip(" *")[:_LONGEST_REASON].lstrip(". ") or quoted
