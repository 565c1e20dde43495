"""solve against an outside solver, and against planted optima."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import design, problem, table
from reference import WEIGHTINGS
from scipy.special import expit

from rankqp import Ranking, RBFRankRegressorCV, pair_matrix, solve

METHODS = [
    ("hinge", "auto"),
    ("hinge", "active_set"),
    ("logistic", "auto"),
    ("logistic", "gradient_descent"),
    ("hard", "auto"),
    ("hard", "active_set"),
]
flat_fits_allowed = pytest.mark.filterwarnings("ignore:the hard constraints")


def assert_optimal(Phi, y, ranking, pairs, solver="auto", weighting="uniform", **terms):
    found = solve(Phi, y, ranking, solver=solver, weighting=weighting, **terms)
    assert (found.converged, found.status) == (True, "optimal")
    assert 0 <= found.gap <= 1e-8
    ours = reference.objective(found.coef, Phi, y, pairs, **terms)
    theirs = reference.objective(reference.optimum(Phi, y, pairs, **terms), Phi, y, pairs, **terms)
    assert found.objective == pytest.approx(ours, rel=1e-9)
    if terms.get("loss") == "hard":  # the peer's slightly infeasible points undercut the optimum
        f = Phi @ found.coef
        assert np.all(f[pairs[0]] >= f[pairs[1]] - 1e-7)
        assert ours == pytest.approx(theirs, rel=1e-4) or np.ptp(f[np.r_[pairs[:2]]]) < 1e-3
        assert ours <= theirs * (1 + 1e-4)
    else:
        assert ours <= theirs * (1 + found.gap + 1e-11)


@pytest.mark.parametrize(("loss", "solver"), METHODS)
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_lists_with_ties_and_groups(rng, vector_level, loss, solver, weighting):
    Phi, y, scores = problem(rng, n_ranked=16 if loss == "hard" else 90, n_centers=14)
    scores, group = scores.round(1), np.arange(len(y)) % 2
    ranking = Ranking.from_scores(scores, group=group)
    pairs = reference.score_pairs(scores, group, weighting)
    assert_optimal(Phi, y, ranking, pairs, solver, weighting, loss=loss, alpha=0.05, margin=0.3)


@flat_fits_allowed
@pytest.mark.parametrize(("loss", "solver"), METHODS)
@pytest.mark.parametrize("n_pairs", [8, 1500])
def test_weighted_and_contradictory_pairs(rng, loss, solver, n_pairs):
    Phi, y, _ = problem(rng)
    rows = np.array([rng.choice(len(y), 2, replace=False) for _ in range(n_pairs)])
    weight = rng.exponential(size=n_pairs)
    ranking = Ranking.from_pairs(rows, len(y), weight=weight)
    assert_optimal(Phi, y, ranking, (*rows.T, weight), solver, loss=loss)


@flat_fits_allowed
@pytest.mark.parametrize(("loss", "solver"), METHODS)
def test_overlapping_lists(rng, loss, solver):
    Phi, y, scores = problem(rng)
    picks = [15 + rng.choice(60, size, replace=False) for size in (2, 5, 30, 40)]
    orders = [rows[np.argsort(-scores[rows] + rng.normal(size=len(rows)))] for rows in picks]
    pairs = reference.joined(reference.list_pairs(o, -np.arange(len(o))) for o in orders)
    assert_optimal(Phi, y, Ranking.from_orders(orders, len(y)), pairs, solver, loss=loss)


@flat_fits_allowed
@pytest.mark.parametrize(("loss", "solver"), METHODS)
@pytest.mark.parametrize("rows", [[(2, 1)] * 50, [(1, 0), (2, 1), (0, 2)]], ids=["copies", "cycle"])
def test_degenerate_pairs(rng, loss, solver, rows):
    Phi, y = design(np.arange(6.0)[:, None], rng), np.r_[1, [np.nan] * 4, 6]
    pairs = *np.transpose(rows), np.ones(len(rows))
    assert_optimal(Phi, y, Ranking.from_pairs(rows, 6), pairs, solver, loss=loss)


@flat_fits_allowed
@settings(max_examples=120)
@example(
    seed=274, loss="hard", p=30, rows="binary", order="tied", width=10, alpha=1e-6, cost=1, margin=1
)
@given(
    seed=st.integers(0, 2**32),
    loss=st.sampled_from(["hinge", "logistic", "hard"]),
    p=st.sampled_from([2, 7, 30, 70]),
    rows=st.sampled_from(["plain", "binary", "repeated"]),
    order=st.sampled_from(["true", "tied", "reversed", "junk"]),
    width=st.sampled_from([1, 10]),
    alpha=st.sampled_from([1e-6, 1e-2, 10]),
    cost=st.sampled_from([1e-3, 1, 30]),
    margin=st.sampled_from([1e-3, 0.1, 5]),
)
def test_crowded_kinks_and_poor_conditioning(
    seed, loss, p, rows, order, width, alpha, cost, margin
):
    rng = np.random.default_rng(seed)
    X, y, scores = table(rng, n_ranked=p)
    X = {"plain": X, "binary": np.sign(X), "repeated": X[rng.integers(0, 9, len(X))]}[rows]
    junk = rng.normal(size=len(y)) + 0 * scores
    scores = {"true": scores, "tied": scores.round(), "reversed": -scores, "junk": junk}[order]
    pairs = reference.score_pairs(scores)
    if len(pairs[0]):
        terms = {"loss": loss, "alpha": alpha, "rank_weight": cost * margin, "margin": margin}
        assert_optimal(design(X, rng, 20, width), y, scores, pairs, **terms)


def test_a_long_list_of_few_distinct_rows(rng):
    X, y, scores = table(rng, n_ranked=3000)
    Phi, kind = design(np.sign(X), rng), (X > 0) @ [1, 2, 4]
    upper, lower, c = reference.score_pairs(scores)
    first = np.unique(kind, return_index=True)[1]
    total = np.bincount(8 * kind[upper] + kind[lower], c)
    merged = np.repeat(first, 8), np.tile(first, 8), total
    assert_optimal(Phi, y, scores, merged, margin=0.1, rank_weight=0.01)


def pulls(f, loss, margin):
    """The pair term's gradient for a list in row order, a block of pairs at a time."""
    gradient = np.zeros(len(f))
    for first in range(0, len(f), 100):
        lead = (f[first : first + 100, None] - f[first:]) / margin
        pull = expit(-lead) if loss == "logistic" else lead < 1 - 1e-13
        pull[:, :100] = np.triu(pull[:, :100], 1)
        gradient[first : first + 100] -= pull.sum(axis=1)
        gradient[first:] += pull.sum(axis=0)
    return gradient * 2 / len(f) / margin


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("condition", [1, 1e4])
def test_a_planted_optimum_on_a_long_list(rng, loss, condition):
    p, k, alpha, weight, margin = 20_000, 12, 0.01, 0.005, 0.5
    scale = np.geomspace(1, 1 / condition, k)
    w, L, R = rng.normal(size=k), rng.normal(size=(40, k)) * scale, rng.normal(size=(p, k)) * scale
    R = R[np.argsort(-R @ w + rng.normal(size=p))]
    on_kink = np.c_[np.arange(6) * 1000, np.arange(6) * 1000 + 7001] if loss == "hinge" else []
    for a, b in on_kink:
        R[b, 0] += ((R[a] - R[b]) @ w - margin) / w[0]
    gradient = pulls(R @ w, loss, margin)
    for pair in on_kink:  # a pair on the kink may pull with any share of its weight
        gradient[pair] += rng.uniform(0.2, 0.8) * 2 / p / margin * np.array([-1, 1])
    # Stationarity: Lᵀ(y − Lw) = alpha·w + rank_weight·Rᵀ·gradient.
    y = L @ w + np.linalg.lstsq(L.T, alpha * w + weight * R.T @ gradient, rcond=None)[0]
    found = solve(
        np.r_[L, R],
        np.r_[y, np.full(p, np.nan)],
        np.r_[np.full(40, np.nan), -np.arange(p)],
        **{"loss": loss, "alpha": alpha, "rank_weight": weight, "margin": margin, "tol": 1e-13},
    )
    error = found.coef - w
    assert np.sum((L @ error) ** 2) + alpha * error @ error <= 2e-13 * found.objective
    assert_allclose(R @ found.coef, R @ w, atol=1e-5)


@pytest.mark.parametrize("tier_size", [1, 5000])
def test_planted_hard_constraints_on_a_long_list(rng, tier_size):
    p, k = 20_000, 10
    w, L, R = rng.normal(size=k), rng.normal(size=(30, k)), rng.normal(size=(p, k))
    R = R[np.argsort(-R @ w)]
    force = np.zeros(k)
    for a in (4999, 9999, 14_999):  # these neighbours bind, each with a multiplier of 2
        R[a + 1] += ((R[a] - R[a + 1]) @ w) * w / (w @ w)
        force += 2 * (R[a] - R[a + 1])
    y = L @ w + np.linalg.lstsq(L.T, w - force, rcond=None)[0]
    scores = np.r_[np.full(30, np.nan), -(np.arange(p) // tier_size)]
    found = solve(np.r_[L, R], np.r_[y, np.full(p, np.nan)], scores, loss="hard")
    assert_allclose(found.coef, w, atol=1e-8)


@pytest.mark.parametrize("loss", ["hinge", "hard"])
def test_multipliers_meet_the_optimality_conditions(rng, loss):
    Phi, y, scores = problem(rng, n_ranked=14, n_centers=12)
    ranking = Ranking.from_scores(scores)
    found = solve(Phi, y, ranking, loss=loss, solver="active_set", alpha=0.1, margin=0.5)
    Psi, theta = pair_matrix(Phi, ranking), found.multipliers
    cap, margin = (ranking.pairs()[2] / 0.5, 0.5) if loss == "hinge" else (np.inf, 0)
    ridge_gradient = Phi[:15].T @ (Phi[:15] @ found.coef - y[:15]) + 0.1 * found.coef
    assert_allclose(Psi.T @ theta, ridge_gradient, atol=1e-9)
    assert theta.min() == 0 < theta.max()
    assert np.all(theta <= cap)
    assert np.all((Psi @ found.coef)[theta > 0] <= margin + 1e-9)
    assert np.all((Psi @ found.coef)[theta < cap] >= margin - 1e-9)
    assert solve(Phi, y, ranking, loss=loss).multipliers is None


@flat_fits_allowed
@pytest.mark.filterwarnings("ignore:solve did not converge")
@pytest.mark.parametrize("solver", ["auto", "active_set"])
def test_relaxed_constraints_cannot_fake_an_optimum(rng, solver):
    """Only a constant is feasible, but a column of 1e9 ± 1 is very nearly one, and is cheaper."""
    X = rng.normal(size=(300, 20))
    y, scores = np.where(np.arange(300) < 6, 1000 + X[:, 0], np.nan), rng.normal(size=300)
    X[:, -1] += 1e9
    found = solve(np.c_[np.ones(300), X], y, scores, loss="hard", alpha=1e-4, solver=solver)
    bias = y[:6].sum() / (6 + 1e-4)
    best = 0.5 * np.sum((y[:6] - bias) ** 2) + 0.5e-4 * bias**2
    assert found.objective == pytest.approx(best, rel=2e-8 if found.converged else 1e-3)


def test_gradient_descent_and_newton_agree(rng):
    Phi, y, scores = problem(rng, n_ranked=600)
    descent, newton = (
        solve(Phi, y, scores, loss="logistic", solver=solver, tol=1e-14)
        for solver in ("gradient_descent", "auto")
    )
    assert_allclose(descent.coef, newton.coef, atol=1e-5)
    assert descent.n_iter > 3 * newton.n_iter


@flat_fits_allowed
@pytest.mark.parametrize(("loss", "solver"), METHODS)
@pytest.mark.parametrize("max_iter", [1, 2])
def test_an_early_stop_warns_and_its_gap_is_still_a_bound(rng, loss, solver, max_iter):
    Phi, y, scores = problem(rng)
    terms = {"loss": loss, "solver": solver, "alpha": 0.01, "rank_weight": 10}
    with pytest.warns(RuntimeWarning, match=r"the gap is \d\.\de.*Raise max_iter") as caught:
        early = solve(Phi, y, scores, max_iter=max_iter, **terms)
    assert (early.converged, early.status, caught[0].filename) == (False, "max_iter", __file__)
    best = solve(Phi, y, scores, **terms).objective
    assert 0 < (early.objective - best) / early.objective <= early.gap + 1e-8


def ill_conditioned(rng, kind):
    """(Phi, y, scores), with a ranking that is nearly right."""
    X = rng.normal(size=(60, 6))
    if kind == "near copies":
        X = X[rng.integers(12, size=60)] + 10.0 ** rng.integers(-11, -4) * rng.normal(size=X.shape)
    if kind == "polynomial":
        X = np.vander(rng.uniform(0, 2, 60), 9, increasing=True)[:, 1:]
    target = X @ rng.normal(size=X.shape[1])
    X[:, 0] += 1e9 * (kind == "offset")
    y = np.where(np.arange(60) < 10, target + 0.1 * rng.normal(size=60), np.nan)
    return np.c_[np.ones(60), X], y, target + 0.05 * rng.normal(size=60)


@flat_fits_allowed
@pytest.mark.parametrize("kind", ["near copies", "offset", "polynomial"])
def test_ill_conditioned_hard_constraints(rng, kind):
    for _ in range(25):
        Phi, y, scores = ill_conditioned(rng, kind)
        found = solve(Phi, y, scores, loss="hard", alpha=0.01)
        f = ((Phi - Phi[0]) @ found.coef)[np.argsort(scores)]
        assert found.converged
        assert np.max(np.maximum.accumulate(f) - f) <= 1e-8 * np.nanmax(np.abs(y))


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-7, 1e-4])
@pytest.mark.parametrize("n_lists", [1, 2])
def test_near_copies_in_long_lists(rng, noise, n_lists):
    Phi = rng.normal(size=(5, 3))[rng.integers(5, size=260)] + noise * rng.normal(size=(260, 3))
    target = Phi @ rng.normal(size=3) + 0.5 * rng.normal(size=260)
    y, group = np.where(np.arange(260) < 5, target, np.nan), np.arange(260) % n_lists
    scores = (2 * target).round()
    ranking = Ranking.from_scores(scores, group=group)
    assert_optimal(Phi, y, ranking, reference.score_pairs(scores, group), margin=0.4)


def test_a_crowded_kink_takes_no_step_for_each_pair(rng):
    Phi = rng.normal(size=(15, 8))[rng.integers(15, size=4000)] + 1e-7 * rng.normal(size=(4000, 8))
    target = Phi @ rng.normal(size=8) + rng.normal(size=4000)
    assert solve(Phi, np.where(np.arange(4000) < 20, target, np.nan), target).n_iter < 2000


@pytest.mark.filterwarnings("ignore:solve did not converge")
@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("n_ranked", [20, 1500])
def test_a_warm_start_is_kept_and_saves_steps(rng, loss, n_ranked):
    data = problem(rng, n_ranked=n_ranked)
    cold = solve(*data, loss=loss)
    cut_short = solve(*data, loss=loss, coef_init=cold.coef, max_iter=1)
    assert cut_short.objective <= cold.objective * (1 + 1e-14)
    warm = solve(*data, loss=loss, coef_init=cold.coef)
    assert warm.converged
    # The hinge's certificate needs multipliers too, which a start does not bring.
    assert warm.n_iter <= (cold.n_iter / 2 if loss == "hinge" else 0)


@pytest.mark.filterwarnings("ignore:solve did not converge")
def test_the_gap_of_a_stalled_fit_is_a_bound_in_exact_arithmetic(rng):
    exact, n_stalled = np.vectorize(Fraction, [object]), 0
    for _ in range(40):
        Phi = np.c_[np.ones(12), rng.normal(size=(12, 2)).round() + np.array([1e5, 0])]
        y, scores = np.r_[rng.normal(size=4), [np.nan] * 8], Phi[:, 2] + 0.3 * rng.normal(size=12)
        upper, lower, c = reference.score_pairs(scores)
        terms = {"margin": 1e-9, "rank_weight": 10.0 ** rng.integers(-2, 3)}
        fits = [solve(Phi, y, scores, solver=name, **terms) for name in ("auto", "active_set")]
        values = []
        for w in (exact(fit.coef) for fit in fits):
            f = exact(Phi) @ w
            hinge = np.maximum(1 - (f[upper] - f[lower]) / Fraction(terms["margin"]), 0)
            ridge = (np.sum((exact(y[:4]) - f[:4]) ** 2) + w @ w) / 2
            values.append(ridge + Fraction(terms["rank_weight"]) * (exact(c) @ hinge))
        for fit, value in zip(fits, values, strict=True):
            n_stalled += not fit.converged
            assert 1 - min(values) / value <= max(fit.gap, 1e-8)
    assert n_stalled


def test_a_search_over_rows_with_wild_leverage_converges(rng):
    X = np.exp(3 * rng.normal(size=(400, 5)))
    target = np.log(X[:, 0]) + rng.normal(size=400)
    search = RBFRankRegressorCV(n_centers=30, alphas=[0.01, 1], rank_weights=[1, 1000], cv=2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the outliers; a stall still fails
        search.fit(X, np.where(np.arange(400) < 25, target, np.nan), target)
    assert search.solution_.converged
