"""Measures how often each kind of 95% interval holds the true value, in simulated studies of many designs."""

import argparse
from collections.abc import Callable
from itertools import product
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cuelens.core.scoring import statistics
from cuelens.core.scoring.metrics import Proportion

SimulatedInterval = tuple[
    tuple[float, float] | None, float
]  # the interval that one simulated study gives, and the truth

TARGET = 0.93
_CLIPS = (2, 3, 5, 10, 20, 50, 200)
_RATES = (0.5, 0.8, 0.9, 0.98)
_REPEATED = 6
SIZES: dict[str, Callable[[Generator, int], NDArray[np.int64]]] = {
    "one question": lambda random, clips: np.ones(clips, int),
    "ten questions": lambda random, clips: np.full(clips, 10),
    "uneven": lambda random, clips: np.ceil(random.lognormal(1.3, 1, clips)).astype(int),
    "one huge": lambda random, clips: np.append(100, np.full(clips - 1, 3)),
}
# A number is the correlation between two questions of a clip. With RARE, a tenth of the clips hold half the errors.
RARE = "rare bad clips"
CORRELATIONS: tuple[float | str, ...] = (0, 0.1, 0.5, 1, RARE)


class Design(NamedTuple):
    """One kind of simulated study: its number of clips, how questions spread over them, and how alike they fare."""

    clips: int
    sizes: str
    correlation: float | str
    rate: float  # how often a run is right, or a rater says what is true

    def clip_of_each_question(self, random: Generator) -> NDArray[np.int64]:
        return np.repeat(np.arange(self.clips), SIZES[self.sizes](random, self.clips))

    def successes(self, random: Generator, clips: NDArray[np.int64], rate: float) -> NDArray[np.bool_]:
        """Returns a value for each question that is true with this probability, and correlated within a clip."""
        if isinstance(self.correlation, str):
            bad = min(0.1, (1 - rate) / 2)
            rates = np.where(random.random(self.clips) < bad, 0, rate / (1 - bad))
        elif self.correlation == 0:
            rates = np.full(self.clips, rate)
        elif self.correlation == 1:
            rates = (random.random(self.clips) < rate).astype(float)
        else:
            concentration = 1 / self.correlation - 1
            rates = random.beta(rate * concentration, (1 - rate) * concentration, self.clips)
        return np.asarray(random.random(len(clips)) < rates[clips])


def accuracy(design: Design, random: Generator) -> SimulatedInterval:
    clips = design.clip_of_each_question(random)
    return Proportion.of(design.successes(random, clips, design.rate).astype(float), clips).interval, design.rate


def mean_of_tasks(design: Design, random: Generator) -> SimulatedInterval:
    clips = design.clip_of_each_question(random)
    tasks = (np.arange(len(clips)) < len(clips) / 4).astype(int)
    weights = 1 / np.bincount(tasks)[tasks]
    return Proportion.of(
        design.successes(random, clips, design.rate).astype(float), clips, weights
    ).interval, design.rate


def difference_of_unrelated_runs(design: Design, random: Generator) -> SimulatedInterval:
    clips = design.clip_of_each_question(random)
    one, other = (design.successes(random, clips, rate) for rate in (design.rate, 0.5))
    return statistics.paired_difference(np.subtract(one, other, dtype=float), clips).interval, design.rate - 0.5


def difference_of_close_runs(design: Design, random: Generator) -> SimulatedInterval:
    """The second run loses some of the first one's questions, and wins none."""
    clips = design.clip_of_each_question(random)
    lost = ~design.successes(random, clips, design.rate)
    return statistics.paired_difference(lost.astype(float), clips).interval, 1 - design.rate


def counting_error(design: Design, random: Generator) -> SimulatedInterval:
    """A wrong count of five things is 1 to 4 too low."""
    clips = design.clip_of_each_question(random)
    errors = np.where(design.successes(random, clips, design.rate), 0.0, -random.integers(1, 5, len(clips)))
    return statistics.mean_error(errors, clips, 5).interval, -2.5 * (1 - design.rate)


def _ratings(
    design: Design, random: Generator, raters: int, prevalence: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first rater says what is true. The others do so at the design's rate, and otherwise guess."""
    clips = design.clip_of_each_question(random)
    truth = design.successes(random, clips, prevalence)
    guesses = random.random((raters - 1, len(clips))) < prevalence
    others = [np.where(design.successes(random, clips, design.rate), truth, guess) for guess in guesses]
    return np.array([truth, *others], int), clips


def kappa(design: Design, random: Generator, prevalence: float = 0.5) -> SimulatedInterval:
    (one, other), clips = _ratings(design, random, 2, prevalence)
    estimate = statistics.cohens_kappa(one, other, clips)
    return estimate.interval if estimate else None, design.rate


def kappa_of_a_rare_label(design: Design, random: Generator) -> SimulatedInterval:
    return kappa(design, random, 0.9)


def alpha(design: Design, random: Generator) -> SimulatedInterval:
    labels, clips = _ratings(design, random, 4, 0.7)
    estimate = statistics.krippendorffs_alpha(np.tile(np.arange(len(clips)), 4), labels.ravel(), np.tile(clips, 4))
    return estimate.interval if estimate else None, (design.rate + design.rate**2) / 2


FIGURES: tuple[Callable[[Design, Generator], SimulatedInterval], ...] = (
    accuracy,
    mean_of_tasks,
    difference_of_unrelated_runs,
    difference_of_close_runs,
    counting_error,
    kappa,
    kappa_of_a_rare_label,
    alpha,
)


def coverage(
    figure: Callable[[Design, Generator], SimulatedInterval], design: Design, studies: int, seed: int = 0
) -> tuple[float, float]:
    """Returns the share of studies in which no interval missed the truth, and the mean width of the intervals."""
    random = np.random.default_rng(seed)
    results = [figure(design, random) for _ in range(studies)]
    given = [(*interval, truth) for interval, truth in results if interval]
    missed = sum(not low <= truth <= high for low, high, truth in given)
    return 1 - missed / studies, sum(high - low for low, high, _ in given) / max(len(given), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100, help="per design; the worst designs get 20 times as many")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    designs = [Design(*choice) for choice in product(_CLIPS, SIZES, CORRELATIONS, _RATES)]
    designs = [design for design in designs if design.sizes != "one question" or design.correlation == 0]
    print(f"{len(designs)} designs, target {TARGET:.0%}")
    for figure in FIGURES:
        first = {design: coverage(figure, design, arguments.studies, arguments.seed)[0] for design in designs}
        # The lowest of many noisy shares is too low, so the worst designs are simulated again, with another seed.
        worst = sorted(designs, key=first.__getitem__)[:_REPEATED]
        again = {design: coverage(figure, design, 20 * arguments.studies, arguments.seed + 1)[0] for design in worst}
        design = min(again, key=again.__getitem__)
        outcome = "met" if again[design] >= TARGET else "missed"
        shares = f"median {median(first.values()):.1%}, lowest {again[design]:.1%}"
        print(f"{figure.__name__}: {shares} ({outcome}) in {design}", flush=True)


if __name__ == "__main__":
    main()
