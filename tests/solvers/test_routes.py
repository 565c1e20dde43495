"""Sparse designs, wide designs, and rankings with no labels."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import problem
from scipy import sparse

from rankqp import Ranking, pairwise_loss, solve
from rankqp._core.termination import Termination
from rankqp.ranking import aligned_sources
from rankqp.solvers import routes
from rankqp.solvers.designs import DenseMatrix, SparseMatrix
from rankqp.solvers.method import Method, Problem

LOSSES = ["hinge", "logistic", "listwise"]
FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr"]


def fingerprints(rng, n_rows, n_columns, per_row=6, n_labels=10):
    """(Phi, y, scores). Phi's indices are unsorted, and now and then repeated."""
    columns = rng.integers(n_columns, size=n_rows * per_row)
    starts = per_row * np.arange(n_rows + 1)
    Phi = sparse.csr_array((np.ones(len(columns)), columns, starts), (n_rows, n_columns))
    scores = Phi @ rng.normal(size=n_columns) / per_row**0.5 + 0.3 * rng.normal(size=n_rows)
    return Phi, np.where(np.arange(n_rows) < n_labels, scores, np.nan), scores


def outside_objective(Phi, y, scores, group, loss, **terms):
    """(the objective as a function, its least value), for a dense Phi."""
    if loss == "listwise":
        value, best = reference.listwise_optimum(Phi, y, reference.choices(scores, group), **terms)
        return value, value(best)
    pairs = reference.score_pairs(scores, group)

    def value(w):
        return reference.objective(w, Phi, y, pairs, loss, **terms)

    return value, value(reference.optimum(Phi, y, pairs, loss, **terms))


@settings(max_examples=90)
@given(
    seed=st.integers(0, 2**32),
    route=st.sampled_from([routes.factored, routes.in_row_span, routes.matrix_free]),
    loss=st.sampled_from(LOSSES),
    is_dense=st.booleans(),
    n_columns=st.sampled_from([7, 45, 90]),
    n_labels=st.sampled_from([0, 5, 30]),
    n_groups=st.sampled_from([1, 8]),
    alpha=st.sampled_from([0.01, 1]),
    warm=st.booleans(),
)
def test_every_route_reaches_the_outside_optimum(
    seed, route, loss, is_dense, n_columns, n_labels, n_groups, alpha, warm
):
    rng = np.random.default_rng(seed)
    Phi, y, scores = fingerprints(rng, 30, n_columns, n_labels=n_labels)
    Phi = Phi[rng.integers(30, size=30)] @ sparse.diags_array(rng.uniform(0.3, 3, n_columns))
    scores, group = scores.round(1), np.arange(30) % n_groups
    lists = aligned_sources(Ranking.from_scores(scores, group=group), 30, "Phi").compiled("uniform")
    matrix = DenseMatrix(Phi.toarray()) if is_dense else SparseMatrix(Phi.tocsr())
    fit = route(
        Method.named(loss, "auto"),
        Problem(matrix, y, lists, 0.5, "uniform", alpha, 2.0),
        Termination(1e-8, 10**7),
        rng.normal(size=n_columns) if warm else None,
    )
    terms = {"alpha": alpha, "rank_weight": 2, "margin": 0.5}
    objective, least = outside_objective(Phi.toarray(), y, scores, group, loss, **terms)
    assert fit.gap <= 1e-8
    assert fit.objective == pytest.approx(objective(fit.coef), rel=1e-10)
    assert fit.objective * (1 - fit.gap) <= least * (1 + 1e-12)


def untidy(Phi, rng):
    """The same matrix with 64-bit indices, each value split in two, stored zeros, and no order."""
    Phi = Phi.tocoo()
    rows, columns = np.tile(Phi.row, 3), np.r_[Phi.col, Phi.col, rng.permutation(Phi.col)]
    values, order = (
        np.outer([1.5, -0.5, 0], Phi.data).ravel(),
        np.lexsort((rng.random(len(rows)), rows)),
    )
    result = sparse.csr_array(Phi.shape)
    result.data, result.indices = values[order], columns[order].astype(np.int64)
    result.indptr = np.searchsorted(rows[order], np.arange(Phi.shape[0] + 1)).astype(np.int64)
    return result


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("shape", [(150, 20), (400, 300), (40, 900)], ids=str)
def test_every_form_of_a_matrix_gives_the_same_objective(rng, loss, shape):
    Phi, y, scores = fingerprints(rng, *shape)
    Phi = sparse.diags_array(np.arange(shape[0]) % 7 > 0, dtype=float) @ Phi  # with empty rows
    dense = Phi.toarray()
    expected = solve(dense, y, scores, loss=loss)
    forms = [Phi.asformat(name) for name in FORMATS]
    forms += [sparse.csr_matrix(Phi), Phi.astype(np.int8), np.asfortranarray(dense)]
    for form in [*forms, messy := untidy(Phi, rng)]:
        before = messy.indices.copy()
        found = solve(form, y, scores, loss=loss)
        assert found.objective == pytest.approx(expected.objective, rel=2e-8)
        assert_allclose(found.coef, expected.coef, atol=2e-2)
        assert_array_equal(messy.indices, before)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "hard"},
        {"solver": "active_set"},
        {"loss": "logistic", "solver": "gradient_descent"},
    ],
    ids=str,
)
def test_the_papers_algorithms_take_a_sparse_matrix(rng, options):
    Phi, y, scores = fingerprints(rng, 25, 200)
    found, expected = (solve(form, y, scores, **options) for form in (Phi, Phi.toarray()))
    assert found.objective == pytest.approx(expected.objective, rel=2e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n_labels", [0, 20, 5200])
def test_a_million_columns(rng, loss, n_labels):
    """With more rows and more used columns than a factored route takes. Copying each column 4
    times at half its size leaves ΦΦᵀ, and so the optimum, as it is for the narrow matrix."""
    narrow, y, scores = fingerprints(rng, 5200, 1400, per_row=4, n_labels=n_labels)
    copies = sparse.hstack([narrow / 2] * 4, format="csr")
    spread_out = rng.choice(10**6, copies.shape[1], replace=False)
    Phi = sparse.csr_array((copies.data, spread_out[copies.indices], copies.indptr), (5200, 10**6))
    labels = y if n_labels else None
    found, expected = (solve(form, labels, scores, loss=loss) for form in (Phi, narrow))
    f = Phi @ found.coef
    ridge = 0.5 * (np.nansum((y - f) ** 2) + found.coef @ found.coef)
    assert found.objective == pytest.approx(ridge + pairwise_loss(f, scores, loss=loss)[0], 1e-12)
    assert found.objective == pytest.approx(expected.objective, rel=2e-8)
    assert np.count_nonzero(found.coef) <= copies.shape[1]


@pytest.mark.parametrize("loss", LOSSES)
def test_badly_scaled_sparse_columns(rng, loss):
    Phi, y, scores = fingerprints(rng, 900, 400, per_row=12)
    Phi = Phi @ sparse.diags_array(np.geomspace(1, 1e6, 400))
    assert solve(Phi, y, scores, loss=loss, alpha=1e-3).converged


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("offset", [0, 1e7])
def test_more_columns_than_rows(rng, loss, offset):
    Phi = rng.normal(size=(24, 100)) * np.geomspace(1, 1e-3, 100)
    Phi[:, 50] += offset
    Phi[3] = Phi[2]
    scores = rng.normal(size=24)
    y, lists = np.where(np.arange(24) < 6, scores, np.nan), aligned_sources(scores, 24, "Phi")
    whole = Problem(DenseMatrix(Phi), y, lists.compiled("uniform"), 1.0, "uniform", 1.0, 1.0)
    expected = routes.factored(Method.named(loss, "auto"), whole, Termination(1e-8, 10**7), None)
    found = solve(Phi, y, scores, loss=loss)
    assert found.converged
    assert found.objective == pytest.approx(expected.objective, rel=2e-8)


@pytest.mark.parametrize("is_dense", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_ridge_regression_past_5000_columns(rng, is_dense, loss):
    Phi, y, _ = fingerprints(rng, 40, 6000, per_row=900, n_labels=30)
    L = Phi[:30].toarray()
    expected = L.T @ np.linalg.solve(L @ L.T + np.eye(30), y[:30])
    assert_allclose(
        solve(Phi.toarray() if is_dense else Phi, y, loss=loss).coef, expected, atol=1e-9
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_a_matrix_of_zeros(loss):
    found = solve(sparse.csr_array((3, 9000)), [1, None, 3], [1, 2, 3], loss=loss)
    assert found.converged
    assert not found.coef.any()


@pytest.mark.parametrize("loss", LOSSES)
def test_a_ranking_alone(rng, loss):
    Phi, y, scores = problem(rng)
    objective, least = outside_objective(Phi, y * np.nan, scores, None, loss, alpha=0.1)
    found = solve(Phi, None, scores, loss=loss, alpha=0.1)
    assert found.objective == pytest.approx(objective(found.coef), rel=1e-10)
    assert found.objective == pytest.approx(least, rel=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("max_iter", [1, 4])
def test_an_early_stop_without_a_factor_still_gives_a_bound(rng, loss, max_iter):
    Phi, y, scores = fingerprints(rng, 5100, 5600)
    with pytest.warns(RuntimeWarning, match="Raise max_iter"):
        early = solve(Phi, y, scores, loss=loss, alpha=5, max_iter=max_iter)
    best = solve(Phi, y, scores, loss=loss, alpha=5).objective
    assert early.n_iter == max_iter
    assert 0 < (early.objective - best) / early.objective <= early.gap


def test_a_wide_separable_hinge_is_certified_in_its_row_span(rng):
    solution = solve(1e3 * rng.normal(size=(20, 6000)), None, rng.normal(size=20), max_iter=2000)
    assert solution.converged


def test_a_trial_leaves_a_low_max_iter_to_the_factored_route(rng):
    scales = np.logspace(0, 3, 400)
    Phi = rng.normal(size=(600, 400)) * scales
    scores = Phi @ (rng.normal(size=400) / scales) + rng.normal(size=600)
    y = np.where(np.arange(600) < 20, scores, np.nan)
    assert solve(Phi, y, scores, loss="logistic", alpha=1e-3, max_iter=50).converged


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NotConvergedWarning")
def test_with_no_pairs_a_fit_that_rounding_blocks_stops_at_once():
    column = [[-971299265114057.0], [1.0]]
    assert solve(column, column, max_iter=1000).n_iter < 10


def test_anything_with_toarray_is_a_design(rng):
    Phi, y = rng.normal(size=(9, 2)), rng.normal(size=9)
    wrapper = type("Wrapper", (), {"shape": Phi.shape, "toarray": lambda self: Phi})()
    assert_array_equal(solve(wrapper, y).coef, solve(Phi, y).coef)


def test_routes_that_stop_early_pool_their_bounds():
    """The optimum is at least 9 by the first, and at most 10 by the second."""
    first, second = routes.Fit(np.zeros(1), 12.0, 0.25), routes.Fit(np.ones(1), 10.0, 0.5)
    combined = routes.combined([first, second], 1e-8)
    assert (combined.coef[0], combined.objective, combined.gap) == pytest.approx((1, 10, 0.1))
