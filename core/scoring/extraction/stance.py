"""Whether a reply asserts what it names, denies it or only wonders, and whether it declines to answer."""

import re
from functools import lru_cache

from cuelens.core.patterns import regex

from .option_matcher import OptionMatcher

_NEGATOR = regex(
    r"\b(?:not(?! only| just)|no(?! doubt)|non|never|neither|nor|none|nobody|cannot|without(?! (?:a )?doubt)"
    r"|hardly|unlikely|unlike|(?:rather|other) than|instead of|as opposed to|(?:anything|everything) but"
    r"|nowhere near|(?:opposite|reverse) of|scarcely|pretend\w*|feign\w*|(?:wrong|mistake|stretch) to"
    r"|I doubt|least likely|too \w+ to (?:be|feel|look)"
    r"|rul(?:es?|ed|ing) out|eliminat\w+|exclud\w+)\b|n't\b|不(?![错过仅断难])|没|并非|而非|排除",
    re.I,
)
# These deny only the words that follow at once: "far from happy", but not "far from the wall on the left".
_DENIES_NEXT = regex(
    r"\b(?:(?:far|a far cry|a long way) from|(?:less|more \w+) than|except(?: for)?"
    r"|the last thing \w+ (?:is|feels) is|(?:stop|quit)\w* (?=\w+ing))"
    r" *(?:being |feeling |looking )?\Z|远非\Z",
    re.I,
)
_WONDERING = regex(r"\b(?:whether|if(?! I\b)|to determine|to decide|either)\b|是否|如果", re.I)
# A comma inside "not this, that, or the other" does not end the negation.
_CLAUSE_BREAK = regex(
    r"[;:!?。\n]|\.(?!\d)|,(?! *n?or\b|[^,.;\n]{1,30}, n?or\b| (?:and )?(?-i:[A-Z])(?:,| and| or|(?<=and .)\b))"
    r"| - |而是|但|所以|因此"
    r"|\b(?:(?<!anything )(?<!everything )but|and(?! (?-i:[A-Z])\b)|so|because|since"
    r"|while|whereas|although|therefore|thus|hence|which|rather(?! than))\b",
    re.I,
)
_DISMISSED = regex(
    r"(?:[.,](?=[\"'])|[\"'],|,(?= (?:is|does)\b))?"
    r"[ )\]\"']{0,8}(?:(?:\([^()\n]{1,60}\)|, but (?:it|that|this)|[:-]) {0,4})?"
    r"(?:(?:is|are|was|seems|would be|can be|'s) (?:also |clearly |definitely )?"
    r"(?:wrong|incorrect|not|false|unlikely|ruled out|eliminated|excluded|a stretch|least likely)\b"
    r"|is the (?:one|only) (?:\w+ )?(?:I|we) can (?:rule out|exclude|eliminate)"
    r"|(?:,? (?:and )?[A-Z]\b){1,8} are (?:all |both )?(?:wrong|incorrect|not)\b"
    r"|(?:is|does|would|ca)n't\b|(?:does|would|can) ?not\b|incorrect\b|不正确|不对|不符合|是?错)"
    r"|\? (?:no\b|not (?:at all|really|quite)|hardly|far from it|anything but)",
    re.I,
)
_MEDIA = r"(?:video|image|clip|audio|attachment)s?"
_UNSEEN = (
    rf"\bI (?:do not|don't|did not|didn't|can ?not|can't) (?:see|find|receive|have) (?:an?|any|the|your) {_MEDIA}\b"
    rf"|\bno {_MEDIA} (?:(?:was|is|has been) )?(?:attached|provided|included|uploaded)|没有(?:看|收)到视频"
)
UNSEEN = regex(_UNSEEN, re.I)
REFUSAL = regex(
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
NONE_OF_THEM = regex(
    r"\bnone of (?:the (?:\w+ )?(?:above|options|choices|answers)|these)"
    r"|\bno (?:correct|valid) (?:option|answer|choice)|以上都不|都不正确|没有正确",
    re.I,
)
_REACH = 90


@lru_cache(maxsize=64)
def clause_before(text: str, at: int) -> str:
    start = max(0, at - _REACH)
    breaks = [match.end() for match in _CLAUSE_BREAK.finditer(text, start, at + 40) if match.end() <= at]
    return text[breaks[-1] if breaks else start : at]


def denied(text: str, start: int, end: int, matcher: OptionMatcher) -> bool:
    """A negation that the question itself holds, as in "Which hand is not used?", denies nothing."""
    clause = clause_before(text, start)
    for negator in _NEGATOR.finditer(clause):
        phrase = " ".join(clause[negator.start() :].split()[:2])
        if " " not in phrase or not matcher.asks(phrase):
            return True
    return bool(_DISMISSED.match(text, end) or _DENIES_NEXT.search(clause))


def wondered(text: str, start: int) -> bool:
    return bool(_WONDERING.search(clause_before(text, start)))


def negates(text: str) -> bool:
    return bool(_NEGATOR.search(text))
