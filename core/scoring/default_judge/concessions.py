"""Takes out of an open reply what it only supposes, or grants on the way to saying something else."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .context import JudgeContext, Span, sentences, without

_SUPPOSED = re.compile(
    r"(?:\b(?:whether|(?:sure|tell|say|know|unclear|certain|clear|wonder) if)\b[^,.;!?\n]*"
    r"|\bif (?:it|this|that|s?he|they) (?:were|was|had been)\b(?<!as if it were)[^.;!?\n]*\bwould\b[^.;!?\n]*)",
    re.I,
)
_HEDGED = re.compile(
    r"\b(?:(?:look|seem|appear|resembl|pretend|tempt|suggest)\w*|like|may|might|could|would|maybe|perhaps|thought"
    r"|at first|initially|earlier|on the surface|some (?:people )?(?:say|think)|took (?:it|this|that) for"
    r"|guess|says|claims|used to)\b",
    re.I,
)
_CORRECTION = (
    r"actually|in (?:fact|reality|truth)|really|on (?:closer|second) \w+|(?:no,? )?wait|sorry|correction|I mean"
    r"|turns out|instead(?! of)|no(?=,)|I (?:think|believe)|final answer(?: is)?|now(?= s?he| it)|scratch that"
    r"|(?:that|this)(?: is|'s| would be) (?:wrong|incorrect|false|a mistake|misleading)"
)
_CORRECTS = re.compile(rf"\b(?:{_CORRECTION})\b", re.I)
_TURN = re.compile(
    rf"(?:[,;.?!:]\s+(?:and )?|\s+- |\s+(?=but |yet |while ))"
    rf"(?:(?:but|yet|however|(?:al)?though|while(?= s?he is))\b|(?=(?:\w+(?:'s)? (?:is |was )?)?(?:{_CORRECTION})\b))",
    re.I,
)
_FILLER = re.compile(rf"(?:\W|(?:{_CORRECTION}|but|however)\b)*", re.I)
_GRANTED_FIRST = re.compile(r"\W*(?:(?:even )?(?:al)?though|while|despite|rather than|instead of)\b[^,]*,", re.I)
_SAYS_WHAT_IT_IS = re.compile(r"(?:it|this|that)(?: is|'s| was) an? (?![^.,;]*\bone\b)", re.I)
# After one of these, a plain "It is a laptop" needs no "but".
_MERE_IMPRESSION = re.compile(
    r"\b(?:(?:it|this|that) (?:\w+ )?(?:looks? like|resembles?)|would|guess|says|might)\b", re.I
)
_GRANTED_LAST = re.compile(
    r",? (?:(?:even )?(?:al)?though|despite|even if|but (?=it (?:\w+ )?(?:looks?|resembles?)))", re.I
)
# Doubt about the footage, or a remark that a mime's things are not there, takes nothing back.
_CAVEAT = re.compile(
    r"\b(?:(?:hard|difficult|impossible|unable) to|(?:not|n't|cannot)(?: be)? (?:\w+ )?(?:sure|certain|clear|tell)"
    r"|unclear|blurry|(?:could|may|might) be wrong"
    r"|invisible|imaginary|no (?:real|actual|physical)|there(?: is|'s) no)\b",
    re.I,
)
_ASKS_OF_THE_START = r"\b(?:first|initial\w*|start\w*|begin\w*|earlier|before|seem|look like|appear|pretend\w*)\b"
_MOST = 4
_NEAR = 30  # characters


def without_suppositions(reply: str, context: JudgeContext) -> str:
    """Takes out "whether it is a book" and "If it were a book, he would ..."."""
    suppositions = (match for match in _SUPPOSED.finditer(reply) if not reply.endswith("as ", 0, match.start()))
    return without(
        reply,
        [
            m.span()
            for m in suppositions
            if context.mentions_reference(m[0]) and not context.is_in_question_or_reference("whether")
        ],
    )


def without_concessions(reply: str, context: JudgeContext) -> str:
    """Takes out the first part of "It looks like a book, but it is a laptop", and of corrections."""
    dropped = []
    for granted, maintained in list(_concessions(reply))[-_MOST:]:
        first, second = reply[slice(*granted)], reply[slice(*maintained)]
        if _CAVEAT.search(second) and context.mentions_reference(first):
            dropped.append((granted[1], maintained[1]) if granted < maintained else maintained)
        elif context.mentions_reference(second):
            dropped.append(granted)
        elif context.mentions_reference(first) or not context.mentions_reference(reply):
            is_corrected = _CORRECTS.search(reply, granted[1], maintained[1]) or _SAYS_WHAT_IT_IS.match(second)
            is_impression = _HEDGED.search(first) and not context.asks(_ASKS_OF_THE_START)
            if (is_corrected or is_impression) and context.contradicts_references(second):
                dropped.append(granted)
    return without(reply, dropped)


def _concessions(reply: str) -> Iterator[tuple[Span, Span]]:
    """Yields pairs of spans: what the reply grants, and what it sets against that with a word such as "but"."""
    spans = sentences(reply)
    for start, end in spans:
        if granted := _GRANTED_FIRST.match(reply, start, end):
            yield granted.span(), (granted.end(), end)
        elif (granted := _GRANTED_LAST.search(reply, start, end)) and _HEDGED.search(reply, granted.end(), end):
            yield (granted.start(), end), (start, granted.start())
    for earlier, later in pairwise(spans):
        if _MERE_IMPRESSION.search(reply, *earlier) and _SAYS_WHAT_IT_IS.match(reply, *later):
            yield earlier, later
    reached = 0
    for turn in _TURN.finditer(reply):
        filler = _FILLER.match(reply, turn.end())
        if turn.start() < reached or not filler:
            continue
        if _GRANTED_LAST.match(reply, turn.start()) and _HEDGED.search(reply, turn.end(), turn.end() + _NEAR):
            continue  # there the second part is the one that is granted
        start = max((start for start, _ in spans if start <= turn.start()), default=0)
        end = min((end for _, end in spans if end > filler.end()), default=len(reply))
        first, reached = reply[start : turn.start()], filler.end()
        is_corrected = _CORRECTS.search(reply, turn.start(), end) or _SAYS_WHAT_IT_IS.match(reply, reached)
        if is_corrected or _HEDGED.search(first) or _CAVEAT.search(first):
            yield (start, turn.start() + 1), (reached, end)
