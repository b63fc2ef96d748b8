"""The spellings of a number in a reply."""

import pytest

from cuelens.core.records import Kind, Question
from cuelens.core.scoring.verdicts import rule_verdict

COUNT, SHARE, LENGTH, WHEN = "How many jumps?", "What share is left?", "How long is the rope?", "When does he sit?"
SPELLINGS = [
    (LENGTH, "1,5", "1.5"),
    (LENGTH, "0,125", "0.125"),
    (LENGTH, "1.250", "1.25"),
    (LENGTH, "1.234,5", "1234.5"),
    (LENGTH, "1\u202f234,5", "1234.5"),
    (LENGTH, "It is 1 1/2 metres.", "1.5 m"),
    (LENGTH, "1.250e+03", "1250"),
    (LENGTH, "2½", "2.5"),
    (LENGTH, "-1/4", "-0.25"),
    (COUNT, "1 000", "1000"),
    (COUNT, "About 12'500 jumps.", "12500"),
    (COUNT, "1,000", "1000"),
    (COUNT, "1.000.000", "1000000"),
    (COUNT, "1.000", None),
    (COUNT, "3/5", None),
    (COUNT, "1,2,3", None),
    (SHARE, "The answer is 3/4.", "0.75"),
    (SHARE, "On 1/2/2020", None),
    ("Rate the jump.", "4/5", None),
    (COUNT, "dreimal", "3"),
    (COUNT, "Er springt einmal.", "1"),
    (COUNT, "Eine Frau springt zwölf Mal.", "12"),
    (COUNT, "Il saute trois fois.", "3"),
    (COUNT, "Salta once veces.", "11"),
    (COUNT, "Due volte", "2"),
    (COUNT, "Три раза.", "3"),
    (COUNT, "Mindestens dreimal.", None),
    (COUNT, "Drei oder vier.", None),
    (COUNT, "Zwei Männer und eine Frau.", None),
    (COUNT, "Unclear due to blur.", None),
    (COUNT, "Non lo sei.", None),
    (COUNT, "At 0:05 he jumps twice.", "2"),
    (WHEN, "He sits at 1:05.", "65 s"),
    (WHEN, "At 1 minute 5 seconds.", "65 s"),
    ("When he enters, how far away is she?", "At 0:05 it is 3 m.", "3 m"),
    ("How long does he run, in minutes?", "It takes 1:30.", "1.5"),
    ("How long does he run?", "He starts at 0:05 and runs 7 seconds.", "7 s"),
    (WHEN, "From 1:05 to 1:10.", None),
]


def number_question(text):
    return Question("q", text, Kind.NUMBER, references=("7",))


@pytest.mark.parametrize(("question", "reply", "reading"), SPELLINGS)
def test_numbers_are_read_however_they_are_spelt(question, reply, reading):
    assert rule_verdict(number_question(question), reply).reading == reading
