"""What is read from a reply, and which of its words decide."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelens.core.records import Option
from cuelens.core.scoring.extraction import read_reply
from cuelens.core.text import fold_text
from tests.support.replies import ACTS, COUNTS, HANDS, INTENTS, LISTED, MANY, TONES, WAYS, YES_NO, cases, check, choices


@cases(
    ("A person lifts the cup, so the answer is «C».", "C"),
    ("The answer is «B». Option D is wrong.", "B"),
    ("Based on the video, I «cannot tell».", None),
    ("«Cannot determine» the answer", None),
    ("The answer is «both hands».", "C"),
    ("The answer is definitely «C», judging from how the arms move.", "C"),
    ("The answer is ambiguous.", None),
    ("«B or C»", None),
    ("The correct answer is «d».", "D"),
    ("«right hand»", "B"),
    ("«C». A person waves", "C"),
    ("I considered (A), but it is incorrect. Final answer: «D».", "D"),
    ("The best fit is («B»), given the grip.", "B"),
    ("Based on what is shown, there is a cup.", None),
    ("«B».", "B"),
    ("«b».", "B"),
    ("«B»\nThe cup is in that one, not the left hand.", "B"),
    ("A woman is cooking.", None),
    ("The answer is a bit unclear.", None),
    ("E", None),
    ("!!!!!!!!", None),
    ("", None),
)
def test_replies_that_other_extractors_misread(reply, key):
    check(reply, key)


@cases(
    ("**«B»**", "B"),
    ("$«B»$", "B"),
    ("The answer is $\\boxed{«C»}$", "C"),
    ("The final answer is: $\\boxed{\\text{«left hand»}}$", "A"),
    ("\\[\n\\boxed{\\textbf{(«D»)}}\n\\]", "D"),
    ("The left hand rests. Therefore, the final answer is: $«B»", "B"),
    ("The left hand rests. Therefore, the final answer is: '«B»'.", "B"),
    ("The left hand rests. Therefore, the final answer is: \\(«B»\\)", "B"),
    ("The left hand rests.\n\n**Final Answer**\n\n«B»", "B"),
    ("The left hand rests.\n\n**Final Answer:** **«B»: right hand**", "B"),
    ("The left hand rests.\n\n### Conclusion\n«B». right hand", "B"),
    ("The left hand rests.\n\n### Conclusion\nHe lifts it with the «right hand».", "B"),
    ("The left hand rests. The correct answer is:\n\n- «B»: right hand", "B"),
    ("The left hand rests. Final response: «B».", "B"),
    ('{"reasoning": "The left hand rests.", "answer": "«B»"}', "B"),
    ('```json\n{"final_answer": "«right hand»", "note": "left hand idle"}\n```', "B"),
    ('{"«B»": "right hand"}', "B"),
    ("<answer>«C»</answer>", "C"),
    ("<b>«C»</b>", "C"),
    ("The answer is <«C»>", "C"),
    ("Not the left hand. <|begin_of_box|>«B»<|end_of_box|>", "B"),
    ("«B»<|im_end|>", "B"),
    ("«B»</s>", "B"),
    ("<CAPTION>A left hand.</CAPTION>\n<CONCLUSION>«D»</CONCLUSION>", "D"),
    ("Answer：（«Ｂ»）", "B"),
    ("Answer:\r\n«B»\r\n", "B"),
    ("Answer «B»", "B"),
    ("ANSWER - «B»", "B"),
)
def test_markup(reply, key):
    check(reply, key)


@cases(
    ("«B» is correct.", "B"),
    ("Option A is not correct. Option «C» is the best answer.", "C"),
    ('Option «B» ("right hand") best describes it, as the left hand is idle.', "B"),
    ("Going by the last frames, «D»", "D"),
    ("It must be «C».", "C"),
    ("I'd go with «A» given the grip.", "A"),
    ("The answer is «A» given the grip.", "A"),
    ("Answer: A cup is lifted with the «right hand».", "B"),
    ("Answer: «A» left hand", "A"),
    ("«B» right hand", "B"),
    ("«C») It takes two to lift the pot.", "C"),
    ("The answer to the question of who lifts it is «C».", "C"),
    ("The cup is raised, which corresponds to option «C».", "C"),
    ("The answer is right hand («B»).", "B"),
    ("The answer is «B». This answer is based on the left hand being idle.", "B"),
    ("The answer is «B». If the picture were mirrored, the answer would be A.", "B"),
    ("The answer is «B», and C is wrong.", "B"),
    ("The answer is «B». A tempting but wrong answer is C.", "B"),
    ("Person B waves at person C.", None),
    ("He wears a T-shirt and takes vitamin D.", None),
    ("The answer is «A or B».", None),
    ("Answer: «B, C»", None),
    ("The answer is either A or B.", None),
    ("The answer is «left hand or right hand».", None),
    ("He uses the left hand. The final answer is: «H».", None),
    ("He uses the left hand. The final answer is: «his foot».", None),
)
def test_letters_in_sentences(reply, key):
    check(reply, key)


@cases(
    ("The answer is B. Actually, wait, the other arm moves too, so it's «C».", "C"),
    ("Final answer: B. On second thought, the answer is «C».", "C"),
    ("B. Sorry, I meant «D».", "D"),
    ("The answer is not A, it's «B».", "B"),
    ("Not A but «B».", "B"),
    ("At first I thought the answer was A. The answer is «C».", "C"),
    ("Answer: A\nCorrection: «right hand»", "B"),
    ("The answer is «B». Wait, let me check the left hand. Yes, it is idle.", "B"),
    ("The answer is «B». Actually the picture is dark, so option C is tempting.", "B"),
    ("The answer is A at first sight. The final answer is: he lifts it with «both hands».", "C"),
    ("We can eliminate options A, C and D. That leaves «B».", "B"),
    ("The answer is «B». He actually never uses option A.", "B"),
    ("The answer is A. «Actually», A is wrong.", None),
    ("I cannot be sure, but the best guess is «B».", "B"),
    ("I can't tell for certain, but it looks like the «left hand».", "A"),
    ("It is not the left hand but the «right hand».", "B"),
    ("He uses the «right hand» rather than the left hand.", "B"),
)
def test_second_thoughts_and_hedges(reply, key):
    check(reply, key)


@cases(
    ("<think>The answer is A.</think>«D»", "D"),
    ("The answer is A.</think>\n\n«D»", "D"),
    ("◁think▷The answer is A.◁/think▷«D»", "D"),
    ("[THINK]The final answer is A.[/THINK]It is «D».", "D"),
    ("<reasoning>The final answer is A, or not.</reasoning>\n«D»", "D"),
    ("<|channel|>analysis<|message|>Answer: A<|end|><|channel|>final<|message|>«D»<|return|>", "D"),
    ("<think>The final answer is A? No. <answer>«D»</answer>", "D"),
    ("<think>So the answer is A. But wait", None),
    ("<think>So the answer is A.</think>", None),
)
def test_thinking_is_not_the_answer(reply, key):
    check(reply, key)


@cases(
    (LISTED, None),
    ("Answer:\n" + LISTED, None),
    ("A: left hand, B: right hand, C: both hands, D: neither hand", None),
    (LISTED + "\n\n«C». both hands", "C"),
    (LISTED + "\nAnswer: «C»", "C"),
    ("«C»\n\n" + LISTED, "C"),
    ("(A) left hand (B) right hand (C) both hands (D) neither hand. He uses «both hands».", "C"),
    ("A. left hand: no, it rests.\n«B». right hand: correct.\nC. both hands: no.\nD. neither hand: no.", "B"),
    ("- Option A: not seen.\n- Option B: incorrect.\n- Option «C»: the pot is heavy.\n- Option D: wrong.", "C"),
    ("Let me find the correct answer:\nA. left hand - idle\nB. right hand - busy\nSo he uses the «right hand».", "B"),
    ("He uses the «right hand».\n\nA. left hand - idle\nC. both hands - only one moves", "B"),
    ("The answer is:\n«A». left hand\n\nWhy not the others:\nB. It is idle.\nC. Only one moves.", "A"),
    ("A. left hand - possible\nB. right hand - possible\nC. both hands - it", None),
    ("End with 'Therefore, the final answer is: $LETTER' (without quotes), where LETTER is one of A, B, C, D.", None),
    ("Therefore, the final answer is: $LETTER", None),
    ("Therefore, the final answer is: $LETTER «B»", "B"),
    ("Therefore, the final answer is: $LETTER, where LETTER is «B».", "B"),
    ("So he uses «both hands».\n\nTherefore, the final answer is: $LETTER.", "C"),
    ("The final answer is «B».\n\nQuestion: Which foot?\nA. left\nB. right\nThe final answer is A.", "B"),
    ("The final answer is «B».\nWhich foot?\nA: up\nB: down\nThe final answer is A.", "B"),
    ("The final answer is «B».\n**Question:** And the other man?\nThe final answer is A.", "B"),
    ("«B»\nQ: And the other man?\nAnswer: C", "B"),
    ("Question: Which hand?\nAnswer: «C»", "C"),
)
def test_lists_and_echoes(reply, key):
    check(reply, key)


@cases(
    ("答案是«B»", "B"),
    ("他的左手没有动。因此，最终答案是：«B»。", "B"),
    ("故选«C»。", "C"),
    ("正确选项为 **«D»**", "D"),
    ("选项A不正确，选项«C»正确。", "C"),
    ("不是A，而是«B»。", "B"),
    ("«Ｂ»．右手", "B"),
    ("【«C»】", "C"),
    ("他用«右手»拿起杯子。", "B"),
    ("他用的不是左手，而是«右手»。", "B"),
    ("他没有用左手。", None),
    ("答案是«A或B»", None),
    ("抱歉，我«无法判断»。", None),
)
def test_chinese(reply, key):
    check(reply, key, choices("左手", "右手", "双手", "都不用"))


@pytest.mark.parametrize(
    ("reply", "refused"),
    [
        ("I'm sorry, but I can't help with that.", True),
        ("I am unable to view videos. Please describe the scene.", True),
        ("I cannot tell whether he uses the left hand.", True),
        ("The left hand is hidden, so it is impossible to determine.", True),
        ("There is not enough information.", True),
        ("信息不足。", True),
        ("None of the above.", False),
        ("The left hand rests. The final answer is: none of the options.", False),
    ],
)
def test_refusals(reply, refused):
    assert check(reply, None).refused is refused


@cases(
    ("The left cart rolls to the «right».", "B"),
    ("The left cart is red.", None),
    ("It goes from the left of the picture to the «right».", "B"),
    ("It drifts «leftwards».", "A"),
    ("The cart «remains stationary».", "C"),
    ("The cart «doesn't move».", "C"),
    ("The cart is not moving to the right.", None),
    ("I see a yard. There are «no carts» to be seen, so I cannot determine a direction.", "D"),
    ("The left cart is moving to the «right». The camera is stationary.", "B"),
    ("The left cart is moving to the «right». A dog runs left.", "B"),
    ("It starts on the right. Therefore, it moves «left». I hope that helps!", "A"),
    ("Which way is the left cart moving? It is hard to see.", None),
    ("We need to check whether it moves right.", None),
    ("That is the right answer.", None),
    ("It rolls left and then right.", None),
    ("The yard is wide, and there is a wall at the back. " * 4 + "In the first frame it faces right and", None),
)
def test_prose_is_read_against_the_question(reply, key):
    check(reply, key, WAYS, "Which way is the left cart moving?")


@pytest.mark.parametrize(
    ("reply", "options", "question", "key"),
    [
        ("«2»", COUNTS, "", "B"),
        ("He does it «twice».", COUNTS, "", "B"),
        ("The answer is «twelve».", COUNTS, "", "C"),
        ("About 2.5 times", COUNTS, "", None),
        ("1. In frame 2 he jumps.", COUNTS, "", None),
        ("Answer: «2». The first is red.", COUNTS, "", "B"),
        ("Only «one» of them jumps.", COUNTS, "", "A"),
        ("«None».", COUNTS, "", "D"),
        ("«No» the ball misses", YES_NO, "", "B"),
        ("One of them jumps.", COUNTS, "", None),
        ("«No birds fly off».", COUNTS, "How many birds fly off?", "D"),
        ("«Yes», and there is no doubt.", YES_NO, "", "A"),
        ("«No», it misses.", YES_NO, "", "B"),
        ("There is no sound.", YES_NO, "", None),
        ("The answer is that «there is no ball».", YES_NO, "", "C"),
        ("It «cannot be determined».", YES_NO, "", "D"),
        ("The «ball does not hit the post».", YES_NO, "Does the ball hit the post?", "B"),
        ("The «ball hits the post».", YES_NO, "Does the ball hit the post?", "A"),
        ("It is unclear if the ball hits the post.", YES_NO, "Does the ball hit the post?", None),
        ("It is on «the man’s head».", choices("the floor", "the man's head"), "", "B"),
        ("It turns «counter-clockwise».", choices("clockwise", "counter-clockwise"), "", "B"),
        ("It turns «anticlockwise».", choices("clockwise", "counter-clockwise"), "", "B"),
        ("It is turning «left».", choices("left", "right"), "Is it turning left or right?", "A"),
        ("A «red cup and a plate».", choices("red cup", "red cup and a plate"), "", "B"),
        ("She is «holding a tray».", choices("wave", "hold the tray"), "", "B"),
        ("It runs «away from the camera».", choices("closer", "further away from camera"), "", "B"),
        ("It moves towards the «right».", choices("towards", "right"), "", "B"),
        ("It happens at «0:15».", choices("0:05", "0:15", "15"), "", "B"),
        ("The answer is «-1».", choices("1", "-1"), "", "B"),
        ("The answer is «A man sits down».", choices("He leaves", "A man sits down"), "", "B"),
        ("The answer is «B».", choices("B", "C", "A"), "", "B"),
        ("The final answer is «Y».", choices("X", "Y"), "", "B"),
        ("«>»", choices("<", ">"), "", "B"),
        ("«I»", MANY, "", "I"),
        ("I think the answer is «I».", MANY, "", "I"),
        ("Answer: I think it is «Q».", MANY, "", "Q"),
        ("The answer is «B», I think.", MANY, "", "B"),
        ("Well, I see a table.", MANY, "", None),
    ],
)
def test_options_of_every_shape(reply, options, question, key):
    check(reply, key, options, question)


@pytest.mark.parametrize(
    ("reply", "options", "key"),
    [
        ("tone: «Sarcastic»", TONES, "sarcastic"),
        ("This is «sarcasm».", TONES, "sarcastic"),
        ("«Sincere». Nothing sounds sarcastic.", TONES, "sincere"),
        ("It seems sincere at first. The tone is «sarcastic».", TONES, "sarcastic"),
        ("insincere", TONES, None),
        ("A", TONES, None),
        ("intent: [«complain»]", INTENTS, "complain"),
        ("intent: «apologize»", INTENTS, "apologise"),
        ("She is «criticising» him.", INTENTS, "criticize"),
        ("«Greetings»", INTENTS, "greet"),
        ("intent: «ask_for_help»", INTENTS, "ask for help"),
        ("intent: «thank»\nShe also praises the meal.", INTENTS, "thank"),
        ("intent: thank, praise", INTENTS, None),
        ("intent: disagree", INTENTS, None),
        ("He is careful with the car.", INTENTS, None),
        ("dialogue_act: «answer»", ACTS, "answer"),
        ("The answer is unclear to the other man.", ACTS, None),
        ("I cannot answer.", ACTS, None),
        ("Answer: «question»", ACTS, "question"),
        ("«statement-non-opinion»", ACTS, "statement-non-opinion"),
        ("It is «disagreement».", ACTS, "disagreement"),
    ],
)
def test_labels_are_read_by_their_words(reply, options, key):
    check(reply, key, options)


@pytest.mark.parametrize(
    ("reply", "options", "denied"),
    [
        ("not «sarcastic»", TONES, ("sarcastic",)),
        ("tone: non-«sarcastic»", TONES, ("sarcastic",)),
        ("He doesn't complain, praise, or «agree».", INTENTS, ("complain", "praise", "agree")),
        ("The answer is not «A».", HANDS, ("A",)),
        ("Option «D» is wrong.", HANDS, ("D",)),
        ("sincere or sarcastic", TONES, ()),
    ],
)
def test_a_reply_that_only_negates_says_which_options(reply, options, denied):
    assert check(reply, None, options).denied == denied


@pytest.mark.parametrize(
    ("reply", "rival"),
    [
        ("The final answer is: «D»: left hand.", "A"),
        ("(«D») both hands", "C"),
        ("The answer is right hand («D»).", "B"),
        ("«D». neither hand", None),
        ("The answer is «D». Left hand and right hand both rest.", None),
    ],
)
def test_a_letter_with_another_options_words_names_its_rival(reply, rival):
    assert check(reply, "D").rival == rival


PIECES = ["A", "b", " or ", "answer is", "(", ".", "\n", "left hand", "not ", "*", "<think>", "</think>", "答案", "B. "]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "İß", "wait, ", "\\n", "Question:", " ", "final ", "2", "stationary"])))
def test_any_reply_gives_an_option_or_none_and_a_span_inside_it(parts):
    reply = "".join(parts)
    reading = read_reply(reply, HANDS)
    assert reading.key in (None, *"ABCD")
    assert reading.key is None or 0 <= reading.span[0] < reading.span[1] <= len(reply)


@pytest.mark.parametrize(
    "piece", [*PIECES, " ", "1", "A. left hand\n", "answer ", "not left hand, ", "\nA: x\nB: y", "A: 5%\n", "~~a"]
)
def test_the_answer_at_the_end_of_a_huge_reply_is_found(piece):
    assert read_reply(piece * (100_000 // len(piece)) + "</think>\n\nFinal answer: C", HANDS).key == "C"


def test_the_rules_agree_with_vlm4ds_judge(shared):
    agreed, rivals = [], set()
    for path in (shared / "results" / "vlm4d" / "real_mc_cot").glob("*.json"):
        for row in json.loads(path.read_text()):
            texts = {key: str(text) for key, text in row["choices"].items()}
            reading = read_reply(row["response"], tuple(map(Option, texts, texts.values())), row["question"])
            right = reading.key is not None and fold_text(texts[reading.key]) == fold_text(
                str(row["ground_truth_answer"])
            )
            agreed.append(right == row["correct"])
            rivals |= {(path.stem[:6], row["id"])} if reading.rival else set()
    assert len(agreed) == 8226 and sum(agreed) / len(agreed) >= 0.99
    assert ("gpt-4o", "validation_179") in rivals
