"""Reads an answer that a reply gives in ordinary sentences, without announcing it.

These rules come last, and are the most careful. `in_prose` looks in the likeliest sentences first. An option that is
found there counts only if `only_firm_option` finds no doubt about it in the words around.
"""

import re
from collections.abc import Iterator

from .keywords import keyword_group
from .numbers import is_bound, is_count
from .option_matcher import ends_clause, phrase_of
from .reply import CleanedReply
from .results import Mention, Reading, Span
from .stance import NONE_OF_THEM, PROVISO_WORDS, REFUSAL, REFUSAL_WORDS, UNSEEN, is_provisional, is_wondered, negates
from .stems import stem_set, stems_of, words_in

_CONCLUDES = re.compile(
    r"^\W*+(?:so|overall|in short|based on|given|from (?:this|these))\b"
    r"|\b(?:therefore|thus|hence|consequently|(?<!this )(?<!that )conclu[ds]\w+|in summary)\b|因此|所以|综上",
    re.I,
)
_CONTRAST = re.compile(r"\b(?:but|however|though|still)\b|但|不过", re.I)
_HAS_WORD = re.compile(r"[^\W_]")
_FINISHED = re.compile(r"[.!?。][\s\"')\]]*+\Z")
_YES_OR_NO = re.compile(r"(?:^|, )(?:is|are|was|were|do|does|did|has|have)\b((?:(?! or )[^?,])+)\?", re.I)
_HOW_MANY = re.compile(r"\bhow many ([^?]+)", re.I)
_DOUBT = re.compile(r"\b(?:unclear|uncertain|not (?:clear|sure|certain)|may|might|could|but|question)\b", re.I)
_NOT_FROM_THE_CLIP = re.compile(
    r"\b(?:most people|usually|typically|generally|in general|upload|attach|(?:re)?send|share)\b|上传|通常", re.I
)
_TURNS = re.compile(
    r"(?:^|[.!?\n])\W*+(?:but|however|yet|instead|no|wait)\b"
    r"|\b(?:actually|in fact|in reality|on closer|answer)\b|但是|其实",
    re.I,
)
_MOVES_ON = re.compile(r"\b(?:then|later|finally|eventually|afterwards?|(?:in|by|at) the end)\b|然后|最后", re.I)
_PRONOUN = re.compile(r"\W*+(?:s?he|they|it|I)\b", re.I)
_SETTING = re.compile(r"\W*+(?:in|on|at|behind|beside|near|around|next to|meanwhile|after|before)\b[^,]{0,40},", re.I)
_SHORT = 200  # characters
_CLOSING = 4  # the number of last sentences that may hold a conclusion
_ON_TOPIC = 0.25  # the share of the question's words that makes a sentence an answer to it
_SAME_MATTER = 0.6  # the share of the counted thing's words that a sentence must repeat to be about it

# The patterns from here on are for rivals: other options that a reply refers to without their full names.
_THE_OTHER = re.compile(
    r"\b(?:the|his|her|its|their) (?:other|opposite|free)\b(?! (?:option|choice|answer|possibilit))|另外?一[只个边侧]",
    re.I,
)
_STANDS_ALONE = re.compile(r" (?:one|is|was|to|does)\b", re.I)
_OWNED = re.compile(r"(?<!\bon )(?<!\bto )\b(?:the|his|her|its|their|with) (?=([a-z]+))", re.I)
_CLAUSE = re.compile(r"[,.;!?。\n]|\b(?:and|but|so|while|whereas|as|because)\b", re.I)
_NEXT_CLAUSE = re.compile(r"(?:,? (?:so|but|while)|[,;]) (?=(?:s?he|they) )")
_IDLE = re.compile(r" (?:(?:is|stays|remains) (?:hidden|idle|busy|free|empty|out of)|rests|hangs)\b")
_REACH = 200  # characters around a mention in which a rival is looked for

_CONCLUDING_WORDS = keyword_group(_CONCLUDES)
_TURNING_WORDS = keyword_group(_TURNS, _MOVES_ON)
_OTHER_WORDS = keyword_group(_THE_OTHER)


def in_sentence(reply: CleanedReply, span: Span, place: str) -> Reading | None:
    """Reads one sentence, trying in turn a letter, a refusal, an option's words and the question as a statement.

    `place` names the sentence in the reading's reason.

    Example [mood]: "The man seems quite angry." -> angry
    """
    if reading := reply.read_only_letter(span, f"the only letter in {place}") or _declined(reply, span, place):
        return reading
    mentions = reply.asserted(reply.matcher.mentions(reply.text, *span))
    paraphrases = reply.asserted(reply.matcher.paraphrases(reply.text, *span))
    if mentions:
        # "Left and away" says more than "left".
        wider = [m for m in paraphrases if not any(_overlap(m, other) for other in mentions)]
        return only_firm_option(reply, wider + mentions, f"the only option named in {place}")
    return only_firm_option(reply, paraphrases, f"the only option described in {place}") or _question_as_statement(
        reply, span
    )


def in_prose(reply: CleanedReply) -> Reading | None:
    """Reads a reply that announces no answer: its likeliest sentences first, and then all of it.

    Example [mood]: "Some would call him sad. He smiles a lot. Therefore he is happy." -> happy
    Example [hand]: "I don't see any video. Most people use their right hand." -> no answer
    """
    text = reply.text
    sentences = [
        (start, end)
        for start, end in reply.sentences()
        if _HAS_WORD.search(text, start, end) and not (start and text.startswith("?", end))
    ]
    if not sentences:
        return None
    unseen = reply.keywords & REFUSAL_WORDS and UNSEEN.search(text, 0, _SHORT)
    if unseen and _NOT_FROM_THE_CLIP.search(text):
        declines = Reading(None, "the reply declines to answer", unseen.span(), refused=True)
        return reply.read_only_letter((0, len(text)), "the only letter in the reply") or declines
    # Where a long reply breaks off, it was still weighing the options.
    finished = bool(_FINISHED.match(text, sentences[-1][1])) or len(text.strip()) < _SHORT
    for span, place in _likely_spans(reply, sentences, finished):
        if reading := in_sentence(reply, span, place):
            return reading
        if len({m.key for m in reply.asserted(reply.matcher.mentions(text, *span))}) > 1:
            return None
    return _in_whole(reply, sentences) if finished else None


def _likely_spans(reply: CleanedReply, sentences: list[Span], finished: bool) -> Iterator[tuple[Span, str]]:
    """Yields the parts of the reply where an answer is to be expected, likeliest first, each with its name."""
    first, last = sentences[0], sentences[-1]
    closing = sentences[-_CLOSING:] if reply.keywords & _CONCLUDING_WORDS else ()
    concluding = [span for span in closing if _CONCLUDES.search(reply.text[slice(*span)])]
    for span in concluding[-1:]:
        yield span, "the conclusion"
        if finished and span != last:
            yield (span[0], last[1]), "the conclusion"
    if not concluding and first != last and _answers_first(reply, first, last, finished):
        yield first, "the first sentence"
    if finished and not concluding:
        yield last, "the last sentence"


def _answers_first(reply: CleanedReply, first: Span, last: Span, finished: bool) -> bool:
    """Returns whether the first sentence gives the answer, and the rest only explain it.

    Example [hand]: "She opens the door with her right hand. A bag hangs from her left hand." -> right hand
    """
    text = reply.text
    first_topic, last_topic = _share_of_question(reply, first), _share_of_question(reply, last)
    if first_topic > max(last_topic, _ON_TOPIC):
        return True
    mentions = reply.asserted(reply.matcher.mentions(text, *first))
    if not finished or not mentions:
        return False
    if reply.keywords & _TURNING_WORDS and (_TURNS.search(text[first[1] : last[1]]) or _MOVES_ON.search(text, *last)):
        return False
    if _is_about_the_subject(reply, last, first):
        return last_topic <= first_topic and ends_clause(text, mentions[-1].end)
    return last_topic <= first_topic or ends_clause(text, mentions[-1].end) or bool(_PRONOUN.match(text, first[0]))


def _is_about_the_subject(reply: CleanedReply, span: Span, first: Span) -> bool:
    """Returns whether a sentence opens with a pronoun, a word of the question, or the reply's opening word."""
    setting = _SETTING.match(reply.text, *span)
    start = setting.end() if setting else span[0]
    subjects = {word.stem for word in (*reply.matcher.question_words, *words_in(reply.text, *first)[:1])}
    return bool(_PRONOUN.match(reply.text, start) or subjects.intersection(stems_of(reply.text[start : span[1]])[:1]))


def _share_of_question(reply: CleanedReply, span: Span) -> float:
    """Returns the share of the question's words that a sentence repeats."""
    question_stems = reply.matcher.question_stems
    return len(question_stems & stem_set(reply.text[span[0] : span[1]])) / (len(question_stems) or 1)


def _in_whole(reply: CleanedReply, sentences: list[Span]) -> Reading | None:
    """Reads the one letter or option that is asserted anywhere in the reply.

    Example [mood]: "A man sits down. He is angry today. A car passes." -> angry
    """
    whole = (0, len(reply.text))
    if reading := reply.read_only_letter(whole, "the only letter in the reply") or _declined(reply, whole, "the reply"):
        return reading
    mentions = [mention for span in sentences for mention in reply.matcher.mentions(reply.text, *span)]
    asserted = reply.asserted(mentions)
    return only_firm_option(reply, asserted, "the only option named in the reply")


def _declined(reply: CleanedReply, span: Span, place: str) -> Reading | None:
    """Reads a refusal, or a rejection of every option. Returns None if the span holds neither.

    Example [hand]: "I cannot tell from this clip." -> no answer
    Example [hand]: "It is hard to tell, but probably the left hand." -> left hand
    Example [hit]: "That cannot be determined from here." -> cannot be determined
    """
    if not reply.keywords & REFUSAL_WORDS:
        return None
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


def _question_as_statement(reply: CleanedReply, span: Span) -> Reading | None:
    """Reads a sentence that repeats the question as a statement, with or without a negation.

    Example [hit]: "The ball does not hit the rim." -> no
    Example [count]: "She does not jump at any time." -> 0
    """
    keys = {text: key for key, text in reply.matcher.texts.items()}
    sentence = reply.text[slice(*span)]
    words = words_in(reply.text, *span)
    if not words or _DOUBT.search(sentence) or is_wondered(reply.text, words[-1].start):
        return None
    stems, question = {word.stem for word in words}, reply.matcher.question
    whole = (words[0].start, words[-1].end)
    yes_or_no = _YES_OR_NO.search(question)
    if (
        yes_or_no
        and {"yes", "no"} <= keys.keys()
        and not negates(yes_or_no[1])
        and stems.issuperset(phrase_of(yes_or_no[1]))
    ):
        return Reading(keys["no" if negates(sentence) else "yes"], "the question, repeated as a statement", whole)
    counted = _HOW_MANY.search(question)
    if counted and "0" in keys and not negates(counted[1]) and _counts_none(sentence, counted[1]):
        return Reading(keys["0"], "the reply counts none", whole)
    return None


def _counts_none(sentence: str, things: str) -> bool:
    """Returns whether the sentence says that there are none of the things that the question counts."""
    stems, question_words = set(stems_of(sentence)), set(stems_of(things))
    if any(stem.isdecimal() for stem in stems - {"0"}) or stems & {"both", "other"}:
        return False
    return negates(sentence) and len(stems & question_words) >= _SAME_MATTER * len(question_words)


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def only_firm_option(reply: CleanedReply, mentions: list[Mention], reason: str) -> Reading | None:
    """Reads the one option that these mentions name, unless the words around them put it in doubt."""
    reading = reply.read_only_option(mentions, reason)
    return reading if reading and any(_is_firm(reply, mention) for mention in mentions[-3:]) else None


def _is_firm(reply: CleanedReply, mention: Mention) -> bool:
    """Returns whether a mention is neither provisional nor outweighed by a rival."""
    if reply.keywords & PROVISO_WORDS and is_provisional(reply.text, mention.start, mention.end, reply.matcher):
        return False
    if reply.matcher.is_number(mention.key):
        return not is_bound(reply.text, mention) and not reply.asserted(_other_counts(reply, mention))
    if _sets_the_scene(reply, mention):
        return False
    rivals = reply.asserted([*_the_other(reply, mention), *_shortened(reply, mention)])
    return all(_question_words_around(reply, mention) > _question_words_around(reply, rival) for rival in rivals)


def _sets_the_scene(reply: CleanedReply, mention: Mention) -> bool:
    """Returns whether the mention only sets the scene, and another clause is about what was asked.

    Example [hand]: "With her left hand in her pocket, she opens the door." -> no answer
    """
    if not _sharing_its_noun(reply, mention) or ends_clause(reply.text, mention.end):
        return False
    if _IDLE.match(reply.text, mention.end):
        return not _question_words_around(reply, mention)
    onward = _NEXT_CLAUSE.search(reply.text, mention.end, reply.sentence_from(mention.end)[1])
    return bool(
        onward
        and not _question_words_around(reply, mention)
        and _question_words_around(reply, Mention("", onward.end(), onward.end()))
    )


def _around(mention: Mention) -> tuple[int, int]:
    return max(0, mention.start - _REACH), mention.end + _REACH


def _the_other(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Yields the phrases that refer to a rival as "the other one" or "her other hand".

    Example [hand]: "Her left hand holds a bag and the other hand opens the door." -> no answer
    """
    text = reply.text
    for match in _THE_OTHER.finditer(text, *_around(mention)) if reply.keywords & _OTHER_WORDS else ():
        next_word = stems_of(text[match.end() : match.end() + 20])[:1]
        alone = not match[0].isascii() or ends_clause(text, match.end()) or _STANDS_ALONE.match(text, match.end())
        if alone or next_word == reply.matcher.phrases[mention.key][-1:] or _sharing_its_noun(reply, mention):
            yield Mention("", *match.span())


def _shortened(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Yields the phrases that name a rival without its noun.

    Example [hand]: "Her left hand holds a bag and she opens the door with her right." -> no answer
    """
    openers = _sharing_its_noun(reply, mention)
    for match in _OWNED.finditer(reply.text, *_around(mention)) if openers else ():
        stems = stems_of(reply.text[match.start(1) : match.end(1) + 20])
        in_full = stems[1:2] == reply.matcher.phrases[mention.key][-1:]
        if not in_full and openers.intersection(stems_of(match[1])):
            yield Mention("", *match.span(1))


def _sharing_its_noun(reply: CleanedReply, mention: Mention) -> set[str]:
    """Returns the first words of the two-word options that differ from this one by that word alone.

    For "left hand" these are "right" and "both".
    """
    mentioned = reply.matcher.phrases[mention.key]
    if len(mentioned) != 2:
        return set()
    pairs = (phrase for phrase in reply.matcher.phrases.values() if len(phrase) == 2 and phrase != mentioned)
    return {phrase[0] for phrase in pairs if phrase[1:] == mentioned[1:]}


def _other_counts(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Yields the later counts in the same sentence that are no option.

    Example [count]: "She jumps 2 times here, and six in all." -> no answer
    """
    text = reply.text
    for word in words_in(text, mention.end, reply.sentence_from(mention.end)[1]):
        number = Mention("", word.start, word.end)
        unlisted = word.stem.isdecimal() and (word.stem,) not in reply.matcher.phrases.values()
        if unlisted and is_count(text, number, ends_clause(text, word.end), reply.matcher.question):
            yield number


def _question_words_around(reply: CleanedReply, mention: Mention) -> int:
    """Returns how many of the question's words the clause around a mention repeats, beside the options' words."""
    start, end = _around(mention)
    clause = (
        _CLAUSE.split(reply.text[start : mention.start])[-1] + " " + _CLAUSE.split(reply.text[mention.end : end])[0]
    )
    question_words = reply.matcher.question_stems.difference(*reply.matcher.phrases.values())
    return len(question_words.intersection(stems_of(clause)))
