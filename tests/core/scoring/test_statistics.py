"""Each statistic against scipy, scikit-learn or statsmodels, and each interval against simulated studies."""

import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from statsmodels.regression.linear_model import OLS, WLS
from statsmodels.stats import contingency_tables, inter_rater

from benchmarks import intervals
from benchmarks.intervals import RARE, Design
from cuelens.core.scoring import statistics
from cuelens.core.scoring.metrics import Proportion, label_metrics


@pytest.fixture
def chance():
    return np.random.default_rng(1)


def clustered(values, clips):
    return OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": clips}).conf_int()[0]


@pytest.mark.parametrize(("right", "total"), [(0, 2), (1, 2), (3, 5), (60, 100), (99, 100), (100, 100)])
@pytest.mark.parametrize("per_clip", [1, 5])
def test_the_interval_is_the_exact_one_on_clips_whose_questions_fail_together(right, total, per_clip):
    clips = np.arange(total * per_clip) // per_clip
    interval = Proportion.of((clips < right).astype(float), clips).interval
    assert interval == pytest.approx(binomtest(right, total).proportion_ci())


def test_the_interval_of_a_mean_of_tasks_has_the_clustered_width(chance):
    clips = np.arange(9000) // 3
    right = (chance.random(3000) < 0.6)[clips] * 1.0
    weights = np.where(clips < 600, 1 / 3600, 1 / 14400)
    fit = WLS(right, np.ones(9000), weights).fit(cov_type="cluster", cov_kwds={"groups": clips})
    assert Proportion.of(right, clips, weights).interval == pytest.approx(fit.conf_int()[0], abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("figure", intervals.FIGURES)
@pytest.mark.parametrize(
    "design",
    [
        Design(2, "ten questions", 0.5, 0.5),
        Design(5, "uneven", 0.1, 0.8),
        Design(8, "ten questions", 1, 0.9),
        Design(9, "one question", 0, 0.98),
        Design(20, "uneven", RARE, 0.8),
        Design(60, "one huge", 0.5, 0.9),
    ],
    ids=lambda design: f"{design.clips} clips",
)
def test_intervals_hold_the_truth_at_any_count_of_clips(figure, design):
    covered, width = intervals.coverage(figure, design, 200)
    assert covered >= intervals.TARGET and width > 0


def test_with_many_clips_the_intervals_are_about_as_narrow_as_the_usual_clustered_ones(chance):
    design = Design(100, "ten questions", 0.1, 0.6)
    clips = design.clip_of_each_question(chance)
    one, other = (design.successes(chance, clips, rate) * 1.0 for rate in (0.65, 0.5))
    difference = statistics.paired_difference(one - other, clips)
    assert 1 < np.ptp(Proportion.of(one, clips).interval) / np.ptp(clustered(one, clips)) < 1.1
    assert 1 < np.ptp(difference.interval) / np.ptp(clustered(one - other, clips)) < 1.15
    assert difference.p < 0.05


def test_one_clip_gives_no_interval_and_no_test():
    right, clips = (np.arange(100) < 70).astype(float), np.full(100, 3)
    assert Proportion.of(right, clips).interval is None
    assert statistics.paired_difference(right, clips) == (0.7, None, None)
    assert statistics.mean_error(right, clips, 5) == (0.7, None)
    assert statistics.cohens_kappa(right.astype(int), right.astype(int), clips) == (1, None)
    assert statistics.fisher_test(Proportion.of(right, clips), Proportion.of(right, np.arange(100))) is None
    assert statistics.homogeneity_test(right.astype(int), np.zeros(100, int), clips, np.ones(100)) is None


def test_the_interval_leaves_out_zero_exactly_when_p_is_under_5_percent(chance):
    significant = []
    for _ in range(600):
        design = Design(chance.integers(2, 30), chance.choice(list(intervals.SIZES)), chance.choice([0, 0.5, 1]), 0)
        clips = design.clip_of_each_question(chance)
        one, other = (design.successes(chance, clips, rate) * 1.0 for rate in chance.uniform(0.02, 0.98, 2))
        value, (low, high), p = statistics.paired_difference(one - other, clips)
        assert -1 <= low <= value <= high <= 1
        assert (p < 0.05) == (not low <= 0 <= high)
        significant.append(p < 0.05)
    assert 100 < sum(significant) < 500


def test_label_figures_equal_scikit_learns(chance):
    truth, said = chance.choice([0, 1, 2, 7], 200, p=[0.5, 0.3, 0.1, 0.1]), chance.choice([0, 1, 2, 4, -1], 200)
    macro, weighted = (
        precision_recall_fscore_support(truth, said, labels=[0, 1, 2, 4, 7], average=way, zero_division=0)
        for way in ("macro", "weighted")
    )
    expected = {"precision": macro[0], "recall": macro[1], "f1": macro[2], "wp": weighted[0], "wf1": weighted[2]}
    assert label_metrics(truth, said) == pytest.approx(expected)


def test_runs_that_never_differ_still_have_an_interval():
    value, (low, high), p = statistics.paired_difference(np.zeros(10), np.arange(10))
    assert (value, p) == (0, 1)
    assert -low == high == pytest.approx(binomtest(0, 10).proportion_ci().high)


@pytest.mark.parametrize(("one", "other"), [(9, 2), (3, 3), (0, 5), (6, 0), (309, 210), (20_000, 19_500)])
def test_with_a_question_per_clip_the_test_is_mcnemars(one, other):
    differences = np.repeat([1.0, -1.0, 0.0], [one, other, 7])
    expected = contingency_tables.mcnemar([[0, one], [other, 0]], exact=True).pvalue
    clips = np.arange(len(differences))
    assert statistics.paired_difference(differences, clips).p == pytest.approx(expected)
    # The same answers four times over, in the same clips, are no more evidence.
    assert statistics.paired_difference(np.tile(differences, 4), np.tile(clips, 4)).p == pytest.approx(expected)


@pytest.mark.parametrize("per_clip", [1, 6])
def test_two_groups_are_compared_by_fishers_test_on_their_clips(per_clip):
    clips = np.arange(12 * per_clip) // per_clip
    one, other = (Proportion.of((clips < right).astype(float), clips) for right in (9, 4))
    assert statistics.fisher_test(one, other) == pytest.approx(fisher_exact([[9, 3], [4, 8]]).pvalue)


@pytest.mark.parametrize("per_clip", [1, 3])
def test_position_bias_is_stuart_and_maxwells_test_on_clips(chance, per_clip):
    one, other = chance.choice([0, 1, 2, 4], (2, 200))
    expected = contingency_tables.SquareTable(inter_rater.to_table(np.column_stack([one, other]))[0]).homogeneity()
    one, other, clips = (np.tile(codes, per_clip) for codes in (one, other, np.arange(200)))
    assert statistics.homogeneity_test(one, other, clips, np.ones(len(one))) == pytest.approx(expected.pvalue)
    assert statistics.homogeneity_test(one, one, clips, np.ones(len(one))) == 1


def test_cohens_kappa_and_its_interval(chance):
    one = chance.choice([0, 5, 9], 1500, p=[0.6, 0.3, 0.1])
    other = np.where(chance.random(1500) < 0.6, one, chance.choice([0, 5, 9], 1500))
    kappa, interval = statistics.cohens_kappa(one, other, np.arange(1500))
    expected = inter_rater.cohens_kappa(inter_rater.to_table(np.column_stack([one, other]))[0])
    assert kappa == pytest.approx(cohen_kappa_score(one, other))
    assert interval == pytest.approx((expected.kappa_low, expected.kappa_upp), abs=0.005)
    # The same answers four times over, in the same clips, are no more evidence.
    repeated = statistics.cohens_kappa(*(np.tile(codes, 4) for codes in (one, other, np.arange(1500))))
    assert repeated.interval == pytest.approx(interval)
    assert statistics.cohens_kappa(np.ones(5, int), np.ones(5, int), np.arange(5)) is None


def test_alpha_is_fleiss_kappa_with_the_small_sample_correction(chance):
    labels = np.where(chance.random((60, 4)) < 0.6, chance.integers(3, size=(60, 1)), chance.integers(3, size=(60, 4)))
    units = np.repeat(np.arange(60), 4)
    alpha, (low, high) = statistics.krippendorffs_alpha(units, labels.ravel(), units)
    kappa = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(labels)[0])
    assert alpha == pytest.approx(1 - (1 - kappa) * 239 / 240)
    assert alpha - 0.2 < low < alpha < high < alpha + 0.2


def test_alpha_weighs_units_by_their_judgements_and_ignores_lone_ones():
    units, labels = np.array([0, 0, 0, 1, 1, 2, 2, 3]), np.array([0, 0, 1, 1, 1, 0, 0, 2])
    # Seven pairable values, four and three of a kind: 2 disagreeing coincidences, against 2 * 4 * 3 / 6 expected.
    assert statistics.krippendorffs_alpha(units, labels, units).value == pytest.approx(1 - 2 / 4)
    assert statistics.krippendorffs_alpha(np.arange(3), np.arange(3), np.arange(3)) is None
