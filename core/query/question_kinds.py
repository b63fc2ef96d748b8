"""Sorts questions by what they ask, from their wording alone, for the terms `asks:`, `about:` and `side:`.

A question can be of several kinds, or of none. The kinds know English and Chinese.
"""

import re
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.scoring.counts import asks_for_a_count
from cuelens.core.stored_json import parse_options, parse_references
from cuelens.core.text import fold_text

from .catalog import Catalog, Mask
from .columns import Column
from .words import WordIndex

COUNTING = "counting"
# A question is of a kind if it holds any of that kind's phrases.
_PHRASES = {
    "direction": "direction, directions, which way, left or right, right or left, up or down, 方向, 哪边",
    "depth": "closer, nearer, further, farther, away from, or away, toward the camera, towards the camera, how far, "
    "distance, depth, approaching, 靠近, 远离, 距离",
    "rotation": "clockwise, counterclockwise, anticlockwise, spin, spins, spinning, rotate, rotates, rotating, "
    "rotation, rotational, 旋转, 时针",
    "perspective": "perspective, perspectives, point of view, viewpoint, 视角",
    "order": "before, after, afterwards, order, sequence, earlier, later, followed, at first, 之前, 之后, 顺序",
    "timing": "how long, how much time, duration, what time, what point, what moment, when does, when did, when is, "
    "seconds, 多久, 什么时候, 何时",
    "speed": "speed, fast, faster, fastest, slow, slower, slowest, slowly, quickly, pace, accelerating, 速度, 快慢",
    "causes": "why, reason, reasons, cause, causes, caused, 为什么, 原因",
    "intentions": "intent, intention, intentions, intend, intends, purpose, goal, want, wants, trying to, 意图, 目的",
    "predictions": "what will, what would, likely to, happen next, happens next, do next, 接下来",
    "feelings": "feel, feels, feeling, feelings, felt, emotion, emotions, emotional, mood, sentiment, attitude, "
    "expression, 情绪, 情感, 表情, 态度",
    "speech": "say, says, said, saying, speak, speaks, speaking, speaker, talk, talks, talking, voice, tone, 说",
    "hands": "hand, hands, finger, fingers, wrist, gesture, gestures, 左手, 右手, 只手, 手势",
    "colour": "colour, colours, color, colors, 颜色",
    "writing": "written, text, caption, captions, subtitle, subtitles, 文字, 字幕",
    "places": "where is, where are, where was, where were, where does, where did, location, located, 哪里, 位置",
    "identity": "who is, who was, who does, who did, whose, which person, which man, which woman, 谁",
    "negation": "not, never, except, isn't, doesn't, didn't, wasn't, aren't, don't, 没有, 不是",
}
KINDS = (COUNTING, *_PHRASES)

_ANY_SIDE = re.compile("left|right|[左右]", re.I)
_SIDE = re.compile(r"\b(left|right)\b|([左右])")
_HAND = re.compile(r"\b(?:left|right)[ -]hand(?:ed)?\b(?![ -](?:side|corner|lane|turn))|[左右]手(?!边)")
_ONLY_A_SIDE = re.compile(
    r"(?:(?:with|using|in|only|just|the|their|his|her|my|your|its|person's)\s+)*(?:left|right)(?:[ -](?:hand|one))?"
    r"(?:\s+(?:only|alone))?|用?[左右][手边]?"
)
_ASKS_FOR_A_HAND = re.compile(r"\b(?:which|what)\b(?:\s+\S+){0,3}?\s+hands?\b|哪.?手", re.I)
_OTHER = {"left": "right", "right": "left", "左": "右", "右": "左"}


class Side(NamedTuple):
    """The side that a question's reference names."""

    is_hand: bool
    is_left: bool


SIDES = {
    "left hand": Side(True, True),
    "right hand": Side(True, False),
    "left": Side(False, True),
    "right": Side(False, False),
}


class QuestionKinds:
    """The kinds of one study's questions. Each part is worked out when it is first needed. Get it from `kinds_of`."""

    def __init__(self, catalog: Catalog) -> None:
        texts = catalog.column("question")
        self.texts = Column(texts.values, texts.codes)  # a copy, so that this object does not keep its own key alive
        self._tasks, self._options, self._references = catalog.column("task"), catalog.options, catalog.references

    @cached_property
    def words(self) -> WordIndex:
        """The words of each distinct text in `texts`."""
        return WordIndex(self.texts.values)

    def asking(self, phrase: str) -> Mask:
        """Returns a mask of the questions whose own text holds the phrase."""
        return self.texts.spread(self.words.containing(phrase))

    def about(self, kind: str) -> Mask:
        """Returns a mask of the questions of one of KINDS. Raises CueLensError for any other."""
        if kind == COUNTING:
            return self._counting
        if kind not in _PHRASES:
            raise CueLensError(f'There is no "about:{kind}". Use one of: {", ".join(KINDS)}.')
        return self.texts.spread(np.any([self.words.containing(words) for words in _PHRASES[kind].split(",")], axis=0))

    def on_side(self, name: str) -> Mask:
        """Returns a mask of the questions whose answer is one of SIDES. Raises CueLensError for any other."""
        if name not in SIDES:
            raise CueLensError(f'There is no "side:{name}". Use one of: {", ".join(SIDES)}.')
        return self._sides[SIDES[name]]

    @cached_property
    def _counting(self) -> Mask:
        """A task that is named for counting makes all its questions count too."""
        by_task = self._tasks.spread([asks_for_a_count(task.replace("_", " ")) for task in self._tasks.values])
        return by_task | self.texts.spread([asks_for_a_count(text) for text in self.texts.values])

    @cached_property
    def _sides(self) -> dict[Side, Mask]:
        options, references = self._options, self._references
        masks = {side: np.zeros(len(options.codes), bool) for side in SIDES.values()}
        in_options, in_references = (
            column.spread([bool(_ANY_SIDE.search(text)) for text in column.values]) for column in (options, references)
        )
        for index in np.flatnonzero(in_options | in_references).tolist():
            texts = dict(parse_options(options.at(index + 1)))
            right_texts = [texts.get(key, key) for key in parse_references(references.at(index + 1))]
            if side := side_of(self.texts.at(index + 1), right_texts, list(texts.values())):
                masks[side][index] = True
        return masks


_by_texts: WeakKeyDictionary[Column, QuestionKinds] = WeakKeyDictionary()


def kinds_of(catalog: Catalog) -> QuestionKinds:
    """Returns the kinds of a catalog's questions. Catalogs share them for as long as no question changes."""
    texts = catalog.column("question")
    if texts not in _by_texts:
        _by_texts[texts] = QuestionKinds(catalog)
    return _by_texts[texts]


def side_of(question: str, references: list[str], options: list[str]) -> Side | None:
    """Returns the side that the reference names, or None if the side is not what the question asks.

    It is what is asked if the answer is only a hand, or if another option is the same but for the side.
    """
    sides = {english or chinese for text in references for english, chinese in _SIDE.findall(fold_text(text))}
    if len(sides) != 1:
        return None
    text = next(fold_text(text) for text in references if _SIDE.search(fold_text(text)))
    has_mirrored_option = _SIDE.sub(lambda side: _OTHER[side[0]], text) in map(fold_text, options)
    is_bare = bool(_ONLY_A_SIDE.fullmatch(text))
    is_hand = bool(_HAND.search(text) or (is_bare and _ASKS_FOR_A_HAND.search(question)))
    return Side(is_hand, sides <= {"left", "左"}) if has_mirrored_option or (is_bare and is_hand) else None
