"""Giving words to the speakers' stretches, and cutting long ones to the size of a caption."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cuelens.core.records import Turn

from .words import TimedWord, joined

_LONGEST = 7.0
_SHORTEST = 0.7
_SENTENCE_END, _CLAUSE_END = tuple(".?!。？！…"), tuple(",;:，、；：")


def owners(words: Sequence[TimedWord], stretches: Sequence[Turn]) -> list[int]:
    """For each word, its stretch. Word times are rough, so a change of stretch is likelier at a mark of punctuation."""
    if not words:
        return []
    starts, ends = np.array([(stretch.start, stretch.end) for stretch in stretches]).T
    near = np.flatnonzero((ends > words[0].start - 1) & (starts < words[-1].end + 1))
    starts, ends, speakers = starts[near], ends[near], np.array([stretches[n].speaker for n in near.tolist()])
    other_speaker, other_stretch = speakers[:, None] != speakers, ~np.eye(len(near), dtype=bool)
    # Costs are in seconds by which words miss their stretches.
    changes = 0.25 * other_stretch + 0.5 * other_speaker + 10 * (~other_speaker & (starts[:, None] > starts))
    costs, steps, ease = np.zeros(len(near)), [], 0.0
    for word in words:
        ways = costs[:, None] + np.where(changes < 10, changes * ease, changes)
        steps.append(ways.argmin(axis=0))
        # A pause is timed as part of the word before it if that has a mark, and else of the word after it.
        half = min(0.2, (word.end - word.start) / 2)
        middle = word.start + half if _break_after(word) and ease == 1 else word.end - half
        miss = np.maximum(0, np.maximum(starts - middle, middle - ends))
        costs = ways.min(axis=0) + miss + 0.1 * (miss > 0)
        ease = (1.0, 0.5, 0.02)[_break_after(word)]
    path = [int(costs.argmin())]
    for step in steps[:0:-1]:
        path.append(int(step[path[-1]]))
    return [int(near[n]) for n in reversed(path)]


def captions(stretch: Turn, words: Sequence[TimedWord]) -> Iterator[Turn]:
    """They cover the stretch exactly."""
    cuts = {n: (words[n - 1].end + words[n].start) / 2 for n in range(1, len(words))}
    cuts = {n: time for n, time in cuts.items() if stretch.start + _SHORTEST <= time <= stretch.end - _SHORTEST}
    length = stretch.end - stretch.start
    if length <= _LONGEST or not cuts:
        yield replace(stretch, text=joined(words))
        return

    def merit(n: int) -> float:
        off_middle = abs(cuts[n] - stretch.start - length / 2) / length
        return _break_after(words[n - 1]) + min(1.0, words[n].start - words[n - 1].end) - 3 * off_middle

    best = max(cuts, key=merit)
    yield from captions(replace(stretch, end=cuts[best]), words[:best])
    yield from captions(replace(stretch, start=cuts[best]), words[best:])


def _break_after(word: TimedWord) -> int:
    text = word.text.rstrip("\"'”’」")
    return 2 if text.endswith(_SENTENCE_END) else 1 if text.endswith(_CLAUSE_END) else 0
