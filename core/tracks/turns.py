"""Moves turns of speech in time, and cuts them to a stretch of a clip along with their words.

An estimate writes words that may be another speaker's into the text as "[speaker unclear: these words]", so that the
doubt goes wherever the words do.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from cuelens.core.records import Turn

from .pose import TimeWindow

_LONGEST_WORD = 14  # characters, beyond which a cut falls inside the word, as it must in Chinese
UNCLEAR_START, UNCLEAR_END = "[speaker unclear: ", "]"
_UNCLEAR = re.compile(f"{re.escape(UNCLEAR_START)}(.*?){re.escape(UNCLEAR_END)}")


def shifted_turn(turn: Turn, seconds: float) -> Turn:
    """Returns the turn and its timed words, later by this much."""
    words = tuple(shifted_turn(word, seconds) for word in turn.words)
    return Turn(turn.start + seconds, turn.end + seconds, turn.speaker, turn.text, turn.as_written, words, turn.notes)


def turns_within(turns: Iterable[Turn], span: TimeWindow) -> list[Turn]:
    """Returns the turns in a stretch. One that crosses an edge is cut there, and "…" stands for its lost words."""
    return [_cut_turn(turn, span) for turn in turns if turn.start < span[1] and turn.end > span[0]]


def words_around(turn: Turn, time: float) -> tuple[str, str]:
    """Returns a turn's words before a time and after it. Untimed words are taken to be evenly spread."""
    text = turn.text
    if places := _places_of_words(turn):
        later = (place[0] for word, place in zip(turn.words, places, strict=True) if word.start + word.end >= 2 * time)
        cut = next(later, len(text))
    else:
        place = round(len(text) * (time - turn.start) / (turn.end - turn.start))
        edges = {_word_edge(text, place, direction) for direction in (-1, 1)}
        cut = min(edges, key=lambda edge: (abs(edge - place), edge))
    return _part_of(text, 0, cut), _part_of(text, cut, len(text))


def _cut_turn(turn: Turn, span: TimeWindow) -> Turn:
    """A word that the edge runs through is partly heard, so it stays. Untimed words are taken to be evenly spread."""
    start, end = max(turn.start, span[0]), min(turn.end, span[1])
    if (start, end) == (turn.start, turn.end):
        return turn
    text = turn.text
    if places := _places_of_words(turn):
        timed = zip(turn.words, places, strict=True)
        inside = [place for word, place in timed if word.start < span[1] and word.end > span[0]]
        first, last = (inside[0][0], inside[-1][1]) if inside else (0, 0)
    else:
        first, last = (round(len(text) * (time - turn.start) / (turn.end - turn.start)) for time in (start, end))
        first, last = _word_edge(text, first, -1), _word_edge(text, last, 1)
    before, kept, after = (_part_of(text, *places) for places in pairwise((0, first, last, len(text))))
    return Turn(start, end, turn.speaker, " ".join(filter(None, (before and "…", kept, after and "…"))))


def _part_of(text: str, first: int, last: int) -> str:
    """Returns the text between two places. Words whose speaker is unclear stay marked, wherever the cuts fall."""
    part, place = "", first
    for unclear in _UNCLEAR.finditer(text):
        if unclear.start() < last and first < unclear.end():
            words = text[max(first, unclear.start(1)) : min(last, unclear.end(1))].strip()
            part += text[place : unclear.start()] + (words and f"{UNCLEAR_START}{words}{UNCLEAR_END}")
            place = unclear.end()
    return (part + text[place:last]).strip()


def _places_of_words(turn: Turn) -> list[tuple[int, int]]:
    """Returns where each timed word starts and ends in the turn's text, or nothing if the text lacks one of them."""
    places, end = [], 0
    for word in turn.words:
        start = turn.text.find(word.text, end)
        if start < 0:
            return []
        end = start + len(word.text)
        places.append((start, end))
    return places


def _word_edge(text: str, place: int, direction: int) -> int:
    """Returns the nearest space or end of the text in this direction, or else the place itself."""
    onward = range(place, place + direction * _LONGEST_WORD, direction)
    return next((at for at in onward if at in (0, len(text)) or text[at].isspace()), place)
