"""Finds where a reply announces its answer in a European language other than English, or in Japanese.

The answer itself is then read as in English. Only announcements are understood: an answer that such a reply merely
describes is read if it has an option's own words.
"""

import re
from collections.abc import Iterator

from .keywords import PhraseFinder
from .languages import WORDS
from .option_matcher import CAPITAL
from .reply import CleanedReply
from .stance import is_dismissed

_NOUN = rf"(?:{WORDS.answer}|{WORDS.option})"
_OPENS_ANSWER = rf"(?=[ (\[\"'«„]*+(?-i:{CAPITAL})\b)"
# What may stand between an announcement and its answer, such as "donc l'option (". An article is skipped only before
# a letter or a noun, because "a" may be the letter itself.
_FILLER = re.compile(
    rf"(?:[\s:=({{\[\"',«„『、-]|\\boxed|{WORDS.therefore}\b"
    rf"|{WORDS.the}(?:(?<=')| +)(?:{_OPENS_ANSWER}|(?={_NOUN}\b|[a-z]\)))"
    rf"|{_NOUN}\b|選択肢|オプション|おそらく|(?-i:В)[.):] )*+",
    re.I,
)
_ANNOUNCES = PhraseFinder(rf"\b(?:(?P<answer>{WORDS.answer})|(?P<option>{WORDS.option})|{WORDS.i_choose})\b", re.I)
# What joins "the answer" to the answer: "is", a colon or a dash. A few words may come first, as in "to the question".
_LINK = re.compile(rf"[ \"']*+(?:[:=\n]|- )|\b{WORDS.is_}(?!\w)", re.I)
_LINK_REACH = 90  # characters
_ENDS_SEARCH = re.compile(rf"[.!?;]|(?<![\w']){CAPITAL}(?![\w'])")
_RIGHT = re.compile(rf"\b{WORDS.right}\b", re.I)
_WRONG = re.compile(rf"\b(?:{WORDS.wrong}\b|(?:{WORDS.not_} *|n')\Z|{WORDS.not_} (?:\w+ ){{0,2}}{WORDS.right}\b)", re.I)
_WHETHER = re.compile(rf"\b(?:ob|{WORDS.if_}) ", re.I)
_FINAL = re.compile(rf"\b{WORDS.final}\b|最終", re.I)
_CONDITION = re.compile(rf"(?:\A|[.!?\n])\W*+{WORDS.if_}\b[^.\n]*\Z|(?:もし|仮に)[^。\n]*\Z", re.I)
_WORDS_BEFORE = re.compile(r"(?:[\w']+ +){0,2}\Z")
_RIGHT_IS = re.compile(rf"\b(?:richtig|korrekt|la correcta|la bonne|quella (?:giusta|corretta)) {WORDS.is_}\b", re.I)
# "Not A but B", up to the B.
_INSTEAD = re.compile(rf"{CAPITAL}(?<![A-Za-z0-9].)[)\"']?(?i:,? {WORDS.but} |では?なく、?)")
_NEGATED = re.compile(rf"\b{WORDS.not_}\b[^.,;\n]{{0,24}}\Z", re.I)
# A letter that is called right afterwards, as in "B ist richtig".
_PRAISED = re.compile(
    rf"{CAPITAL}(?<![A-Za-z0-9'].)[)\"'»』]?(?: ?\([^\n()]{{1,60}}\))?(?i: +(?:{WORDS.is_}|-) (?:{WORDS.therefore} )?"
    rf"(?:{WORDS.the} ?)?(?:(?:{_NOUN} )?(?:(?:más|mais|più|la plus|am) )?{WORDS.right}"
    rf"|{WORDS.answer}(?=[.,!]|\Z))\b(?!\?)| wählen\b"
    r"| *(?:[がは]、?(?:正解|正答|正しい|答え|最適|(?:最も|一番)?(?:適切|妥当|ふさわしい))"
    r"(?!では?な|ではあり|とは|か|ですか)"
    r"|を選(?:びます|択します|ぶ|びました)))"
)
_JAPANESE = re.compile(
    r"(?:答え|[回解]答(?= *[は:\n])|正[解答](?<!不..)|(?:正しい|適切(?<!不..)な|最適な|ふさわしい)(?:選択肢|もの|の))"
    rf"(?:として)? *(?:は|[:\n]|(?={CAPITAL}))"
)
_JAPANESE_WRONG = re.compile(r"(?:間違った|間違いの|誤った|誤りの|不正解の|正しくない)\Z")


def announcements_in(reply: CleanedReply) -> Iterator[tuple[int, bool, bool]]:
    """Yields where each announced answer starts, whether it is called final, and whether it stands under an "if".

    Example [hand]: "A resposta correta é a B." -> right hand
    Example [hand]: "La réponse n'est pas A, mais C." -> both hands
    Example [hand]: "正解はAではありません。" -> no answer
    """
    text = reply.text
    for start, end in (*_european(text), *_by_letter(reply), *_japanese(text)):
        filler = _FILLER.match(text, end)
        position = filler.end() if filler else end
        if not is_dismissed(text, position + 1):
            is_final = _FINAL.search(text, max(0, start - 16), end)
            yield position, bool(is_final), bool(_CONDITION.search(text[max(0, start - 120) : start]))


def _european(text: str) -> Iterator[tuple[int, int]]:
    """Yields the span of each phrase such as "die richtige Antwort ist" or "je choisis"."""
    for match in _ANNOUNCES.finditer(text):
        start, end = match.span()
        words = _WORDS_BEFORE.search(text, max(0, start - 40), start)
        before = words[0] if words else ""
        if not (match["answer"] or match["option"]):
            if not _WRONG.search(before):
                yield start, end
            continue
        stop = _ENDS_SEARCH.search(text, end, end + _LINK_REACH)
        limit = stop.start() if stop else end + _LINK_REACH
        # Some languages need no verb: "Doğru cevap B".
        links = [link.span() for link in _LINK.finditer(text, end, limit)] or [(end, end)] * bool(_RIGHT.search(before))
        for link_start, link_end in links[:3]:
            phrase = before + text[start:link_start]
            if _WRONG.search(phrase) or _WHETHER.search(text, end, link_start):
                break
            if match["answer"] or _RIGHT.search(phrase):
                yield start, link_end


def _by_letter(reply: CleanedReply) -> Iterator[tuple[int, int]]:
    """Yields the spans that lead to a letter which is called right, or is given in place of another."""
    if not reply.letters.has_any:
        return
    text = reply.text
    for match in _PRAISED.finditer(text):
        if not _NEGATED.search(text, max(0, match.start() - 30), match.start()):
            yield match.start(), match.start()
    for match in _INSTEAD.finditer(text):
        if not match[0].endswith(" ") or _NEGATED.search(text, max(0, match.start() - 30), match.start()):
            yield match.span()
    for match in _RIGHT_IS.finditer(text):
        if not _NEGATED.search(text, max(0, match.start() - 8), match.start()):
            yield match.span()


def _japanese(text: str) -> Iterator[tuple[int, int]]:
    for match in () if text.isascii() else _JAPANESE.finditer(text):
        if not _JAPANESE_WRONG.search(text, max(0, match.start() - 6), match.start()):
            yield match.span()
