"""Odd shapes, values and rankings at every public function: a sound result, or a clear error."""

import contextlib
import traceback
import warnings

import numpy as np
import pytest
import reference
from all_estimators import ESTIMATORS, fitted
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reference import WEIGHTINGS

import rankqp
from rankqp import Ranking, metrics

OUR_WARNINGS = (
    "did not converge|hard constraints|is undefined|looks reversed|labels cover|improving"
    "|no pairs|nothing to rank|so far out|tie in both"
)
ORDINARY = [0, 1, -1, 2, 0.3, 0.1 + 0.2, 7.5, -40]
EXTREME = [5e-324, 1e-200, 1e-30, 1e9, -1e30, 1e100, -1e100]
weights = st.sampled_from([1e-100, 1e-12, 1e-3, 1, 1, 1, 1e3, 1e12, 1e100])
junk = st.recursive(
    st.none() | st.integers(-1, 4) | st.floats() | st.sampled_from(["a", "b", "", True, 2**70]),
    lambda inner: st.lists(inner, max_size=4) | st.frozensets(st.integers(0, 4), max_size=3),
    max_leaves=10,
)


@contextlib.contextmanager
def result_or_clear_error():
    """An error is clear if rankqp raised it on purpose. NumPy's warnings remain errors."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f".*({OUR_WARNINGS})")
        try:
            yield
        except (ValueError, TypeError) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            if not (
                origin.filename.startswith(rankqp.__path__[0]) and origin.line.startswith("raise")
            ):
                raise


def values(shape, extra=()):
    pools = st.sampled_from([ORDINARY, ORDINARY, ORDINARY + EXTREME, EXTREME])
    return pools.flatmap(
        lambda pool: arrays(
            float, shape, elements=st.sampled_from([*pool, *extra]), fill=st.nothing()
        )
    )


def rankings(n):
    rows = st.integers(0, n - 1)
    orders = st.lists(st.lists(rows, unique=True, max_size=n), max_size=3)
    pairs = st.lists(st.tuples(rows, rows), max_size=12).map(
        lambda ps: [p for p in ps if p[0] != p[1]]
    )
    single = st.one_of(
        st.builds(Ranking.from_scores, values(n, [np.nan, np.inf]), group=st.none() | values(n)),
        st.builds(Ranking.from_orders, orders, st.just(n)),
        st.builds(Ranking.from_pairs, pairs, st.just(n), weight=weights),
    )
    resampled = st.builds(Ranking.__getitem__, single, st.lists(rows, min_size=n, max_size=n))
    return single | resampled | st.builds(Ranking.combine, a=single, b=single)


@st.composite
def tables(draw):
    n = draw(st.integers(1, 14) | st.just(45))
    return draw(values((n, draw(st.integers(1, 4))))), draw(values(n, [np.nan])), draw(rankings(n))


@settings(max_examples=400)
@given(
    tables(),
    st.sampled_from(
        [("hinge", "auto"), ("hinge", "active_set"), ("hard", "auto"), ("hard", "active_set"),
         ("logistic", "auto"), ("logistic", "gradient_descent")]
    ),
    st.fixed_dictionaries({"alpha": weights, "rank_weight": weights, "margin": weights}),
    st.sampled_from(WEIGHTINGS),
)  # fmt: skip
def test_solve(table, method, terms, weighting):
    Phi, y, ranking = table
    with result_or_clear_error():
        found = rankqp.solve(*table, loss=method[0], solver=method[1], weighting=weighting, **terms)
        assert np.isfinite(found.coef).all()
        assert found.gap >= 0
        assert found.converged == (found.gap <= 1e-8) == (found.status == "optimal")
        with np.errstate(all="ignore"):
            pairs = ranking.pairs(weighting)
            at_zero = reference.objective(0 * found.coef, Phi, y, pairs, method[0], **terms)
        assert not found.converged or found.objective <= at_zero * (1 + 2e-8) + 1e-300


@settings(max_examples=200)
@given(tables(), st.sampled_from(["hinge", "logistic"]), weights, st.sampled_from(WEIGHTINGS))
def test_pair_terms(table, loss, margin, weighting):
    Phi, _, ranking = table
    pairs, f = ranking.pairs(weighting), Phi[:, 0]
    assert np.array_equal(rankqp.pair_matrix(Phi, ranking), Phi[pairs[0]] - Phi[pairs[1]])
    value, gradient = rankqp.pairwise_loss(
        f, ranking, loss=loss, margin=margin, weighting=weighting
    )
    rounding = 1e-12 * pairs[2].sum() * (1 + np.abs(f).max() / margin)
    assert abs(value - reference.pair_loss(f, pairs, loss, margin)[0]) <= rounding
    assert np.isfinite(gradient).all()


@given(st.integers(0, 9).flatmap(lambda n: st.tuples(*[values(n)] * 3)), weights)
def test_metrics(columns, gamma):
    y, f, group = columns
    with result_or_clear_error():
        for loss in ("zero_one", "squared", "discrete", "gamma"):
            error = metrics.ranking_error(y, f, loss=loss, gamma=gamma, group=group)
            assert 0 <= error < np.inf or len(set(group)) == len(group)
        for gain in ("linear", "exponential"):
            score = metrics.ndcg(np.abs(y), f, gain=gain, group=group)
            bound = metrics.ndcg_bound(np.abs(y), f, gain=gain, group=group)
            assert 0 <= 1 - score <= bound + 1e-12 or np.isnan([score, bound]).all()


@settings(max_examples=250)
@pytest.mark.filterwarnings("ignore::rankqp.exceptions.OutlierWarning")
@given(tables(), st.sampled_from([*ESTIMATORS]), st.data())
def test_estimators(table, name, data):
    X = table[0]
    with result_or_clear_error():
        assert np.isfinite(fitted(name, *table).predict(np.r_[X, data.draw(values(X.shape))])).all()


@settings(max_examples=400)
@given(junk, junk)
def test_arguments_of_any_shape(first, second):
    for make in (
        lambda: Ranking.from_orders(first, second),
        lambda: Ranking.from_orders(first, 5),
        lambda: Ranking.from_pairs(first, 5, weight=second),
        lambda: Ranking.from_scores(first, group=second),
        lambda: Ranking.combine(a=first, b=second),
    ):
        with result_or_clear_error():
            ranking = make()
            upper, lower, c = ranking.pairs()
            assert np.all((upper != lower) & (np.maximum(upper, lower) < len(ranking)) & (c > 0))
    with result_or_clear_error():
        assert np.isfinite(rankqp.solve(first, second).coef).all()
    with result_or_clear_error():
        assert not metrics.ranking_error(first, second) > 1
