"""Small, degenerate tables and rankings: RankPriorRegressor is sound or refuses clearly."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from rankqp import Ranking, RankPriorRegressor

VALUES = st.sampled_from(
    [
        st.sampled_from([0.0, 1.0]),
        st.integers(-3, 3).map(float),
        st.floats(-1, 1),
        st.floats(-1e30, 1e30),
        st.sampled_from([0.3, 0.1 + 0.2, 1e-300, -1e-12, 1e12]),
    ]
)


def columns(draw, shape, missing=False):
    elements = draw(VALUES) | st.just(np.nan) if missing else draw(VALUES)
    return draw(arrays(float, shape, elements=elements, fill=st.nothing()))


@st.composite
def sources(draw, n):
    row, kind = (
        st.integers(0, n - 1),
        draw(st.sampled_from(["scores", "groups", "orders", "pairs"])),
    )
    if kind == "orders":
        return Ranking.from_orders(draw(st.lists(st.lists(row, unique=True), max_size=5)), n)
    if kind == "pairs":
        pairs = draw(st.lists(st.lists(row, min_size=2, max_size=2, unique=True), max_size=30))
        weights = st.sampled_from([0, 1e-30, 1e-6, 1, 3, 1e6, 1e30])
        return Ranking.from_pairs(pairs, n, weight=[draw(weights) for _ in pairs])
    group = draw(arrays(int, n, elements=st.integers(0, 3))) if kind == "groups" else None
    return Ranking.from_scores(columns(draw, n, missing=True), group=group)


@st.composite
def problems(draw):
    n = draw(st.integers(2, 24))
    X, y = columns(draw, (n, draw(st.integers(1, 4)))), columns(draw, n, missing=True)
    parts = draw(st.lists(sources(n) | st.sampled_from([y, -y, X[:, 0]]), min_size=1, max_size=3))
    ranking = Ranking.combine(**dict(zip("abc", parts, strict=False)))
    rows = draw(st.just(slice(None)) | st.lists(st.integers(0, n - 1), min_size=2, max_size=30))
    return X[rows], y[rows], ranking[rows]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(problems())
def test_the_fit_is_sound_or_the_error_is_clear(problem):
    X, y, ranking = problem
    if np.count_nonzero(~np.isnan(y)) < 2:
        with pytest.raises(ValueError, match=r"no labels|at least 2 labels"):
            RankPriorRegressor().fit(X, y, ranking)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", ".*(looks reversed|the labels cover only|typing error)", UserWarning
        )
        model = RankPriorRegressor().fit(X, y, ranking)

    new = np.vstack([X, 1 - 100 * X])
    for estimate, interval in (
        (model.predict(new), lambda coverage: model.predict_interval(new, coverage)),
        (model.transduction_, model.transduction_interval),
    ):
        (low, high), (lower, higher) = interval(0.5), interval(0.99)
        assert np.isfinite([estimate, lower, higher]).all()
        assert (np.diff([lower, low, high, higher], axis=0) >= 0).all()
        assert ((lower <= estimate) & (estimate <= higher)).all()
    if np.nanmin(y) == np.nanmax(y):
        assert_allclose(model.transduction_, np.nanmin(y))
    findings = model.report_.values()
    assert 0 <= sum(finding.weight for finding in findings) <= 1 + 1e-9
    assert all(abs(finding.agreement) <= 1 + 1e-9 for finding in findings)
