"""RankPriorRegressor on the awkward shapes of ordinary data: copies, tails, bounds, weak scores."""

import tracemalloc

import numpy as np
import pytest
from problems import Smooth

from rankqp import Ranking, RankPriorRegressor


def fit(X, y, ranking=None):
    return RankPriorRegressor().fit(X, y, ranking)


def first(target, n):
    return np.where(np.arange(len(target)) < n, target, np.nan)


def test_near_copies_do_as_well_as_exact_ones():
    def error(case, jitter, has_item=True):
        rows = np.repeat(np.arange(100), 3)
        X = case.X[rows] + jitter * case.rng.normal(size=(300, 3))
        item = rows if has_item else None
        return case.new_error(
            RankPriorRegressor().fit(X, case.y[rows], case.scores[rows], item=item)
        )

    cases = [Smooth(seed, 100) for seed in range(2)]
    exact, *near = (sum(error(c, jitter) for c in cases) for jitter in (0, 1e-15, 1e-6, 1e-3))
    assert near == pytest.approx([exact] * 3, rel=0.1)
    for jitter in (1e-15, 1e-6, 1e-3):
        assert sum(error(c, jitter, has_item=False) for c in cases) < 2 * exact
    assert exact < 1.3 * sum(c.new_error(fit(c.X, c.y, c.scores)) for c in cases)


def test_a_weak_score_that_the_features_determine_is_found():
    verdicts = []
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(200, 11))
        score = X[:, :10].sum(axis=1) / np.sqrt(10)
        model = fit(X[:, :10], first(0.45 * score + X[:, 10], 100), score)
        verdicts.append(model.report_["ranking"].verdict)
    assert verdicts.count("helps") >= 4


def test_a_score_that_is_also_a_column_helps(rng):
    X = rng.normal(size=(200, 12))
    grade = np.round(2 * X[:, 0])
    model = fit(np.c_[X[:, 1:], grade], first(X[:, 0] + 0.6 * rng.normal(size=200), 25), grade)
    assert model.report_["ranking"].verdict == "helps"


def test_a_bounded_target_stays_in_its_range(rng):
    X = rng.normal(size=(900, 3))
    s = X[:, 0] + rng.normal(size=900)
    target = 100 / (1 + np.exp(3 - 2 * s))
    found = fit(X, first(target, 300), s).transduction_
    assert -1 < found.min() < found.max() < 101
    assert np.sqrt(np.mean((found - target)[300:] ** 2)) < 0.05 * target.std()


@pytest.mark.parametrize("read", [Ranking.from_scores, Ranking.from_estimates])
def test_a_heavy_tail_is_reached(rng, read):
    X, departure = rng.normal(size=(6000, 2)), 10 * np.exp(1.3 * rng.normal(size=6000)) - 12
    arrival = departure + 15 * rng.normal(size=6000)
    model = fit(X, first(arrival, 2000), read(departure))
    top = 2000 + np.argsort(departure[2000:])[-40:]
    low, high = np.array(model.transduction_interval())[:, top]
    assert model.transduction_[top].mean() == pytest.approx(arrival[top].mean(), rel=0.2)
    assert np.mean((low < arrival[top]) & (arrival[top] < high)) > 0.75


def test_a_sentinel_in_one_cell_does_no_harm():
    errors = np.zeros(2)
    for case in map(Smooth, range(3)):
        spoilt = case.X.copy()
        spoilt[77, 0] = -9999
        errors += [case.new_error(fit(X, case.y, case.scores)) for X in (spoilt, case.X)]
    assert errors[0] < 1.1 * errors[1]


def test_many_sources_need_little_memory():
    case = Smooth(0, 60)
    sources = {f"s{k}": case.target + case.rng.normal(size=60) for k in range(24)}
    tracemalloc.start()
    try:
        model = fit(case.X, case.y, Ranking.combine(**sources))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 24 * 10**6
    assert case.error(model) < case.error(fit(case.X, case.y, sources["s0"]))


def test_intervals_hold_for_a_long_exact_list_that_includes_the_labels():
    cases = [Smooth(seed, 2000) for seed in range(6)]
    covered = [case.covered(fit(case.X, case.y, case.target)) for case in cases]
    assert 0.85 <= np.mean(covered) <= 0.95


def test_an_estimates_spacing_is_used_and_its_units_are_not(rng):
    X, estimate = rng.normal(size=(200, 2)), rng.exponential(size=200) ** 2
    target = 3 * estimate + 0.05 * (1 + estimate) * rng.normal(size=200)
    by_order, by_value, converted = (
        fit(X, first(target, 20), ranking).transduction_
        for ranking in (
            estimate,
            Ranking.from_estimates(estimate),
            Ranking.from_estimates(7 - 1e6 * estimate, reverse=True),
        )
    )
    line = np.polyval(np.polyfit(estimate[:20], target[:20], 1), estimate)
    errors = np.std([by_value, by_order, line] - target, axis=1)
    assert errors[0] < min(errors[1] / 2, 1.5 * errors[2])
    np.testing.assert_allclose(converted, by_value, atol=1e-4)


def test_the_labels_find_what_each_of_two_unrelated_sources_adds(rng):
    a, b, noise = rng.normal(size=(3, 300))
    target = 2 * a + b + 0.2 * noise
    model = fit(None, first(target, 60), Ranking.combine(a=a, b=b))
    assert np.std(model.transduction_ - target) < 0.4
    assert model.report_["a"].weight == pytest.approx(2 / 3, abs=0.1)
