"""One cleaned reply, with the options that it names."""

import re
from collections.abc import Iterable
from functools import cached_property

from cuelens.core.patterns import regex

from .concessions import conceded, contrasted
from .letters import LetterFinder
from .lists import LetteredLine, lettered_lists
from .option_matcher import OptionMatcher
from .results import Mention, Reading, Span
from .stance import denied, wondered

SENTENCE = regex(r"(?:[^.!?。\n]|\.(?=\d)){1,1000}+")
_FROM = regex(r"\bfrom (?:the |a |\w+'s |his |her |its |their )?\Z", re.I)
_ASKS_FOR_ORIGIN = regex(r"\bfrom (?:which|what|where)|\bfrom\W*\Z|\bstart", re.I)
_ONWARDS = regex(r"[^,.;]{0,40}?\bto(?:wards?)?\b")


class CleanedReply:
    def __init__(self, text: str, matcher: OptionMatcher) -> None:
        self.text = text
        self.matcher = matcher
        self.letters = LetterFinder(text, matcher)

    @cached_property
    def runs(self) -> list[list[LetteredLine]]:
        return lettered_lists(self.letters)

    @cached_property
    def listed(self) -> set[int]:
        """The places of letters that only head an entry in a list."""
        return {item.letter for run in self.runs if len(run) > 1 for item in run}

    def sentence_from(self, at: int) -> Span:
        match = SENTENCE.match(self.text, at)
        return match.span() if match else (at, at)

    def denies(self, mention: Mention) -> bool:
        return denied(self.text, mention.start, mention.end, self.matcher)

    def asserted(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [m for m in mentions if not (self.denies(m) or self._is_passing(m) or self._is_origin(m))]

    def by_letter(self, span: Span, reason: str) -> Reading | None:
        """The one letter that a stretch asserts."""
        named = [m for m in self.asserted(self.letters.named(*span)) if not self._dismissed_with_words(m)]
        return self.letters.at(named[-1].start, reason) if len({m.key for m in named}) == 1 else None

    def only(self, mentions: list[Mention], reason: str) -> Reading | None:
        if len({self.matcher.texts[mention.key] for mention in mentions}) != 1:
            return None
        return Reading(mentions[-1].key, reason, (mentions[-1].start, mentions[-1].end))

    def _dismissed_with_words(self, letter: Mention) -> bool:
        words = self.letters.words_after(letter.start)
        return bool(words and self.denies(letter._replace(end=words.end)))

    def _is_passing(self, mention: Mention) -> bool:
        text = self.text
        _, start, end = mention
        return wondered(text, start) or conceded(text, start, end, self.matcher) or contrasted(text, start, end)

    def _is_origin(self, mention: Mention) -> bool:
        """What goes "from left to right" goes right."""
        return bool(
            _FROM.search(self.text, max(0, mention.start - 24), mention.start)
            and _ONWARDS.match(self.text, mention.end)
            and not self.matcher.asks_like(_ASKS_FOR_ORIGIN)
        )
