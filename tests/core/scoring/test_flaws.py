"""Replies that were cut off, or in which the model broke down, against sound ones that look a little like them."""

import pytest

from cuelens.core.scoring.flaws import cut_off, degenerate

STORY = (
    "A man walks into the kitchen and opens a cupboard. He takes out a blue mug, fills it at the tap and drinks. "
    "After that he dries his hands on a towel, looks out of the window for a while and picks up his keys. "
)
BY_FRAME = " ".join(f"In frame {number}, the cart is still beside the wall." for number in range(1, 17))
SOUND = [
    "",
    " \n",
    "B",
    "?",
    "???",
    "<=",
    "1000000",
    "left hand",
    "the answer is a",
    "Answer: B: left",
    "B. The man in the yellow coat is walking towards the gate",
    "Noooooo, he would never do that!",
    "B<|im_end|>",
    "<think>Hm.</think>B",
    "他用右手拿起杯子",
    "他先走进厨房，打开柜子，拿出一个杯子，然后离开了。" + STORY + "答案是右手",
    STORY,
    STORY + "Therefore, the final answer is: B",
    STORY + "Therefore, the final answer is: B: away from the camera",
    STORY + "Therefore, the final answer is $\\boxed{B}$",
    STORY + "\n\n**Final Answer**\nright hand",
    STORY + "\n\nB. away from the camera and to the left",
    STORY + "\n\nsarcastic",
    STORY + "Hope that helps 🙂",
    STORY + "\n" + "-" * 80 + "\n| a | b |\n|" + "---|" * 20 + "\nB",
    BY_FRAME,
]


@pytest.mark.parametrize("reply", SOUND, ids=range(len(SOUND)))
def test_a_sound_reply_has_no_flaw(reply):
    assert (cut_off(reply), degenerate(reply)) == (None, None)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (STORY + "He then turns round and slowly walks", "middle of a sentence"),
        (STORY + "He th", "middle of a sentence"),
        (STORY + "\n3. Posi", "middle of a sentence"),
        (STORY + "These are the options:", "middle of a sentence"),
        ("Looking at the frames, he seems to pick up the", "middle of a sentence"),
        ("他先走进厨房，打开柜子，拿出一个蓝色的杯子，接了一些水，然后，", "middle of a sentence"),
        ("The answer is", "before the answer"),
        (STORY + "**Final answer:** ", "before the answer"),
        (STORY + "It is $\\boxed{", "before the answer"),
        ("答案是：", "before the answer"),
        ("<think>It could be A.", "thinking"),
        ("◁think▷It could be A.", "thinking"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_reply_that_was_cut_off(reply, reason):
    assert reason in cut_off(reply)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("!!!!!!", "character is repeated"),
        (STORY + "!" * 40, "character is repeated"),
        ("的" * 30, "character is repeated"),
        (STORY + "and then " * 20, "loop"),
        ("The answer is B.\n" * 8, "loop"),
        (STORY * 6 + "A man wa", "loop"),
        ("He waves. " * 40 + "The final answer is: B", "loop"),
        ("<|im_end|><|endoftext|>", "special tokens"),
        ("<pad> <pad></s>", "special tokens"),
        ("\ufffd\ufffd a\ufffd", "unreadable"),
        (". , . ; .", "no letters or digits"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_degenerate_reply(reply, reason):
    assert reason in degenerate(reply)


@pytest.mark.parametrize(
    ("piece", "is_degenerate"),
    [(" ", False), ("------ ", False), ("<", True), ("<|", True), ("answer ", True), ("<think>", True), ("ab", True)],
)
def test_a_huge_reply_is_checked_to_its_end(piece, is_degenerate):
    reply = "So " + piece * (100_000 // len(piece)) + " x"
    assert cut_off(reply)
    assert bool(degenerate(reply)) == is_degenerate
