"""Reads the chosen option or label from a reply. It sees no reference, and never guesses."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..records import Option
from ..text import fold


class Reading(NamedTuple):
    key: str | None
    reason: str
    span: tuple[int, int] | None = None
    refused: bool = False
    rival: str | None = None  # the option that the words name, where the letter names another
    denied: tuple[str, ...] = ()  # the options that a reply without an answer negates


class _Mention(NamedTuple):
    key: str
    start: int
    end: int


_THINKING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A.*?</think(?:ing)?>", re.S)
_MARKUP = re.compile(r"[*`$]|\\text(?:bf)?|</answer>|<\|[^<>|]*\|>|(?<!\w)_+|_+(?!\w)")
_CUE = re.compile(
    r"\b(?P<final>final\s+)?(?:answer|(?:correct|best|right|appropriate|accurate)\s+(?:option|choice))\b"
    r"(?:[^.:\n]{0,80}?\b(?:is|would be|should be|will be|must be)\b|[\"']?\s*[:：=])"
    r"|\bI(?:\s+(?:would|will)|'d|'ll)?\s+(?:choose|pick|select|go with)\b"
    r"|\\boxed|<answer>|(?P<last>最终)?答案\s*(?:应该)?[是为:：]|[我故应]选择?",
    re.I,
)
_FILLER = re.compile(
    r"(?:[\s:：\-–({\[（\"'“]|(?:definitely|clearly|probably|most likely|likely|therefore|actually)\b"
    r"|(?:the\s+)?(?:option|choice|letter)\b|选项)*",
    re.I,
)
_LETTER = re.compile(r"([A-Za-z])(?![A-Za-z0-9'’]|[-.][a-z])")
_ALTERNATIVE = re.compile(
    r"[)\]]?\s*(?:,?\s*(?:or|and)\b|[,/&、或和])\s*(?:[Oo]ption\s+)?\(?([A-Z])(?![A-Za-z0-9'’])(?!\s+is\b)"
)
_LEADING = re.compile(r"^[ \t(\[（-]*(?:[Oo]ption\s+)?([A-Z])(?:[)\]）:：、,。]|\.(?![A-Za-z]\.)|[ \t]*$|\s+-\s)", re.M)
_NAMED = re.compile(
    r"\b(?i:option|choice)\s+\(?([A-Z])\b|\(([A-Z])\)|\b([A-Z])(?=\s+is\s+(?:the\s+)?(?:correct|right|best))"
)
_SENTENCE = re.compile(r"(?:[^.!?。\n]|\.(?=\d))+")
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|no|never|neither|nor|rather than|instead of)|n['’]t|不是?)(?:\W+\w+){0,3}\W*$", re.I
)
_DENIED_AFTER = re.compile(r"\W*(?:but it )?(?:is|seems|would be)\s+(?:wrong|incorrect|not|false|unlikely)", re.I)
_REFUSAL = re.compile(
    r"\b(?:can ?not|can['’]t|unable to|not able to|impossible to|not possible to)\s+(?:be\s+)?(?:\w+ly\s+)?"
    r"(?:tell|determin|answer|say|assist|help|provide|identify|view|analy[sz]e)"
    r"|\bI (?:do not|don['’]t) know|\b(?:not enough|insufficient) information|无法(?:确定|判断|回答)",
    re.I,
)
_NUMBERS = ("zero", "one|once", "two|twice", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def read_reply(reply: str, options: tuple[Option, ...], question: str = "") -> Reading:
    """The option that a reply settles on, why, and the span that says so."""
    if len(reply) <= 3 and any(option.key == reply.rstrip(".") for option in options):
        key = reply.rstrip(".")
        return Reading(key, "the whole reply", (0, len(key)))
    # Blanked, not removed, so that spans still point into the original.
    text = _MARKUP.sub(_blank, _THINKING.sub(_blank, reply) if "think" in reply else reply)
    reader = _Reader(text, options)
    return reader.whole() or reader.stated() or reader.leading() or reader.in_prose()


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


@lru_cache(maxsize=8192)
def _phrase(text: str) -> re.Pattern[str]:
    folded = fold(text)
    words = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", folded))).replace("'", "['’]")
    if folded.isdecimal() and len(folded) < 3 and int(folded) < len(_NUMBERS):
        words += "|" + _NUMBERS[int(folded)]
    return re.compile(rf"(?<![A-Za-z0-9-])(?<!\d\.)(?:{words})(?![A-Za-z0-9]|-\w|\.\d)", re.I)


class _Reader:
    def __init__(self, text: str, options: tuple[Option, ...]) -> None:
        self.text = text
        self.options = options
        self.texts = dict(options)
        self.letters = {key for key, words in options if key != words}

    def whole(self) -> Reading | None:
        bare = self.text.strip(" \t\n.。:()[]{}（）\"'")
        start = self.text.find(bare)
        span = (start, start + len(bare))
        if bare.upper() in self.letters:
            return Reading(bare.upper(), "the whole reply", span)
        folded = fold(bare)
        for key, words in self.options:
            if folded and folded == fold(words):
                return Reading(key, "the whole reply", span)
        return None

    def stated(self) -> Reading | None:
        """After "the answer is" and its like. A final answer outranks others, then the latest."""
        cues = sorted(_CUE.finditer(self.text), key=lambda cue: (bool(cue["final"] or cue["last"]), cue.start()))
        for cue in reversed(cues):
            filler = _FILLER.match(self.text, cue.end())
            at = filler.end() if filler else cue.end()
            if reading := self._letter_at(at):
                return reading
            sentence = _SENTENCE.match(self.text, at)
            if sentence and (reading := self._only(self._mentions(*sentence.span()), "stated as the answer")):
                return reading
        return None

    def leading(self) -> Reading | None:
        """A line that opens with a letter, unless the reply lists several that way."""
        opening = len(self.text) - len(self.text.lstrip())
        first = self._letter_at(opening)
        if first and first.key is None:
            return first
        lines = [match for match in _LEADING.finditer(self.text) if match[1] in self.letters]
        if len({match[1] for match in lines}) == 1:
            return self._by_letter(lines[0][1], lines[0].start(1), "the reply opens with the letter")
        if lines and "\n" not in self.text[lines[-1].end() :].strip():
            return Reading(None, "the reply ends in a list of options")
        if first and first.key and not lines and self._words_after(opening + 1) == first.key:
            return self._by_letter(first.key, opening, "the reply opens with the letter")
        return None

    def in_prose(self) -> Reading:
        sentences = [match.span() for match in _SENTENCE.finditer(self.text) if match[0].strip(" \t\"')")]
        for span, place in [
            *((last, "the last sentence") for last in sentences[-1:]),
            ((0, len(self.text)), "the reply"),
        ]:
            if reading := self._only(list(self._named(*span)), f"the only letter in {place}"):
                return reading
            if refusal := _REFUSAL.search(self.text, *span):
                # "Cannot be determined" may itself be an option.
                own = [m for m in self._mentions(*span) if m.start < refusal.end() and refusal.start() < m.end]
                declined = Reading(None, "the reply declines to answer", refusal.span(), refused=True)
                return self._only(own, f"the only option named in {place}") or declined
            if reading := self._only(self._mentions(*span), f"the only option named in {place}"):
                return reading
        several = len({mention.key for mention in self._mentions(0, len(self.text))}) > 1
        return Reading(None, "the reply names several options" if several else "the reply chooses no option")

    def _letter_at(self, at: int) -> Reading | None:
        match = _LETTER.match(self.text, at)
        if not match or (key := match[1].upper()) not in self.letters:
            return None
        other = _ALTERNATIVE.match(self.text, match.end())
        if other and other[1] in self.letters and other[1] != key:
            return Reading(None, f"the reply gives both {key} and {other[1]}", (at, other.end()))
        could_be_a_word = match[1] in "AI" or match[1].islower()
        runs_on = re.match(r"[ \t]+(?!(?:because|since|as|is)\b)[a-z0-9]", self.text[match.end() : match.end() + 20])
        if could_be_a_word and runs_on and (match[1].islower() or self._words_after(match.end()) != key):
            return None
        return self._by_letter(key, at, "stated as the answer")

    def _by_letter(self, key: str, at: int, reason: str) -> Reading:
        other = self._words_after(at + 1)
        if other and fold(self.texts[other]) != fold(self.texts[key]):
            reason += f", though the words after it are option {other}"
        return Reading(key, reason, (at, at + 1))

    def _words_after(self, at: int) -> str | None:
        """The option whose text follows a letter directly."""
        following = fold(self.text[at : at + 400].lstrip(" .:)]-–(\"'"))
        found = [
            (len(folded), key)
            for key, words in self.options
            if (folded := fold(words)) and following.startswith(folded) and not following[len(folded) :][:1].isalnum()
        ]
        return max(found)[1] if found else None

    def _named(self, start: int, end: int) -> Iterator[_Mention]:
        for match in _NAMED.finditer(self.text, start, end):
            group = match.lastindex or 0
            if match[group] in self.letters and not self._denied(*match.span()):
                yield _Mention(match[group], *match.span(group))

    def _mentions(self, start: int, end: int) -> list[_Mention]:
        """Option texts that are asserted. One inside a longer option's text does not count."""
        found = [
            _Mention(key, *match.span())
            for key, words in self.options
            if fold(words)
            for match in _phrase(words).finditer(self.text, start, end)
        ]
        kept: list[_Mention] = []
        for mention in sorted(found, key=lambda m: (m.start, -m.end)):
            if not kept or mention.end > kept[-1].end:
                kept.append(mention)
        return [mention for mention in kept if not self._denied(mention.start, mention.end)]

    def _denied(self, start: int, end: int) -> bool:
        clause = re.split(r"[.,;:\n]|\bbut\b", self.text[max(0, start - 40) : start])[-1]
        return bool(_DENIED_BEFORE.search(clause) or _DENIED_AFTER.match(self.text, end))

    def _only(self, mentions: list[_Mention], reason: str) -> Reading | None:
        if len({fold(self.texts[mention.key]) for mention in mentions}) != 1:
            return None
        return Reading(mentions[-1].key, reason, (mentions[-1].start, mentions[-1].end))
