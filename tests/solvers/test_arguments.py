"""What solve accepts, what it refuses, and what it says."""

import dataclasses
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import problem
from scipy import sparse

from rankqp import Ranking, RBFRankRegressor, RBFRankRegressorCV, solve

LOSSES = ["hinge", "logistic", "listwise", "hard"]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "ranking",
    [
        None,
        np.full(75, np.nan),
        np.ones(75),
        Ranking.from_orders([[3]], 75),
        Ranking.from_pairs([], 75),
        Ranking.from_pairs([(20, 21)], 75, weight=[0]),
    ],
)
def test_nothing_to_compare_is_ridge_regression(rng, loss, ranking):
    Phi, y, _ = problem(rng)
    ridge = np.linalg.solve(Phi[:15].T @ Phi[:15] + np.eye(9), Phi[:15].T @ y[:15])
    assert_allclose(solve(Phi, y, ranking, loss=loss).coef, ridge)


@pytest.mark.parametrize("loss", LOSSES)
def test_zero_rank_weight_ignores_the_ranking(rng, loss):
    Phi, y, scores = problem(rng)
    assert_allclose(solve(Phi, y, scores, loss=loss, rank_weight=0).coef, solve(Phi, y).coef)


def test_ridge_keeps_its_digits_where_the_normal_equations_lose_them():
    Phi, w = np.vander(np.linspace(0, 1, 40), 12), np.cos(np.arange(12))
    assert_allclose(solve(Phi, Phi @ w, alpha=1e-24, tol=1e-6).coef, w, atol=1e-6)


@pytest.mark.parametrize("ranking", [None, [1, 2]])
def test_a_zero_objective_has_no_gap(ranking):
    found = solve(np.eye(2), [0, 0], ranking, loss="hard")
    assert (found.objective, found.gap, found.converged) == (0, 0, True)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_tolerances_are_relative(rng, loss, unit):
    Phi, y, scores = problem(rng)
    scaled = solve(Phi, y * unit, scores, loss=loss, margin=unit, rank_weight=unit**2, tol=1e-13)
    assert_allclose(scaled.coef / unit, solve(Phi, y, scores, loss=loss, tol=1e-13).coef, atol=1e-5)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("size", [0, 1, 1e6, 1e90])
def test_the_start_does_not_change_the_optimum(rng, loss, size):
    Phi, y, scores = problem(rng)
    started = solve(Phi, y, scores, loss=loss, coef_init=size * rng.normal(size=9))
    assert started.objective == pytest.approx(solve(Phi, y, scores, loss=loss).objective, rel=1e-8)


def test_a_noisy_list_makes_hard_constraints_flat_and_says_so(rng):
    Phi, y, _ = problem(rng)
    with pytest.warns(UserWarning, match="made the fit constant"):
        found = solve(Phi, y, rng.normal(size=len(y)), loss="hard")
    assert np.ptp(Phi @ found.coef) < 1e-7


def test_a_tolerance_below_rounding_stalls(rng):
    with pytest.warns(RuntimeWarning, match="Rounding stopped progress"):
        found = solve(*problem(rng), tol=1e-30)
    assert (found.converged, found.status) == (False, "stalled")
    assert 0 < found.gap < 1e-12


def test_a_solution_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        solve([[1]], [1]).gap = 0


@pytest.mark.parametrize("loss", ["hinge", "hard"])
def test_the_all_pairs_solver_refuses_what_would_not_fit(loss):
    y = np.arange(70_000.0)
    with pytest.raises(ValueError, match=r'2,449,965,000 pairs would take 91.3 GiB.*solver="auto"'):
        solve(y[:, None], y, y, loss=loss, solver="active_set")


@pytest.mark.parametrize(
    ("shape", "options"),
    [((20_000, 6000), {"loss": "hard"}), ((30_000, 900), {"solver": "active_set"})],
)
def test_a_problem_past_a_limit_is_refused_before_phi_is_converted(shape, options):
    Phi, y = np.broadcast_to(np.float32(1), shape), np.arange(float(shape[0]))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"must have 1 to|over the limit"):
            solve(Phi, y, y, **options)
        assert tracemalloc.get_traced_memory()[1] < Phi.size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("estimator", [RBFRankRegressor, RBFRankRegressorCV])
def test_an_estimator_refuses_too_many_pairs_before_it_builds_its_design(rng, estimator):
    X = rng.normal(size=(30_000, 2))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="over the limit"):
            estimator(solver="active_set", n_centers=500).fit(X, X[:, 0], X[:, 1])
        assert tracemalloc.get_traced_memory()[1] < 500 * len(X)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Phi": [[1, 2], [3, np.inf]]}, "Phi has inf at row 1, column 1"),
        ({"Phi": np.asfortranarray([[1, np.nan], [3, 4]])}, "Phi has NaN at row 0, column 1"),
        ({"Phi": [[1, 2], [3]]}, "Phi is not a regular array"),
        ({"Phi": [1, 2]}, "Phi must be 2-dimensional"),
        ({"Phi": np.ones((2, 0))}, "Phi has 0 columns"),
        ({"Phi": np.ones((2, 5001)), "loss": "hard"}, "5,001 columns, but must have 1 to 5,000"),
        ({"Phi": sparse.csr_array((2, 2**26 + 1))}, "must have 1 to 67,108,864"),
        ({"Phi": sparse.coo_array([[1, 2], [np.nan, 0]])}, "Phi has NaN at row 1, column 0"),
        ({"Phi": sparse.csr_array(([1.0], [7], [0, 1, 1]), (2, 2))}, "indices are out of range"),
        ({"y": None, "ranking": None}, "nothing to fit"),
        ({"y": None, "loss": "hard"}, "needs y"),
        ({"Phi": np.eye(2) * 1j}, "Phi must hold real numbers"),
        ({"y": [1, -np.inf]}, "y has -inf at row 1"),
        ({"y": [np.nan, np.nan]}, "y has no labels"),
        ({"y": [1]}, "y has 1 rows, but Phi has 2"),
        ({"y": pd.Series([1, 2]), "ranking": pd.Series([1, 2], [1, 0])}, "different orders"),
        ({"ranking": [1, 2, 3]}, "ranking has 3 rows, but Phi has 2"),
        ({"loss": "huber"}, "loss must be one of"),
        ({"loss": "logistic", "solver": "active_set"}, "solver for the logistic loss"),
        ({"alpha": 0}, "alpha must be a positive"),
        ({"rank_weight": -1}, "rank_weight must be zero or a positive"),
        ({"margin": np.nan}, "margin must be a positive"),
        ({"tol": "1e-8"}, "tol must be a positive"),
        ({"max_iter": 0}, "max_iter must be an integer of at least 1"),
        ({"coef_init": [0]}, "coef_init has 1 values, but Phi has 2 columns"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        solve(**{"Phi": np.eye(2), "y": [1, 2], "ranking": [1, 2]} | changes)
