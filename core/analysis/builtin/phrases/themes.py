"""Groups a run's wrong replies, or the judges' reasons for them, by what they say. Nothing here is tested.

A theme is a few phrases, and has the texts that hold any of them. The named themes are those of `cues`. Others grow
from wording that the wrong texts share, which the right ones seldom have and which the questions did not supply.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cuelens.core.query.catalog import Mask, TextKind
from cuelens.core.query.words import Phrase, phrase_text, words_of

from .contrast import ratio_z
from .corpus import Corpus, stem, telling_words
from .cues import CUES, VERDICT_WORDS

LEAST_TEXTS = 3  # in a theme, which must also be about that many clips
_LEAST_SHARE = 0.02  # of the wrong texts
_LEAST_UNNAMED = 5  # texts in an unnamed theme, unless that is over a fifth of the wrong ones
_MOST_THEMES, _MOST_UNNAMED, _MOST_PHRASES = 10, 6, 8
_MOST_SEEDS = 300
_LEAST_LIFT, _LEAST_Z = 2.0, 3.3  # how much commoner in wrong texts an unnamed theme's first phrase must be
_FEW_RIGHT = 20  # with fewer right texts than this, there is nothing to set the wrong ones against
_MOST_ECHO = 0.4  # of a phrase's texts may have its words in their question
_REPEATS = 0.4  # a theme says nothing new if its wrong texts are this strongly correlated with an earlier theme's
_TOGETHER = 0.3  # and phrases that are this strongly correlated go into one theme


class Theme(NamedTuple):
    """Texts that say the same kind of thing."""

    name: str  # empty if it is known only by its phrases
    phrases: list[Phrase]  # the commonest first
    holds: Mask  # for each text, right ones too, whether it has any of them


def find_themes(corpus: Corpus, kind: TextKind, check_cancelled: Callable[[], None]) -> list[Theme]:
    """Returns the themes of the corpus's wrong texts. Those that right texts share least come first."""
    wrong, right = corpus.texts.is_wrong, corpus.texts.is_right
    least = max(LEAST_TEXTS, _LEAST_SHARE * wrong.sum())

    def interest(theme: Theme) -> float:
        """Mostly how much commoner it is in wrong texts. Where that is slight, its size decides."""
        return float(1.1 * theme.holds[wrong].mean() - theme.holds[right].sum() / max(right.sum(), 1))

    def is_broad(theme: Theme) -> bool:
        clips = corpus.clips[theme.holds & wrong]
        return len(clips) >= least and len(set(clips.tolist())) >= min(LEAST_TEXTS, corpus.clips.max() + 1)

    themes = [theme for theme in _named_themes(corpus, kind) if is_broad(theme)]
    most = len(themes) + _MOST_UNNAMED
    for theme in _unnamed_themes(corpus, kind, least):
        check_cancelled()
        if is_broad(theme) and all(_correlation(theme.holds[wrong], other.holds[wrong]) < _REPEATS for other in themes):
            themes.append(theme)
        if len(themes) == most:
            break
    return sorted(themes, key=lambda theme: -interest(theme))[:_MOST_THEMES]


def _named_themes(corpus: Corpus, kind: TextKind) -> Iterator[Theme]:
    wrong = np.flatnonzero(corpus.texts.is_wrong).tolist()
    texts = [" ".join(words_of(corpus.texts.texts[number])) for number in wrong]
    for name, cue in CUES[kind].items():
        pattern, holders = re.compile(f" ({cue})(?= )"), defaultdict(set)
        for number, text in zip(wrong, texts, strict=True):
            for words in pattern.findall(f" {text} "):
                holders[words].add(number)
        # A reply that goes through the options says "not moving" without meaning it.
        own = {
            words: numbers
            for words, numbers in sorted(holders.items())
            if sum(corpus.question_says(number, words) for number in numbers) <= _MOST_ECHO * len(numbers)
        }
        phrases, covered = list[Phrase](), set[int]()
        while own and len(phrases) < _MOST_PHRASES:
            words = max(own, key=lambda words: len(own[words] - covered))
            if own[words] <= covered:
                break
            covered |= own.pop(words)
            phrases.append(tuple(words.split()))
        if phrases:
            yield Theme(name, phrases, np.any([corpus.index.containing(phrase_text(p)) for p in phrases], axis=0))


def _unnamed_themes(corpus: Corpus, kind: TextKind, least: float) -> Iterator[Theme]:
    """Yields a theme for each promising phrase, the best first, with the phrases that say the same or come with it."""
    wrong, right = corpus.texts.is_wrong, corpus.texts.is_right
    wrongs, rights = int(wrong.sum()), int(right.sum())
    hits, other_hits = (corpus.holders @ side.astype(np.float32) for side in (wrong, right))
    lifts = (hits / wrongs) / ((other_hits + 1) / (rights + 1))
    is_apart = lifts >= _LEAST_LIFT if rights >= _FEW_RIGHT else hits <= 0.8 * wrongs
    scores = {}
    least = max(least, min(_LEAST_UNNAMED, wrongs / 5))
    for phrase in np.flatnonzero((hits >= least) & is_apart & corpus.is_telling).tolist():
        count, words = float(hits[phrase]), telling_words(corpus.phrases[phrase])
        words = [word for word in words if kind == "reply" or word not in VERDICT_WORDS]
        z = ratio_z(count, wrongs, float(other_hits[phrase]), rights) if rights >= _FEW_RIGHT else 2 * math.sqrt(count)
        if z >= _LEAST_Z and _says_something(words):
            scores[phrase] = z * (1 + 0.1 * len(words))  # of equals, the longer phrase says more
    seeds = [
        phrase
        for phrase in sorted(scores, key=lambda phrase: -scores[phrase])[:_MOST_SEEDS]
        if corpus.echoing(phrase)[corpus.holding(phrase) & wrong].mean() <= _MOST_ECHO
    ]
    stems = {phrase: set(map(stem, telling_words(corpus.phrases[phrase]))) for phrase in seeds}
    left = {phrase: corpus.holding(phrase) for phrase in seeds}
    for seed in seeds:
        if seed not in left or corpus.spans_sentences(seed):
            continue
        members, seed_holds = [seed], left[seed]
        holds = left.pop(seed)
        for other in list(left):
            is_variant = stems[other] == stems[seed]
            if not is_variant and _correlation(seed_holds[wrong], left[other][wrong]) < _TOGETHER:
                continue
            other_holds = left.pop(other)
            is_new = all(stems[other].isdisjoint(stems[member]) for member in members)
            adds = is_variant and (other_holds & wrong & ~holds).any()
            if (is_new or adds) and len(members) < _MOST_PHRASES // 2 and not corpus.spans_sentences(other):
                members.append(other)
                holds = holds | other_holds
        yield Theme("", [corpus.phrases[member] for member in members], holds)


def _correlation(one: Mask, other: Mask) -> float:
    """Returns the correlation of two masks. One that is all true or all false is like only its equal."""
    size, ones, others = len(one), int(one.sum()), int(other.sum())
    spread = math.sqrt(ones * (size - ones) * others * (size - others))
    return (size * int((one & other).sum()) - ones * others) / spread if spread else float(ones == others)


def _says_something(words: list[str]) -> bool:
    """Returns whether the words are more than numbers and single letters."""
    return any(len(word) > 1 and not word.isdigit() for word in phrase_text(words).split())
