"""Reads the verdict from the reply of a chat model that was asked to judge an answer."""

import re

from cuelens.core.records import Outcome

from . import flaws

_OUTCOMES = dict.fromkeys(("right", "correct", "yes", "true"), Outcome.RIGHT)
_OUTCOMES |= dict.fromkeys(("wrong", "incorrect", "no", "false"), Outcome.WRONG)
_ANY = "|".join(_OUTCOMES)
_MARKUP = r"""[\s*_`"']*"""
# The word must end its statement: "Verdict: right or wrong" and "Verdict: no idea" give none.
_WORD = rf"""{_MARKUP}({_ANY})[*_`"']*[ \t]*(?=$|\n|[.!;}}]|,(?! (?:or|but)\b)|\s[-–—(])"""
_STATED = re.compile(rf"""\b(?:verdict|correct"){_MARKUP}(?::|：|is\b){_WORD}""", re.I)
_OPENING = re.compile(_WORD, re.I)
_LONGEST_REASON = 600


def parse_judge_reply(reply: str) -> tuple[Outcome, str]:
    """Returns the judge's outcome and its reason. Anything but one clear verdict is JUDGE_FAILED."""
    text = reply.rpartition("</think>")[2].strip()
    stated = [*_STATED.finditer(text), *filter(None, [_OPENING.match(text)])]
    outcomes = {_OUTCOMES[match[1].lower()] for match in stated}
    quoted = " ".join(text.split())[:_LONGEST_REASON]
    if len(outcomes) > 1:
        return Outcome.JUDGE_FAILED, f"it gave both verdicts: {quoted}"
    if not outcomes or "<think>" in text or flaws.degenerate(text):
        return Outcome.JUDGE_FAILED, f"it gave no clear verdict: {quoted}" if text else "its reply was empty"
    reason = re.sub(rf"^{_MARKUP}reason{_MARKUP}:{_MARKUP}", "", _STATED.sub("", text), flags=re.I)
    return outcomes.pop(), " ".join(reason.split()).strip(" *")[:_LONGEST_REASON].lstrip(". ") or quoted
