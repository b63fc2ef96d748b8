"""What the readers of numbers, spans and lists share: the text to read, and where in it an answer is announced."""

import re

from .cleaning import blank, clean, ends_in_thinking
from .option_matcher import OptionMatcher
from .results import Reading
from .stance import REFUSAL

ANNOUNCED = "the stated answer"
_EDGE = 5000  # characters that are read at each end of a runaway reply
_CUE = re.compile(
    r"(?:(?P<final>\bfinal (?:answer|order|count)s?|\\boxed|<answer>)"
    r"|(?:\banswers?|\b(?:correct|right) (?:option|choice|order|sequence|one|statement)s?|\b(?:order|sequence)"
    r"|\bantwort|\bréponses?|\brespuestas?|\brispost[ae]|\brespostas?|\bответ)"
    r"(?=[ \"']*[:=]| (?:is|are|would be|should be|ist|lautet|est|es|è|é)\b)|答案|答え|回答|正解)"
    r"(?:[\s\"':={是为は]"
    r"|\b(?:is|are|would be|should be|ist|lautet|est|es|è|é|therefore|thus|actually|as follows)\b){0,40}",
    re.I,
)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|sorry|correction|on second thoughts?|I meant?)\b"
    r"(?:[\s,.:!-]|\b(?:no|it's|it is|actually|I meant?|make that)\b){0,20}",
    re.I,
)
_NEXT_TURN = re.compile(r"(?<=\S)[ \t]*+\n[ \t]*+(?:Question|Q|Human|User|USER) {0,4}:")


def readable_text(reply: str, matcher: OptionMatcher) -> str:
    """Returns a reply without thinking, markup, an echo of the question, or further questions that it makes up."""
    text = matcher.without_echo(clean(reply))
    if turn := _NEXT_TURN.search(text):
        text = text[: turn.start()]
    start, end = len(text) - len(text.lstrip()) + _EDGE, len(text.rstrip()) - _EDGE
    return blank(text, start, end) if start < end else text


def announced_places(text: str) -> list[int]:
    """Returns the places where an answer should follow, best first: after a final answer's cue, then the latest."""
    cues = [(bool(cue["final"]), cue.end()) for cue in _CUE.finditer(text)]
    cues += [(False, thought.end()) for thought in _SECOND_THOUGHT.finditer(text) if thought[0][-1] != "y"]
    return [place for _, place in sorted(cues, reverse=True)[:20]]


def no_answer(reply: str, text: str, reason: str) -> Reading:
    """Returns the reading of a reply in which no answer was found. `text` is its `readable_text`."""
    if ends_in_thinking(reply):
        return Reading(None, "the reply ends while still thinking")
    if refusal := REFUSAL.search(text):
        return Reading(None, "the reply declines to answer", refusal.span(), refused=True)
    return Reading(None, reason)
