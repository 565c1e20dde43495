"""The listwise loss against its definition, and its optimum against an outside solver."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import problem, table, truth
from reference import WEIGHTINGS

from rankqp import Ranking, RBFRankRegressor, RBFRankRegressorCV, pairwise_loss, solve


def assert_matches_definition(f, ranking, terms, margin=1.0, weighting="uniform"):
    value, gradient, hessian = reference.listwise_loss(f, terms, margin)
    found = pairwise_loss(
        f, ranking, loss="listwise", margin=margin, weighting=weighting, hessian=True
    )
    total = sum(weight for *_, weight in terms)
    assert found[0] == pytest.approx(value, rel=1e-12, abs=1e-300)
    assert_allclose(found[1], gradient, rtol=0, atol=1e-13 * total / margin)
    assert_allclose(found[2], hessian.diagonal(), rtol=0, atol=1e-13 * total / margin**2)


@given(
    seed=st.integers(0, 2**32),
    p=st.sampled_from([1, 2, 9, 80]),
    n_tiers=st.sampled_from([2, 5, 10**6]),
    n_groups=st.sampled_from([1, 2, 20]),
    spread=st.sampled_from([0, 1e-6, 1, 30, 1e4, 1e99]),
    margin=st.sampled_from([0.013, 1.0, 50.0]),
    weighting=st.sampled_from(WEIGHTINGS),
)
def test_ties_groups_and_weightings(seed, p, n_tiers, n_groups, spread, margin, weighting):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random(p) < 0.1, np.nan, rng.integers(0, n_tiers, p))
    f, group = spread * rng.normal(size=p), rng.integers(0, n_groups, p)
    terms = reference.choices(scores, group, weighting)
    assert_matches_definition(f, Ranking.from_scores(scores, group=group), terms, margin, weighting)


@pytest.mark.parametrize("spread", [1, 300, 1e9])
@pytest.mark.parametrize("direction", [1, -1])
def test_scores_in_order_and_reversed(rng, vector_level, spread, direction):
    f = 1e3 + spread * rng.normal(size=70)
    assert_matches_definition(f, direction * f, reference.choices(direction * f))


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_on_loose_pairs_it_is_the_logistic_loss(rng, weighting):
    pairs = [rng.choice(12, 2, replace=False) for _ in range(30)]
    ranking, f = Ranking.from_pairs(pairs, 12, weight=rng.random(30)), rng.normal(size=12)
    listwise, logistic = (
        pairwise_loss(f, ranking, loss=loss, margin=0.6, weighting=weighting, hessian=True)
        for loss in ("listwise", "logistic")
    )
    assert_allclose(np.hstack(listwise), np.hstack(logistic), atol=1e-13)


def test_overlapping_orders_and_pairs_add_up(rng):
    orders = [rng.permutation(20)[:size] for size in (2, 7, 15)]
    ranking = Ranking.combine(
        lists=Ranking.from_orders(orders, 20), pairs=Ranking.from_pairs([(3, 4)], 20, weight=[2.5])
    )
    terms = [(order[i], order[i + 1 :], 1) for order in orders for i in range(len(order) - 1)]
    assert_matches_definition(rng.normal(size=20), ranking, [*terms, (3, [4], 2.5)])


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
@pytest.mark.parametrize("labelled", [True, False])
def test_the_optimum(rng, weighting, decimals, labelled):
    Phi, y, scores = problem(rng)
    scores, group = scores.round(decimals), np.arange(len(y)) % 2
    y, terms = y if labelled else y * np.nan, {"alpha": 0.02, "rank_weight": 3, "margin": 0.2}
    choices = reference.choices(scores, group, weighting)
    objective, best = reference.listwise_optimum(Phi, y, choices, **terms)
    ranking = Ranking.from_scores(scores, group=group)
    found = solve(
        Phi, y if labelled else None, ranking, loss="listwise", weighting=weighting, **terms
    )
    assert found.objective == pytest.approx(objective(found.coef), rel=1e-12)
    assert found.objective == pytest.approx(objective(best), rel=1e-8)
    assert found.n_iter <= 12  # as it takes with the true Hessian


@pytest.mark.parametrize(
    "model",
    [
        RBFRankRegressor(loss="listwise", n_centers=20),
        RBFRankRegressorCV(loss="listwise", n_centers=20, cv=4),
    ],
    ids=["given", "searched"],
)
def test_the_estimators_gain_from_the_ranking(rng, model):
    X, y, scores = table(rng, n_labels=8, n_ranked=200)
    new = rng.normal(size=(300, 3))
    with_it, without = (
        np.mean((model.fit(X, y, ranking).predict(new) - truth(new)) ** 2)
        for ranking in (scores, None)
    )
    assert with_it < without
