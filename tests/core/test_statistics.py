"""Each statistic against scipy, scikit-learn or statsmodels."""

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test, ttest_1samp
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from statsmodels.regression.linear_model import OLS, WLS
from statsmodels.stats import contingency_tables, inter_rater

from cuelens.core.scoring import statistics
from cuelens.core.scoring.metrics import accuracy_interval, label_metrics


@pytest.fixture
def chance():
    return np.random.default_rng(1)


def clustered(values, clips, **options):
    return OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": clips, **options})


def test_the_interval_is_wilsons_and_widens_when_a_clips_questions_fail_together():
    right = np.repeat([1.0, 0.0, 1.0, 1.0, 0.0] * 4, 5)
    assert accuracy_interval(right, np.arange(100)) == pytest.approx(binomtest(60, 100).proportion_ci(method="wilson"))
    assert accuracy_interval(right, np.arange(100) // 5) == pytest.approx(
        binomtest(12, 20).proportion_ci(method="wilson")
    )


def test_the_interval_of_a_mean_of_tasks_has_the_clustered_width(chance):
    clips = np.arange(9000) // 3
    right = (chance.random(3000) < 0.6)[clips] * 1.0
    weights = np.where(clips < 600, 1 / 3600, 1 / 14400)
    options = {"groups": clips, "use_correction": False}
    fit = WLS(right, np.ones(9000), weights).fit(cov_type="cluster", cov_kwds=options)
    assert accuracy_interval(right, clips, weights) == pytest.approx(fit.conf_int()[0], abs=5e-4)


def test_label_figures_equal_scikit_learns(chance):
    truth, said = chance.choice([0, 1, 2, 7], 200, p=[0.5, 0.3, 0.1, 0.1]), chance.choice([0, 1, 2, 4, -1], 200)
    macro, weighted = (
        precision_recall_fscore_support(truth, said, labels=[0, 1, 2, 4, 7], average=way, zero_division=0)
        for way in ("macro", "weighted")
    )
    expected = {"precision": macro[0], "recall": macro[1], "f1": macro[2], "wp": weighted[0], "wf1": weighted[2]}
    assert label_metrics(truth, said) == pytest.approx(expected)


def test_a_means_interval_is_students_and_is_clustered(chance):
    values, clips = chance.integers(-3, 3, 40) * 1.0, np.arange(40) // 4
    assert statistics.mean_of(values, np.arange(40)).interval == pytest.approx(
        ttest_1samp(values, 0).confidence_interval()
    )
    fit = OLS(values, np.ones(40)).fit(cov_type="cluster", cov_kwds={"groups": clips}, use_t=True)
    assert statistics.mean_of(values, clips).interval == pytest.approx(fit.conf_int()[0])
    assert statistics.mean_of(values, np.zeros(40, int)).interval is None


@pytest.mark.parametrize("per_clip", [1, 4])
def test_the_paired_interval_is_clustered_with_a_question_added_for_each_run(chance, per_clip):
    clips = np.arange(120) // per_clip
    differences = chance.choice([-1.0, 0, 0, 1, 1], 120)[clips]
    fit = clustered(np.append(differences, [1, -1]), np.append(clips, [998, 999]), use_correction=False)
    value, interval = statistics.paired_difference(differences, clips)
    assert (value, *interval) == pytest.approx((differences.mean(), *fit.conf_int()[0]))


def test_runs_that_never_differ_still_have_an_interval():
    value, (low, high) = statistics.paired_difference(np.zeros(10), np.arange(10))
    assert low < value == 0 < high
    assert statistics.sign_flip_test(np.zeros(10), np.arange(10)) == 1


@pytest.mark.parametrize(("one", "other"), [(9, 2), (3, 3), (0, 5), (309, 210), (20_000, 19_500)])
def test_with_a_question_per_clip_the_test_is_mcnemars(one, other):
    differences = np.repeat([1.0, -1.0, 0.0], [one, other, 7])
    expected = contingency_tables.mcnemar([[0, one], [other, 0]], exact=True).pvalue
    assert statistics.sign_flip_test(differences, np.arange(len(differences))) == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [1, 3])
def test_with_several_it_swaps_whole_clips(chance, repeats):
    differences, clips = chance.integers(-repeats, repeats + 1, 36).clip(-1) / repeats, np.arange(36) // 3
    expected = permutation_test((np.bincount(clips, differences),), np.sum, permutation_type="samples").pvalue
    assert statistics.sign_flip_test(differences, clips) == pytest.approx(expected)


def test_with_very_many_clips_the_test_stays_near_the_exact_one(chance, monkeypatch):
    differences, clips = chance.choice([-1.0, 1], 9000, p=[0.49, 0.51]), np.arange(9000) // 3
    approximate = statistics.sign_flip_test(differences, clips)
    monkeypatch.setattr(statistics, "_EXACT_UP_TO", 10**6)
    exact = statistics.sign_flip_test(differences, clips)
    assert approximate != exact and approximate == pytest.approx(exact, abs=0.01)


def test_position_bias_is_stuart_and_maxwells_test(chance):
    table = chance.integers(1, 30, (4, 4)) * 1.0
    expected = contingency_tables.SquareTable(table).homogeneity().pvalue
    assert statistics.homogeneity_test(table) == pytest.approx(expected)
    assert statistics.homogeneity_test(np.pad(table, (0, 1))) == pytest.approx(expected)
    assert statistics.homogeneity_test(np.eye(3)) == 1


def test_cohens_kappa_and_its_interval(chance):
    one = chance.choice([0, 5, 9], 150, p=[0.6, 0.3, 0.1])
    other = np.where(chance.random(150) < 0.6, one, chance.choice([0, 5, 9], 150))
    kappa, interval = statistics.cohens_kappa(one, other, np.arange(150))
    expected = inter_rater.cohens_kappa(inter_rater.to_table(np.column_stack([one, other]))[0])
    assert kappa == pytest.approx(cohen_kappa_score(one, other))
    assert interval == pytest.approx((expected.kappa_low, expected.kappa_upp))
    # The same answers four times over, in the same clips, are no more evidence.
    repeated = statistics.cohens_kappa(*(np.tile(codes, 4) for codes in (one, other, np.arange(150))))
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
