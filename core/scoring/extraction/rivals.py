"""Doubts about the one option that prose names: it is lightly held, or a rival is there without its full name."""

import re
from collections.abc import Iterator

from cuelens.core.patterns import regex

from .concessions import provisional
from .numbers import is_bound, is_count
from .option_matcher import ends_clause
from .reply import CleanedReply
from .results import Mention, Reading
from .stems import stems_of, words_in

_THE_OTHER = regex(
    r"\b(?:the|his|her|its|their) (?:other|opposite|free)\b(?! (?:option|choice|answer|possibilit))|另外?一[只个边侧]",
    re.I,
)
_STANDS_ALONE = regex(r" (?:one|is|was|to|does)\b", re.I)
_OWNED = regex(r"(?<!\bon )(?<!\bto )\b(?:the|his|her|its|their|with) (?=([a-z]+))", re.I)
_CLAUSE = regex(r"[,.;!?。\n]|\b(?:and|but|so|while|whereas|as|because)\b", re.I)
_NEXT_CLAUSE = regex(r"(?:,? (?:so|but|while)|[,;]) (?=(?:s?he|they) )")
_IDLE = regex(r" (?:(?:is|stays|remains) (?:hidden|idle|busy|free|empty|out of)|rests|hangs)\b")
_REACH = 200


def only_firm_option(reply: CleanedReply, mentions: list[Mention], reason: str) -> Reading | None:
    """The one option that these mentions name, unless the words round them put it in doubt."""
    reading = reply.only(mentions, reason)
    return reading if reading and any(_is_firm(reply, mention) for mention in mentions[-3:]) else None


def _is_firm(reply: CleanedReply, mention: Mention) -> bool:
    if provisional(reply.text, mention.start, mention.end, reply.matcher):
        return False
    if reply.matcher.is_number(mention.key):
        return not is_bound(reply.text, mention) and not reply.asserted(_other_counts(reply, mention))
    if _sets_the_scene(reply, mention):
        return False
    rivals = reply.asserted([*_the_other(reply, mention), *_shortened(reply, mention)])
    return all(_on_topic(reply, mention) > _on_topic(reply, rival) for rival in rivals)


def _sets_the_scene(reply: CleanedReply, mention: Mention) -> bool:
    """In "With her left hand in her pocket, she kicks the door", only the next clause is about what was asked."""
    if not _sharing_its_noun(reply, mention) or ends_clause(reply.text, mention.end):
        return False
    if _IDLE.match(reply.text, mention.end):
        return not _on_topic(reply, mention)
    onward = _NEXT_CLAUSE.search(reply.text, mention.end, reply.sentence_from(mention.end)[1])
    return bool(onward and not _on_topic(reply, mention) and _on_topic(reply, Mention("", onward.end(), onward.end())))


def _around(mention: Mention) -> tuple[int, int]:
    return max(0, mention.start - _REACH), mention.end + _REACH


def _the_other(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Such as "the other one", or "her other hand" where the option is a hand."""
    text = reply.text
    for match in _THE_OTHER.finditer(text, *_around(mention)):
        next_word = stems_of(text[match.end() : match.end() + 20])[:1]
        alone = not match[0].isascii() or ends_clause(text, match.end()) or _STANDS_ALONE.match(text, match.end())
        if alone or next_word == reply.matcher.phrases[mention.key][-1:] or _sharing_its_noun(reply, mention):
            yield Mention("", *match.span())


def _shortened(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Such as "her right", where the options are "left hand" and "right hand"."""
    openers = _sharing_its_noun(reply, mention)
    for match in _OWNED.finditer(reply.text, *_around(mention)) if openers else ():
        stems = stems_of(reply.text[match.start(1) : match.end(1) + 20])
        in_full = stems[1:2] == reply.matcher.phrases[mention.key][-1:]
        if not in_full and openers.intersection(stems_of(match[1])):
            yield Mention("", *match.span(1))


def _sharing_its_noun(reply: CleanedReply, mention: Mention) -> set[str]:
    """The first words of the two-word options that differ from this one by that word alone."""
    own = reply.matcher.phrases[mention.key]
    pairs = (phrase for phrase in reply.matcher.phrases.values() if len(phrase) == 2 and phrase != own)
    return {phrase[0] for phrase in pairs if phrase[1:] == own[1:]}


def _other_counts(reply: CleanedReply, mention: Mention) -> Iterator[Mention]:
    """Later counts in the same sentence that are no option, as the six in "2 at first, and six in all"."""
    text = reply.text
    for word in words_in(text, mention.end, reply.sentence_from(mention.end)[1]):
        number = Mention("", word.start, word.end)
        unlisted = word.stem.isdecimal() and (word.stem,) not in reply.matcher.phrases.values()
        if unlisted and is_count(text, number, ends_clause(text, word.end), reply.matcher.question):
            yield number


def _on_topic(reply: CleanedReply, mention: Mention) -> int:
    """How many of the question's words the clause round a mention repeats, beside those of the options."""
    start, end = _around(mention)
    clause = (
        _CLAUSE.split(reply.text[start : mention.start])[-1] + " " + _CLAUSE.split(reply.text[mention.end : end])[0]
    )
    asked = {word.stem for word in reply.matcher.asked}.difference(*reply.matcher.phrases.values())
    return len(asked.intersection(stems_of(clause)))
