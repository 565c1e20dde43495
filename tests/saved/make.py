"""Writes the files of the current format version, with their outputs. It replaces none.

A file is named <kind>-<case>-v<version>, or <kind>-v<version> for an estimator's plain case.
"""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import records
from records import Call
from scipy import sparse

import rankqp
from rankqp import Ranking, RankPriorRegressor

N_FITTED, N_NEW, N_LABELS = 30, 6, 14
N_ROWS = N_FITTED + N_NEW
OLD, NEW = slice(N_FITTED), slice(N_FITTED, None)
LEVEL = 20  # keeps the means from zero, so that they can be compared by relative error


def calls(X, *scores):
    """Each way to predict X, with each of the scores."""
    return [
        Call(method, X, options | ({} if given is None else {"scores": given}))
        for given in scores
        for method, options in (
            ("predict", {}),
            ("predict", {"return_std": True}),
            ("predict_interval", {"coverage": 0.8}),
        )
    ]


def fit(X, target, ranking=None, **options):
    y = np.where(np.arange(N_FITTED) < N_LABELS, LEVEL + target[OLD], np.nan)
    return RankPriorRegressor().fit(None if X is None else X[OLD], y, ranking, **options)


def noisy(rng, values, deviation=0.2):
    return (values + deviation * rng.normal(size=N_ROWS)).round(2)


def smooth(rng):
    """Features, and a target that they explain only in part."""
    X = rng.normal(size=(N_ROWS, 2)).round(2)
    return X, noisy(rng, X[:, 0] + np.sin(2 * X[:, 1]), 0.5)


def awkward(scores):
    """The new rows' scores: also none, one that was fitted, and one past each end."""
    return np.r_[np.nan, scores[0], scores.min() - 2, scores.max() + 2, scores[NEW][4:]]


def plain():
    rng = np.random.default_rng(0)
    X, new = (pd.DataFrame(rng.normal(size=(n, 2)).round(2), columns=["a", "b"]) for n in (14, 5))
    target = np.exp(X["a"]) + X["b"]
    y, means = target.where(X.index < 6), [Call("predict", new, {})]
    yield rankqp.RBFRankRegressor(n_centers=4).fit(X, y, target), means
    yield rankqp.NeuralRanker(n_hidden=3).fit(X, target), means
    yield RankPriorRegressor().fit(X, y, Ranking.from_estimates(X["a"])), calls(new, None)


def estimates(rng):
    X, target = smooth(rng)
    target = np.exp(target / 2)
    given = noisy(rng, LEVEL + target, 0.1)
    model = fit(X, target, Ranking.from_estimates(given[OLD]))
    return model, calls(X[NEW] * [1, 4], None, awkward(given))


def scores(rng):
    X, target = smooth(rng)
    given = noisy(rng, target).round(1)  # with ties
    return fit(X, target, given[OLD]), calls(X[NEW], None, awkward(given))


def reversed_scores(rng):
    X, target = smooth(rng)
    given = noisy(rng, -target)
    model = fit(X, target, Ranking.from_scores(given[OLD], reverse=True))
    return model, calls(X[NEW], None, {"ranking": awkward(given)})


def grades(rng):
    X, target = smooth(rng)
    codes = np.digitize(target[OLD], [-0.6, 0.6])
    given = pd.Series(pd.Categorical.from_codes(codes, ["low", "mid", "high"], ordered=True))
    return fit(X, target, given), calls(X[NEW], None, ["high", "low", None, "mid", "low", "high"])


def table(rng):
    """Categories, flags and dates, with gaps, and a column that is constant at fit."""
    size, days, hours = noisy(rng, 0, 1), rng.integers(700, size=N_ROWS), rng.random(N_ROWS)
    site, (flag, passed) = rng.integers(4, size=N_ROWS), rng.random((2, N_ROWS)) < 0.5
    row = np.arange(N_ROWS)
    X = pd.DataFrame(
        {
            "size": np.where(row % 5 == 0, np.nan, size),
            "site": np.where(row == N_FITTED, "west", np.array(["n", "s", "e", None])[site]),
            "same": np.where(row < N_FITTED, 7, 8),
            "flag": flag,
            "passed": np.where(row % 8 == 0, np.nan, passed),
            "made": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D").where(row % 11 != 0),
            "hours": np.where(row == N_FITTED + 1, np.nan, hours.round(2)),  # a gap that is new
        }
    )
    target = size + np.array([0, 2, -1, 1])[site] + flag + passed + days / 300 + hours
    given = noisy(rng, target)
    return fit(X, target, given[OLD]), calls(X[NEW], None, given[NEW])


def bits(rng):
    """A number beside a fingerprint, of which the last three bits are constant at fit."""
    X = (rng.random((N_ROWS, 90)) < 0.2).astype(np.int64)
    X[OLD, -3:], X[NEW, -3:], X[-1] = [0, 0, 1], [1, 0, 0], 0
    X[:, 0] = rng.integers(1, 9, N_ROWS)
    target = X[:, 0] / 3 + X[:, 1:12].sum(axis=1)
    given = noisy(rng, target)
    return fit(X, target, given[OLD]), calls(X[NEW], None, given[NEW])


def counts(rng):
    """A sparse table whose columns are mostly zeros, but not bits. Some rows are empty."""
    X = rng.integers(1, 6, (N_ROWS, 150)) * (rng.random((N_ROWS, 150)) < 0.04) * np.r_[1:151] / 4
    X[[3, -1]] = 0
    X, target = sparse.csr_array(X), X.sum(axis=1) / 100
    given = noisy(rng, target)
    return fit(X, target, given[OLD]), calls(X[NEW], None, given[NEW])


def pool(rng):
    """Noisy sources, so that their pool beats each. One is backwards, and one has only ranks."""
    X, target = smooth(rng)
    a, b, c, d = (noisy(rng, sign * target, 0.7) for sign in (1, 1, -1, 1))
    b[::4] = np.nan
    ranking = Ranking.combine(
        a=Ranking.from_estimates(LEVEL + a[OLD]), b=b[OLD], c=c[OLD], d=Ranking.from_ranks(-d[OLD])
    )
    every = {"a": LEVEL + awkward(a), "b": b[NEW], "c": c[NEW]}
    return fit(X, target, ranking), calls(X[NEW], None, every, {"b": b[NEW]}, {"c": c[NEW]})


def bounds(rng):
    X, target = smooth(rng)
    low, high = np.quantile(target[:N_LABELS], [0.15, 0.8])
    sides = np.select([target < low, target > high], ["<", ">"], "=")[OLD]
    sides[N_LABELS:] = "="
    given = noisy(rng, target)
    model = fit(X, target.clip(low, high), given[OLD], relation=sides)
    return model, calls(X[NEW], None, given[NEW])


def errors(rng):
    """Known errors, and a floor."""
    X, target = smooth(rng)
    given, error = noisy(rng, target), np.resize([0.3, 0.05, np.nan], N_FITTED)
    y = np.where(np.arange(N_FITTED) < N_LABELS, LEVEL + target[OLD].clip(-0.5), np.nan)
    model = RankPriorRegressor(limits=(LEVEL - 0.5, None)).fit(X[OLD], y, given[OLD], error=error)
    return model, calls(X[NEW], None, given[NEW])


def equal_labels(rng):
    X, target = smooth(rng)
    return fit(X, np.ones(N_ROWS), target[OLD]), calls(X[NEW], None, target[NEW])


def labels_alone(rng):
    X, target = smooth(rng)
    return fit(X, target), calls(X[NEW], None)


def no_features(rng):
    _, target = smooth(rng)
    given = noisy(rng, target)
    return fit(None, target, given[OLD]), calls(None, awkward(given))


CASES = (
    estimates, scores, reversed_scores, grades, table, bits, counts, pool, bounds, errors,
    equal_labels, labels_alone, no_features,
)  # fmt: skip


def write(model, made_calls, *case):
    model.save(file := io.BytesIO(), metadata={"unit": "µM"})
    with np.load(io.BytesIO(file.getvalue())) as members:
        stem = "-".join([str(members["kind"]), *case, f"v{members['rankqp_format']}"])
    path = Path(__file__).with_name(f"{stem}.npz")
    if not path.exists():
        records.write(path.with_suffix(".json"), made_calls, model)
        path.write_bytes(file.getvalue())
        print(f"wrote {path.name}")


if __name__ == "__main__":
    for each in plain():
        write(*each)
    for case in CASES:
        write(*case(np.random.default_rng(0)), case.__name__)
