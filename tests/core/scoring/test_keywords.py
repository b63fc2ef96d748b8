"""The short cuts by keywords must never change what a reply is read as."""

import re
from itertools import product

from cuelens.core.scoring.extraction import OptionMatcher, keywords, letters, reply, rules, stated
from cuelens.core.scoring.extraction.keywords import PhraseFinder
from cuelens.core.scoring.extraction.stems import _matched_words, words_in
from cuelens.resources import load_json

from .test_other_languages import HANDS, REPLIES
from .test_rules_version import PHRASES

TEXTS = [
    *(line[2:] for line in REPLIES.strip().split("\n")),
    *(
        sentence.format(phrase)
        for phrase, sentence in product(PHRASES, ["Well, {} right hand.", "It is the right hand {}, or else B."])
    ),
]


def test_replies_are_read_the_same_when_no_pattern_is_skipped(monkeypatch):
    matcher = OptionMatcher(HANDS, "Which hand opens the door at the end?")
    quick = [rules.read_by_rules(text, matcher) for text in TEXTS]
    for module in (reply, letters):
        monkeypatch.setattr(module, "keywords_in", lambda _: keywords.EVERY_GROUP)
    assert [text for text, read in zip(TEXTS, quick, strict=True) if rules.read_by_rules(text, matcher) != read] == []


def test_the_saved_keywords_are_those_of_the_patterns():
    assert load_json(keywords.SAVED_KEYWORDS) == keywords.keywords_in_use, (
        "A pattern has changed. Run: python -c "
        '"from cuelens.core.scoring.extraction import keywords, rules; keywords.save_keywords()"'
    )


def test_a_phrase_finder_finds_what_its_pattern_does():
    text = " ".join(TEXTS).translate(dict.fromkeys(map(ord, "İıſ")))  # with those it would only call the pattern
    finders = {
        value for module in (letters, rules, stated) for value in vars(module).values() if type(value) is PhraseFinder
    }
    assert len(finders) > 3
    for finder in finders:
        expected = [match.span() for match in re.finditer(finder.pattern, text, finder.flags)]
        assert [match.span() for match in finder.finditer(text)] == expected


def test_words_are_stemmed_the_same_piece_by_piece():
    assert [text for text in TEXTS if words_in(text) != _matched_words(text)] == []


def test_the_span_of_an_answer_after_long_thinking_is_in_the_reply():
    text = "<think>" + "Hm. " * 5000 + "</think>" + "She waits. " * 5000 + "So it is the right hand."
    reading = rules.read_by_rules(text, OptionMatcher(HANDS, "Which hand?"))
    assert (reading.key, text[slice(*reading.span)]) == ("B", "right hand")
