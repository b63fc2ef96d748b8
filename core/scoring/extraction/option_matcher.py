"""Finds where a reply names an option by its words. `letters.py` does the same for options' letters."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from cuelens.core.records import Option
from cuelens.core.text import fold_text

from .cleaning import plain, without_echo
from .numbers import is_count
from .results import Mention
from .stems import MOVE, NOT, StemmedWord, stem_set, stems_of, words_in

# `further_letters.py` writes the keys past Z as characters of the Yi script, from this one on.
FIRST_STAND_IN = "\ua000"
CAPITAL = "[A-Z\ua000-\ua48c]"  # a pattern for an option's letter
_IS_CAPITAL = re.compile(CAPITAL).fullmatch
_ALPHABET = frozenset(string.ascii_uppercase)
_IN_THE_VIDEO = re.compile(r"\b(?:in|from) (?:the|this) (?:video|scene|clip|image|frame)s?\b", re.I)
_ENDS_CLAUSE = re.compile(
    r"的?[ \"')\]}»』]*+(?:[.,;:!。\n(-]|\Z|(?:because|since|as|porque|perché|parce|weil|omdat)\b"
    r"|(?:です|でしょう|だと思います|である|だ|になります|となります)(?![か?])|(?<=[はい][いえ])、)"
)
# Options that are also everyday words. They count only where they end a clause.
_ONLY_ALONE = frozenset({"other", "是", "否", "对", "不", "有"})
# "Right" and "left" in other senses, as in "right now" and "left the room".
_NOT_A_SIDE = re.compile(
    r"right (?:answer|option|choice|now|after|before|away|here|there)\b"
    r"|(?<!the )(?<!to )right (?:next to|in front|behind)\b|(?<=stops )right\b"
    r"|(?<!the )left (?:the (?:frame|scene|room|picture|view)|behind|alone)\b",
    re.I,
)
_ANSWER_AS_CUE = re.compile(r"answer(?: *:| (?:is|would|to|this|the)\b)", re.I)
_PREPOSITIONS = frozenset(stems_of("to towards"))
_DIRECTIONS = frozenset(stems_of("left right up down back forward away closer further clockwise counterclockwise"))
# Words of an option that a paraphrase may leave out.
_LIGHT_WORDS = frozenset(stems_of("to move spin turn by with of on in at from direction side times"))
# In "further away" and "closer towards", the first word adds nothing to the second.
_IMPLIED_BY = dict(zip(stems_of("further closer"), stems_of("away towards"), strict=True))
_OF_THE_CAMERA = re.compile(r"\bcamera(?:'s \w+)? (?:(?:is|was|does|appears|to be) )*\Z", re.I)
_ASKS_OF_THE_CAMERA = re.compile(r"\b(?:is|was|does|did) the camera\b", re.I)
_TOWARDS_A_THING = re.compile(r" towards? (?!any|a (?:specific|particular))", re.I)
_NEAR = 3  # words


@lru_cache(maxsize=8192)
def phrase_of(text: str) -> tuple[str, ...]:
    """Returns the stems by which an option's text is recognised. "In the video" is no part of them."""
    return stems_of(_IN_THE_VIDEO.sub("", plain(text))) or stems_of(plain(text))


@lru_cache(maxsize=256)
def _letters_among(keys: tuple[str, ...]) -> frozenset[str]:
    return frozenset(key for key in keys if _IS_CAPITAL(key))


class OptionMatcher:
    """Holds one question's text and options, and finds those options in replies. It never changes.

    This is all that the rules know of a question. `parse_cache` caches each reading by the facts that the rules looked
    up here, so a rule should look up as few as it can.
    """

    def __init__(self, options: tuple[Option, ...], question: str) -> None:
        self.options = options
        self.question = question
        self.keys = tuple([key for key, _ in options])
        self.letters = _letters_among(self.keys)  # none where the options are labels
        self.further_keys: tuple[str, ...] = ()  # the keys that go on after Z, such as AA or, in Inspect's logs, 1
        if len(self.keys) > len(self.letters) and self.letters >= _ALPHABET:
            self.further_keys = tuple([key for key in self.keys if key not in self.letters])
        self._asks_like: dict[str, bool] = {}

    @cached_property
    def texts(self) -> dict[str, str]:
        """Each option's text by its key, folded for comparison."""
        return {key: fold_text(plain(text)) for key, text in self.options}

    @cached_property
    def _keys_by_text(self) -> dict[str, str]:
        return {fold_text(text): key for key, text in reversed(self.options)}

    @cached_property
    def phrases(self) -> dict[str, tuple[str, ...]]:
        """Each option's stems by its key."""
        # An option whose text is a letter would be found in every list of options.
        named = ((key, text) for key, text in self.options if not (len(text) == 1 and text in self.texts))
        return {key: phrase for key, text in named if (phrase := phrase_of(text))}

    @cached_property
    def question_words(self) -> Sequence[StemmedWord]:
        return words_in(plain(self.question))

    @cached_property
    def question_stems(self) -> frozenset[str]:
        return frozenset([word.stem for word in self.question_words])

    def key_of(self, folded: str) -> str | None:
        """Returns the key of the first option that has this folded text."""
        return self._keys_by_text.get(folded)

    def are_same(self, key: str, other: str) -> bool:
        """Returns whether two options have the same text."""
        return self.texts[key] == self.texts[other]

    def asks(self, words: str) -> bool:
        """Returns whether the question holds these words."""
        return words in self.question

    def asks_like(self, pattern: re.Pattern[str]) -> bool:
        """Returns whether the question matches a pattern."""
        if pattern.pattern not in self._asks_like:
            self._asks_like[pattern.pattern] = bool(pattern.search(self.question))
        return self._asks_like[pattern.pattern]

    def names_things_with(self, noun: str) -> bool:
        """Returns whether an option's text speaks of something like "statement 2" that is not the option itself.

        "Statement 2" in a reply then means that thing, and not the second option.
        """
        return any(
            label not in (key.casefold(), str(place))
            for place, (key, text) in enumerate(self.texts.items(), 1)
            for label in re.findall(rf"\b{noun}s? \(?(\w)\b", text)
        )

    def without_echo(self, text: str) -> str:
        return without_echo(text, self.question)

    def written_at(self, text: str, position: int) -> Mention | None:
        """Returns the longest option whose text stands at this position, letter for letter."""
        longest = None
        if text[position : position + 1].casefold()[:1] not in self._first_characters:
            return None
        for key, words in self.texts.items():
            if words and text[position : (end := position + len(words))].casefold() == words:
                runs_on = text[end : end + 1].isascii() and text[end : end + 1].isalnum()
                if not runs_on and (longest is None or end > longest.end):
                    longest = Mention(key, position, end)
        return longest

    def mentions(self, text: str, start: int, end: int, echoes: bool = False) -> list[Mention]:
        """Returns the options whose words stand together and in order, between two positions.

        An option inside a longer option's words does not count. Nor do words that only repeat the question, unless
        `echoes` is set.

        Example [hand]: "She uses her right hand." -> right hand
        """
        if not any(map(stem_set(text[start:end]).issuperset, self.phrases.values())):
            return []
        words = words_in(text, start, end)
        mentions = []
        for key, first, last in self._longest_matches(text, words):
            mention = Mention(key, words[first].start, words[last].end)
            if self._is_in_options_sense(text, mention, words, last) and (
                echoes or not self._repeats_question(key, words, first, last)
            ):
                mentions.append(self._as_written(text, mention))
        return mentions

    def paraphrases(self, text: str, start: int, end: int) -> list[Mention]:
        """Returns the options whose main words are all in a sentence, in order but with other words between.

        Example [hand]: "She opens it with her right gloved hand." -> right hand
        """
        stems, matches = stem_set(text[start:end]), []
        for key, main_words in self._main_words.items():
            if stems.issuperset(main_words) and (span := _in_order(main_words, words_in(text, start, end))):
                matches.append(Mention(key, *span))
        if len(matches) < 2:
            return matches
        found = {match.key: set(self._main_words[match.key]) for match in matches}
        return [match for match in matches if not any(found[match.key] < others for others in found.values())]

    @cached_property
    def _main_words(self) -> dict[str, list[str]]:
        """The stems that a paraphrase must have, by the key of each option that can be paraphrased."""
        only_echoes = self.question_stems - self._offered_as_choice - _DIRECTIONS - _PREPOSITIONS
        by_key = {}
        for key, phrase in self.phrases.items():
            claim = phrase_of(self.texts[key].partition(" and not ")[0])
            main_words = [stem for stem in claim if stem not in _LIGHT_WORDS and _IMPLIED_BY.get(stem) not in phrase]
            if not (NOT in claim or len(phrase) < 2 or set(main_words) <= only_echoes):
                by_key[key] = main_words
        return by_key

    @cached_property
    def _first_characters(self) -> str:
        return "".join([text[:1] for text in self.texts.values()])

    @cached_property
    def _phrases_by_opener(self) -> dict[str, dict[tuple[str, ...], list[str]]]:
        """The keys of the options that have each phrase, by the phrase's first stem. Longer phrases come first."""
        by_opener: dict[str, dict[tuple[str, ...], list[str]]] = {}
        for key, phrase in sorted(self.phrases.items(), key=lambda item: -len(item[1])):
            by_opener.setdefault(phrase[0], {}).setdefault(phrase, []).append(key)
        return by_opener

    def _longest_matches(self, text: str, words: Sequence[StemmedWord]) -> Iterator[tuple[str, int, int]]:
        """Yields the key, first word and last word of each option that is found, skipping those inside a longer one."""
        stems, by_opener = tuple([word.stem for word in words]), self._phrases_by_opener
        reached = 0
        for first, stem in enumerate(stems):
            if stem not in by_opener:
                continue
            for phrase, keys in by_opener[stem].items():
                if (end := first + len(phrase)) > reached and stems[first:end] == phrase:
                    reached = end
                    for key in self._spelt_as(text[words[first].start : words[end - 1].end], keys):
                        yield key, first, end - 1

    def _spelt_as(self, written: str, keys: list[str]) -> list[str]:
        """Of options that have the same stems, returns those that are spelt like this, or else all."""
        return keys if len(keys) == 1 else [key for key in keys if self.texts[key] == fold_text(written)] or keys

    def _as_written(self, text: str, mention: Mention) -> Mention:
        """Widens a span to the small words that belong to the option, as in "the man's head"."""
        words = self.texts[mention.key]
        before = words.find(text[mention.start : mention.end].casefold())
        start = mention.start - before
        if before >= 0 and start >= 0 and text[start : start + len(words)].casefold() == words:
            return Mention(mention.key, start, start + len(words))
        return mention

    def _is_in_options_sense(self, text: str, mention: Mention, words: Sequence[StemmedWord], last: int) -> bool:
        """Returns whether words that match an option are also used in that option's sense.

        Example [way]: "Right now it rolls left." -> left
        """
        phrase = self.phrases[mention.key]
        written = text[mention.start : mention.end].casefold()
        alone = bool(_ENDS_CLAUSE.match(text, mention.end))
        following = [] if alone else [word.stem for word in words[last + 1 : last + 4]]
        if phrase == (NOT,) or written in _ONLY_ALONE:
            return alone and self.texts[mention.key] in (written, written + "s")
        if _ANSWER_AS_CUE.match(text, mention.start) and len(phrase) == 1:
            return False
        if self.is_number(mention.key):
            return is_count(text, mention, alone, self.question)
        if phrase[-1] in _PREPOSITIONS:
            return not _DIRECTIONS.intersection(following[:1])
        if phrase == (NOT, MOVE) and _OF_THE_CAMERA.search(text, max(0, mention.start - 40), mention.start):
            return bool(_ASKS_OF_THE_CAMERA.search(self.question))
        if NOT in phrase[:1] + phrase[-2:]:
            # "Not moving left" leaves other ways open, but "not moving left or right" does not.
            one_way = _DIRECTIONS.intersection(following[:2]) or _TOWARDS_A_THING.match(text, mention.end)
            return "or" in following or not one_way
        return written not in ("left", "right") or not _NOT_A_SIDE.match(text, mention.start)

    def is_number(self, key: str) -> bool:
        """Returns whether an option is a bare number."""
        return len(self.phrases[key]) == 1 and self.phrases[key][0].isdecimal()

    def _repeats_question(self, key: str, words: Sequence[StemmedWord], first: int, last: int) -> bool:
        """Returns whether an option's words, together with a neighbouring word, only repeat the question.

        Example [way]: "The left cart moves right." -> right
        """
        if key not in self._neighbours_in_question:
            return False
        before, after = _neighbours(words, first, last)
        return any(
            before == asked_before or (after == asked_after and before not in _PREPOSITIONS)
            for asked_before, asked_after in self._neighbours_in_question[key]
        )

    @cached_property
    def _offered_as_choice(self) -> set[str]:
        """The words around an "or" in the question, which an answer is expected to repeat."""
        places = [place for place, word in enumerate(self.question_words) if word.stem in ("or", "还", "或")]
        return {
            word.stem for place in places for word in self.question_words[max(0, place - _NEAR) : place + _NEAR + 2]
        }

    @cached_property
    def _neighbours_in_question(self) -> dict[str, list[tuple[str, str]]]:
        """The words before and after each option's words in the question, unless it offers them as a choice."""
        matches = list(self._longest_matches(plain(self.question), self.question_words))
        firsts, lasts = {first for _, first, _ in matches}, {last for _, _, last in matches}
        neighbours: dict[str, list[tuple[str, str]]] = {}
        for key, first, last in matches:
            if not (
                last + 1 in firsts or first - 1 in lasts or self._offered_as_choice.intersection(self.phrases[key])
            ):
                before, after = _neighbours(self.question_words, first, last)
                neighbours.setdefault(key, []).append((before or "^", after or "$"))
        return neighbours


def ends_clause(text: str, position: int) -> bool:
    """Returns whether a clause ends at this position, at punctuation or at a word such as "because"."""
    return bool(_ENDS_CLAUSE.match(text, position))


def _neighbours(words: Sequence[StemmedWord], first: int, last: int) -> tuple[str, str]:
    return words[first - 1].stem if first else "", words[last + 1].stem if last + 1 < len(words) else ""


def _in_order(stems: list[str], words: Sequence[StemmedWord]) -> tuple[int, int] | None:
    """Returns the span over which all the stems occur in their order, or None if they do not."""
    found = first = 0
    for stem, start, end in words:
        if stem == stems[found]:
            first = first if found else start
            found += 1
            if found == len(stems):
                return first, end
    return None
