"""Reads the options that a reply lists, for a question that asks for several of them or for their order.

An announced list counts, then lines that say yes or no to each option, then a list that is the reply's opening or its
end, and then the options that a short reply asserts in sentences.
A list names options by their letters, their words or both.
"""

import re

from .announcements import ANNOUNCED, announced_places, no_answer, readable_text
from .option_matcher import OptionMatcher
from .reply import CleanedReply
from .results import Mention, Reading

_NO_LIST = "the reply gives no clear list of options"
_OPENING = re.compile(r"(?:[\s(\[{\"'•-]|\b(?:both|options?|choices?|only|first)\b){0,40}", re.I)
_NUMBERING = re.compile(r"\d\d?[.)] +(?=\S)")
_BETWEEN = re.compile(
    r"(?:[\s,;/&+>→、和与及()\[\]\"'•.-]"
    r"|\b(?:and|then|as well as|followed by|finally|second|third|fourth|next|lastly|options?|choices?|und|et)\b){1,60}",
    re.I,
)
_LETTERS = re.compile(r"[A-Za-z]{1,26}(?![A-Za-z\d'])|\d(?!\d)")
_AFTER_LETTER = re.compile(r"[\s.:)(\"'-]{1,6}")
_LIST_ENDS = re.compile(
    r"[ )\]}\"']*+(?:[.!。:\n(]|\Z|,? ?(?:because|since|as|only)\b"
    r"|(?:are|is) (?:both |all |the )?(?:correct|right|true))"
)
_LETTERED_LINE = re.compile(r"^\W*[A-Z][.:)]", re.M)
_HEDGE = re.compile(r"\b(?:or|maybe|perhaps|either|except|all but)\b", re.I)
_REORDERS = re.compile(r"\b(?:before|after(?! that|ward)|prior|earlier|preced\w+|last\b|once|having)", re.I)
_ORDINAL = re.compile(r"\b(?:first|second|third|fourth|fifth|finally)\b", re.I)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "finally")
_LEADS_TO_ENDING = re.compile(r"\n|: |\b(?:so|thus|therefore|hence)\b,?", re.I)
_VERDICT_LINE = re.compile(
    r"^\W{0,6}([A-Z])[.:)][^\n]{0,200}?\b(?:(yes|true|correct)|no|false|incorrect|wrong|not correct)\W{0,4}$",
    re.M | re.I,
)
_LETTER_RUN = re.compile(r"(?<![\w'])[A-Z](?:(?:, and |, ?| and | & )[A-Z]\b(?!'))+")
_SHORT_REPLY = 400  # characters; a longer reply in sentences discusses options that it does not choose


def read_option_list(reply: str, matcher: OptionMatcher, is_ordered: bool) -> tuple[list[str], Reading]:
    """Returns the keys that a reply lists, in its order, and a reading without a key that says why."""
    text = readable_text(reply, matcher)
    for place in announced_places(text):
        if listed := _list_at(text, place, matcher):
            return _result(listed, ANNOUNCED, is_ordered)
    lines = [
        line for line in _VERDICT_LINE.finditer(text) if line[1] in matcher.letters and not _is_option(line, matcher)
    ]
    if len(lines) > 1 and not is_ordered:
        accepted = [Mention(line[1], *line.span()) for line in lines if line[2]]
        return _result(accepted, "the options that it accepts", False) if accepted else ([], Reading(None, _NO_LIST))
    opening = _list_at(text, 0, matcher)
    if opening and (len(opening) > 1 or not _LETTERED_LINE.search(text, opening[-1].end)):
        return _result(opening, "the list that opens the reply", is_ordered)
    last_part = max((lead.end() for lead in _LEADS_TO_ENDING.finditer(text.rstrip())), default=0)
    if last_part and len(listed := _list_at(text, last_part, matcher)) > 1:
        return _result(listed, "the list that ends the reply", is_ordered)
    if asserted := _in_sentences(text, matcher, is_ordered):
        return _result(asserted, "the options that it asserts", is_ordered)
    return [], no_answer(reply, text, _NO_LIST)


def _is_option(line: re.Match[str], matcher: OptionMatcher) -> bool:
    """Returns whether a line's closing "yes" or "wrong" is only the end of its option's own text."""
    return matcher.texts[line[1]].endswith(line[0].rstrip(" .").rpartition(" ")[2].casefold())


def _result(listed: list[Mention], reason: str, is_ordered: bool) -> tuple[list[str], Reading]:
    keys, span = [mention.key for mention in listed], (listed[0].start, listed[-1].end)
    if is_ordered and len(set(keys)) < len(keys):
        return [], Reading(None, "the reply gives an option two places", span)
    return list(dict.fromkeys(keys)), Reading(None, reason, span)


def _list_at(text: str, place: int, matcher: OptionMatcher) -> list[Mention]:
    """Returns the options in a list that starts here. There are none unless its clause ends where the list does."""
    listed: list[Mention] = []
    complete = 0  # how many of them are followed by the end of a clause
    gap = _OPENING.match(text, place)
    while gap and len(listed) < 200 and (found := _item_at(text, gap.end(), matcher)):
        is_new_sentence = complete == len(listed) > 0 and "." in gap[0] and "\n" not in gap[0]
        if is_new_sentence or (complete == len(listed) and any(mention.key == found[0].key for mention in listed)):
            break  # what follows explains the list
        listed += found
        if _LIST_ENDS.match(text, listed[-1].end):
            complete = len(listed)
        gap = _BETWEEN.match(text, listed[-1].end)
    if complete < len(listed) and "\n" not in text[listed[max(complete - 1, 0)].end : listed[complete].start]:
        return []
    return listed[:complete]


def _item_at(text: str, place: int, matcher: OptionMatcher) -> list[Mention]:
    """Returns the option that is named here, or the several of a word such as "ACD"."""
    if "1" not in matcher.keys and (numbering := _NUMBERING.match(text, place)):
        place = numbering.end() + text.startswith("(", numbering.end())
    words, token = matcher.written_at(text, place), _LETTERS.match(text, place)
    letters = token[0] if token else ""
    if letters.islower() and (len(letters) == 1 or letters == text.strip(" \n.")):
        letters = letters.upper()
    is_letter = letters in matcher.keys and not (words and words.end > place + 1)
    if token and is_letter:
        gap = _AFTER_LETTER.match(text, token.end())
        own = gap and matcher.written_at(text, gap.end())
        is_own = own and own.key == letters and matcher.texts[letters] != letters.lower()
        return [Mention(letters, place, own.end if own and is_own else token.end())]
    if words:
        return [words]
    if len(set(letters)) == len(letters) and set(letters) <= set(matcher.keys):
        return [Mention(letter, place + offset, place + offset + 1) for offset, letter in enumerate(letters)]
    digits = re.compile(r"\d{2,9}\b").match(text, place)
    if digits and set(digits[0]) <= set(matcher.keys):
        return [Mention(digit, place + offset, place + offset + 1) for offset, digit in enumerate(digits[0])]
    return []


def _in_sentences(text: str, matcher: OptionMatcher, is_ordered: bool) -> list[Mention]:
    """Returns the options that a short reply asserts, unless it hedges or its words put them in another order."""
    if len(text.strip()) > _SHORT_REPLY or (is_ordered and not _keeps_order(text)):
        return []
    reply = CleanedReply(text, matcher)
    in_runs = [
        Mention(letter[0], *letter.span())
        for run in _LETTER_RUN.finditer(text)
        for letter in re.compile("[A-Z]").finditer(text, *run.span())
    ]
    if any(mention.key not in matcher.letters for mention in in_runs):
        return []
    mentions = [*in_runs, *reply.letters.named(0, len(text)), *matcher.mentions(text, 0, len(text))]
    asserted = reply.asserted(sorted(mentions, key=lambda mention: mention.start))
    doubted = {mention.key for mention in mentions if reply.denies(mention)}
    if any(
        0 < len(doubted & run) < len(run)
        for run in (set(re.findall("[A-Z]", run)) for run in _LETTER_RUN.findall(text))
    ):
        return []  # a denial next to a run of letters may be meant for all of it
    first_of_each = {mention.key: mention for mention in reversed(asserted) if mention.key not in doubted}
    listed = sorted(first_of_each.values(), key=lambda mention: mention.start)
    if not listed or _HEDGE.search(text, max(0, listed[0].start - 12), listed[-1].end + 4):
        return []
    return listed if not is_ordered or len(listed) == len(matcher.keys) else []


def _keeps_order(text: str) -> bool:
    """Returns whether sentences tell of things in the order in which they happen."""
    places = [_ORDINALS.index(word.lower()) for word in _ORDINAL.findall(text)]
    return places == sorted(places) and not _REORDERS.search(text)
