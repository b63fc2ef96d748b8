"""Measures how often the corrected accuracy's 95% interval holds the truth, over judges, samples and accuracies."""

import argparse
from itertools import product
from statistics import median
from typing import NamedTuple

import numpy as np
from intervals import TARGET, Design
from numpy.random import Generator

from cuelens.core.scoring.prediction_powered import CorrectedAccuracy


class Judge(NamedTuple):
    """How a simulated judge errs."""

    keeps_right: float  # the share of right answers that it accepts
    finds_wrong: float  # the share of wrong answers that it rejects
    correlation: float = 0  # of its errors within a clip


JUDGES = {
    "perfect": Judge(1, 1),
    "nearly perfect": Judge(0.98, 0.98),
    "good": Judge(0.9, 0.9),
    "lenient": Judge(0.99, 0.7),
    "strict": Judge(0.7, 0.99),
    "errs by the clip": Judge(0.85, 0.9, 1),
    "guesses": Judge(0.5, 0.5),
}
_CLIPS = ((1000, "one question", 0), (100, "ten questions", 0.5), (20, "ten questions", 1), (60, "uneven", 0.1))
_ACCURACIES = (0.05, 0.3, 0.6, 0.95)
_SAMPLE_SIZES = (10, 30, 100, 300)
_REPEATED = 6


class Check(NamedTuple):
    """One kind of simulated check of a judge."""

    study: Design
    judge: str
    sample_size: int
    skips: float = 0  # the share of the judge's errors that the person skips

    def simulate(self, random: Generator) -> CorrectedAccuracy:
        judge, clips = JUDGES[self.judge], self.study.clip_of_each_question(random)
        truth = self.study.successes(random, clips, self.study.rate)
        errors = self.study._replace(correlation=judge.correlation)
        keeps, finds = (errors.successes(random, clips, rate) for rate in (judge.keeps_right, judge.finds_wrong))
        by_judge = np.where(truth, keeps, ~finds)
        sample = random.permutation(len(clips))[: self.sample_size]
        is_skipped = (truth != by_judge)[sample] & (random.random(len(sample)) < self.skips)
        by_person = np.where(is_skipped, np.nan, truth[sample])
        return CorrectedAccuracy(by_judge.astype(float), np.ones(len(clips)), clips, sample, by_person)

    def coverage(self, studies: int, seed: int = 0) -> tuple[float, float]:
        """Returns the share of studies whose interval holds the true accuracy, and the intervals' mean width."""
        random = np.random.default_rng(seed)
        low, high = np.array([self.simulate(random).interval for _ in range(studies)]).T
        return float(np.mean((low <= self.study.rate) & (self.study.rate <= high))), float(np.mean(high - low))

    def narrowing(self, studies: int, seed: int = 0) -> float:
        """Returns the median ratio of widths after and before as many more verdicts as should halve the interval."""
        ratios = []
        for study in range(seed, seed + studies):
            before = self.simulate(np.random.default_rng(study))
            if more := before.more_to_halve():
                after = self._replace(sample_size=self.sample_size + more).simulate(np.random.default_rng(study))
                ratios.append(float(np.ptp(after.interval or ()) / np.ptp(before.interval or ())))
        return median(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100, help="per design; the worst designs get 20 times as many")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    checks = [
        Check(Design(*clips, accuracy), judge, size)
        for clips, accuracy, judge, size in product(_CLIPS, _ACCURACIES, JUDGES, _SAMPLE_SIZES)
    ]
    first = {check: check.coverage(arguments.studies, arguments.seed)[0] for check in checks}
    # The lowest of many noisy shares is too low, so the worst designs are simulated again, with another seed.
    worst = sorted(checks, key=first.__getitem__)[:_REPEATED]
    again = {check: check.coverage(20 * arguments.studies, arguments.seed + 1)[0] for check in worst}
    lowest = min(again, key=again.__getitem__)
    outcome = "met" if again[lowest] >= TARGET else "missed"
    print(f"{len(checks)} designs, target {TARGET:.0%}: median {median(first.values()):.1%}")
    print(f"Lowest {again[lowest]:.1%} ({outcome}) in {lowest}")
    for size in _SAMPLE_SIZES[1:]:
        check = Check(Design(5000, "one question", 0, 0.6), "good", size)
        width, ratio = check.coverage(arguments.studies)[1], check.narrowing(arguments.studies)
        print(f"{size} verdicts on 5,000 answers: {100 * width:.1f} points wide, and {ratio:.2f} of that once halved")


if __name__ == "__main__":
    main()
