"""Finds where a reply names an option by its letter, and tells such letters from the words "A" and "I"."""

import re
from collections.abc import Iterator

from .option_matcher import OptionMatcher, ends_clause
from .results import Mention, Reading

# After a letter: it is not the start of a word or of an abbreviation.
_ALONE = r"(?![A-Za-z0-9]|'[a-z]|[-.][a-z]|\.[A-Z]\.)"
_LETTER = re.compile(r"[A-Za-z](?![A-Za-z0-9]|'[a-z]|-[a-z]|\.[A-Za-z]\.)")
# After a letter: a second one that is offered with it, as in "A, B" and "A and B".
_OTHER_LETTER = re.compile(
    r"[ )\]\"']{0,6}(?:,? {0,4}(?:or|and|and/or)\b|[,/&、或和]|或者|还是) {0,4}(?:(?:maybe|possibly|perhaps) )?"
    rf"(?:[Oo]ption )?[(\"']?([A-Z]){_ALONE}(?!\)? +(?!are\b|because|since|depending)[a-z]{{2}})"
)
_OR = re.compile(rf"[ )\]\"']{{0,6}},? {{0,4}}or {{1,4}}(?:[Oo]ption )?[(\"']?([A-Z]){_ALONE}")
# What may stand between a letter and its option's words, as in "B) right hand".
_BEFORE_WORDS = re.compile(r"[ .:,)\]}(\"'、=-]*+(?:(?:which is|that is|i\.e\.,?) [ \"']*+)?")
# After a letter: the sentence goes on, as in "A man".
_RUNS_ON = re.compile(r" +(?!(?:because|since|as|is|seems|fits|matches)\b)[a-z0-9]")
_MID_SENTENCE = re.compile(r"[a-z] +\Z")
# A letter that prose uses as an option's name, as in "option B", "(B)", "it is B" and "B is wrong".
_NAMED = re.compile(
    rf"(?:\b(?i:option|choice|letter|answer)|选项) {{0,4}}[(\"']?([A-Z]){_ALONE}|[(\[\"']([A-Z])[)\]\"']|([A-Z]) ?选?项"
    r"|(?:[,:;>=→]|\b(?i:is|be|it's|say|to|with|so|thus|hence|therefore|likely|probably|matches|not|or|but|meant?"
    r"|leaves|towards|answer's)|[是为])"
    rf" {{0,6}}([A-Z]){_ALONE}|(?<![\w'-])(?<![a-z] )([A-Z])(?= is (?:wrong|incorrect|not)\b|[.):] {{0,4}}[\w\"'])"
    r"|(?<=[.!?。] )([A-Z])(?=\.? *\Z)"
)
_LABEL = re.compile(
    r"\b(?P<noun>(?i:caption|sentence|statement|description|alternative|candidate|summary|explanation|hypothesis"
    rf"|interpretation|phrase|label|response)) {{1,3}}\(?(?:[A-Z1-9]{_ALONE}|[a-z](?=\W*\Z))"
)


def with_plain_labels(text: str, matcher: OptionMatcher) -> str:
    """Rewrites "Caption B" and "Sentence 2" as "Option B" and "Option 2", padded so that spans stay in place.

    Example [hand]: "Caption B" -> right hand
    """

    def rewritten(match: re.Match[str]) -> str:
        noun = match["noun"]
        if not matcher.letters or matcher.names_things_with(noun.casefold()):
            return match[0]
        return "Option".rjust(len(noun)) + match[0][len(noun) :]

    return _LABEL.sub(rewritten, text)


class LetterFinder:
    """Holds one reply's text, and finds the options' letters in it."""

    def __init__(self, text: str, matcher: OptionMatcher) -> None:
        self.text = text
        self.matcher = matcher
        self.keys = matcher.letters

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
        for match in _NAMED.finditer(self.text, start, min(len(self.text), end + 8)):
            position = match.start(match.lastindex or 0)
            key = self.text[position]
            if position < end and key in self.keys and (match[1] or not self._is_word(position)):
                yield Mention(key, position, position + 1)

    def _is_word(self, position: int) -> bool:
        """Returns whether the letter at this position is the word "A" or "I", or another small letter within a
        sentence.

        Example [mood]: "Answer: A happy man" -> happy
        """
        letter = self.text[position]
        if not (letter in "AI" or letter.islower()) or not _RUNS_ON.match(self.text, position + 1):
            return False
        if letter == "A" and _MID_SENTENCE.search(self.text, max(0, position - 6), position):
            return False
        words = self.words_after(position)
        return not (words and words.key == letter.upper() and (letter.isupper() or ends_clause(self.text, words.end)))
