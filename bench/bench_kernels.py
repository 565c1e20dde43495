"""The losses, the metrics and prediction, against the usual ways to compute them."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import kendalltau
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import ndcg_score

import rankqp
from bench.problems import table


@pytest.mark.parametrize("name", ["rankqp", "NumPy"])
@pytest.mark.parametrize("p", [100, 2000])
def test_logistic_loss(race, name, p):
    X, _, scores = table(p, n_labels=0)
    f, ranking = X[:, 0].copy(), rankqp.Ranking.from_scores(scores)
    upper, lower, c = ranking.pairs()

    def pair_by_pair():
        lag = f[lower] - f[upper]
        pull = c * expit(lag)
        return c @ np.logaddexp(0, lag), np.bincount(lower, pull, p) - np.bincount(upper, pull, p)

    calls = {
        "rankqp": lambda: rankqp.pairwise_loss(f, ranking, loss="logistic"),
        "NumPy": pair_by_pair,
    }
    value, _ = race(f"logistic loss and gradient, {p:,} ranked", name, calls[name])
    assert value == pytest.approx(pair_by_pair()[0], rel=1e-11)


@pytest.mark.parametrize("ours", [True, False])
@pytest.mark.parametrize("metric", ["ndcg", "ranking_error"])
def test_metrics(race, metric, ours):
    X, _, scores = table(10**6, n_labels=0)
    y, f = scores - scores.min(), X[:, 0].copy()
    peer_name, peer = {
        "ndcg": ("scikit-learn", lambda: ndcg_score([y], [f])),
        "ranking_error": ("SciPy's Kendall tau", lambda: (1 - kendalltau(y, f)[0]) / 2),
    }[metric]
    name, call = (
        ("rankqp", lambda: getattr(rankqp.metrics, metric)(y, f)) if ours else (peer_name, peer)
    )
    assert race(f"{metric}, a million items", name, call) == pytest.approx(peer(), rel=1e-9)


@pytest.mark.parametrize("name", ["rankqp", "KernelRidge"])
@pytest.mark.parametrize("n_rows", [1, 200_000])
def test_predict(race, tmp_path, name, n_rows):
    X, y, _ = table(0, n_labels=100)
    rankqp.RBFRankRegressor(n_centers=100).fit(X, y).save(tmp_path / "model")
    peer = KernelRidge(kernel="rbf").fit(X, y)
    model, new = rankqp.load(tmp_path / "model") if name == "rankqp" else peer, table(n_rows, 0)[0]
    group = f"predict, 100 centres, {'one row' if n_rows == 1 else f'{n_rows:,} rows'}"
    assert np.isfinite(race(group, name, lambda: model.predict(new))).all()


@pytest.mark.parametrize("spread", [1, 10, 1000, 10**6])
def test_logistic_loss_on_spread_scores(race, spread):
    X, _, scores = table(100_000, n_labels=0)
    f, ranking = spread * X[:, 0], rankqp.Ranking.from_scores(scores)
    name = "rankqp" if spread == 1 else f"scores times {spread:,}"
    value, _ = race(
        "logistic loss and gradient, 100,000 ranked",
        name,
        lambda: rankqp.pairwise_loss(f, ranking, loss="logistic"),
        rounds=5,
    )
    assert np.isfinite(value)
