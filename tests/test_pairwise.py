import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import WEIGHTINGS

from rankqp import Ranking, pair_matrix, pairwise_loss

SPREADS = {
    "constant": lambda rng, p: np.full(p, 3.0),
    "narrow": lambda rng, p: 1e-6 * rng.normal(size=p),
    "plain": lambda rng, p: rng.normal(size=p),
    "offset": lambda rng, p: 1e9 + rng.normal(size=p),
    "broad": lambda rng, p: 3 * rng.normal(size=p),
    "wide": lambda rng, p: 30 * rng.normal(size=p),
    "vast": lambda rng, p: 1e4 * rng.normal(size=p),
    "outliers": lambda rng, p: rng.normal(size=p) * np.where(np.arange(p) % 37, 1, 1e12),
    "lattice": lambda rng, p: rng.integers(0, 4, p) * 0.3,
}


def assert_matches_brute_force(f, scores, group, loss, margin, weighting):
    pairs = reference.score_pairs(scores, group, weighting)
    expected = reference.pair_loss(f, pairs, loss, margin)
    ranking = Ranking.from_scores(scores, group=group)
    found = pairwise_loss(
        f, ranking, loss=loss, margin=margin, weighting=weighting, hessian=loss == "logistic"
    )
    # The hinge compares rounded scores, so a large common offset costs it those digits.
    rtol = 1e-11 if loss == "logistic" else 1e-11 + 1e-15 * np.median(np.abs(f)) / margin
    heaviest = np.bincount(np.r_[pairs[:2]], np.tile(pairs[2], 2)).max(initial=0)
    assert found[0] == pytest.approx(expected[0], rel=rtol, abs=1e-13 * heaviest)
    for order, derivative in enumerate(found[1:], 1):
        assert_allclose(derivative, expected[order], rtol=0, atol=1e-11 * heaviest / margin**order)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("p", [2, 17, 130, 900])
def test_every_range_of_scores(rng, vector_level, loss, spread, p):
    f = SPREADS[spread](rng, p)
    for scores in (rng.normal(size=p), f + np.median(np.abs(f - f[1])) * rng.normal(size=p)):
        assert_matches_brute_force(f, scores, None, loss, 0.7, "uniform")


@given(
    st.integers(0, 2**32),
    st.sampled_from([1, 3, 9, 40, 200, 700]),
    st.sampled_from([2, 5, 100, 10**6]),
    st.sampled_from([1, 2, 30]),
    st.sampled_from([*SPREADS]),
    st.sampled_from(["hinge", "logistic"]),
    st.sampled_from([0.013, 1.0, 50.0]),
    st.sampled_from(WEIGHTINGS),
)
def test_ties_groups_and_weightings(seed, p, n_tiers, n_groups, spread, loss, margin, weighting):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random(p) < 0.1, np.nan, rng.integers(0, n_tiers, p))
    f, group = SPREADS[spread](rng, p), rng.integers(0, n_groups, p)
    assert_matches_brute_force(f, scores, group, loss, margin, weighting)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_gradient_equals_finite_differences(rng, loss):
    ranking = Ranking.combine(
        lists=Ranking.from_orders([rng.permutation(20)[:12] for _ in range(3)], 20),
        pairs=Ranking.from_pairs([(0, 1), (1, 0), (5, 7)], 20, weight=[3, 1, 2]),
    )
    f = rng.normal(size=20)
    expected = reference.slopes(lambda f: pairwise_loss(f, ranking, loss=loss, margin=0.4)[0], f)
    assert_allclose(pairwise_loss(f, ranking, loss=loss, margin=0.4)[1], expected, atol=1e-6)


@pytest.mark.parametrize(("lead", "value", "pull"), [(-800, 800, 1), (800, 0, 0)])
def test_extreme_leads(vector_level, lead, value, pull):
    found, gradient = pairwise_loss([lead, 0], [2, 1], loss="logistic")
    assert found == pytest.approx(value, abs=1e-300)
    assert_allclose(gradient, [-pull, pull], atol=1e-300)


def test_weight_3_against_weight_1_balances_at_log_3():
    weighted = Ranking.from_pairs([(0, 1), (1, 0)], 2, weight=[3, 1])
    copied = Ranking.from_pairs([(0, 1)] * 3 + [(1, 0)], 2)
    for ranking in (weighted, copied):
        value, gradient = pairwise_loss([np.log(3), 0], ranking, loss="logistic")
        assert value == pytest.approx(3 * np.log(4 / 3) + np.log(4))
        assert_allclose(gradient, 0, atol=1e-14)


@pytest.mark.parametrize(("loss", "per_pair"), [("hinge", 1), ("logistic", np.log(2))])
def test_more_than_32_bits_of_pairs(loss, per_pair):
    p = 70_000
    value, _ = pairwise_loss(np.zeros(p), np.arange(p), loss=loss)
    assert value == pytest.approx((p - 1) * per_pair, rel=1e-11)


@pytest.mark.parametrize("order", "CF")
def test_pair_matrix_has_a_row_per_pair(rng, order):
    Phi = np.asarray(rng.normal(size=(12, 3)), order=order)
    ranking = Ranking.from_scores(rng.integers(0, 4, 12), group=np.arange(12) % 2)
    upper, lower, _ = ranking.pairs()
    assert_array_equal(pair_matrix(Phi, ranking), Phi[upper] - Phi[lower])


def test_pandas_objects_in_different_orders_are_refused():
    scores = pd.Series([1.0, 2.0])
    for call in (
        lambda: pairwise_loss(scores, scores[::-1], loss="hinge"),
        lambda: pair_matrix(scores.to_frame(), scores[::-1]),
        lambda: Ranking.from_pairs(pd.DataFrame([[0, 1], [1, 0]]), 2, weight=scores[::-1]),
    ):
        with pytest.raises(ValueError, match="different orders"):
            call()


def test_pair_matrix_refuses_what_would_not_fit():
    with pytest.raises(
        ValueError, match=r"199,990,000 pairs × 2 columns would take 3.0 GiB.*solve"
    ):
        pair_matrix(np.ones((20_000, 2)), np.arange(20_000))


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([0, np.nan], {"loss": "hinge"}, "scores has NaN at row 1"),
        ([0, 1, 2], {"loss": "hinge"}, "ranking has 2 rows, but scores has 3"),
        ([0, 1], {"loss": "hard"}, "loss must be one of"),
        ([0, 1], {"loss": "hinge", "margin": 0}, "margin must be a positive"),
        ([0, 1], {"loss": "hinge", "hessian": True}, "no curvature"),
    ],
)
def test_bad_input_is_named(scores, options, message):
    with pytest.raises(ValueError, match=message):
        pairwise_loss(scores, [1, 2], **options)
