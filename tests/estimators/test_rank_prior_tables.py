"""RankPriorRegressor on tables as people hold them, and on new rows that bring their scores."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import Smooth
from scipy import sparse

import rankqp
from rankqp import Ranking, RankPriorRegressor


def fit(X, y, ranking=None):
    return RankPriorRegressor().fit(X, y, ranking)


def reloaded(model):
    model.save(file := io.BytesIO())
    return rankqp.load(io.BytesIO(file.getvalue()))


def mixed_table(rng, n=260):
    """Each kind of column, and being missing, moves the target."""
    size, gap, days = rng.normal(size=n), rng.random(n) < 0.25, rng.integers(0, 700, n)
    site, flag = rng.integers(4, size=n), rng.random(n) < 0.5
    frame = pd.DataFrame(
        {
            "size": np.where(gap, np.nan, size),
            "site": np.array(["north", "south", "east", None])[site],
            "flag": flag,
            "made": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    return frame, np.where(gap, 2, size) + np.array([0, 2, -1, 1])[site] + flag + days / 300


def test_every_kind_of_column_is_used_in_every_kind_of_frame(rng):
    frame, target = mixed_table(rng)
    y = np.where(np.arange(160) < 20, target[:160], np.nan)
    model = fit(frame[:160], y, target[:160])
    assert model.score(frame[160:], target[160:]) > 0.97
    for held in (pl.from_pandas(frame), pa.Table.from_pandas(frame)):
        other = reloaded(fit(held[:160], y, target[:160]))
        assert_allclose(other.predict(held[160:]), model.predict(frame[160:]), atol=1e-6)


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.UnknownCategoryWarning")
def test_a_new_category_is_like_no_other_and_less_certain(rng):
    frame, target = mixed_table(rng)
    model = fit(frame[:60], target[:60])
    (west, spread), (polar, _), (_, known) = (
        model.predict(frame[60:].assign(site=name), return_std=True)
        for name in ("west", "polar", "north")
    )
    assert_array_equal(west, polar)
    assert (spread > known).all()


def test_dense_and_sparse_fingerprints_give_one_fit(rng):
    X = rng.random((150, 300)) < rng.beta(0.5, 8, 300)
    X[0] = False
    target = X @ rng.normal(size=300)
    y = np.where(np.arange(100) < 20, target[:100], np.nan)
    dense, packed = (fit(table[:100], y, target[:100]) for table in (X, sparse.csc_array(X)))
    assert_allclose(reloaded(packed).predict(sparse.csr_array(X[100:])), dense.predict(X[100:]))
    assert dense.score(X[100:], target[100:]) > fit(X[:100], y).score(X[100:], target[100:]) + 0.1


def test_a_sparse_table_too_large_to_be_dense(rng):
    columns = rng.integers(400, size=(300, 20)) * 2500
    X = sparse.csr_array(
        (np.ones(6000), (np.repeat(np.arange(300), 20), columns.ravel())), (300, 10**6)
    )
    target = np.sin(columns).sum(axis=1)
    model = fit(X, np.where(np.arange(300) < 20, target, np.nan), target)
    assert model.score(X, target) > 0.5


def hidden_cause(seed):
    """The score knows something that the features do not."""
    case = Smooth(seed, 300)
    cause = case.rng.normal(size=300)
    return case.X, case.target + cause, case.scores + cause


@pytest.mark.parametrize("read", [Ranking.from_scores, Ranking.from_estimates])
def test_a_new_rows_score_is_used_as_a_fitted_rows_was(read):
    X, target, scores = hidden_cause(0)
    y = np.where(np.arange(150) < 25, target[:150], np.nan)
    model, backwards = (
        fit(X[:150], y, read(scores[:150])),
        fit(X[:150], y, read(-scores, reverse=True)[:150]),
    )
    found, unscored = model.predict(X[150:], scores=scores[150:]), model.predict(X[150:])
    assert np.std(found - target[150:]) < 0.35 * np.std(unscored - target[150:])
    assert_allclose(
        reloaded(backwards).predict(X[150:], scores={"ranking": -scores[150:]}), found, atol=1e-6
    )
    assert_allclose(model.predict(X[150:], scores=np.full(150, np.nan)), unscored)
    low, high = model.predict_interval(X[150:], scores=scores[150:])
    assert 0.8 < np.mean((low < target[150:]) & (target[150:] < high)) < 0.98


def test_only_a_scores_rank_counts_and_an_estimate_extrapolates():
    X, target, scores = hidden_cause(0)
    y, far = np.where(np.arange(150) < 25, target[:150], np.nan), scores.max() + np.array([0.1, 3])
    plain, warped = (fit(X[:150], y, f(scores[:150])) for f in (np.positive, np.exp))
    assert_allclose(plain.predict(X, scores=scores), warped.predict(X, scores=np.exp(scores)))
    assert np.ptp(plain.predict(X[[0, 0]], scores=far)) == 0
    by_value = fit(X[:150], y, Ranking.from_estimates(scores[:150]))
    assert np.diff(by_value.predict(X[[0, 0]], scores=far)) == pytest.approx(2.9, rel=0.3)


def test_scores_from_some_of_the_sources():
    X, target, scores = hidden_cause(0)
    other = scores + 0.3 * np.random.default_rng(1).normal(size=300)
    y = np.where(np.arange(150) < 25, target[:150], np.nan)
    model = fit(X[:150], y, Ranking.combine(a=scores[:150], b=other[:150]))
    both, one, none = (
        np.std(model.predict(X[150:], scores=given) - target[150:])
        for given in ({"a": scores[150:], "b": other[150:]}, {"a": scores[150:]}, {})
    )
    assert max(both, one) < 0.4 * none


def test_ordered_grades_are_read_by_name():
    case, names = Smooth(0), ["low", "mid", "high"]
    grade = np.digitize(case.scores, [-0.5, 0.5])
    model = fit(None, case.y, pd.Series(pd.Categorical.from_codes(grade, names, ordered=True)))
    found = reloaded(model).predict(None, scores=["high", "low", "mid"])
    assert_array_equal(np.argsort(found), [1, 2, 0])


def test_the_deviation_is_that_of_a_new_measurement():
    ratios = []
    for case in (Smooth(seed, n_labels=40) for seed in range(5)):
        mean, std = fit(case.X, 100 * case.y, case.scores).predict(case.new, return_std=True)
        ratios.append((100 * case.function(case.new) + 10 * case.rng.normal(size=200) - mean) / std)
    assert np.std(ratios) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("ranking", "scores", "message"),
    [
        (lambda s: None, np.ones(3), "the fit had no ranking"),
        (lambda s: s, np.ones(4), "scores has 4 rows, but X has 3"),
        (lambda s: s, {"other": np.ones(3)}, "scores names 'other'"),
        (lambda s: Ranking.combine(a=s, b=s), np.ones(3), "sources 'a', 'b', so scores must map"),
        (lambda s: Ranking.from_ranks(-s), np.ones(3), "cannot place a new row"),
        (lambda s: Ranking.from_scores(s, group=np.arange(40) % 2), np.ones(3), "without groups"),
        (Ranking.from_estimates, [1, np.inf, 2], "scores has inf at row 1"),
    ],
)
def test_scores_that_cannot_be_used_are_refused(ranking, scores, message):
    case = Smooth(0, 40)
    with pytest.raises(ValueError, match=message):
        fit(case.X, case.y, ranking(case.scores)).predict(case.X[:3], scores=scores)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda members: {"component0.coef": members["component0.coef"][:-1]},
        lambda members: {"component0.steps": np.zeros(2)},
        lambda members: {"component0.basis.centres.flags.shape": np.array([2, 2])},
        lambda members: {"scaling.column": members["scaling.column"] + 1},
        lambda members: {"weights": np.full(4, 0.25)},
        lambda members: {"sources": json.dumps([[]])},
    ],
)
def test_a_file_whose_parts_do_not_fit_is_refused(spoil):
    case = Smooth(0, 40)
    fit(case.X, case.y, case.scores).save(file := io.BytesIO())
    members = dict(np.load(io.BytesIO(file.getvalue())))
    np.savez(file := io.BytesIO(), **members | spoil(members))
    with pytest.raises(ValueError, match="is damaged"):
        rankqp.load(io.BytesIO(file.getvalue()))


def test_an_infinite_score_is_only_the_last():
    case = Smooth(0, 60)
    infinite = np.where(case.scores == case.scores.min(), -np.inf, case.scores)
    found, expected = (
        fit(case.X, case.y, s).predict(case.X, scores=s) for s in (infinite, case.scores)
    )
    assert_allclose(found, expected)


@pytest.mark.parametrize("filled", [0.05, 0.4])
def test_the_units_of_mostly_empty_columns_do_not_matter(rng, filled):
    X = rng.random((100, 70)) * (rng.random((100, 70)) < filled)
    y = np.where(np.arange(100) < 20, X.sum(axis=1), np.nan)
    found, expected = (fit(Z, y, X.sum(axis=1)).predict(Z) for Z in (X * np.logspace(-3, 3, 70), X))
    assert_allclose(found, expected, atol=1e-4)
