"""Takes polite phrases such as "Happy to help" out of a reply, because their words may also be an option's."""

import re

from cuelens.core.text import fold_text

from .cleaning import blank
from .option_matcher import OptionMatcher

_FEELING = r"(?:happy|glad|pleased|delighted|excited|surprised|sad|afraid|confused|curious|worried|disappointed)"
_SERVE = r"(?:help|assist|answer|explain|clarify|elaborate|analy[sz]e|describe|take a look)"
_I_CAN = (
    rf"I(?: can| will|'ll|'d| would|'m| am)(?: \w+){{0,4}}? (?:{_SERVE}|do (?:that|this|so))\b"
    r"|I(?: can| have|'ve)? (?:see|seen|saw|view(?:ed)?|watch(?:ed)?|received) (?:the|your|this) (?:video|clip|image)"
    r"|I understand (?:the|your) (?:question|task)|let me\b|let's\b|(?:\w+ ){1,3}question[.!]"
    rf"|{_FEELING} to {_SERVE}[.!]"
)
_MODELS_FEELING = rf"I(?:'m| am|'d be| would be|'ll be| was) (?:(?:so|very|quite|a bit|more than|\w+ly) )?{_FEELING}\b"
_OPENER = (
    rf"(?:always |more than )?{_FEELING} (?:to {_SERVE}|you asked)\b|sad to say\b"
    rf"|(?:yes|right)[,!]? +(?=(?:(?:of course|sure|certainly)[,.!] +)?(?:{_I_CAN}))"
    r"|no, (?=I (?:don't|do not|can't|cannot) (?:see|view|watch) (?:an?|any|the) (?:video|clip|image))"
    r"|no,? (?:problem|worries)\b|all right\b|right, (?=so\b)|you(?:'re| are) (?:\w+ly )?right\b"
    rf"|(?:(?:I )?hope you(?:'re| are)|don't be) {_FEELING}\b"
    r"|(?:good|great|interesting|nice) question\b|thanks?(?: you)? for (?:the|your|this|asking|sharing)\b"
    r"|(?:I apologi[sz]e|my apologies)(?= for (?:the|any|my)\b|, but\b)"
)
_COURTESY = re.compile(rf"\b{_MODELS_FEELING}|(?:\A|(?<=[.!,\n]))\s*+(?:{_OPENER})", re.I)
# A quick first search. Most replies match none of this, and then need no search for `_COURTESY`.
_HINT = re.compile(
    r"I[ ']|You|you|Let|let[ ']|Thank|thank|question[.!]|problem|worries|ight,|apolog|n't be"
    r"|to (?:help|assist|answer|say|explain|clarify|elaborate)"
)
_EDGE = 200  # characters that are searched at each end


def without_courtesies(text: str, matcher: OptionMatcher) -> str:
    """Returns the text with its polite phrases blanked. They open or close a reply, so only its ends are searched.

    Example [mood]: "Happy to help! He looks sad." -> sad
    """
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    edges = [(0, end)] if end - start < 2 * _EDGE else [(0, start + _EDGE), (end - _EDGE, end)]
    for edge in edges:
        for match in _COURTESY.finditer(text, *edge) if _HINT.search(text, *edge) else ():
            if not _quotes_an_option(match[0], matcher) and text[match.start() - 1 : match.start()] != '"':
                text = blank(text, *match.span())
    return text


def _quotes_an_option(phrase: str, matcher: OptionMatcher) -> bool:
    folded = fold_text(phrase)
    return " " in folded and any(folded in option for option in matcher.texts.values())
