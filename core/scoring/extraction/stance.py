"""Decides what stance a reply takes towards an option that it names.

A mention may be asserted, denied, only wondered about, conceded, held up for comparison, or provisional. The patterns
for a reply that declines to answer are here too.
"""

import re
from functools import lru_cache

from .keywords import PhraseFinder, keyword_group
from .languages import WORDS
from .option_matcher import CAPITAL, OptionMatcher

_NEGATOR = re.compile(
    r"\b(?:not(?! only| just)|no(?! doubt)|non|never|neither|nor|none|nobody|cannot|without(?! (?:a )?doubt)"
    r"|hardly|unlikely|unlike|(?:rather|other) than|instead of|as opposed to|(?:anything|everything) but"
    r"|nowhere near|(?:opposite|reverse) of|scarcely|pretend\w*|feign\w*|(?:wrong|mistake|stretch) to"
    r"|I doubt|least likely|too \w+ to (?:be|feel|look)"
    r"|rul(?:es?|ed|ing) out|eliminat\w+|exclud\w+)\b|n't\b|不(?![错过仅断难])|没|并非|而非|排除"
    r"|\b(?:nicht|keine?[nrs]?|weder|(?<!faux )pas|não|niet|nie|inte|ikke|не|δεν)\b",
    re.I,
)
# These deny only the words that follow at once: "far from happy", but not "far from the wall on the left".
_DENIES_NEXT = re.compile(
    r"\b(?:(?:far|a far cry|a long way) from|(?:less|more \w+) than|except(?: for)?"
    r"|the last thing \w+ (?:is|feels) is|(?:stop|quit)\w* (?=\w+ing))"
    r" *(?:being |feeling |looking )?\Z|远非\Z",
    re.I,
)
_WRONG_ANSWER = re.compile(rf"\b(?:{WORDS.wrong} {WORDS.answer}|{WORDS.answer} {WORDS.wrong}) ?:[ (]*\Z", re.I)
_WONDERING = re.compile(r"\b(?:whether|if(?! I\b)|to determine|to decide|either|wenn|ob|если)\b|是否|如果", re.I)
# A comma inside "not this, that, or the other" does not end the negation.
_CLAUSE_BREAK = re.compile(
    rf"[;:!?。\n]|\.(?!\d)|,(?! *n?or\b|[^,.;\n]{{1,30}}, n?or\b| (?:and )?(?-i:{CAPITAL})(?:,| and| or|(?<=and .)\b))"
    r"| - |而是|但|所以|因此"
    rf"|\b(?:(?<!anything )(?<!everything )but|and(?! (?-i:{CAPITAL})\b)|so|because|since"
    r"|while|whereas|although|therefore|thus|hence|which|rather(?! than)"
    r"|sondern|aber|mais|sino|pero|mas|maar)\b",
    re.I,
)
# After a mention: words that reject it, as in "B is wrong".
_DISMISSED = re.compile(
    r"(?:[.,](?=[\"'])|[\"'],|,(?= (?:is|does)\b))?"
    r"[ )\]\"']{0,8}(?:(?:\([^()\n]{1,60}\)|, but (?:it|that|this)|[:-]) {0,4})?"
    r"(?:(?:is|are|was|seems|would be|can be|'s) (?:also |clearly |definitely )?"
    r"(?:wrong|incorrect|not|false|unlikely|ruled out|eliminated|excluded|a stretch|least likely)\b"
    r"|is the (?:one|only) (?:\w+ )?(?:I|we) can (?:rule out|exclude|eliminate)"
    rf"|(?:,? (?:and )?{CAPITAL}\b){{1,8}} are (?:all |both )?(?:wrong|incorrect|not)\b"
    r"|(?:is|does|would|ca)n't\b|(?:does|would|can) ?not\b|incorrect\b|不正确|不对|不符合|是?错)"
    r"|\? (?:no\b|not (?:at all|really|quite)|hardly|far from it|anything but)"
    rf"|[ )\]\"'»』]{{0,8}}(?:(?:(?:{WORDS.is_}|-) )?{WORDS.wrong}\b"
    rf"|(?!is ){WORDS.is_} {WORDS.not_}\b|{WORDS.not_} {WORDS.is_}\b"
    r"|n'est\b|değil|では(?:な|あり)|じゃな|[はが](?:間違|誤|不正解|不適切|違|正しく(?:な|あり)|(?:正解|適切)では))",
    re.I,
)
_MEDIA = r"(?:video|image|clip|audio|attachment)s?"
_UNSEEN = (
    rf"\bI (?:do not|don't|did not|didn't|can ?not|can't) (?:see|find|receive|have) (?:an?|any|the|your) {_MEDIA}\b"
    rf"|\bno {_MEDIA} (?:(?:was|is|has been) )?(?:attached|provided|included|uploaded)|没有(?:看|收)到视频"
)
# The model says that it got no video.
UNSEEN = re.compile(_UNSEEN, re.I)
REFUSAL = PhraseFinder(
    rf"{_UNSEEN}"
    r"|\b(?:can ?not|can't|could ?n[o']t|unable to|not able to|impossible to|not possible to|no way to|won't"
    r"|(?:difficult|hard) to)\s{1,3}(?:be )?(?:\w+ly )?"
    r"(?:tell|determin|answer|say|assist|help|provide|identif|view|watch|access|process|analy[sz]|comply|choose"
    r"|see (?:the|any|this) (?:video|image|clip))\w*"
    r"|\bI (?:do not|don't) (?:know|have (?:enough|access|the ability))|\bI(?:'m| am) (?:not sure|unsure)"
    r"|\bI (?:must |have to )?(?:decline|refuse) to|\bnot determinable"
    r"|\b(?:not enough|insufficient|not (?:provide|contain|give) (?:enough|sufficient)) "
    r"(?:\w+ )?(?:information|context)"
    r"|(?:无法|不能|难以)(?:准确|直接)?(?:确定|判断|回答|提供|识别|查看|观看|得知)|信息不足|我不知道|我不确定",
    re.I,
)
NONE_OF_THEM = PhraseFinder(
    r"\bnone of (?:the (?:\w+ )?(?:above|options|choices|answers)|these)"
    r"|\bno (?:correct|valid) (?:option|answer|choice)|以上都不|都不正确|没有正确",
    re.I,
)
_CLAUSE_REACH = 90  # characters before a mention in which a negation is looked for

# The patterns from here on are for concessions: what a reply grants on its way to saying something else.
_SEEMS = r"(?:seem|look|appear|sound)"
_TURN = r"\b(?:but|however|yet|actually|really|in fact|in reality|on closer)\b|但|其实|实际上|然而"
_TURNS = re.compile(_TURN, re.I)
_IMPRESSION = re.compile(
    r"\b(?:at (?:first|a) (?:glance|sight|look)|on the surface|superficially|tempting to"
    rf"|(?:at first|initially),? (?:\w+ ){{0,2}}(?:{_SEEMS}|thought)\w*|(?:may|might) (?:\w+ )?{_SEEMS}"
    r"|(?:one|you|some|many)(?: \w+)? (?:might|may|could|would) (?:think|say|assume|expect|argue|guess))\b"
    r"|乍一?看|看似|表面上",
    re.I,
)
_IMPRESSION_AFTER = re.compile(r"[^,.;\n]{0,20}? (?:at first (?:glance|sight)|on the surface)\b", re.I)
_GRANTED_LOOK = re.compile(
    rf"\b(?:while|(?:al)?though) (?:\w+ ){{1,3}}(?:(?:may|might|could) (?:\w+ )?{_SEEMS}|tempting)[^,]*\Z", re.I
)
_ALSO_POSSIBLE = re.compile(r"\)? is also (?:possible|plausible)\b")
_GRANTED = re.compile(
    r"(?:\b(?:although|even though|even if|despite|admittedly)\b|^\W*(?:while|though)\b|虽然|尽管)[^,]*\Z", re.I
)
_UNREAL = re.compile(
    r"\b(?:(?:tr(?:y|ies|ied|ying)|wants?|supposed|ought) to (?:look|seem|appear|sound|be|feel)|used to (?:be|feel)"
    r"|I wish|(?:you|one)(?:'d| would| might) (?:expect|think))\b[^,]*\Z"
    r"|\bif (?!I\b)[^,]*\b(?:were|had)\b[^,]*, (?:\w+ ){1,3}would\b",
    re.I,
)
_OPPOSED = re.compile(
    r",? (?:yet (?:s?he|they)\b|(?:but (?:s?he|they)|(?:while|whereas) (?:s?he|they|the \w+))"
    r" (?:is|are|looks?|feels?) \w+[.!])"
    r"|\? I (?:don't think|doubt)",
    re.I,
)
_EARLY = re.compile(
    r"\b(?:at first|initially|(?:at|in) the (?:start|beginning)|(?:starts?|begins?) (?:out|off)|earlier)\b|起初|一开始",
    re.I,
)
_ASKS_OF_THE_START = re.compile(r"\b(?:first|initial\w*|start\w*|begin\w*|earlier|before)\b|起初|开始", re.I)
_ASKS_OF_THE_END = re.compile(r"\b(?:(?:at|by|in) the end|finally|eventually)\b|最后|结尾", re.I)
_TAKEN_BACK = re.compile(
    r"\b(?:(?:but|however|yet),? (?:[\w']+ ){0,3}(?:actually|really|in fact|underneath|deep down)|in reality|turns out"
    r"|(?:that|this|it)(?:'s| is| was) (?:just |only )?(?:an act|a mask|misleading))\b|其实|实际上",
    re.I,
)
_LATER = re.compile(
    r"\b(?:by the end|in the end|eventually|(?:then|later) (?:\w+ )?(?:becomes|switches|grows))\b|后来", re.I
)
_MOVES_ON = re.compile(r"\b(?:then|later|finally|eventually|ends?|becomes?)\b|后", re.I)
_HOLDS = re.compile(r"\b(?:throughout|keeps|continues|(?:stays|remains) (?:so|that way)|confirm\w*)\b", re.I)
_THEN = re.compile(r",? (?:and |but )?then\b")
_COMPARED = re.compile(
    r"\b(?:than|compared (?:to|with)|in contrast (?:to|with)|(?:confus|mistak)\w+ (?:\w+ )?(?:for|with)"
    r"|too \w+ (?:for|to be))"
    r" +(?:(?:that|those) of |if |when |for |in )?(?:(?:an?|the|someone|somebody|being|who|is|was|were|s?he|they|it"
    r"|person|people|mere|simple|just|option|choice) +){0,4}\(?\Z",
    re.I,
)
_WEIGHED = re.compile(r"(?:^|[.!?\n])\W*(?:between|comparing)\b(?:[^,.:\n]*\band\b)?[^,.:\n]{0,20}\Z", re.I)
_EXPLAINED = re.compile(
    r"[\"']?(?:(?: \w+)?,? (?:by contrast|in contrast|on the other hand),?)?"
    r"(?: (?:means|refers to|is when|involves|requires|implies|(?:usually|typically|generally) \w+s)"
    r"|(?: (?!(?:and|but|so|I|which|that)\b)\w+)? would"
    r"(?! (?:\w+ly )?(?:be|seem to be) (?:the |my |most |correct|right|best)| (?:best|fit|match|describe)))\b",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?;。\n]")
_CLAUSE_END = re.compile(r",(?! at first\.)|[.!?;。\n]|\b(?:but|and|then)\b|\Z")
_REACH = 120  # characters around a mention in which its stance is looked for

# The words without which each of the checks below fails. A pattern that can make a check pass must be in its group.
DENIAL_WORDS = keyword_group(_NEGATOR, _DISMISSED, _DENIES_NEXT, _WRONG_ANSWER)
WONDERING_WORDS = keyword_group(_WONDERING)
CONCESSION_WORDS = keyword_group(_GRANTED_LOOK, _ALSO_POSSIBLE, _IMPRESSION, _IMPRESSION_AFTER, _EARLY)
CONTRAST_WORDS = keyword_group(_COMPARED, _WEIGHED, _EXPLAINED)
PROVISO_WORDS = CONCESSION_WORDS | keyword_group(_GRANTED, _UNREAL, _OPPOSED, _TAKEN_BACK, _THEN, _LATER)
REFUSAL_WORDS = keyword_group(REFUSAL, NONE_OF_THEM)


@lru_cache(maxsize=64)
def clause_before(text: str, position: int) -> str:
    """Returns the text from the start of the clause up to this position."""
    start = max(0, position - _CLAUSE_REACH)
    breaks = [match.end() for match in _CLAUSE_BREAK.finditer(text, start, position + 40) if match.end() <= position]
    return text[breaks[-1] if breaks else start : position]


def is_denied(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """Returns whether the reply negates the mention from `start` to `end`.

    A negation that the question itself holds, as in "Which hand is not used?", denies nothing.

    Example [mood]: "He is not sad, he is angry." -> angry
    """
    clause = clause_before(text, start)
    for negator in _NEGATOR.finditer(clause):
        phrase = " ".join(clause[negator.start() :].split()[:2])
        if " " not in phrase or not matcher.asks(phrase):
            return True
    is_listed_as_wrong = (
        _WRONG_ANSWER.search(text, max(0, start - 40), start) if ":" in text[start - 4 : start] else None
    )
    return is_dismissed(text, end) or bool(_DENIES_NEXT.search(clause) or is_listed_as_wrong)


def is_dismissed(text: str, end: int) -> bool:
    """Returns whether the words after a mention reject it, as in "B is wrong"."""
    return bool(_DISMISSED.match(text, end))


def is_wondered(text: str, start: int) -> bool:
    """Returns whether the mention at this position is only something that the reply wonders about.

    Example [mood]: "I looked at whether he is sad. He is happy." -> happy
    """
    return bool(_WONDERING.search(clause_before(text, start)))


def negates(text: str) -> bool:
    """Returns whether the text holds any negation."""
    return bool(_NEGATOR.search(text))


def is_conceded(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """Returns whether the reply itself sets this mention aside, as a first impression or an earlier state.

    Example [mood]: "He may look sad, but he is happy." -> happy
    """
    lead = _lead(text, start)
    if _GRANTED_LOOK.search(lead) or _ALSO_POSSIBLE.match(text, end):
        return True
    if matcher.asks_like(_ASKS_OF_THE_START):
        return False
    if _is_impression(text, lead, end):
        return bool(_TURNS.search(text, end, end + _REACH))
    return matcher.asks_like(_ASKS_OF_THE_END) and _is_early(text, lead, end)


def is_contrasted(text: str, start: int, end: int) -> bool:
    """Returns whether this mention is only held up for comparison.

    Example [mood]: "He is angry, and louder than someone happy." -> angry
    """
    before = text[max(0, start - _REACH) : start]
    return bool(_COMPARED.search(before) or _WEIGHED.search(before) or _EXPLAINED.match(text, end))


def is_provisional(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """Returns whether this mention is too lightly held to be the answer. It still stands against any other option.

    Example [mood]: "He tries to look happy." -> no answer
    """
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


def _lead(text: str, position: int) -> str:
    """Returns the words before a position, back to the start of the sentence or to its last "but"."""
    sentence = _SENTENCE_END.split(text[max(0, position - _REACH) : position])[-1]
    return _TURNS.split(sentence)[-1]


def _is_impression(text: str, lead: str, end: int) -> bool:
    return bool(_IMPRESSION.search(lead) or _IMPRESSION_AFTER.match(text, end))


def _is_early(text: str, lead: str, end: int) -> bool:
    """Returns whether the clause is about the start of the clip, as with "at first"."""
    rest = text[end : _clause_end(text, end)]
    return not _ASKS_OF_THE_END.search(rest) and bool(_EARLY.search(_MOVES_ON.split(lead)[-1] + " " + rest))


def _clause_end(text: str, position: int) -> int:
    match = _CLAUSE_END.search(text, position, position + _REACH)
    return match.start() if match else position
