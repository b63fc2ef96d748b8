"""Names groups of questions by the phrases that most of a group's questions have, and few of the others."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cuelens.core.query.words import EMPTY_WORDS, Phrase, WordIndex, phrase_text

from .grouping import Groups
from .outlines import PLACEHOLDER, is_question_word, opening_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OTHER = "other"  # for a group that has no words in common
_SEPARATOR = " / "  # a comma would mean "or" in a query
_MAX_PHRASES, _MAX_WORDS = 3, 3
# These three are shares of a group's questions.
_MIN_WITH_PHRASE = 0.08  # those that have one phrase of its name
_MIN_WITH_ANY_PHRASE = 0.5
_MIN_WITH_QUESTION_WORD = 0.8  # those that have the word with which its name starts
_MIN_GAIN = 0.04  # by which one more phrase must improve the fit
_NEARLY = 0.85  # a clearer phrase is taken if it gains this nearly as much as the best


def name_groups(outlines: Sequence[Phrase], counts: NDArray[np.intp], groups: Groups) -> dict[int, str]:
    """Returns each group's name, such as "how many" or "how ... react / feel". `counts` is each outline's questions.

    Groups that no words tell apart get the same name, and so become one topic.
    """
    smallest = min(counts[groups == group].sum() for group in np.unique(groups))
    index = WordIndex(map(phrase_text, outlines))
    phrases, holders = index.common_phrases(_MIN_WITH_PHRASE * smallest, _MAX_WORDS, counts)
    is_usable = np.array([_can_name(phrase) for phrase in phrases], bool)
    names = {}
    for group in np.unique(groups).tolist():
        inside = counts * (groups == group)
        candidates = np.flatnonzero(is_usable & (holders @ inside >= _MIN_WITH_PHRASE * inside.sum()))
        chosen = _choose([phrases[at] for at in candidates], holders[candidates], counts, inside)
        names[group] = _name(chosen, _shared_question_word(outlines, inside))
    # "how" would be wrong for some of the questions that start so, while "how many" has the others.
    shared = {name.split()[0] for name in names.values() if " " in name}
    return {
        group: f"{name} ({_OTHER})" if name in shared and is_question_word(name) else name
        for group, name in names.items()
    }


def _can_name(phrase: Phrase) -> bool:
    return _is_telling(phrase[0]) and phrase[-1] not in EMPTY_WORDS and PLACEHOLDER not in phrase


def _is_telling(word: str) -> bool:
    return word not in EMPTY_WORDS or is_question_word(word)


def _clarity(phrase: Phrase) -> tuple[bool, int]:
    """Ranks phrases that fit alike: "camera perspective" is clearer than "camera", and shorter than any with more."""
    return sum(map(_is_telling, phrase)) > 1, -len(phrase)


def _choose(
    phrases: Sequence[Phrase], holders: "csr_array", counts: NDArray[np.intp], inside: NDArray[np.intp]
) -> list[Phrase]:
    """Adds phrases for as long as the questions that have any of them come to fit the group better, by the F1 score."""
    chosen: list[Phrase] = []
    covered, fit = np.zeros(len(counts), bool), 0.0
    while phrases and len(chosen) < _MAX_PHRASES:
        hits, selected = (covered @ weights + holders @ (weights * ~covered) for weights in (inside, counts))
        gains = 2 * hits / (selected + inside.sum()) - fit
        if gains.max() < _MIN_GAIN:
            break
        good = np.flatnonzero(gains >= _NEARLY * gains.max()).tolist()
        best = max(good, key=lambda at: (_clarity(phrases[at]), gains[at], phrases[at]))
        chosen.append(phrases[best])
        covered, fit = covered | holders[[best]].toarray()[0], fit + gains[best]
    return chosen if covered @ inside >= _MIN_WITH_ANY_PHRASE * inside.sum() else []


def _shared_question_word(outlines: Sequence[Phrase], inside: NDArray[np.intp]) -> str | None:
    tally: Counter[str] = Counter()
    for at in np.flatnonzero(inside).tolist():
        tally[opening_of(outlines[at]).split()[0]] += int(inside[at])
    ((word, count),) = tally.most_common(1)
    return word if is_question_word(word) and count >= _MIN_WITH_QUESTION_WORD * inside.sum() else None


def _name(phrases: Sequence[Phrase], question_word: str | None) -> str:
    if not phrases:
        return question_word or _OTHER
    texts = [phrase_text(phrase) for phrase in phrases]
    # "laugh" stands for "laughing" too.
    name = _SEPARATOR.join(text for text in texts if not any(text != stem and text.startswith(stem) for stem in texts))
    if question_word and name in question_word:  # it is a part of a Chinese word
        return question_word
    has_question_word = any(map(is_question_word, name.split()))
    return f"{question_word} ... {name}" if question_word and not has_question_word else name
