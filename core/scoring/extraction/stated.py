"""Answers that a reply announces: after a cue such as "the answer is", or by opening with them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cuelens.core.patterns import regex

from .concessions import conceded
from .option_matcher import ends_clause
from .places import by_place
from .prose import in_sentence
from .reply import CleanedReply
from .results import Mention, Reading
from .stance import NONE_OF_THEM, clause_before, negates

STATED = "stated as the answer"

_IS = r"(?:is|(?:would|should|will|must|to|might|could) be|remains|becomes)\b"
_LABELS = r"[ \"']{0,6}(?:[:=]|- |(?=\n))"
_FITTING = (
    r"(?:correct|best|right|closest|appropriate|accurate|likely|plausible|suitable|reasonable|logical|fitting"
    r"|probable|final|my)"
)
_CUE = regex(
    r"\b(?:"
    rf"(?P<final>final {{1,4}})?(?:answer|{_FITTING} {{1,4}}(?:option|choice|guess|match|response|selection|letter))"
    rf"\b(?:{_LABELS}|[^.:\n]{{0,100}}?\b{_IS}|[^.:\n?]{{0,60}}\?[ \"']{{0,4}}{_IS}|(?= {{1,4}}\(?(?-i:[A-Z])\b))"
    r"|I(?: would| will|'d|'ll| must| have to)? (?:choose|chose|pick|select|go with|say|guess|lean towards?)\b"
    rf"|(?P<heading>(?:conclusion|choice|result|prediction|verdict|solution|selected option){_LABELS})"
    r")|(?P<boxed>\\boxed|<answer>|<conclusion>|<\|begin_of_box\|>)",
    re.I,
)
_CHINESE_CUE = regex(
    r"(?P<final>最终的?)?(?:答案|(?:正确|最佳|最合适)的?选[项择])(?: {0,4}(?:应该?|就)?[是为选:]|(?= {0,4}[A-Z\n]))"
    r"|(?:[我故应该]|所以|因此|^),?会?选择?",
    re.M,
)
_LABEL_CUE = regex(
    r"\b(?:label|intent(?:ion)?|emotion|sentiment|tone|style|act|behaviou?r|category|class(?:ification)?|type)\b"
    rf"(?:[ \"']{{0,6}}[:=]|[^.:,\n]{{0,40}}?\b{_IS})|\b(?:classif|label|categori)\w+ (?:\w+ ){{0,3}}as\b"
    r"|(?:标签|意图|情感|情绪)[是为:]",
    re.I,
)
_PRAISED = regex(
    r"(?<![\w'])([A-Z])(?:[)\"']?|[.:)] [^.\n,]{1,60}?|,? {1,3}[(\"'][^\n()]{1,60}?[)\"'],?) {0,4}"
    r"(?:(?:is|seems|would be|appears)(?: to be)? (?:the |my )?(?:only )?"
    rf"(?:most {_FITTING}|correct|best|right|closest|answer)\b(?! (?:only )?(?:if|hand|side))"
    r"|best (?:describes|fits|matches)|(?:fits|matches) best"
    r"|(?:选?项)?是?正确|(?:选?项)?最符合)"
)
_FILLER = regex(
    r"(?:[\s:=({\[\"',>•]|-(?!\d)|<(?=[A-Z]>)|\.{2,}|…|\\boxed|<\|begin_of_box\|>|选项"
    r"|(?:definitely|clearly|probably|most likely|likely|therefore|thus|actually|still|indeed|then|simply)\b"
    r"|(?:the +)?(?:option|choice|letter)\b)*+",
    re.I,
)
_NO_CUE_AFTER = regex(
    r"\b(?:to|least(?: likely)?|wrong|incorrect|cannot|can't|not(?: the| a)?|n't(?: the| a)?) +\Z", re.I
)
_CONDITION = regex(r"\b(?:if(?! I\b| forced)|unless|otherwise|at first|initially)\b[^.\n]*\Z|如果[^。\n]*\Z", re.I)
_STRAY_LETTER = regex(r"[A-Z](?=[ \"')\]}]*+(?:[.:\n]|\Z))")
_LETTER_IN_BRACKETS = regex(r"[ \"',]{0,6}(?:\((?:[Oo]ption )?([A-Z])\)|(?:which is )?option ([A-Z])\b)")
_JOINED = regex(r"[ \"']*+(?:,? *(?:or|and)\b|[,/&、或和])[ \"']*+(?:the |maybe |possibly )?", re.I)
_ENDS_LINE = regex(r"[ .\"')\]}]*+(?:\n|\Z)")
_FIELD = regex(r"\s*+[{\"' ]*+[^\W\d][\w ]{1,30}(?<!\d)[\"']?:")
_QUALIFIED = regex(r",? at first\b|: \d{1,3}%")
_MOST_CUES = 40


class AnswerCue(NamedTuple):
    """Sorts by how far it is trusted: a final answer, a plain one, one under a condition. Then by place."""

    rank: int
    at: int  # where its answer would start
    firm: bool = True  # whether a whole sentence may follow, or only the answer itself

    @property
    def final(self) -> bool:
        return self.rank == _FINAL


_CONDITIONAL, _HEADING, _PLAIN, _FINAL = range(4)


def cues_in(reply: CleanedReply) -> list[AnswerCue]:
    """Strongest first."""
    return sorted(_cues(reply), reverse=True)[:_MOST_CUES]


def after_cue(reply: CleanedReply, cues: list[AnswerCue]) -> Reading | None:
    """A letter or an option's words directly after a cue, or anywhere in the sentence of a final answer."""
    for cue in cues:
        reading = _answer_at(reply, cue.at, STATED)
        if reading and not cue.final and conceded(reply.text, cue.at, cue.at, reply.matcher):
            continue
        if reading and reading.span and (cue.rank != _HEADING or _stands_apart(reply, *reading.span)):
            return reading
        if cue.final and (reading := _no_option_at(reply, cue.at) or in_statement(reply, cue)):
            return reading
    return None


def in_statement(reply: CleanedReply, cue: AnswerCue) -> Reading | None:
    """The option that a sentence such as "The answer is that ..." settles on."""
    if not cue.firm or cue.at in reply.listed:
        return None
    reading = in_sentence(reply, reply.sentence_from(cue.at), "the stated answer")
    return reading if reading and reading.key else None


def at_opening(reply: CleanedReply) -> Reading | None:
    """A reply that opens with its answer, perhaps after the name of a field, as in "intent: thank"."""
    field = _FIELD.match(reply.text)
    for start in (0, field.end()) if field else (0,):
        at = _past_filler(reply.text, start)
        reading = _answer_at(reply, at, "the reply opens with it")
        if reading and reading.span and (reading.key is None or _stands_apart(reply, *reading.span)):
            return reading
    return None


def on_own_line(reply: CleanedReply) -> Reading | None:
    """A line that opens with a letter, unless several letters open lines outside any list."""
    lines = [run[0] for run in reply.runs if len(run) == 1 and _stands_apart(reply, run[0].letter, run[0].letter + 1)]
    if len({line.key for line in lines}) != 1:
        return None
    at = lines[-1].letter
    words = reply.letters.words_after(at)
    # In a reply that rambles, "A:" is as likely to follow "Q:".
    if not words and reply.text.startswith("A:", at):
        return None
    return reply.letters.at(at, "a line opens with the letter")


def _cues(reply: CleanedReply) -> Iterator[AnswerCue]:
    text = reply.text
    for match in _CUE.finditer(text):
        if not _NO_CUE_AFTER.search(text, max(0, match.start() - 14), match.start()):
            final = match["final"] or match["boxed"] or match[0][:5].lower() == "final"
            rank = _HEADING if match["heading"] else _rank(text, match.start(), bool(final))
            yield AnswerCue(rank, _past_filler(text, match.end()), firm=not match["heading"])
    if not text.isascii():
        for match in _CHINESE_CUE.finditer(text):
            yield AnswerCue(_rank(text, match.start(), bool(match["final"])), _past_filler(text, match.end()))
    if reply.letters.keys:
        for match in _PRAISED.finditer(text):
            if not negates(clause_before(text, match.start()) + match[0].replace("not moving", "")):
                yield AnswerCue(_rank(text, match.start()), match.start(), firm=False)
    else:
        for match in _LABEL_CUE.finditer(text):
            rank = _PLAIN if match[0].endswith(":") else min(_HEADING, _rank(text, match.start()))
            yield AnswerCue(rank, _past_filler(text, match.end()), firm=False)


def _rank(text: str, start: int, final: bool = False) -> int:
    if _CONDITION.search(text, max(0, start - 120), start):
        return _PLAIN if final else _CONDITIONAL
    return _FINAL if final else _PLAIN


def _past_filler(text: str, at: int) -> int:
    filler = _FILLER.match(text, at)
    return filler.end() if filler else at


def _answer_at(reply: CleanedReply, at: int, reason: str) -> Reading | None:
    words = reply.matcher.written_at(reply.text, at)
    # An option may itself open with "A" or "I".
    if not (words and words.end > at + 2) and (reading := reply.letters.at(at, reason)):
        heads_list = "\n" in reply.text[at : at + 2000] and at in reply.listed
        return None if heads_list else reading
    return _words_at(reply, at, reason) or by_place(reply, at, reason)


def _words_at(reply: CleanedReply, at: int, reason: str) -> Reading | None:
    text = reply.text
    mentions = reply.matcher.mentions(text, *reply.sentence_from(at), True)
    written = reply.matcher.written_at(text, at)
    if written and _ENDS_LINE.match(text, written.end):
        mentions = [written]
    if not mentions or text[at : mentions[0].start].strip().lower() not in ("", "a", "an", "the", "to the"):
        return None
    first, *others = mentions
    if reply.denies(first):
        return None
    letter = _LETTER_IN_BRACKETS.match(text, first.end)
    if letter and text[place := letter.start(letter.lastindex or 0)] in reply.letters.keys:
        return reply.letters.with_words(place, first, reason)
    others = [other for other in reply.asserted(others) if other.key != first.key]
    joined = others and (others[0].start == first.start or _JOINED.fullmatch(text, first.end, others[0].start))
    if joined and ends_clause(text, others[0].end) and not reply.only([first, others[0]], reason):
        return Reading(None, "the reply names several options", (first.start, others[0].end))
    return reply.only([first] if ends_clause(text, first.end) else [*others, first], reason)


def _no_option_at(reply: CleanedReply, at: int) -> Reading | None:
    if none := NONE_OF_THEM.match(reply.text, at):
        return Reading(None, "the reply rejects every option", none.span())
    stray = _STRAY_LETTER.match(reply.text, at)
    if stray and reply.letters.keys and stray[0] not in reply.letters.keys and not reply.letters.words_after(at):
        return Reading(None, f"the reply gives {stray[0]}, which is not an option", stray.span())
    return None


def _stands_apart(reply: CleanedReply, start: int, end: int) -> bool:
    """Whether an opening letter or phrase is an answer, and not the subject of a sentence."""
    words = reply.letters.words_after(start) if end == start + 1 else None
    if reply.denies(Mention("", start, words.end if words else end)) or _QUALIFIED.match(reply.text, end):
        return False
    return bool(words) or ends_clause(reply.text, end) or reply.text[end : end + 1] in (")", "]", "、")
