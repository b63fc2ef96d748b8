"""Tests whether a phrase is commoner on one side of a comparison, and whether something plainer accounts for that.

Each test is clustered by clip. Length, echoes of the question and the kind of question can only lower a phrase's z. So
the chance of any false phrase stays within what `log_shares` gives out. `benchmarks/phrases.py` checks that.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.gap_test import ALPHA, GapTest, Numbers, groupings_of, log_tail
from cuelens.core.analysis.table import Interval
from cuelens.core.query.catalog import Mask
from cuelens.core.query.words import phrase_text

from .corpus import LONGEST, Corpus

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LENGTH, ECHO = "length", "echo"
_BOILERPLATE = 0.9  # a word in this share of both sides' replies does not count towards their length
_TIED = 0.8  # nor does one whose share is this much higher with the phrase than without it
_EXPLAINED = 0.7  # a cause accounts for a difference if it leaves less than this part of the z
_POWER_Z = 0.84  # a z that is expected to lie this far above a threshold passes it four times in five


class AdjustedZ(NamedTuple):
    """What is left of a phrase's z once the plainer causes are allowed for."""

    z: float  # it is never below 0
    cause: str  # what accounts for much of a real difference, if anything does: LENGTH, ECHO or a kind of question


class Contrast(ABC):
    """Two sides of a corpus, each with a weight for every text. `sign` is 1 for the first, and -1 for the other."""

    def __init__(self, corpus: Corpus, first: Numbers, second: Numbers, least: float, searches: int = 1) -> None:
        """It tests the phrases that at least `least` texts hold. The 5% is shared among this many `searches`."""
        self.corpus, self.weights = corpus, {1: first, -1: second}
        self.counts = {sign: corpus.holders @ weights for sign, weights in self.weights.items()}
        self.totals = {sign: float(weights.sum()) for sign, weights in self.weights.items()}
        self._both = first + second
        holders = self.counts[1] + self.counts[-1]
        self.is_tested = corpus.is_telling & (holders >= least) & (holders <= self._both.sum() - least)
        # Each length of phrase gets an equal share, since the many long ones would otherwise use up nearly all.
        lengths = np.fromiter(map(len, corpus.phrases), np.int64, len(corpus.phrases))
        by_length = np.bincount(lengths[self.is_tested], minlength=LONGEST + 1)
        tests = 2 * searches * np.count_nonzero(by_length) * by_length[lengths]
        self.log_shares: Numbers = -np.log(np.maximum(tests, 1))  # each phrase's share of the 5%, on either side

    def share(self, phrase: int, sign: int) -> float:
        """Returns the share of one side's replies that hold the phrase."""
        return min(1.0, float(self.counts[sign][phrase]) / self.totals[sign])

    def mean_length(self, sign: int) -> float:
        """Returns how many words one side's replies have, on average."""
        return float(self.corpus.index.lengths @ self.weights[sign]) / self.totals[sign]

    def log_p(self, phrase: int | NDArray[np.int64], z: float | Numbers) -> Numbers:
        """Returns the logarithm of the adjusted p value."""
        return log_tail(np.abs(z)) - self.log_shares[phrase]

    def rank(self, phrase: int | NDArray[np.int64], z: float | Numbers) -> Numbers:
        """Returns a number that is lowest for the phrase most worth showing. It never falls when the z does."""
        return self.log_p(phrase, z)

    @cached_property
    def largest_z(self) -> Numbers:
        """For every phrase, a z that `evidence` does not exceed. Its sign is that of the side which has it more."""
        return self._quick_z()

    def interval(self, phrase: int, sign: int) -> Interval:
        """Returns a 95% interval for how much larger the phrase's share is on this side, for this phrase alone."""
        differences = self.weights[sign] / self.totals[sign], self.weights[-sign] / self.totals[-sign]
        holds, clips = self.corpus.holding(phrase), self.corpus.clips
        shares = self.share(phrase, sign), self.share(phrase, -sign)
        by_clip = np.bincount(clips, differences[0] * (holds - shares[0]) - differences[1] * (holds - shares[1]))
        # A share of 0 or 1 varies by nothing, so each side is given two more replies, one with the phrase.
        smoothed = [(self.counts[side][phrase] + 1) / (self.totals[side] + 2) for side in (1, -1)]
        least = sum(share * (1 - share) / self.totals[side] for share, side in zip(smoothed, (1, -1), strict=True))
        margin, difference = 1.96 * math.sqrt(max(by_clip @ by_clip, least)), shares[0] - shares[1]
        return max(difference - margin, -1.0), min(difference + margin, 1.0)

    def evidence(self, phrase: int) -> AdjustedZ:
        """Returns how strongly the phrase goes with the side that has it more, beyond every plainer cause."""
        sign, holds = int(np.sign(self.largest_z[phrase])), self.corpus.holding(phrase)
        plain = self._ratio_z(holds, sign)
        left = {
            ECHO: self._ratio_z(holds, sign, among=~self.corpus.echoing(phrase)) / plain,
            LENGTH: self._ratio_z(holds, sign, ratio=self._length_ratio(holds, sign)) / plain,
        } | self._left_within_kinds(holds)
        cause = ECHO if left[ECHO] < 0.5 else min(left, key=left.__getitem__)
        z, part = self._clustered_z(phrase, holds), max(0.0, min(1.0, *left.values()))
        is_explained = part < _EXPLAINED and self.log_p(phrase, z) < math.log(ALPHA)
        return AdjustedZ(z * part, cause if is_explained else "")

    def detectable_share(self, other_share: float) -> float | None:
        """Returns the first side's least share that would be found four times in five, against this of the second's.

        It takes the phrase to come in whole clips, which is the hardest case. None means that no share would do.
        """
        from scipy.special import ndtri_exp

        typical = float(np.median(self.log_shares[self.is_tested])) if self.is_tested.any() else -math.log(2)
        needed = -float(ndtri_exp(math.log(ALPHA) + typical)) + _POWER_Z
        shares = (share / 100 for share in range(round(100 * other_share) + 1, 101))
        return next((share for share in shares if self._expected_z(share, other_share) >= needed), None)

    @abstractmethod
    def _quick_z(self) -> Numbers:
        """Returns `largest_z`."""

    @abstractmethod
    def _clustered_z(self, phrase: int, holds: Mask) -> float:
        """Returns the size of one phrase's z by the full test, before any plainer cause is allowed for."""

    @abstractmethod
    def _expected_z(self, share: float, other_share: float) -> float:
        """Returns about what z a phrase with these shares would get."""

    def _left_within_kinds(self, holds: Mask) -> dict[str, float]:
        """Returns the part of the z that is left among questions of one kind, by the words for that kind."""
        return {}

    def _ratio_z(self, holds: Mask, sign: int, *, ratio: float = 1.0, among: Mask | None = None) -> float:
        high, low = (self.weights[side] if among is None else self.weights[side] * among for side in (sign, -sign))
        # `high @ holds` would start BLAS's threads, which is many times slower on a busy machine.
        return ratio_z(float(high[holds].sum()), float(high.sum()), float(low[holds].sum()), float(low.sum()), ratio)

    @cached_property
    def _words(self) -> tuple[NDArray[np.int64], dict[int, Numbers], dict[int, float]]:
        """The words that could be tied to a phrase, each side's mean count of each, and its mean count of all."""
        counts = self.corpus.own_words
        shares = [counts.sign() @ weights / self.totals[sign] for sign, weights in self.weights.items()]
        is_free = np.minimum(*shares) < _BOILERPLATE
        means = {sign: counts @ weights / self.totals[sign] for sign, weights in self.weights.items()}
        common = np.flatnonzero(is_free & (np.diff(counts.indptr) >= 4))
        free_lengths = {sign: float(mean[is_free].sum()) for sign, mean in means.items()}
        return common, {sign: mean[common] for sign, mean in means.items()}, free_lengths

    @cached_property
    def _word_holders(self) -> tuple["csr_array", Numbers]:
        holders = self.corpus.own_words[self._words[0]].sign()
        return holders, holders @ self._both

    def _length_ratio(self, holds: Mask, sign: int) -> float:
        """Returns how many times as much room for any phrase this side's replies have, or 1 if they have less.

        It counts the words that a reply chose itself, without those that come with this very phrase.
        """
        (_, means, lengths), (holders, totals) = self._words, self._word_holders
        inside, size = holders @ (self._both * holds), float(self._both[holds].sum())
        is_tied = inside / size - (totals - inside) / (self._both.sum() - size) > _TIED
        high, low = (lengths[side] - float(means[side][is_tied].sum()) + 1 for side in (sign, -sign))
        return max(high / low, 1.0)


class WrongAgainstRight(Contrast):
    """Sets wrong replies against right ones. They answer different questions, which must not be all that differs."""

    def __init__(self, corpus: Corpus, least: float) -> None:
        """Every text of the corpus is either wrong or right."""
        self._wrong = corpus.texts.is_wrong.astype(float)
        super().__init__(corpus, self._wrong, 1 - self._wrong, least)
        self._test = GapTest(
            self._wrong, corpus.clips, within_clips=groupings_of(corpus.catalog, corpus.texts.questions)
        )

    def _quick_z(self) -> Numbers:
        z, tested = np.zeros(len(self.is_tested)), np.flatnonzero(self.is_tested)
        sizes = (self.counts[1] + self.counts[-1])[tested]
        z[tested] = self._test.largest_z(sizes, (self.corpus.holders @ self._test.residuals)[tested])
        return z

    def _clustered_z(self, phrase: int, holds: Mask) -> float:
        return abs(self._test.gap(np.flatnonzero(holds)).z)

    def _expected_z(self, share: float, other_share: float) -> float:
        wrong, right = self.totals[1], self.totals[-1]
        by_clip = np.bincount(self.corpus.clips, self._test.residuals)
        inflation = max(1.0, float(by_clip @ by_clip) / float(self._test.residuals @ self._test.residuals))
        wrong, right = wrong / inflation, right / inflation
        return ratio_z(share * wrong - 0.5, wrong, other_share * right + 0.5, right)

    def _left_within_kinds(self, holds: Mask) -> dict[str, float]:
        """The kinds are the run, dataset and task, and the words of a question that go most with the phrase."""
        strata = {"some tasks or datasets": self._tasks}
        phrases, asking = self.corpus.question_phrases
        sizes, size, share = np.diff(asking.indptr), self.corpus.size, holds.mean()
        if phrases:
            together = (asking @ (holds - share)) / np.sqrt(np.maximum(sizes * (1 - sizes / size), 1e-9))
            nearest = int(np.argmax(together * (sizes < size)))
            asks = asking[[nearest]].toarray()[0].astype(np.int64)
            strata[f"questions that say “{phrase_text(phrases[nearest])}”"] = asks
        plain = _stratified_z(holds, self._wrong, np.zeros(size, np.int64))
        return {kind: _stratified_z(holds, self._wrong, codes) / plain for kind, codes in strata.items()}

    @cached_property
    def _tasks(self) -> NDArray[np.int64]:
        catalog, texts = self.corpus.catalog, self.corpus.texts
        codes = [catalog.column(name).codes[texts.questions] for name in ("dataset", "task")]
        return np.asarray(np.unique([texts.runs, *codes], axis=1, return_inverse=True)[1]).ravel()


class RunAgainstRun(Contrast):
    """Sets some runs' replies against others' on the questions that both sides answered, each of which weighs one."""

    def __init__(self, corpus: Corpus, first: Mask, second: Mask, least: float, searches: int = 1) -> None:
        questions = corpus.texts.questions
        replies = [np.bincount(questions, side)[questions] for side in (first, second)]
        is_shared = (replies[0] > 0) & (replies[1] > 0)
        weights = [side * is_shared / np.maximum(n, 1) for side, n in zip((first, second), replies, strict=True)]
        super().__init__(corpus, weights[0], weights[1], least, searches)

    def rank(self, phrase: int | NDArray[np.int64], z: float | Numbers) -> Numbers:
        """Runs differ beyond doubt in thousands of phrases, so the size of the difference decides."""
        return np.asarray(-np.abs((self.counts[1][phrase] - self.counts[-1][phrase]) * z / self.largest_z[phrase]))

    def _quick_z(self) -> Numbers:
        """This is the sign test on each clip's difference, with one more clip that goes wholly against the phrase.

        Without it the test is too bold where one run's phrase is scattered, and the other's comes in whole clips.
        """
        from scipy.sparse import csr_array

        corpus, excess, added = self.corpus, self.counts[1] - self.counts[-1], self._clip_sizes.mean()
        by_clip = csr_array((self.weights[1] - self.weights[-1], (np.arange(corpus.size), corpus.clips)))
        z, hopeful = np.zeros(len(excess)), np.flatnonzero(self.is_tested & (np.abs(excess) > added))
        squares = (corpus.holders[hopeful] @ by_clip).power(2).sum(axis=1)
        z[hopeful] = (excess[hopeful] - added * np.sign(excess[hopeful])) / np.sqrt(squares + added**2)
        return z

    @cached_property
    def _clip_sizes(self) -> Numbers:
        sizes = np.bincount(self.corpus.clips, self.weights[1]).astype(float)
        return np.asarray(sizes[sizes > 0])

    def _clustered_z(self, phrase: int, holds: Mask) -> float:
        return abs(float(self.largest_z[phrase]))

    def _expected_z(self, share: float, other_share: float) -> float:
        sizes, differing = self._clip_sizes, share * (1 - other_share) + other_share * (1 - share)
        excess = (share - other_share) * sizes.sum() - sizes.mean()
        return float(excess / math.sqrt(differing * (sizes @ sizes) + sizes.mean() ** 2))


def ratio_z(hits: float, total: float, other_hits: float, other_total: float, ratio: float = 1.0) -> float:
    """Returns the likelihood-ratio z for one share being more than `ratio` times another, or 0 if it is not."""
    if min(total, other_total) <= 0 or hits / total <= ratio * other_hits / other_total:
        return 0.0
    # The likeliest pair of shares that have exactly this ratio.
    a, b = ratio * (total + other_total), ratio * (total + other_hits) + hits + other_total
    low = (b - math.sqrt(max(b * b - 4 * a * (hits + other_hits), 0.0))) / (2 * a)
    deviance = 0.0
    for count, size, share in ((hits, total, ratio * low), (other_hits, other_total, low)):
        for seen, expected in ((count, size * share), (size - count, size * (1 - share))):
            deviance += seen * math.log(seen / max(expected, 1e-12)) if seen > 1e-9 else 0.0
    return math.sqrt(max(2 * deviance, 0.0))


def _stratified_z(holds: Mask, wrong: Numbers, strata: NDArray[np.int64]) -> float:
    """Returns Cochran's z for the phrase going with wrong replies within the strata."""
    sizes = np.maximum(np.bincount(strata), 1)
    shares, rates = np.bincount(strata, holds) / sizes, np.bincount(strata, wrong) / sizes
    variance = float(sizes @ (shares * (1 - shares) * rates * (1 - rates)))
    return float((wrong - rates[strata])[holds].sum()) / math.sqrt(variance) if variance > 1e-9 else 0.0
