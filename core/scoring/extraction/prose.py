"""Answers that a reply gives in sentences of its own, without announcing them."""

import re
from collections.abc import Iterator

from cuelens.core.patterns import regex

from .option_matcher import ends_clause, phrase_of
from .reply import SENTENCE, CleanedReply
from .results import Mention, Reading, Span
from .rivals import only_firm_option
from .stance import NONE_OF_THEM, REFUSAL, UNSEEN, negates, wondered
from .stems import stems_of, words_in

_CONCLUDES = regex(
    r"^\W*+(?:so|overall|in short|based on|given|from (?:this|these))\b"
    r"|\b(?:therefore|thus|hence|consequently|(?<!this )(?<!that )conclu[ds]\w+|in summary)\b|因此|所以|综上",
    re.I,
)
_CONTRAST = regex(r"\b(?:but|however|though|still)\b|但|不过", re.I)
_HAS_WORD = regex(r"[^\W_]")
_FINISHED = regex(r"[.!?。][\s\"')\]]*+\Z")
_YES_OR_NO = regex(r"(?:^|, )(?:is|are|was|were|do|does|did|has|have)\b((?:(?! or )[^?,])+)\?", re.I)
_HOW_MANY = regex(r"\bhow many ([^?]+)", re.I)
_DOUBT = regex(r"\b(?:unclear|uncertain|not (?:clear|sure|certain)|may|might|could|but|question)\b", re.I)
_NOT_FROM_THE_CLIP = regex(
    r"\b(?:most people|usually|typically|generally|in general|upload|attach|(?:re)?send|share)\b|上传|通常", re.I
)
_TURNS = regex(
    r"(?:^|[.!?\n])\W*+(?:but|however|yet|instead|no|wait)\b"
    r"|\b(?:actually|in fact|in reality|on closer|answer)\b|但是|其实",
    re.I,
)
_MOVES_ON = regex(r"\b(?:then|later|finally|eventually|afterwards?|(?:in|by|at) the end)\b|然后|最后", re.I)
_PRONOUN = regex(r"\W*+(?:s?he|they|it|I)\b", re.I)
_SETTING = regex(r"\W*+(?:in|on|at|behind|beside|near|around|next to|meanwhile|after|before)\b[^,]{0,40},", re.I)
_SHORT = 200
_CLOSING = 4
_ON_TOPIC = 0.25
_SAME_MATTER = 0.6


def in_sentence(reply: CleanedReply, span: Span, place: str) -> Reading | None:
    """What one sentence settles on: a letter, a refusal, an option's words, or the question turned round."""
    if reading := reply.by_letter(span, f"the only letter in {place}") or _declined(reply, span, place):
        return reading
    mentions = reply.asserted(reply.matcher.mentions(reply.text, *span))
    loose = reply.asserted(reply.matcher.paraphrases(reply.text, *span))
    if mentions:
        # "Left and away" says more than "left".
        wider = [m for m in loose if not any(_overlap(m, other) for other in mentions)]
        return only_firm_option(reply, wider + mentions, f"the only option named in {place}")
    return only_firm_option(reply, loose, f"the only option described in {place}") or _turned_round(reply, span)


def in_prose(reply: CleanedReply) -> Reading | None:
    text = reply.text
    sentences = [
        match.span()
        for match in SENTENCE.finditer(text)
        if _HAS_WORD.search(match[0]) and not (text.startswith("?", match.end()) and match.start())
    ]
    if not sentences:
        return None
    if (unseen := UNSEEN.search(text, 0, _SHORT)) and _NOT_FROM_THE_CLIP.search(text):
        declines = Reading(None, "the reply declines to answer", unseen.span(), refused=True)
        return reply.by_letter((0, len(text)), "the only letter in the reply") or declines
    # Where a long reply breaks off, it was still weighing the options.
    finished = bool(_FINISHED.match(text, sentences[-1][1])) or len(text.strip()) < _SHORT
    for span, place in _deciding(reply, sentences, finished):
        if reading := in_sentence(reply, span, place):
            return reading
        if len({m.key for m in reply.asserted(reply.matcher.mentions(text, *span))}) > 1:
            return None
    return _in_whole(reply, sentences) if finished else None


def _deciding(reply: CleanedReply, sentences: list[Span], finished: bool) -> Iterator[tuple[Span, str]]:
    """The places where an answer is to be expected, likeliest first."""
    first, last = sentences[0], sentences[-1]
    concluding = [span for span in sentences[-_CLOSING:] if _CONCLUDES.search(reply.text[slice(*span)])]
    for span in concluding[-1:]:
        yield span, "the conclusion"
        if finished and span != last:
            yield (span[0], last[1]), "the conclusion"
    if not concluding and first != last and _answers_first(reply, first, last, finished):
        yield first, "the first sentence"
    if finished and not concluding:
        yield last, "the last sentence"


def _answers_first(reply: CleanedReply, first: Span, last: Span, finished: bool) -> bool:
    """Whether the first sentence gives the answer, and the rest only explain it, perhaps by naming other options."""
    text = reply.text
    first_topic, last_topic = _on_topic(reply, first), _on_topic(reply, last)
    if first_topic > max(last_topic, _ON_TOPIC):
        return True
    mentions = reply.asserted(reply.matcher.mentions(text, *first))
    if not finished or not mentions or _TURNS.search(text[first[1] : last[1]]) or _MOVES_ON.search(text, *last):
        return False
    if _is_about_the_subject(reply, last, first):
        return last_topic <= first_topic and ends_clause(text, mentions[-1].end)
    return last_topic <= first_topic or ends_clause(text, mentions[-1].end) or bool(_PRONOUN.match(text, first[0]))


def _is_about_the_subject(reply: CleanedReply, span: Span, first: Span) -> bool:
    """Whether a sentence opens with a pronoun, a word of the question, or the first sentence's opening word."""
    setting = _SETTING.match(reply.text, *span)
    start = setting.end() if setting else span[0]
    subjects = {word.stem for word in (*reply.matcher.asked, *words_in(reply.text, *first)[:1])}
    return bool(_PRONOUN.match(reply.text, start) or subjects.intersection(stems_of(reply.text[start : span[1]])[:1]))


def _on_topic(reply: CleanedReply, span: Span) -> float:
    """The share of the question's words that a sentence repeats."""
    asked = {word.stem for word in reply.matcher.asked}
    return len(asked.intersection(stems_of(reply.text[slice(*span)]))) / (len(asked) or 1)


def _in_whole(reply: CleanedReply, sentences: list[Span]) -> Reading | None:
    whole = (0, len(reply.text))
    if reading := reply.by_letter(whole, "the only letter in the reply") or _declined(reply, whole, "the reply"):
        return reading
    mentions = [mention for span in sentences for mention in reply.matcher.mentions(reply.text, *span)]
    asserted = reply.asserted(mentions)
    return only_firm_option(reply, asserted, "the only option named in the reply")


def _declined(reply: CleanedReply, span: Span, place: str) -> Reading | None:
    text = reply.text
    refusal = REFUSAL.search(text, *span)
    match = refusal or NONE_OF_THEM.search(text, *span)
    if not match:
        return None
    contrast = _CONTRAST.search(text, match.end(), span[1])
    # "Cannot be determined" and "there is no ball" may themselves be options, and a refusal may end in a guess.
    mentions = reply.matcher.mentions(text, 0, span[1])
    wordy = [m for m in mentions if len(reply.matcher.phrases[m.key]) > 1]
    chosen = [m for m in wordy if _overlap(m, Mention("", *match.span()))]
    chosen += reply.asserted(m for m in wordy if "no" in reply.matcher.texts[m.key].split()[:3])
    chosen += reply.asserted(m for m in mentions if contrast and m.start > contrast.start())
    if reading := only_firm_option(reply, chosen, f"the only option named in {place}"):
        return reading
    if refusal:
        return Reading(None, "the reply declines to answer", refusal.span(), refused=True)
    return Reading(None, "the reply rejects every option", match.span())


def _turned_round(reply: CleanedReply, span: Span) -> Reading | None:
    """The question as a statement: "The ball does not hit the rim" is a no, and "No birds fly off" is a zero."""
    keys = {text: key for key, text in reply.matcher.texts.items()}
    sentence = reply.text[slice(*span)]
    words = words_in(reply.text, *span)
    if not words or _DOUBT.search(sentence) or wondered(reply.text, words[-1].start):
        return None
    stems, question = {word.stem for word in words}, reply.matcher.question
    whole = (words[0].start, words[-1].end)
    asked = _YES_OR_NO.search(question)
    if asked and {"yes", "no"} <= keys.keys() and not negates(asked[1]) and stems.issuperset(phrase_of(asked[1])):
        return Reading(keys["no" if negates(sentence) else "yes"], "the question, repeated as a statement", whole)
    counted = _HOW_MANY.search(question)
    if counted and "0" in keys and not negates(counted[1]) and _counts_none(sentence, counted[1]):
        return Reading(keys["0"], "the reply counts none", whole)
    return None


def _counts_none(sentence: str, things: str) -> bool:
    stems, asked = set(stems_of(sentence)), set(stems_of(things))
    if any(stem.isdecimal() for stem in stems - {"0"}) or stems & {"both", "other"}:
        return False
    return negates(sentence) and len(stems & asked) >= _SAME_MATTER * len(asked)


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end
