"""Weights, limits on time, callbacks and single precision."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
import reference
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from problems import linear, table
from scipy import sparse
from sklearn.model_selection import GridSearchCV

from rankqp import (
    LabelledKFold,
    RBFRankRegressor,
    RBFRankRegressorCV,
    pairwise_loss,
    solve,
)
from rankqp.exceptions import NotConvergedWarning
from rankqp.solvers import routes

METHODS = [
    {"loss": "hinge"},
    {"loss": "logistic"},
    {"loss": "listwise"},
    {"loss": "hard"},
    {"loss": "hard", "solver": "active_set"},
    {"loss": "hinge", "solver": "active_set"},
    {"loss": "logistic", "solver": "gradient_descent"},
]
ROUTES = ["factored", "in_row_span", "matrix_free"]
CASES = [(each, "factored") for each in METHODS] + [(m, r) for m in METHODS[:3] for r in ROUTES[1:]]
each_case = pytest.mark.parametrize(("method", "route"), CASES, ids=str, indirect=["route"])


@pytest.fixture
def route(request, monkeypatch):
    """Makes `solve` take this route, on over 64 columns."""
    chosen = getattr(routes, request.param)
    monkeypatch.setattr(routes, "_routes", lambda _, __, max_iter: [(chosen, max_iter)])


def outside(Phi, y, scores, loss):
    """(the objective as a function, its least value)."""
    if loss == "listwise":
        value, best = reference.listwise_optimum(Phi, y, reference.choices(scores))
        return value, value(best)
    pairs = reference.score_pairs(scores)
    best = reference.optimum(Phi, y, pairs, loss)
    return (
        lambda w: reference.objective(w, Phi, y, pairs, loss),
        reference.objective(best, Phi, y, pairs, loss),
    )


def stop_at_once(solution):
    raise StopIteration


@each_case
@pytest.mark.parametrize("n_labels", [12, 300])
def test_whole_weights_are_repeated_rows(rng, method, route, n_labels):
    Phi, y, scores = linear(rng, n_labels + 30, n_labels=n_labels)
    scores[: n_labels - 5], weight = np.nan, rng.integers(0, 4, len(y))
    copies = np.repeat(np.arange(len(y)), weight * (y == y))
    unset = np.full(len(y) + len(copies), np.nan)
    repeated = np.r_[Phi, Phi[copies]], np.r_[y * np.nan, y[copies]], np.r_[scores, unset[len(y) :]]
    found = solve(Phi, y, scores, sample_weight=np.where(y == y, weight, np.nan), **method)
    assert found.objective == pytest.approx(solve(*repeated, **method).objective, rel=2e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1, 1]}, "sample_weight has -1.0 at row 1"),
        ({"sample_weight": [1, np.nan, 1]}, "sample_weight has nan at row 1"),
        ({"sample_weight": [0, 0, 5]}, "sample_weight is zero for every label"),
        ({"sample_weight": [1, 1]}, "sample_weight has 2 rows, but Phi has 3"),
        ({"max_time": -1}, "max_time must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"callback": 3}, "callback must be callable"),
    ],
)
def test_bad_controls_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve(np.eye(3), [1, 2, None], **options)


def test_an_estimators_weights_are_repeated_labels_on_a_given_basis(rng):
    X, y, scores = table(rng)
    weight, basis = rng.integers(1, 4, len(y)), {"centers": X[::9], "width": 2.0}
    rows = np.repeat(np.arange(len(y)), np.where(y == y, weight, 1))
    weighted = RBFRankRegressor(**basis).fit(X, y, scores, sample_weight=weight)
    mean, spread = np.nanmean(y[rows]), np.nanstd(y[rows])
    Z, centres = X[rows] / X.std(axis=0), X[::9] / X.std(axis=0)
    total = reference.score_pairs(scores)[2].sum()
    plain = RBFRankRegressor(
        centers=centres, width=2.0, scale=False, rank_weight=min(0.3, 2 * weight[:15].sum() / total)
    )
    first = np.r_[True, np.diff(rows) > 0]
    plain.fit(Z, (y[rows] - mean) / spread, np.where(first, scores[rows], np.nan))
    assert_allclose(weighted.predict(X), mean + spread * plain.predict(Z[first]), atol=1e-5)


@pytest.mark.parametrize("model", [RBFRankRegressor(), RBFRankRegressorCV(n_centers=[8], cv=3)])
def test_a_weight_of_zero_is_no_label(rng, model):
    X, y, scores = table(rng)
    is_kept = np.arange(len(y)) % 4 > 0
    expected = model.fit(X, np.where(is_kept, y, np.nan), scores).predict(X)
    assert_allclose(model.fit(X, y, scores, sample_weight=is_kept).predict(X), expected, atol=1e-6)


def test_a_search_weighs_its_held_out_errors(rng):
    X, y, scores = table(rng)
    weight, fixed = rng.uniform(0.2, 5, len(y)), {"centers": X[::9], "width": 2, "scale": False}
    ours = RBFRankRegressorCV(alphas=[0.1, 1], rank_weights=[0.2], cv=3, **fixed)
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = sklearn.metrics.get_scorer("neg_mean_squared_error")
        theirs = GridSearchCV(
            RBFRankRegressor(rank_weight=0.2, **fixed).set_fit_request(sample_weight=True),
            {"alpha": [0.1, 1]},
            cv=LabelledKFold(3),
            scoring=scorer.set_score_request(sample_weight=True),
        )
        found = [each.fit(X, y, ranking=scores, sample_weight=weight) for each in (ours, theirs)]
    for fold in range(3):
        assert_allclose(*(each.cv_results_[f"split{fold}_test_score"] for each in found), rtol=1e-5)


def test_a_light_label_counts_for_little_in_a_fold_of_its_own(rng):
    X, y, scores = table(rng, n_labels=10)
    y[0], model = 50, RBFRankRegressorCV(n_centers=[8], alphas=[0.1], rank_weights=[0.1])
    weights = (np.r_[light, np.where(y == y, 1, np.nan)[1:]] for light in (0, 1e-9))
    found = [
        (model.fit(X, y, scores, sample_weight=w).best_score_, model.score(X, y, w))
        for w in weights
    ]
    assert_allclose(*found, rtol=1e-3)


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NotConvergedWarning")
@pytest.mark.parametrize("heavy", [1e10, 1e26, 1e30, 1e40])
def test_the_gap_allows_for_a_label_that_swamps_the_others(rng, heavy):
    Phi, y, weight = rng.normal(size=(20, 5)), rng.normal(size=20), np.ones(20, object)
    weight[7], exact = Fraction(heavy), np.vectorize(Fraction, otypes=[object])
    found = solve(Phi, y, sample_weight=weight.astype(float))
    w = exact(found.coef)
    objective = (weight @ (exact(y) - exact(Phi) @ w) ** 2 + w @ w) / 2
    lighter = solve(Phi, y, sample_weight=np.minimum(weight.astype(float), 1e12)).objective
    assert 1 - lighter / objective <= found.gap + 1e-9
    assert found.converged == (heavy == 1e10)


@each_case
@pytest.mark.parametrize("status", ["max_time", "stopped"])
def test_an_early_end_gives_a_true_bound(rng, method, route, status):
    Phi, y, scores = linear(rng)
    if status == "stopped":
        found = solve(Phi, y, scores, callback=stop_at_once, **method)
    else:
        with pytest.warns(NotConvergedWarning, match="Raise max_time"):
            found = solve(Phi, y, scores, max_time=0, **method)
    objective, least = outside(Phi, y, scores, method["loss"])
    assert (found.status, found.converged) == (status, False)
    assert found.objective == pytest.approx(objective(found.coef), rel=1e-10)
    assert found.objective * (1 - found.gap) <= least <= found.objective


@each_case
def test_a_callback_sees_true_bounds_and_changes_nothing(rng, method, route):
    (Phi, y, scores), seen = linear(rng), []

    def spoil(solution):
        seen.append((solution, solution.coef.copy()))
        if solution.status == "running":
            solution.coef[:] = np.nan

    found = solve(Phi, y, scores, callback=spoil, **method)
    objective, least = outside(Phi, y, scores, method["loss"])
    assert_array_equal(found.coef, solve(Phi, y, scores, **method).coef)
    assert seen[-1][0] is found
    assert {each.status for each, _ in seen[:-1]} == {"running"}
    for each, coef in seen:
        assert each.objective == pytest.approx(objective(coef), rel=1e-10)
        assert each.objective * (1 - each.gap) <= least * (1 + 1e-8)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_a_stop_within_a_sample_is_judged_on_the_whole(rng, loss):
    Phi, y, scores = linear(rng, 20_000, 8)
    Phi = sparse.csr_array(np.c_[Phi, np.zeros(len(y))])
    seen, best = [], solve(Phi, y, scores, loss=loss).objective
    found = solve(Phi, y, scores, loss=loss, callback=lambda s: stop_at_once(seen.append(s)))
    for each in seen:
        f = Phi @ each.coef
        ridge = (np.nansum((y - f) ** 2) + each.coef @ each.coef) / 2
        assert each.objective == pytest.approx(ridge + pairwise_loss(f, scores, loss=loss)[0])
        assert each.objective * (1 - each.gap) <= best
    assert found.status == "stopped"
    assert found.objective <= seen[0].objective


def test_a_callbacks_error_is_the_callers(rng):
    with pytest.raises(ZeroDivisionError):
        solve(*linear(rng), callback=lambda _: 1 / 0)


def test_an_estimator_that_runs_out_of_time_still_predicts(rng):
    X, y, scores = table(rng)
    with pytest.warns(NotConvergedWarning, match="Raise max_time"):
        model = RBFRankRegressor(max_time=0).fit(X, y, scores)
    assert model.solution_.status == "max_time"
    assert model.score(X, y) > 0.5


@each_case
@pytest.mark.parametrize("order", ["C", "F"])
def test_single_precision_has_the_optimum_of_its_values(rng, method, route, order, vector_level):
    Phi, y, scores = linear(rng)
    Phi = np.array(Phi, np.float32, order=order)
    found, expected = (solve(each, y, scores, **method) for each in (Phi, Phi.astype(float)))
    assert found.objective == pytest.approx(expected.objective, rel=2e-8)


def test_single_precision_that_is_strided_mostly_zero_or_not_finite(rng):
    Phi, y, scores = linear(rng, 2400, 60)
    Phi = (Phi * (rng.random(Phi.shape) < 0.05)).astype(np.float32)
    for each in (Phi, Phi[:, ::2]):
        expected = solve(each.astype(float), y, scores).objective
        assert solve(each, y, scores).objective == pytest.approx(expected, rel=2e-8)
    Phi[7, 3] = np.inf
    with pytest.raises(ValueError, match="Phi has inf at row 7, column 3"):
        solve(Phi, y, scores)


def test_a_solve_has_one_trial_at_most(rng, monkeypatch):
    tried, run = [], routes._run
    monkeypatch.setattr(routes, "_trial_steps", lambda *_: 5)
    monkeypatch.setattr(routes, "_run", lambda it, *rest: (tried.append(it), run(it, *rest))[1])
    assert solve(*linear(rng, 45, 90)).converged
    assert [type(each).__name__ for each in tried] == ["MultiplierMethod", "HingePath"]


@pytest.mark.parametrize("n_columns", [64, 100])
def test_the_gap_covers_the_objective_in_exact_arithmetic(n_columns):
    exact, n_converged = np.vectorize(Fraction, otypes=[object]), 0
    for rng in map(np.random.default_rng, range(150)):
        Phi = rng.normal(size=(6, n_columns)) * 10 ** rng.uniform(-3, 7, n_columns)
        scores, weight = rng.normal(size=6), 10 ** rng.uniform(0, 3)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotConvergedWarning)
            found = solve(Phi, None, scores, rank_weight=weight)
        (upper, lower, c), w = reference.score_pairs(scores), exact(found.coef)
        f = exact(Phi) @ w
        objective = w @ w / 2 + weight * c @ np.maximum(1 - f[upper] + f[lower], 0)
        assert abs(objective / found.objective - 1) <= found.gap + 1e-14
        n_converged += found.converged
    assert n_converged > 140
