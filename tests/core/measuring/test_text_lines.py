import pytest

from cuelens.core.measuring.screen_text.lines import ClipText, TextLine


def line(text, confidence=0.99):
    return TextLine(text, confidence, detection=0.88, elongation=len(text) / 2, variety=0.6)


def words_of(lines):
    text = ClipText()
    for one in lines:
        text.add(one)
    return text.words


def test_a_line_that_slides_in_or_is_misread_once_is_listed_once():
    readings = [line("Grass"), line("Part 1"), line("Grasshoppcr", 0.93), line("Grasshopper"), line("Part 2")]
    assert words_of(readings) == "Grasshopper / Part 1 / Part 2"


@pytest.mark.parametrize("found", [line("公"), line("0000"), line("ts", 0.96), line("Frr", 0.4), line("...")])
def test_what_the_networks_read_into_faces_and_patterns_is_no_text(found):
    assert not found.is_text


def test_the_words_of_a_long_clip_stay_short_enough_for_a_field():
    words = words_of(line(f"{number * 7919:06}") for number in range(1000))
    assert len(words) < 1600
    assert words.startswith("007919 / 015838 / ") and words.endswith(" …")
