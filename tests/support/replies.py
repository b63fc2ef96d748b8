"""Each reply marks the span that should decide with «», which are taken out before it is read."""

import pytest

from cuelens.core.records import Option
from cuelens.core.scoring.extraction import read_reply


def choices(*texts):
    return tuple(map(Option, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", texts))


def labels(*texts):
    return tuple(map(Option, texts, texts))


HANDS = choices("left hand", "right hand", "both hands", "neither hand")
WAYS = choices("left", "right", "not moving", "there are no carts in the video")
COUNTS = choices("1", "2", "12", "0")
YES_NO = choices("yes", "no", "there is no ball", "cannot be determined")
MANY = choices(*(f"thing {number}" for number in range(101, 127)))
TONES = labels("sincere", "sarcastic")
INTENTS = labels("complain", "praise", "apologise", "thank", "criticize", "agree", "care", "greet", "ask for help")
ACTS = labels("question", "answer", "statement-opinion", "statement-non-opinion", "agreement", "disagreement", "others")
LISTED = "A. left hand\nB. right hand\nC. both hands\nD. neither hand"


def check(marked, key, options=HANDS, question=""):
    reply = marked.replace("«", "").replace("»", "")
    reading = read_reply(reply, options, question)
    assert reading.key == key, reading
    if key is not None or "«" in marked:
        assert reading.span == (marked.index("«"), marked.index("»") - 1), reading
    return reading


def cases(*rows):
    return pytest.mark.parametrize(("reply", "key"), rows)
