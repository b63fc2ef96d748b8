"""Finds where a reply names an option by its letter, and tells such letters from the words "A" and "I"."""

import re
from collections.abc import Iterator

from .keywords import PhraseFinder, keyword_group, keywords_in
from .languages import SMALL_LETTERS, WORDS
from .option_matcher import CAPITAL, OptionMatcher, ends_clause
from .results import Mention, Reading

# After a letter: it is not the start of a word or of an abbreviation.
_ALONE = rf"(?![A-Za-z0-9{SMALL_LETTERS}]|'[a-z{SMALL_LETTERS}]|[-.][a-z]|\.{CAPITAL}\.)"
_LONE_CAPITAL = re.compile(rf"{CAPITAL}(?![A-Za-z0-9])")
_LETTER = re.compile(
    rf"(?:{CAPITAL}|[a-z])(?![A-Za-z0-9{SMALL_LETTERS}]|'(?!d[ıiu]r\b)[a-z{SMALL_LETTERS}]|-[a-z]|\.[A-Za-z]\.)"
)
# After a letter: a second one that is offered with it, as in "A, B" and "A and B".
_OTHER_LETTER = re.compile(
    r"[ )\]\"']{0,6}(?:,? {0,4}(?:or|and|and/or)\b|[,/&、或和]|或者|还是) {0,4}(?:(?:maybe|possibly|perhaps) )?"
    rf"(?:[Oo]ption )?[(\"']?({CAPITAL}){_ALONE}(?!\)? +(?!are\b|because|since|depending)[a-z]{{2}})"
)
_OR = re.compile(
    rf"[ )\]\"']{{0,6}}(?:,? {{0,4}}or {{1,4}}(?:[Oo]ption )?"
    rf"|,? {{1,4}}(?!of ){WORDS.or_} (?:{WORDS.the} ?)?(?:(?i:{WORDS.option}) )?"
    rf"| of (?={CAPITAL}\W*\Z)|、?(?:または|あるいは|もしくは|および|[かとや・]) ?)[(\"']?({CAPITAL}){_ALONE}"
)
# What may stand between a letter and its option's words, as in "B) right hand".
_BEFORE_WORDS = re.compile(r"[ .:,)\]}(\"'、=-]*+(?:(?:which is|that is|i\.e\.,?) [ \"']*+)?")
# After a letter: the sentence goes on, as in "A man".
_RUNS_ON = re.compile(
    rf" +(?!(?:because|since|as|is|seems|fits|matches|ist|est|es|[èé]|{WORDS.because}(?<! da))\b)"
    rf"[a-z0-9{SMALL_LETTERS}]"
)
_OPENS_WITH_AND = re.compile(r"E (?:l[aeo]|il|una?|uma?|non|não|poi|depois|quindi|então|el[ae]|os?|a (?:mão|pessoa))\b")
_MID_SENTENCE = re.compile(rf"[a-z{SMALL_LETTERS}] +\Z")
# A letter that prose uses as an option's name, as in "option B", "(B)", "it is B" and "B is wrong".
_NAMED = re.compile(
    rf"(?:\b(?i:option|choice|letter|answer)|选项) {{0,4}}[(\"']?({CAPITAL}){_ALONE}"
    rf"|[(\[\"']({CAPITAL})[)\]\"']|({CAPITAL}) ?选?项"
    r"|(?:[,:;>=→]|\b(?i:is|be|it's|say|to|with|so|thus|hence|therefore|likely|probably|matches|not|or|but|meant?"
    r"|leaves|towards|answer's)|[是为])"
    rf" {{0,6}}({CAPITAL}){_ALONE}"
    rf"|(?<![\w'-])(?<![a-z] )({CAPITAL})(?= is (?:wrong|incorrect|not)\b|[.):] {{0,4}}[\w\"'])"
    rf"|(?<=[.!?。] )({CAPITAL})(?=\.? *\Z)"
)
# The same in other languages, as in "la opción B", "es ist B" and "Bです".
_NAMED_BEFORE = re.compile(
    rf"\b(?:{WORDS.answer}|{WORDS.option}|es ist|c'est|es la|è la|é a|это) {{1,4}}\Z|選択肢\Z", re.I
)
_NAMED_AFTER = re.compile("です(?!か)|でしょう(?!か)|だと思")
_LABEL = PhraseFinder(
    r"\b(?P<noun>(?i:caption|sentence|statement|description|alternative|candidate|summary|explanation|hypothesis"
    rf"|interpretation|phrase|label|response)) {{1,3}}\(?(?:(?:{CAPITAL}|[1-9]){_ALONE}|[a-z](?=\W*\Z))"
)
_LABEL_WORDS = keyword_group(_LABEL)


def with_plain_labels(text: str, matcher: OptionMatcher) -> str:
    """Rewrites "Caption B" and "Sentence 2" as "Option B" and "Option 2", padded so that spans stay in place.

    Example [hand]: "Caption B" -> right hand
    """
    if not keywords_in(text) & _LABEL_WORDS:
        return text
    for match in reversed(list(_LABEL.finditer(text))):
        noun = match["noun"]
        if matcher.letters and not matcher.names_things_with(noun.casefold()):
            text = text[: match.start()] + "Option".rjust(len(noun)) + text[match.end("noun") :]
    return text


class LetterFinder:
    """Holds one reply's text, and finds the options' letters in it."""

    def __init__(self, text: str, matcher: OptionMatcher) -> None:
        self.text = text
        self.matcher = matcher
        self.keys = matcher.letters
        self.has_any = not self.keys.isdisjoint(_LONE_CAPITAL.findall(text))  # without one, most searches are needless

    def read_at(self, position: int, reason: str) -> Reading | None:
        """Reads the letter at this position as the answer. Returns None if it is a word, or no option's letter.

        Example [hand]: "The answer is A or B." -> no answer
        """
        match = _LETTER.match(self.text, position)
        if not match or (key := match[0].upper()) not in self.keys or self._is_word(position):
            return None
        words = self.words_after(position)
        ends = [position + 1, words.end] if words and words.key == key else [position + 1]
        for end in ends:
            other = _OR.match(self.text, end) or _OTHER_LETTER.match(self.text, end)
            if other and other[1] in self.keys and other[1] != key and not self._is_word(other.start(1)):
                return Reading(None, f"the reply gives both {key} and {other[1]}", (position, other.end()))
        return self.reading_with_words(position, words if words and ends_clause(self.text, words.end) else None, reason)

    def reading_with_words(self, position: int, words: Mention | None, reason: str) -> Reading:
        """Reads the letter at this position as the answer. Words beside it that name another option are its rival.

        Example [hand]: "A. right hand" -> left hand
        """
        key = self.text[position].upper()
        if words and not self.matcher.are_same(words.key, key):
            return Reading(
                key, f"{reason}, though its words are option {words.key}", (position, position + 1), rival=words.key
            )
        return Reading(key, reason, (position, position + 1))

    def words_after(self, position: int) -> Mention | None:
        """Returns the option whose text directly follows the letter at this position."""
        gap = _BEFORE_WORDS.match(self.text, position + 1)
        start = gap.end() if gap else position + 1
        return self.matcher.written_at(self.text, start) if start < len(self.text) else None

    def named(self, start: int, end: int) -> Iterator[Mention]:
        """Yields the letters that prose uses as names of options. The letter in "person B" is not one.

        Example [hand]: "Person A watches while she opens it, so B." -> right hand
        """
        text = self.text
        places = [match.start() for match in _LONE_CAPITAL.finditer(text, start, end + 1) if match[0] in self.keys]
        matches = _NAMED.finditer(text, start, min(len(text), end + 8)) if places else ()
        by_place = {match.start(match.lastindex or 0): match for match in matches}
        for position in places:
            match = by_place.get(position)
            is_named = position < end and (match or self._is_named_in_other_language(position))
            if is_named and ((match and match[1]) or not self._is_word(position)):
                yield Mention(text[position], position, position + 1)

    def _is_named_in_other_language(self, position: int) -> bool:
        text = self.text
        is_named = _NAMED_BEFORE.search(text, max(0, position - 24), position) or _NAMED_AFTER.match(text, position + 1)
        return bool(is_named and _LETTER.match(text, position))

    def _is_word(self, position: int) -> bool:
        """Returns whether the letter at this position is a word, as "A" and "I" are in English and "O" and "E" in
        Portuguese, or another small letter within a sentence.

        Example [mood]: "Answer: A happy man" -> happy
        """
        letter = self.text[position]
        may_be_word = letter in "AIOUWYZ" or letter.islower() or _OPENS_WITH_AND.match(self.text, position)
        if not may_be_word or not _RUNS_ON.match(self.text, position + 1):
            return False
        if letter in "AOUWYZ" and _MID_SENTENCE.search(self.text, max(0, position - 6), position):
            return False
        words = self.words_after(position)
        return not (words and words.key == letter.upper() and (letter.isupper() or ends_clause(self.text, words.end)))
