"""Reads an answer that a reply announces: after a cue such as "the answer is", or by opening with it.

The answer may be a letter, an option's words, or an option's place in the list.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .keywords import PhraseFinder, keyword_group
from .option_matcher import CAPITAL, ends_clause
from .other_languages import ANNOUNCING_WORDS, yes_or_no_at
from .prose import in_sentence
from .reply import CleanedReply
from .results import Mention, Reading
from .stance import NONE_OF_THEM, clause_before, is_conceded, negates
from .stems import stems_of

STATED = "stated as the answer"

_IS = r"(?:is|(?:would|should|will|must|to|might|could) be|remains|becomes)\b"
_LABELS = r"[ \"']{0,6}(?:[:=]|- |(?=\n))"
_FITTING = (
    r"(?:correct|best|right|closest|appropriate|accurate|likely|plausible|suitable|reasonable|logical|fitting"
    r"|probable|final|my)"
)
# Words that announce an answer: "the answer is", "I would choose", "Conclusion:" or \boxed.
_CUE = PhraseFinder(
    r"\b(?:"
    rf"(?P<final>final {{1,4}})?(?:answer|{_FITTING} {{1,4}}(?:option|choice|guess|match|response|selection|letter))"
    rf"\b(?:{_LABELS}|[^.:\n]{{0,100}}?\b{_IS}|[^.:\n?]{{0,60}}\?[ \"']{{0,4}}{_IS}|(?= {{1,4}}\(?(?-i:{CAPITAL})\b))"
    r"|I(?: would| will|'d|'ll| must| have to)? (?:choose|chose|pick|select|go with|say|guess|lean towards?)\b"
    rf"|(?P<heading>(?:conclusion|choice|result|prediction|verdict|solution|selected option){_LABELS})"
    r")|(?P<boxed>\\boxed|<answer>|<conclusion>|<\|begin_of_box\|>)",
    re.I,
)
_CUE_WORDS = keyword_group(_CUE)
_CHINESE_CUE = re.compile(
    r"(?P<final>最终的?)?(?:答案|(?:正确|最佳|最合适)的?选[项择])(?: {0,4}(?:应该?|就)?[是为选:]|(?= {0,4}[A-Z\n]))"
    r"|(?:[我故应该]|所以|因此|^),?会?选择?",
    re.M,
)
# Words that announce a label, such as "the emotion is". They count only where the options have no letters.
_LABEL_CUE = re.compile(
    r"\b(?:label|intent(?:ion)?|emotion|sentiment|tone|style|act|behaviou?r|category|class(?:ification)?|type)\b"
    rf"(?:[ \"']{{0,6}}[:=]|[^.:,\n]{{0,40}}?\b{_IS})|\b(?:classif|label|categori)\w+ (?:\w+ ){{0,3}}as\b"
    r"|(?:标签|意图|情感|情绪)[是为:]",
    re.I,
)
# A letter that is called right afterwards, as in "B is correct".
_PRAISED = re.compile(
    rf"({CAPITAL})(?<![\w'].)(?![a-z])"
    rf"(?:[)\"']?|[.:)] [^.\n,]{{1,60}}?|,? {{1,3}}[(\"'][^\n()]{{1,60}}?[)\"'],?) {{0,4}}"
    r"(?:(?:is|seems|would be|appears)(?: to be)? (?:the |my )?(?:only )?"
    rf"(?:most {_FITTING}|correct|best|right|closest|answer)\b(?! (?:only )?(?:if|hand|side))"
    r"|best (?:describes|fits|matches)|(?:fits|matches) best"
    r"|(?:选?项)?是?正确|(?:选?项)?最符合)"
)
# What may stand between a cue and its answer, such as "probably option (".
_FILLER = re.compile(
    rf"(?:[\s:=({{\[\"',>•]|-(?!\d)|<(?={CAPITAL}>)|\.{{2,}}|…|\\boxed|<\|begin_of_box\|>|选项"
    r"|(?:definitely|clearly|probably|most likely|likely|therefore|thus|actually|still|indeed|then|simply)\b"
    r"|(?:the +)?(?:option|choice|letter)\b)*+",
    re.I,
)
# Words that make the next cue none, as in "the wrong answer is".
_NO_CUE_AFTER = re.compile(
    r"\b(?:to|least(?: likely)?|wrong|incorrect|cannot|can't|not(?: the| a)?|n't(?: the| a)?) +\Z", re.I
)
_CONDITION = re.compile(r"\b(?:if(?! I\b| forced)|unless|otherwise|at first|initially)\b[^.\n]*\Z|如果[^。\n]*\Z", re.I)
_STRAY_LETTER = re.compile(rf"{CAPITAL}(?=[ \"')\]}}]*+(?:[.:\n]|\Z))")
_LETTER_IN_BRACKETS = re.compile(
    rf"[ \"',]{{0,6}}(?:\((?:[Oo]ption )?({CAPITAL})\)|(?:which is )?option ({CAPITAL})\b)"
)
_CONJUNCTION = re.compile(r"[ \"']*+(?:,? *(?:or|and)\b|[,/&、或和])[ \"']*+(?:the |maybe |possibly )?", re.I)
_ENDS_LINE = re.compile(r"[ .\"')\]}]*+(?:\n|\Z)")
# The name of a field at the start of a reply, as in "intent:".
_FIELD = re.compile(r"\s*+[{\"' ]*+[^\W\d][\w ]{1,30}(?<!\d)[\"']?:")
_QUALIFIED = re.compile(r",? at first\b|: \d{1,3}%")
_MOST_CUES = 40

# The patterns from here on are for options that are named by their place in the list.
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_ORDINAL = rf"{'|'.join(_ORDINALS)}|last|[1-9](?:st|nd|rd|th)"
_PLACE = re.compile(
    rf"(?:the )?(?P<ordinal>{_ORDINAL})(?: (?P<noun>option|choice)| one)?\b|(?P<number>[1-9])\b(?![.:]\d)", re.I
)
_OPTION_BEFORE = re.compile(r"\b(?:option|choice)(?: +(?:number +)?|(?P<cue> is +|: +))\Z", re.I)
_ENDS_PLACE = re.compile(r" *(?:[.!\n]|\Z|,? (?:because|since)\b| is (?:correct|the (?:correct |best )?answer)\b)")
_ANY_PLACE = re.compile(rf"\b(?:option|choice) +[1-9]\b|\b(?:{_ORDINAL}) (?:option|choice|one)\b", re.I)
_OPTION_NUMBER = re.compile(r"\Aoption [1-9][.:)] ")
_SHORT_OPTION = 3  # words
_NUMERAL = re.compile(rf"\d|\b(?:{_ORDINAL})\b")


class AnswerCue(NamedTuple):
    """A place where a reply announces an answer.

    Cues sort by how far they are trusted, and then by position, so that a later cue outweighs an earlier one.
    """

    rank: int  # _CONDITIONAL, _HEADING, _PLAIN or _FINAL
    position: int  # where its answer would start
    firm: bool = True  # whether a whole sentence may follow, or only the answer itself

    @property
    def final(self) -> bool:
        return self.rank == _FINAL


_CONDITIONAL, _HEADING, _PLAIN, _FINAL = range(4)


def cues_in(reply: CleanedReply) -> list[AnswerCue]:
    """Returns the reply's cues, most trusted first.

    Example [hand]: "Final answer: B. If she were left-handed, the answer would be A." -> right hand
    """
    return sorted(_cues(reply), reverse=True)[:_MOST_CUES]


def after_cue(reply: CleanedReply, cues: list[AnswerCue]) -> Reading | None:
    """Reads a letter or an option's words directly after a cue, or anywhere in the sentence of a final answer.

    Example [hand]: "She reaches out, so the correct option is probably (B) here." -> right hand
    Example [hand]: "I think C is correct." -> both hands
    """
    for cue in cues:
        reading = _answer_at(reply, cue.position, STATED)
        if reading and not cue.final and is_conceded(reply.text, cue.position, cue.position, reply.matcher):
            continue
        if reading and reading.span and (cue.rank != _HEADING or _stands_apart(reply, *reading.span)):
            return reading
        if cue.final and (reading := _no_option_at(reply, cue.position) or in_statement(reply, cue)):
            return reading
    return None


def in_statement(reply: CleanedReply, cue: AnswerCue) -> Reading | None:
    """Reads the option that the sentence after a cue settles on.

    Example [mood]: "The answer is that the man is rather sad. Nothing else happens." -> sad
    """
    if not cue.firm or cue.position in reply.list_letters:
        return None
    reading = in_sentence(reply, reply.sentence_from(cue.position), "the stated answer")
    return reading if reading and reading.key else None


def at_opening(reply: CleanedReply) -> Reading | None:
    """Reads an answer with which the reply opens, perhaps after the name of a field.

    Example [hand]: "B, because the bag is in her left hand." -> right hand
    Example [mood]: "mood: angry" -> angry
    """
    field = _FIELD.match(reply.text)
    for start in (0, field.end()) if field else (0,):
        position = _past_filler(reply.text, start)
        reading = _answer_at(reply, position, "the reply opens with it")
        if reading and reading.span and (reading.key is None or _stands_apart(reply, *reading.span)):
            return reading
    return None


def on_own_line(reply: CleanedReply) -> Reading | None:
    r"""Reads a line that opens with a letter, unless several different letters open lines outside any list.

    Example [hand]: "She walks up to the door.\nB. right hand\nThen she leaves." -> right hand
    """
    if not reply.lettered_lists:
        return None
    alone = [lines[0] for lines in reply.lettered_lists if len(lines) == 1]
    lines = [line for line in alone if _stands_apart(reply, line.letter, line.letter + 1)]
    if len({line.key for line in lines}) != 1:
        return None
    position = lines[-1].letter
    words = reply.letters.words_after(position)
    # In a reply that rambles, "A:" is as likely to follow "Q:".
    if not words and reply.text.startswith("A:", position):
        return None
    return reply.letters.read_at(position, "a line opens with the letter")


def _cues(reply: CleanedReply) -> Iterator[AnswerCue]:
    text = reply.text
    for match in _CUE.finditer(text) if reply.keywords & _CUE_WORDS else ():
        if not _NO_CUE_AFTER.search(text, max(0, match.start() - 14), match.start()):
            final = match["final"] or match["boxed"] or match[0][:5].lower() == "final"
            rank = _HEADING if match["heading"] else _rank(text, match.start(), bool(final))
            yield AnswerCue(rank, _past_filler(text, match.end()), firm=not match["heading"])
    if "答案" in text or "选" in text:
        for match in _CHINESE_CUE.finditer(text):
            yield AnswerCue(_rank(text, match.start(), bool(match["final"])), _past_filler(text, match.end()))
    if reply.keywords & ANNOUNCING_WORDS:
        from .other_cues import announcements_in  # its patterns are slow to compile

        for position, is_final, is_conditional in announcements_in(reply):
            yield AnswerCue(_CONDITIONAL if is_conditional else _FINAL if is_final else _PLAIN, position, firm=False)
    if reply.letters.keys:
        for match in _PRAISED.finditer(text) if reply.letters.has_any else ():
            if not negates(clause_before(text, match.start()) + match[0].replace("not moving", "")):
                yield AnswerCue(_rank(text, match.start()), match.start(), firm=False)
    else:
        for match in _LABEL_CUE.finditer(text):
            rank = _PLAIN if match[0].endswith(":") else min(_HEADING, _rank(text, match.start()))
            yield AnswerCue(rank, _past_filler(text, match.end()), firm=False)


def _rank(text: str, start: int, final: bool = False) -> int:
    """Returns the rank of the cue at this position. One that follows "if" or "at first" is trusted less."""
    if _CONDITION.search(text, max(0, start - 120), start):
        return _PLAIN if final else _CONDITIONAL
    return _FINAL if final else _PLAIN


def _past_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _answer_at(reply: CleanedReply, position: int, reason: str) -> Reading | None:
    """Reads the letter, the option's words or the option's place that stands at this position."""
    words = reply.matcher.written_at(reply.text, position)
    # An option may itself open with "A" or "I".
    if not (words and words.end > position + 2) and (reading := reply.letters.read_at(position, reason)):
        heads_list = "\n" in reply.text[position : position + 2000] and position in reply.list_letters
        return None if heads_list else reading
    reading = _words_at(reply, position, words, reason) or by_place(reply, position, reason)
    return reading or yes_or_no_at(reply.text, position, reply.matcher, reason)


def _words_at(reply: CleanedReply, position: int, written: Mention | None, reason: str) -> Reading | None:
    """Reads the option whose words start at this position, unless another option is offered with it.

    `written` is the option that stands there letter for letter, if one does.

    Example [mood]: "The answer is sad or angry." -> no answer
    """
    text = reply.text
    mentions = reply.matcher.mentions(text, *reply.sentence_from(position), True)
    if written and _ENDS_LINE.match(text, written.end):
        mentions = [written]
    if not mentions or text[position : mentions[0].start].strip().lower() not in ("", "a", "an", "the", "to the"):
        return None
    first, *others = mentions
    if reply.denies(first):
        return None
    letter = _LETTER_IN_BRACKETS.match(text, first.end)
    if letter and text[place := letter.start(letter.lastindex or 0)] in reply.letters.keys:
        return reply.letters.reading_with_words(place, first, reason)
    others = [other for other in reply.asserted(others) if other.key != first.key]
    joined = others and (others[0].start == first.start or _CONJUNCTION.fullmatch(text, first.end, others[0].start))
    if joined and ends_clause(text, others[0].end) and not reply.read_only_option([first, others[0]], reason):
        return Reading(None, "the reply names several options", (first.start, others[0].end))
    return reply.read_only_option([first] if ends_clause(text, first.end) else [*others, first], reason)


def _no_option_at(reply: CleanedReply, position: int) -> Reading | None:
    """Reads a final answer that is plainly no option.

    Example [hand]: "It looks like B. Final answer: E" -> no answer
    """
    if none := NONE_OF_THEM.match(reply.text, position):
        return Reading(None, "the reply rejects every option", none.span())
    stray = _STRAY_LETTER.match(reply.text, position)
    if stray and reply.letters.keys and stray[0] not in reply.letters.keys and not reply.letters.words_after(position):
        return Reading(None, f"the reply gives {stray[0]}, which is not an option", stray.span())
    return None


def _stands_apart(reply: CleanedReply, start: int, end: int) -> bool:
    """Returns whether an opening letter or phrase is an answer, and not the subject of a sentence.

    Example [hand]: "B is wrong, so it is A." -> left hand
    """
    words = reply.letters.words_after(start) if end == start + 1 else None
    if reply.denies(Mention("", start, words.end if words else end)) or _QUALIFIED.match(reply.text, end):
        return False
    return bool(words) or ends_clause(reply.text, end) or reply.text[end : end + 1] in (")", "]", "、")


def by_place(reply: CleanedReply, position: int, reason: str) -> Reading | None:
    """Reads an option that is named by its place in the list.

    "The third one" alone may be a thing in the clip, and is not read.

    Example [hand]: "Option 2" -> right hand
    Example [hand]: "The answer is the third option." -> both hands
    """
    text = reply.text
    match = _PLACE.match(text, position)
    if not match or not _may_be_numbered(reply, match["number"]):
        return None
    words = reply.letters.words_after(match.end() - 1)
    if not (ends_clause(text, words.end) if words else _ENDS_PLACE.match(text, match.end())):
        return None
    before = _OPTION_BEFORE.search(text, max(0, position - 24), position)
    if not (match["noun"] or before) or (match["number"] and before and before["cue"]):
        return None
    options = reply.matcher.options
    place = _place_number((match["ordinal"] or match["number"]).lower(), len(options))
    if place > len(options):
        return None
    key = options[place - 1].key
    if words and words.key != key:
        return Reading(None, f"the reply gives both {key} and {words.key}", (position, words.end))
    return Reading(key, f"{reason}, by its place", match.span())


def _may_be_numbered(reply: CleanedReply, number: str | None) -> bool:
    """Returns False if the number could be an option's own words, or if the reply goes through several places.

    Example [count]: "Option 1" -> no answer
    """
    matcher = reply.matcher
    if not reply.letters.keys or len({place.lower() for place in _ANY_PLACE.findall(reply.text)}) > 1:
        return False
    if any(map(matcher.is_number, matcher.phrases)):
        return False
    texts = [_OPTION_NUMBER.sub("", text) for text in matcher.texts.values()]
    if number:  # in a long option, a number is only a detail
        return not any(number in stems and len(stems) <= _SHORT_OPTION for stems in map(stems_of, texts))
    return not any(map(_NUMERAL.search, texts))


def _place_number(word: str, last: int) -> int:
    if word[0].isdecimal():
        return int(word[0])
    return last if word == "last" else _ORDINALS.index(word) + 1
