"""Each kind of answer: how it is recognised, how replies to it are read, and what counts as right."""

import pytest

from cuelens.core.answer_words import reference_words
from cuelens.core.inference.prompts import fill_template, template_for
from cuelens.core.records import Kind, Option, Outcome, Question, Shown
from cuelens.core.scoring.kinds import ANSWER_KINDS, kind_of
from cuelens.core.scoring.kinds.recognition import lists_options_in_doubt, recognise_kinds
from cuelens.core.scoring.verdicts import rule_verdict

PARTS = ("head", "arm", "leg", "hip")
STEPS = ("sit", "eat", "leave")


def plain(text, references, options=(), task=""):
    """Returns a question as a reader first makes it."""
    lettered = tuple(map(Option, "ABCD", options))
    kind = Kind.CHOICE if options else Kind.OPEN
    return Question("q", text, kind, lettered, tuple(references.split(" | ")), task=task)


def recognised(*arguments):
    return recognise_kinds([plain(*arguments)])[0]


YES_NO = recognised("Does the woman sit down?", "No")
COUNT = recognised("How many times does she jump?", "3")
LENGTH = recognised("How long is the sofa, in centimeters?", "200 ± 5%")
SEVERAL = recognised("Which parts move? Select all that apply.", "A | C", PARTS)
ORDER = recognised("Put the steps in order.", "B | A | C", STEPS)
SPAN = recognised("A person opens the door.", "[2, 6] | [20, 30]")
OPEN = recognised("Why does he wave?", "To greet her. | to say hello")


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (("Is it raining?", "TRUE"), Kind.YES_NO),
        (("How far is it?", "1,200.5"), Kind.NUMBER),
        (("How many are there?", "3 | 4"), Kind.NUMBER),
        (("She sits down.", "2.5 | 6"), Kind.SPAN),
        (("She sits down.", "[[2, 6], [8, 9]]"), Kind.SPAN),
        (("When does she sit?", "0:02-0:06"), Kind.SPAN),
        (("When was the war?", "1914-1918"), Kind.OPEN),
        (("What is on the sign?", "3 for 2"), Kind.OPEN),
        (("Which parts move?", "AC", PARTS), Kind.MULTI_SELECT),
        (("Which parts move? Select all that apply.", "A", PARTS), Kind.MULTI_SELECT),
        (("Select all that apply.", "B", ("1 and 2", "2 and 3")), Kind.CHOICE),
        (("Which two people talk?", "A", PARTS), Kind.CHOICE),
        (("In what order do they move?", "A", PARTS), Kind.CHOICE),
        (("Which part moves?", "A | C", PARTS), Kind.CHOICE),
        (("Which part moves?", "NA", PARTS), Kind.CHOICE),
        (("What happens?", "B->A->C", STEPS), Kind.ORDERING),
        (("Put scenes 1 to 3 in order.", "2, 1, 3"), Kind.ORDERING),
    ],
)
def test_a_kind_is_recognised_only_where_it_is_in_no_doubt(arguments, kind):
    question = recognised(*arguments)
    assert (question.kind, question.references) == (kind, plain(*arguments).references)


def test_numbers_among_prose_stay_open_unless_they_fill_a_task():
    prose = [plain("Who sang it?", "Nina Simone")] * 8 + [plain("How many seasons are there?", "7")]
    counts = [plain("How many?", "2", task="counting")] * 4
    assert [question.kind for question in recognise_kinds(prose + counts)] == [Kind.OPEN] * 9 + [Kind.NUMBER] * 4


def test_a_few_odd_rows_do_not_keep_a_task_from_being_spans():
    questions = [plain("She sits.", "2 | 6")] * 8 + [plain("He counts how many.", "1 | 4"), plain("She eats.", "9 | 3")]
    assert [question.kind for question in recognise_kinds(questions)] == [Kind.SPAN] * 9 + [Kind.OPEN]


def test_several_references_without_a_cue_are_in_doubt():
    assert lists_options_in_doubt(recognised("Which part moves?", "A | C", PARTS))
    assert not lists_options_in_doubt(SEVERAL)


REPLIES = [
    (YES_NO, {"no": "No", "Yes, she does.": "Yes", "False": "No", "She is tall.": None}),
    (COUNT, {
        "3": "3",
        "Three.": "3",
        "She jumps twice.": "2",
        "twenty-one": "21",
        "三次": "3",
        "<think>2?</think> **4**": "4",
        "In frame 2 she starts, and she jumps three times in 10 seconds.": "3",
        "She jumps 2 times, then 3 times. In total, 5 times.": "5",
        "The answer is 2 + 3 = 5.": "5",
        "3. Wait, no, 4.": "4",
        "Not 2, but 3.": "3",
        "In May 2013 she jumped 4 times.": "4",
        "She jumps 5 times, including 2 times on one leg.": "5",
        "None.": "0",
        "3 or 4": None,
        "3-4 times": None,
        "At least 3 times.": None,
        "She jumps 2 times, and later 3 times.": None,
        "No one can tell.": None,
    }),
    (LENGTH, {"About 1,200.5 cm": "1200.5", "2,5": "2.5", "two hundred and five": "205", "\\boxed{190}": "190"}),
    (SEVERAL, {
        "C, A": "A, C",
        "AC": "A, C",
        "a and c": "A, C",
        "['A', 'C']": "A, C",
        "A. head\nC. leg\n\nThe arm stays still.": "A, C",
        "A, C. B is wrong.": "A, C",
        "The head and the leg move, but the arm does not.": "A, C",
        "A man stands there. The correct options are (B) and (D).": "B, D",
        "A. The head moves.\nB. It is still.\nC. It moves.\n\nAnswer: A, C": "A, C",
        "A: yes\nB: no\nC. leg - correct\nD: not correct": "A, C",
        "I think A and C move.": "A, C",
        "A, C, E": None,
        "D": "D",
        "A or C": None,
        "A person walks by.": None,
    }),
    (ORDER, {
        "B -> A -> C": "B, A, C",
        "BAC": "B, A, C",
        "1. eat\n2. sit\n3. leave": "B, A, C",
        "The correct order is: (C) leave, (A) sit, (B) eat.": "C, A, B",
        "First they eat, then they sit, and finally they leave.": "B, A, C",
        "A is sitting, B is eating, C is leaving. So B, A, C.": "B, A, C",
        "A. sit happens second, B. eat happens first, C. leave happens third": None,
        "A": "A",
        "They sit after they eat, and then leave.": None,
        "A, B, A": None,
    }),
    (SPAN, {
        "2.0 - 6.5 seconds": "[2, 6.5]",
        "[[0.0, 70.0, 0.99], [78.0, 146.0, 0.4]]": "[0, 70]",
        '{"start_time": 3, "end_time": 7.5}': "[3, 7.5]",
        "It happens from 00:05 to 01:02.5.": "[5, 62.5]",
        "Between 4s and 9s.": "[4, 9]",
        "It starts at 1 minute 5 seconds and ends at 1 minute 20 seconds.": "[65, 80]",
        "The video spans from 0 to 30 seconds. The door opens from 3 to 5 seconds.": "[3, 5]",
        "Maybe 1-2 s. Final answer: 3 to 4": "[3, 4]",
        "[[-0.5, 6.0, 0.9], [7, 8, 0.1]]": "[0, 6]",
        "<3.5><8>": "[3.5, 8]",
        "In frames 3 to 5.": None,
        "At 4 seconds.": None,
    }),
]  # fmt: skip


@pytest.mark.parametrize(("question", "answers"), REPLIES, ids=[question.kind for question, _ in REPLIES])
def test_replies_are_read(question, answers):
    assert {reply: rule_verdict(question, reply).reading for reply in answers} == answers


@pytest.mark.parametrize(
    ("question", "reply", "outcome", "closeness"),
    [
        (COUNT, "3.0", "right", 1),
        (COUNT, "4", "wrong", 0.4),
        (COUNT, "I cannot answer that.", "refused", None),
        (LENGTH, "210", "right", 1),
        (LENGTH, "211", "wrong", 0.9),
        (SEVERAL, "C and A", "right", 1),
        (SEVERAL, "A", "wrong", 2 / 3),
        (SEVERAL, "A, B, C", "wrong", 0.8),
        (ORDER, "B, A, C", "right", 1),
        (ORDER, "A, B, C", "wrong", 2 / 3),
        (ORDER, "B", "wrong", 0),
        (SPAN, "2 - 4", "right", 0.5),
        (SPAN, "20 - 24", "wrong", 0.4),
        (OPEN, " to greet  HER", "right", None),
        (OPEN, "Not to greet her.", "unjudged", None),
        (recognised("Why?", "NA"), "NA", "unjudged", None),
    ],
)
def test_answers_are_compared_with_the_references(question, reply, outcome, closeness):
    verdict = rule_verdict(question, reply)
    assert (verdict.outcome, verdict.closeness) == (outcome, pytest.approx(closeness))


def test_a_list_in_reply_to_shuffled_options_counts_by_the_options_that_were_shown():
    assert rule_verdict(SEVERAL, "D, B", Shown(("B", "C", "D", "A"))).outcome is Outcome.RIGHT
    assert rule_verdict(ORDER, "A, C, B", Shown(("B", "C", "A"))).outcome is Outcome.RIGHT


@pytest.mark.parametrize(
    ("question", "reply", "mirrored", "backwards"),
    [
        (COUNT, "3", "right", "right"),
        (recognised("How many cars turn left?", "3"), "3", "unjudged", "unjudged"),
        (recognised("How many people enter?", "3"), "3", "right", "unjudged"),
        (recognised("Select all that apply.", "AC", ("left arm", "right arm", "both legs")), "BC", "right", "unjudged"),
        (ORDER, "BAC", "right", "unjudged"),
        (SPAN, "2-6", "right", "unjudged"),
        (OPEN, "to say hello", "unjudged", "unjudged"),
    ],
)
def test_a_turned_clip_keeps_only_the_references_that_plainly_hold(question, reply, mirrored, backwards):
    ways = Shown(mirrored=True), Shown(backwards=True)
    assert [rule_verdict(question, reply, shown).outcome for shown in ways] == [mirrored, backwards]


def test_references_are_put_in_words():
    assert list(map(reference_words, (LENGTH, SEVERAL, ORDER, SPAN))) == [
        "200 ± 5%",
        "A. head + C. leg",
        "B. eat → A. sit → C. leave",
        "00:02.0 to 00:06.0 or 00:20.0 to 00:30.0",
    ]


def test_every_kind_has_a_prompt_and_a_reply_that_is_right():
    labels = Question("q", "How is he?", Kind.LABEL, (Option("sad", "sad"), Option("calm", "calm")), ("sad",))
    questions = [YES_NO, LENGTH, SEVERAL, ORDER, SPAN, OPEN, labels, plain("Which part moves?", "B", PARTS)]
    assert {question.kind for question in questions} == set(Kind) == set(ANSWER_KINDS)
    for question in questions:
        prompt = fill_template(template_for(question, ""), question)
        assert all(text in prompt for text in (question.text, *dict(question.options).values()))
        assert rule_verdict(question, kind_of(question).right_reply(question)).outcome is Outcome.RIGHT
