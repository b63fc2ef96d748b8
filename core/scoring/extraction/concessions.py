"""What a reply grants, or takes for a first impression, on the way to saying something else."""

import re

from cuelens.core.patterns import regex

from .option_matcher import OptionMatcher

_SEEMS = r"(?:seem|look|appear|sound)"
_TURN = r"\b(?:but|however|yet|actually|really|in fact|in reality|on closer)\b|但|其实|实际上|然而"
_TURNS = regex(_TURN, re.I)
_IMPRESSION = regex(
    r"\b(?:at (?:first|a) (?:glance|sight|look)|on the surface|superficially|tempting to"
    rf"|(?:at first|initially),? (?:\w+ ){{0,2}}(?:{_SEEMS}|thought)\w*|(?:may|might) (?:\w+ )?{_SEEMS}"
    r"|(?:one|you|some|many)(?: \w+)? (?:might|may|could|would) (?:think|say|assume|expect|argue|guess))\b"
    r"|乍一?看|看似|表面上",
    re.I,
)
_IMPRESSION_AFTER = regex(r"[^,.;\n]{0,20}? (?:at first (?:glance|sight)|on the surface)\b", re.I)
_GRANTED_LOOK = regex(
    rf"\b(?:while|(?:al)?though) (?:\w+ ){{1,3}}(?:(?:may|might|could) (?:\w+ )?{_SEEMS}|tempting)[^,]*\Z", re.I
)
_ALSO_POSSIBLE = regex(r"\)? is also (?:possible|plausible)\b")
_GRANTED = regex(
    r"(?:\b(?:although|even though|even if|despite|admittedly)\b|^\W*(?:while|though)\b|虽然|尽管)[^,]*\Z", re.I
)
_UNREAL = regex(
    r"\b(?:(?:tr(?:y|ies|ied|ying)|wants?|supposed|ought) to (?:look|seem|appear|sound|be|feel)|used to (?:be|feel)"
    r"|I wish|(?:you|one)(?:'d| would| might) (?:expect|think))\b[^,]*\Z"
    r"|\bif (?!I\b)[^,]*\b(?:were|had)\b[^,]*, (?:\w+ ){1,3}would\b",
    re.I,
)
_OPPOSED = regex(
    r",? (?:yet (?:s?he|they)\b|(?:but (?:s?he|they)|(?:while|whereas) (?:s?he|they|the \w+))"
    r" (?:is|are|looks?|feels?) \w+[.!])"
    r"|\? I (?:don't think|doubt)",
    re.I,
)
_EARLY = regex(
    r"\b(?:at first|initially|(?:at|in) the (?:start|beginning)|(?:starts?|begins?) (?:out|off)|earlier)\b|起初|一开始",
    re.I,
)
_ASKS_OF_THE_START = regex(r"\b(?:first|initial\w*|start\w*|begin\w*|earlier|before)\b|起初|开始", re.I)
_ASKS_OF_THE_END = regex(r"\b(?:(?:at|by|in) the end|finally|eventually)\b|最后|结尾", re.I)
_TAKEN_BACK = regex(
    r"\b(?:(?:but|however|yet),? (?:[\w']+ ){0,3}(?:actually|really|in fact|underneath|deep down)|in reality|turns out"
    r"|(?:that|this|it)(?:'s| is| was) (?:just |only )?(?:an act|a mask|misleading))\b|其实|实际上",
    re.I,
)
_LATER = regex(
    r"\b(?:by the end|in the end|eventually|(?:then|later) (?:\w+ )?(?:becomes|switches|grows))\b|后来", re.I
)
_MOVES_ON = regex(r"\b(?:then|later|finally|eventually|ends?|becomes?)\b|后", re.I)
_HOLDS = regex(r"\b(?:throughout|keeps|continues|(?:stays|remains) (?:so|that way)|confirm\w*)\b", re.I)
_THEN = regex(r",? (?:and |but )?then\b")
_COMPARED = regex(
    r"\b(?:than|compared (?:to|with)|in contrast (?:to|with)|(?:confus|mistak)\w+ (?:\w+ )?(?:for|with)"
    r"|too \w+ (?:for|to be))"
    r" +(?:(?:that|those) of |if |when |for |in )?(?:(?:an?|the|someone|somebody|being|who|is|was|were|s?he|they|it"
    r"|person|people|mere|simple|just|option|choice) +){0,4}\(?\Z",
    re.I,
)
_WEIGHED = regex(r"(?:^|[.!?\n])\W*(?:between|comparing)\b(?:[^,.:\n]*\band\b)?[^,.:\n]{0,20}\Z", re.I)
_EXPLAINED = regex(
    r"[\"']?(?:(?: \w+)?,? (?:by contrast|in contrast|on the other hand),?)?"
    r"(?: (?:means|refers to|is when|involves|requires|implies|(?:usually|typically|generally) \w+s)"
    r"|(?: (?!(?:and|but|so|I|which|that)\b)\w+)? would"
    r"(?! (?:\w+ly )?(?:be|seem to be) (?:the |my |most |correct|right|best)| (?:best|fit|match|describe)))\b",
    re.I,
)
_SENTENCE_END = regex(r"[.!?;。\n]")
_CLAUSE_END = regex(r",(?! at first\.)|[.!?;。\n]|\b(?:but|and|then)\b|\Z")
_REACH = 120


def conceded(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """Whether the reply itself sets this aside, as "It may look sad, but ..." does."""
    lead = _lead(text, start)
    if _GRANTED_LOOK.search(lead) or _ALSO_POSSIBLE.match(text, end):
        return True
    if matcher.asks_like(_ASKS_OF_THE_START):
        return False
    if _is_impression(text, lead, end):
        return bool(_TURNS.search(text, end, end + _REACH))
    return matcher.asks_like(_ASKS_OF_THE_END) and _is_early(text, lead, end)


def contrasted(text: str, start: int, end: int) -> bool:
    """Whether this is only held up for comparison, as in "louder than someone calm" or "Walking would be slower"."""
    before = text[max(0, start - _REACH) : start]
    return bool(_COMPARED.search(before) or _WEIGHED.search(before) or _EXPLAINED.match(text, end))


def provisional(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """Whether this is too lightly held to be the answer, though it still stands against any other."""
    lead = _lead(text, start)
    if _GRANTED.search(lead) or _UNREAL.search(lead):
        return True
    if _OPPOSED.match(text, end) or _TAKEN_BACK.search(text, end, end + _REACH):
        return True
    if matcher.asks_like(_ASKS_OF_THE_START):
        return False
    if _is_impression(text, lead, end) or _is_early(text, lead, end):
        return not _HOLDS.search(text, start, end + _REACH)
    if _THEN.match(text, end) and matcher.asks_like(_ASKS_OF_THE_END):
        return True
    return bool(_LATER.search(text, _clause_end(text, end), end + _REACH))


def _lead(text: str, at: int) -> str:
    """The words that lead up to a place, since the sentence began or last turned."""
    sentence = _SENTENCE_END.split(text[max(0, at - _REACH) : at])[-1]
    return _TURNS.split(sentence)[-1]


def _is_impression(text: str, lead: str, end: int) -> bool:
    return bool(_IMPRESSION.search(lead) or _IMPRESSION_AFTER.match(text, end))


def _is_early(text: str, lead: str, end: int) -> bool:
    rest = text[end : _clause_end(text, end)]
    return not _ASKS_OF_THE_END.search(rest) and bool(_EARLY.search(_MOVES_ON.split(lead)[-1] + " " + rest))


def _clause_end(text: str, at: int) -> int:
    match = _CLAUSE_END.search(text, at, at + _REACH)
    return match.start() if match else at
