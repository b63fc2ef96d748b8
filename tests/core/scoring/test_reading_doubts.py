"""Replies that name an option without choosing it."""

import pytest

from tests.support.replies import HANDS, YES_NO, cases, check, choices

MOODS = choices("pleased", "angry", "sad", "surprised")
JUMPS = choices("2", "3", "4", "5")
MOOD = "How does the girl feel at the end?"
HAND = "Which hand does the cook use to lift the lid?"


@cases(
    ("Pleased to help! She looks bored.", None),
    ("I'm surprised that it is so dark, but she is «sad».", "C"),
    ("She is «angry». Pleased to explain further.", "B"),
    ("She is «pleased» to help her friend.", "A"),
    ("She is anything but pleased.", None),
    ("She is far from sad.", None),
    ("She is nowhere near sad, and looks «angry».", "B"),
    ("She is more tired than sad.", None),
    ("Sad? Not really.", None),
    ("I doubt she is angry.", None),
    ("She is sad at first, and later cheers up.", None),
    ("Sad, at first. Then she cheers up.", None),
    ("She is sad at first and «pleased» by the end.", "A"),
    ("She is angry, then she calms down.", None),
    ("She may seem sad, but she is «angry».", "B"),
    ("Though she might look angry, tiredness explains it.", None),
    ("Although the room is dark, she looks «sad».", "C"),
    ("She tries to look pleased.", None),
    ("She sounds pleased, but really she is bored.", None),
    ("Her father is angry, while she is calm.", None),
    ("Answer: sad. Wait, no, she is «angry».", "B"),
)
def test_courtesies_idioms_and_first_impressions_are_not_answers(reply, key):
    check(reply, key, MOODS, MOOD)


def test_a_first_impression_answers_a_question_about_the_start():
    check("She is «sad» at first.", "C", MOODS, "How does the girl feel at first?")


def test_a_courtesy_that_is_an_option_is_kept():
    check("She says «I'm glad you came».", "A", choices("I'm glad you came", "Go away"))


@cases(
    ("Yes, I can assist with this. It is hard to see.", None),
    ("Yes, let me look. «No», it misses.", "B"),
    ("No, I can't see the clip.", None),
    ("«Yes», I can see it hit the post.", "A"),
)
def test_a_yes_or_no_to_the_request_is_not_the_answer(reply, key):
    check(reply, key, YES_NO, "Does the ball hit the post?")


@pytest.mark.parametrize(
    "reply",
    ["Glad to help, but I don't see any clip here.", "No video was attached. Cooks usually use the right hand."],
)
def test_a_reply_that_saw_no_clip_is_refused(reply):
    assert check(reply, None, HANDS, HAND).refused


@cases(
    ("At first sight it is the left hand (A), but he faces us, so it is the «right hand».", "B"),
    ("At first sight it is the left hand. The right hand is hidden.", None),
    ("Some would say the answer is A, but he uses the «right hand».", "B"),
    ("The least likely answer is A.", None),
    ("If the picture were flipped, it would be the left hand.", None),
    ("He stirs with his left hand and lifts the lid with his right.", None),
    ("His left hand holds a spoon. He lifts the lid with the other.", None),
    ("With his left hand on his hip, he lifts the lid with a hook.", None),
    ("He lifts the lid with his «right hand» while the other stirs.", "B"),
    ("He uses his «right hand», not his left.", "B"),
    ("With his «left hand», he lifts the lid.", "A"),
)
def test_concessions_and_rivals_that_are_not_named_in_full(reply, key):
    check(reply, key, HANDS, HAND)


def test_the_other_hand_in_chinese():
    check("她右手端着碗，用另一只手揭开锅盖。", None, choices("左手", "右手"), "她用哪只手揭开锅盖？")


@cases(
    ("There are 2 trees, and the dog makes nine jumps.", None),
    ("The clip lasts 5 seconds.", None),
    ("It makes «3» high jumps in 4 seconds.", "B"),
    ("It leaps «4» times.", "C"),
    ("There are «3» visible.", "B"),
    ("Answer: «3» leaps", "B"),
    ("It makes up to 4.", None),
    ("It makes 2 jumps, and seven in all.", None),
    ("The second option.", None),
)
def test_a_number_must_count_what_is_asked(reply, key):
    check(reply, key, JUMPS, "How many jumps does the dog make?")


def test_a_number_may_have_the_unit_or_the_kind_of_noun_that_is_asked_for():
    check("It lasts «4» seconds.", "C", JUMPS, "How long is the pause?")
    check("I see «two» women.", "A", JUMPS, "How many people come in?")


@cases(
    ("~~C~~ «D»", "D"),
    ("Answer: <del>left hand</del> «both hands»", "C"),
    ("~~The answer is C.~~", None),
    ("<s>«C»</s>", "C"),
    ("Option «3»", "C"),
    ("The best choice is «the second one».", "B"),
    ("I pick «the last option».", "D"),
    ("The answer is the second one.", None),
    ("Option 3 is wrong.", None),
    ("Option 3. No, the first one.", None),
    ("Option 3: left hand", None),
    ("Option 9", None),
    ("| Choice | Correct? |\n|---|---|\n| A | No |\n| «C» | Yes |", "C"),
    ("| Hand | Verdict |\n|---|---|\n| «left hand» | ✓ |\n| right hand | ✗ |", "A"),
    ("| Choice | Ruled out? |\n|---|---|\n| A | No |\n| C | Yes |", None),
    ("A: 5%\nB: 15%\n«C»: 80%", "C"),
    ("A: 20% / «B»: 80%", "B"),
    ("A: 45%\nB: 45%\nC: 10%", None),
)
def test_struck_text_places_and_tables(reply, key):
    check(reply, key)


GAITS = choices("jogging", "strolling", "limping")
DOORS = choices("The lid is being lifted.", "The lid is being lowered.")


@cases(
    ("The boy is «jogging». His knees rise high. Limping means favouring one leg, which he avoids.", "A"),
    ("He is «jogging». A boy who was strolling would swing his arms less.", "A"),
    ("He is «jogging» down the lane. Behind the boy, two women are strolling.", "A"),
    ("He is «limping». An old couple strolling past turn to look.", "C"),
    ("He is «jogging». I draw this conclusion from a pace far quicker than that of someone strolling.", "A"),
    ("The boy is «strolling». It could easily be mistaken for limping.", "B"),
    ("«Jogging» is what the clip shows. Strolling, by contrast, is slower.", "A"),
    ("Strolling would be slower. He is «jogging».", "A"),
    ("Two women are strolling. The boy is «jogging».", "A"),
    ("He is strolling. Actually, on a closer look he is «limping».", "C"),
    ("He seems to be jogging. One leg drags. So he is «limping».", "C"),
    ("Limping means favouring one leg.", None),
    ("He is «limping» and would like to sit.", "C"),
    ("He is «jogging». He slows and then speeds up. Strolling is what the woman does.", "A"),
    ("He is «jogging». Given his pace, this is far too quick for strolling.", "A"),
    ("He is «jogging». Thus the other choice, strolling, is wrong.", "A"),
)
def test_an_answer_stands_when_its_explanation_names_a_rival(reply, key):
    check(reply, key, GAITS, "What is the boy doing?")


def test_the_sentence_about_what_was_asked_wins_wherever_it_stands():
    check("She holds the pot with her left hand. She lifts the lid with her «right hand».", "B", HANDS, HAND)


@cases(
    ("Caption «B»", "B"),
    ("**Sentence «A».**", "A"),
    ("Description «2»", "B"),
    ("The best match is statement («B»).", "B"),
    ("Caption «B» is more accurate.", "B"),
    ("Caption A does not fit. Caption «B» does.", "B"),
    ('I prefer:\n\nCaption «A»: The lid is being lifted.\n\nThe other, "The lid is being lowered," is not shown.', "A"),
    ('"The lid is being lifted," does not fit. «The lid is being lowered».', "B"),
    ("Caption A or Caption B", None),
    ("Caption C", None),
    ("caption «b»", "B"),
    ("Sentence «A» suits the clip more than Sentence B.", "A"),
    ("Between Caption A and Caption B, Caption «B» fits.", "B"),
    ("Person B", None),
)
def test_an_option_may_be_called_a_caption_or_a_sentence(reply, key):
    check(reply, key, DOORS, "Which caption fits better?")


def test_a_statement_that_the_options_speak_of_is_not_an_option():
    check("I think only «statement 2» holds.", "A", choices("Statement 2", "Statement 1", "Neither"))


@pytest.mark.parametrize(
    "options",
    [
        ("First he sits, then he eats.", "The 2 men eat first and sit later."),
        ("Option 1: He sits.", "Option 2: He eats."),
    ],
)
def test_a_numbered_option_is_read_though_the_options_hold_numbers(options):
    check("Option «2»", "B", choices(*options))
