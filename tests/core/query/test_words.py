import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.core.query.words import WordIndex, phrase_spans, phrase_text, words_of

TEXTS = [
    "In the image, a man waves.",
    "The images can't tell.",
    "THE\nIMAGE shows the man’s hand",
    "他挥了几次手？",
    "",
]


@pytest.mark.parametrize(
    ("phrase", "holding"),
    [
        ("the image", [0, 2]),
        ("man", [0, 2]),
        ("man's hand", [2]),
        ("can", []),
        ("can’t", [1]),
        ("几次", [3]),
        ("waves the", []),
        ("?", []),
    ],
)
def test_a_phrase_matches_whole_words_in_any_case(phrase, holding):
    assert np.flatnonzero(WordIndex(TEXTS).containing(phrase)).tolist() == holding
    assert [number for number, text in enumerate(TEXTS) if phrase_spans(text, phrase)] == holding


def test_spans_are_places_in_the_text_as_it_was_written():
    text = "Straße: THE  Image, and the image."
    assert [text[start:end] for start, end in phrase_spans(text, "the image")] == ["THE  Image", "the image"]


def test_common_phrases_leave_out_rare_and_empty_ones():
    assert WordIndex(TEXTS).common_phrases(2).phrases == [("image",), ("man",), ("the", "image")]
    assert WordIndex([]).common_phrases(1).phrases == []


@given(st.lists(st.lists(st.sampled_from(["the", "Dog", "dog's", "runs,", "几", "次", "é"]), max_size=6).map(" ".join)))
def test_each_common_phrase_is_found_again_from_its_text(texts):
    index = WordIndex(texts)
    phrases, holding = index.common_phrases(2)
    for phrase, line in zip(phrases, holding.toarray(), strict=True):
        assert tuple(words_of(phrase_text(phrase))) == phrase
        assert line.tolist() == index.containing(phrase_text(phrase)).tolist()
        assert line.sum() >= 2
