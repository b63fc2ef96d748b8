"""The corrected accuracy's statistics, on cases with known answers and on simulated studies."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from cuelens.core.scoring.prediction_powered import CorrectedAccuracy


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return import_module("corrected_accuracy")


def corrected(by_judge, by_person, per_clip=1):
    """The sample is the first answers."""
    size = len(by_judge)
    by_judge, by_person, clips = np.array(by_judge, float), np.array(by_person, float), np.arange(size) // per_clip
    return CorrectedAccuracy(by_judge, np.ones(size), clips, np.arange(len(by_person)), by_person)


def test_it_is_the_judges_accuracy_plus_its_mean_error():
    accuracy = corrected([1, 0] * 500, [0, 0] * 5 + [1, 0] * 20)
    assert (accuracy.uncorrected, accuracy.value) == pytest.approx((0.5, 0.4))


def test_with_every_answer_judged_it_is_the_persons_accuracy_and_cannot_be_narrowed():
    accuracy = corrected([1, 0] * 100, [1] * 60 + [0] * 140)
    assert accuracy.value == pytest.approx(0.3) and accuracy.more_to_halve() is None
    assert accuracy.interval == pytest.approx(binomtest(60, 200).proportion_ci(), abs=0.002)


@pytest.mark.parametrize("size", [1, 2, 10, 50])
def test_a_sample_without_disagreement_leaves_room_for_errors_that_it_missed(size):
    low, high = corrected([1, 0] * 5000, ([1, 0] * 25)[:size]).interval
    assert min(0.5 - low, high - 0.5) >= min(0.5, 1 - 0.025 ** (1 / size))


def test_answers_that_fail_by_the_clip_count_as_their_clips():
    by_judge = np.arange(1000) // 50 % 2
    assert np.ptp(corrected(by_judge, by_judge[:500], per_clip=50).interval) > 0.4
    assert corrected(by_judge, by_judge[:500], per_clip=1000).interval is None


@pytest.mark.parametrize(
    ("clips", "accuracy", "judge", "size", "skips"),
    [
        ((1000, "one question", 0), 0.6, "nearly perfect", 10, 0),
        ((1000, "one question", 0), 0.05, "lenient", 100, 0),
        ((100, "ten questions", 0.5), 0.6, "errs by the clip", 300, 0),
        ((1000, "one question", 0), 0.3, "lenient", 100, 0.8),
    ],
)
def test_the_interval_holds_the_truth_and_says_something(simulation, clips, accuracy, judge, size, skips):
    coverage, width = simulation.Check(simulation.Design(*clips, accuracy), judge, size, skips).coverage(150)
    assert coverage >= 0.93 and width < (0.4 if size >= 100 else 0.7)


def test_the_forecast_number_of_verdicts_halves_the_interval(simulation):
    check = simulation.Check(simulation.Design(5000, "one question", 0, 0.6), "good", 100)
    assert check.narrowing(15) == pytest.approx(0.5, abs=0.06)
