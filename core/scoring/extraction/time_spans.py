"""Reads the span of time that a reply gives: an announced one, or else its first, as grounding benchmarks do.

Times are seconds, milliseconds, m:ss, h:mm:ss or words such as "1 minute 5 seconds". A span of frames, a span that the
reply denies, and the length of the whole video are passed over.
"""

import re
from collections.abc import Iterator

from cuelens.core.scoring.counts import asks_for_a_count
from cuelens.core.text import format_number, format_span, parse_time

from .announcements import ANNOUNCED, announced_places, no_answer, readable_text
from .option_matcher import OptionMatcher
from .results import Mention, Reading

_AMOUNT = r"\d{1,9}(?:\.\d{1,20})?(?:e-\d\d?)?"
_MINUTES = r"(?:min(?:ute)?s?\b|m(?![a-z])|分钟?)"
_SECONDS = r"(?:sec(?:ond)?s?\b|s\b|秒)"
_MILLISECONDS = r"(?:m(?:illi)?s(?:ec(?:ond)?s?)?\b|毫秒)"
_TIME = (
    rf"(?<![\d.:])(?:\d{{1,3}}(?::\d\d){{1,2}}(?:\.\d{{1,6}}|,\d{{3}})?(?: ?{_SECONDS})?"
    rf"|{_AMOUNT}(?: ?{_MILLISECONDS}|[ -]?{_MINUTES}(?:,? ?(?:and )?{_AMOUNT} ?{_SECONDS})?"
    rf"|(?:st|nd|rd|th)?[ -]?{_SECONDS})?)"
    r"(?![:.]?\d)"
)
_ROUGHLY = r"(?:(?:about|around|approximately|roughly|the|second) ){0,2}"
_TO = r"(?:-{1,2}>?|~|→|to|until|till|through|至|到|から|bis|à|hasta)"
_START = r"(?:\b(?:start|begin)\w*(?: time)?|开始(?:时间)?)"
_END = r"(?:\b(?:end|stop|finish)\w*(?: time)?|\buntil|结束(?:时间)?)"
_FORMS = (
    rf"({_TIME})(?: mark)?[\]>)\"' ]{{0,16}}{_TO}(?: ?<[a-z_]{{1,12}}>)?[\[<(\"' ]{{0,4}}{_ROUGHLY}({_TIME})",
    rf"\b(?:between|entre|zwischen|tra|tussen) {_ROUGHLY}({_TIME})(?: mark)? (?:and|et|y|und|e|en) {_ROUGHLY}({_TIME})",
    rf"{_START}[^\d\n]{{0,24}}({_TIME})[^\d]{{0,80}}?{_END}[^\d\n]{{0,24}}({_TIME})",
    rf"[\[({{]\s*[\"']?(-?{_TIME})[\"']?\s*[,; ]\s*[\"']?({_TIME})[\"']?\s*(?:,\s*-?[\d.e-]+\s*)?[\])}}]",
    rf"<({_TIME})>\s*<({_TIME})>",
    rf"\A\s*({_TIME})\s*[,; ]\s*({_TIME})[\s.]*\Z",
)
_SPAN = re.compile("|".join(_FORMS), re.I)
_PARTS = re.compile(rf"({_AMOUNT})(?:st|nd|rd|th)?[ -]?({_MINUTES})?", re.I)
_PASSED_OVER = re.compile(
    r"(?:\bframes?|\bnot|n't|\brather than|\b(?:video|clip) (?:lasts|spans|runs|ranges|goes|covers|is))"
    r"(?: (?:happen|occur|from|at|in))* ?\Z",
    re.I,
)
_OTHER_UNIT = re.compile(r" ?(?:%|(?:fps|frames?|people|persons?|times|years?|steps?)\b)", re.I)
_WHOLE_CLIP = re.compile(r"0[0:.]*(?![\d:.])\D{1,8}[\d:.]+ ?[a-z]{0,7} (?:video|clip)\b", re.I)  # "the 0-60s video"
_WITH_DECIMAL_COMMAS = re.compile(rf"(?<![\d,.:])\d+(?:,\d\d?)?(?: ?s)? ?{_TO} ?\d+(?:,\d\d?)?(?![\d.:]| ?{_TO})", re.I)
_MOMENT = re.compile(_TIME, re.I)
_IN_MILLISECONDS = re.compile(rf"({_AMOUNT}) ?{_MILLISECONDS}", re.I)
_ASKS_FOR_A_MOMENT = re.compile(
    r"\A\W*(?:when (?:do|does|did|is|are|was|were|has|will|in the)|at wh\w+ (?:time|second|point|moment))\b|何时"
    r"|\b(?:what|which|the) timestamp\b(?! \d)",
    re.I,
)
_NEAR = 60  # the most characters between a cue and its span


def read_span(reply: str, matcher: OptionMatcher) -> Reading:
    """Returns the span that a reply settles on, in seconds, as the reading's key."""
    text = readable_text(reply, matcher)
    if "," in text:
        text = _WITH_DECIMAL_COMMAS.sub(lambda span: span[0].replace(",", "."), text)
    spans = [span for span in _mentioned_spans(text) if not _WHOLE_CLIP.match(text, span.start)]
    if not spans:
        return no_answer(reply, text, "the reply gives no start and end")
    for place in announced_places(text):
        if span := next((span for span in spans if place < span.end and span.start < place + _NEAR), None):
            return Reading(span.key, ANNOUNCED, (span.start, span.end))
    first = spans[0]
    return Reading(first.key, "its first span" if spans[1:] else "its only span", (first.start, first.end))


def read_moment(text: str, question: str) -> Reading | None:
    """Returns in seconds the one time in a reply's `readable_text`, if it is all of that or is asked for."""
    asks_when = _ASKS_FOR_A_MOMENT.search(question) is not None
    if not (asks_when or ":" in text):
        return None
    times = [
        Mention(format_number(seconds), *match.span())
        for match in _MOMENT.finditer(text)
        if (":" in match[0] or (asks_when and not re.fullmatch(_AMOUNT, match[0])))
        and not _PASSED_OVER.search(text, max(0, match.start() - 40), match.start())
        and (seconds := _seconds(match[0])) is not None
    ]
    if not times or asks_for_a_count(question):
        return None
    rest = text[: times[0].start] + text[times[0].end :]
    is_the_length = "how long" in question.lower() and not re.search(r"\d|\bat\b", rest, re.I)
    if not (asks_when or is_the_length) and any(map(str.isalnum, rest)):
        return None
    spans = list(_mentioned_spans(text))
    alone = [time for time in times if not any(span.start <= time.start < span.end for span in spans)]
    for place in announced_places(text):
        if time := next((time for time in alone if place <= time.start < place + _NEAR), None):
            return Reading(time.key, ANNOUNCED, (time.start, time.end))
    if len(alone) < len(times) or len({time.key for time in times}) > 1:
        return Reading(None, "the reply gives several times")
    return Reading(times[0].key, "its only time", (times[0].start, times[0].end))


def _mentioned_spans(text: str) -> Iterator[Mention]:
    for match in _SPAN.finditer(text):
        if _PASSED_OVER.search(text, max(0, match.start() - 40), match.start()) or _OTHER_UNIT.match(text, match.end()):
            continue
        first, last = filter(None, match.groups())
        start, end = _seconds(first), _seconds(last)
        if start is None or end is None:
            continue
        if re.fullmatch(_AMOUNT, first) and re.fullmatch(rf"{_AMOUNT}[ -]?{_MINUTES}", last, re.I):  # "1 to 2 minutes"
            start *= 60
        if re.fullmatch(_AMOUNT, first) and _IN_MILLISECONDS.fullmatch(last):
            start /= 1000
        yield Mention(format_span(*sorted((start, end))), *match.span())


def _seconds(written: str) -> float | None:
    if written.startswith("-"):  # a model that predicts a centre and a width may start before the clip does
        return 0.0
    if milliseconds := _IN_MILLISECONDS.fullmatch(written):
        return float(milliseconds[1]) / 1000
    if ":" in written:
        return parse_time(written.lower().removesuffix("秒"))
    return sum(float(amount) * (60 if is_minutes else 1) for amount, is_minutes in _PARTS.findall(written))
