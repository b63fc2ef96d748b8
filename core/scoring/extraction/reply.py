"""A reply after cleaning, with the checks that all rules share: which of its mentions it really asserts."""

import re
from collections.abc import Iterable
from functools import cached_property

from .keywords import EVERY_GROUP, keyword_group, keywords_in
from .letters import LetterFinder
from .lists import LetteredLine, lettered_lists
from .option_matcher import CAPITAL, OptionMatcher
from .results import Mention, Reading, Span
from .stance import (
    CONCESSION_WORDS,
    CONTRAST_WORDS,
    DENIAL_WORDS,
    WONDERING_WORDS,
    is_conceded,
    is_contrasted,
    is_denied,
    is_wondered,
)

SENTENCE = re.compile(r"(?:[^.!?。\n]++|\.(?=\d))++")
LONGEST_SENTENCE = 1000  # characters; a longer one is taken for several
_CLINGING = re.compile(rf"{CAPITAL}(?<=[a-z].)(?![A-Za-z0-9])")
_FROM = re.compile(r"\bfrom (?:the |a |\w+'s |his |her |its |their )?\Z", re.I)
_ASKS_FOR_ORIGIN = re.compile(r"\bfrom (?:which|what|where)|\bfrom\W*\Z|\bstart", re.I)
_ONWARDS = re.compile(r"[^,.;]{0,40}?\bto(?:wards?)?\b")
_ORIGIN_WORDS = keyword_group(_FROM)
_PASSING_WORDS = WONDERING_WORDS | CONCESSION_WORDS | CONTRAST_WORDS


class CleanedReply:
    """Holds a cleaned reply's text, the matcher of its question, and a finder for its letters. It never changes.

    `keywords` has a bit for each `keyword_group` that may match the text, so that a rule can skip the others.
    A rule that wants to read only a part of the reply blanks the rest, and makes a new CleanedReply of that.
    """

    def __init__(self, text: str, matcher: OptionMatcher) -> None:
        self.text = text
        self.matcher = matcher
        self.letters = LetterFinder(text, matcher)
        # A letter that clings to the word before it, as in "notB", hides that word from `keywords_in`.
        self.keywords = EVERY_GROUP if self.letters.has_any and _CLINGING.search(text) else keywords_in(text)
        self._lettered_lists: list[list[LetteredLine]] | None = None if self.letters.has_any else []

    @property
    def lettered_lists(self) -> list[list[LetteredLine]]:
        if self._lettered_lists is None:
            self._lettered_lists = lettered_lists(self.letters)
        return self._lettered_lists

    @cached_property
    def list_letters(self) -> set[int]:
        """The positions of letters that only head an entry in a list."""
        return {line.letter for lines in self.lettered_lists if len(lines) > 1 for line in lines}

    def sentence_from(self, position: int) -> Span:
        """Returns the span from this position to the end of its sentence."""
        match = SENTENCE.match(self.text, position, position + LONGEST_SENTENCE + 1)
        return position, min(match.end(), position + LONGEST_SENTENCE) if match else position

    def sentences(self) -> list[Span]:
        """Returns the span of each sentence."""
        spans = []
        for match in SENTENCE.finditer(self.text):
            start, end = match.span()
            while end - start > LONGEST_SENTENCE:
                spans.append((start, start := start + LONGEST_SENTENCE))
            spans.append((start, end))
        return spans

    def denies(self, mention: Mention) -> bool:
        return bool(self.keywords & DENIAL_WORDS) and is_denied(self.text, mention.start, mention.end, self.matcher)

    def asserted(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Returns the mentions that the reply means: not denied, not in passing, and not where a movement starts."""
        if not self.keywords & (DENIAL_WORDS | _PASSING_WORDS | _ORIGIN_WORDS):
            return list(mentions)
        return [m for m in mentions if not (self.denies(m) or self._is_passing(m) or self._is_origin(m))]

    def read_only_letter(self, span: Span, reason: str) -> Reading | None:
        """Reads the letter that a stretch of the reply asserts, if it asserts exactly one.

        Example [hand]: "It is not A, so it must be B." -> right hand
        """
        if not self.letters.has_any:
            return None
        named = [m for m in self.asserted(self.letters.named(*span)) if not self._dismissed_with_words(m)]
        return self.letters.read_at(named[-1].start, reason) if len({m.key for m in named}) == 1 else None

    def read_only_option(self, mentions: list[Mention], reason: str) -> Reading | None:
        """Reads the option that the mentions name, if they all name the same one."""
        if len({self.matcher.texts[mention.key] for mention in mentions}) != 1:
            return None
        return Reading(mentions[-1].key, reason, (mentions[-1].start, mentions[-1].end))

    def _dismissed_with_words(self, letter: Mention) -> bool:
        """Returns whether a denial follows the letter's words, as in "A. left hand is wrong"."""
        words = self.letters.words_after(letter.start)
        return bool(words and self.denies(letter._replace(end=words.end)))

    def _is_passing(self, mention: Mention) -> bool:
        text, keywords = self.text, self.keywords
        _, start, end = mention
        return bool(
            (keywords & WONDERING_WORDS and is_wondered(text, start))
            or (keywords & CONCESSION_WORDS and is_conceded(text, start, end, self.matcher))
            or (keywords & CONTRAST_WORDS and is_contrasted(text, start, end))
        )

    def _is_origin(self, mention: Mention) -> bool:
        """Returns whether the mention is only where a movement starts.

        Example [way]: "It goes from left to right." -> right
        """
        return bool(
            _FROM.search(self.text, max(0, mention.start - 24), mention.start)
            and _ONWARDS.match(self.text, mention.end)
            and not self.matcher.asks_like(_ASKS_FOR_ORIGIN)
        )
