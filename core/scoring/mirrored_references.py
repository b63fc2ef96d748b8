"""Works out which option is right once a clip is mirrored or played backwards, as a try may do.

Mirroring turns "left hand" into "right hand", and reversing turns "opens" into "closes". Where the new reference is in
any doubt, there is none, and the answer stays unjudged.
"""

import re

from cuelens.core.records import Question
from cuelens.core.text import fold_text


def _both_ways(pairs: str) -> dict[str, str]:
    """Returns each word's opposite, from pairs such as "left/right, up/down"."""
    one_way = dict(pair.split("/") for pair in pairs.split(", "))
    return {other: word for word, other in one_way.items()} | one_way


_SIDES = "left/right, leftward/rightward, leftwards/rightwards, clockwise/counterclockwise, 左/右, 顺时针/逆时针"
_MIRRORED = _both_ways(f"{_SIDES}, leftmost/rightmost")
_REVERSED = _both_ways(
    f"{_SIDES}, up/down, upward/downward, upwards/downwards, forward/backward, forwards/backwards, top/bottom, "
    "opens/closes, opening/closing, enters/leaves, entering/leaving, raises/lowers, raising/lowering, "
    "pushes/pulls, pushing/pulling, closer/farther, towards/away from"
)
# A question with these words means something else once the clip is changed.
_SIDE_OR_ORDER = re.compile(
    r"\b(?:left|right|clockwise|counterclockwise|first|second|third|last|next|then|before|after\w*|order|sequence|"
    r"begin\w*|start\w*|end|ends|ending|final\w*|initial\w*|earlier|later|previous\w*|until|following|prior)\b"
    r"|\d:\d\d|\d\s*(?:s|secs?|seconds?)\b|[左右先后]|时针|顺序|开始|第[一二三]",
    re.I,
)
# Mirroring makes writing unreadable, and does not change which hand is dominant.
_WRITING = re.compile(r"\b(?:text|writ\w+|words?|letters?|sign says?|caption|logo|clock|dominant)\b|文字|写", re.I)
# Questions whose answer is the same backwards, unless they name a `_ONE_WAY` action.
_TIMELESS = re.compile(
    r"\b(?:which|what) (?:hand|foot|leg|arm|colou?r)\b|\bhow (?:many|often)\b|\bwear\w*|哪只|几次|多少|颜色", re.I
)
_ONE_WAY = re.compile(
    r"\b(?:up|down|on|off|in|out|into|away|(?:turn|becom|chang|open|clos|enter|leav|exit|tak|giv|put|drop|throw|catch"
    r"|push|pull|pour|fill|empt|remov|receiv|pass|grab|releas|arriv|appear|disappear)(?:e|es|s|ed|ing|ies|y)?)\b"
    r"(?! (?:th|a)\w* (?:clip|video|scene))|[变拿放开关进出]",
    re.I,
)
_NO_SIDE = re.compile(r"(?:with )?(?:both|neither|no|none|not|nobody)\b|双|都")
_COMPASS = re.compile(r"\b(?:east|west)|[东西][边方]")
_BODY_SIDE = re.compile(r"\b(?:left|right) (?:hand|foot|leg|arm|side|knee|shoulder)|[左右][手脚]")
_STEPS = re.compile(r"\s*(?:→|->|,? (?:and )?then |; )\s*")


def swap_left_and_right(text: str) -> str:
    """Returns the text, folded for comparison, with left and right changed over."""
    return _swapped(_plain(text), _MIRRORED)


def mentions_a_side(question: Question) -> bool:
    """Returns whether a question or its options speak of left and right or of writing, which a mirror changes."""
    text = _plain(" ".join([question.text, *(text for _, text in question.options)]))
    return swap_left_and_right(text) != text or bool(_WRITING.search(text) or _COMPASS.search(text))


def keeps_its_answer(question: Question, mirrored: bool, backwards: bool) -> bool:
    """Returns whether an answer that is no option, such as a count, is plainly the same for the changed clip."""
    text = _plain(question.text)
    if mentions_a_side(question) and (mirrored or swap_left_and_right(text) != text):
        return False
    return not backwards or bool(_TIMELESS.search(text) and not (_ONE_WAY.search(text) or _SIDE_OR_ORDER.search(text)))


def transformed_references(question: Question, mirrored: bool, backwards: bool) -> tuple[str, ...]:
    """Returns the keys that are right for the changed clip, or none unless each reference maps clearly to an option."""
    if _SIDE_OR_ORDER.search(_plain(question.text)) or (mirrored and _WRITING.search(question.text)):
        return ()
    keys = {_plain(text): key for key, text in reversed(question.options)}
    references = []
    for reference in question.references:
        text = question.option_text(reference)
        if text is not None:
            text = _mirrored(question, text) if mirrored else _plain(text)
        if text is not None and backwards:
            text = _backwards(question, text)
        if text not in keys:
            return ()
        references.append(keys[text])
    return tuple(references)


def _mirrored(question: Question, text: str) -> str | None:
    """Returns what an option's text becomes in a mirror, or None if that is in doubt."""
    swapped = swap_left_and_right(text)
    if swapped != _plain(text) or _NO_SIDE.match(swapped):
        return swapped
    # Beside "the man on the left", "the man in the middle" may have changed sides too.
    others = (_plain(option.text) for option in question.options)
    return None if any(swap_left_and_right(other) != other or _COMPASS.search(other) for other in others) else swapped


def _backwards(question: Question, text: str) -> str | None:
    """Returns what an option's text becomes when the clip is reversed, or None if that is in doubt."""
    if _STEPS.search(text):  # each step would be undone too, and no option says that
        return None
    if _TIMELESS.search(question.text):
        return None if _ONE_WAY.search(question.text) else text
    swapped = _swapped(text, _REVERSED)
    return None if swapped == text or _BODY_SIDE.search(text) else swapped


def _plain(text: str) -> str:
    return re.sub(r"(?:counter|anti)[- ]?clockwise", "counterclockwise", fold_text(text))


def _swapped(text: str, opposites: dict[str, str]) -> str:
    words = "|".join(rf"\b{word}\b" if word.isascii() else word for word in opposites)
    return re.sub(words, lambda word: opposites[word[0]], text)
