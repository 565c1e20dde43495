"""Qu, Dai and Hu's experiments: how data is drawn, and how each model is tuned on it."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from sklearn.dummy import DummyRegressor
from sklearn.preprocessing import minmax_scale

from rankqp import RankPriorRegressor, RBFRankRegressorCV
from rankqp.inputs.checks import Floats

N_CENTERS = (4, 6, 8, 10, 14, 20)


class Trial(NamedTuple):
    X: Floats  # labelled rows, then ranked rows
    target: Floats  # the ranked rows' targets are seen only through their order
    n_train: int
    X_test: Floats
    y_test: Floats


def sinc(rng: Generator, n_train: int = 20, p: int = 10, noise: float = 0.2) -> Trial:
    x, x_test = rng.uniform(-10, 10, n_train + p), np.linspace(-10, 10, 200)
    target = np.sinc(x / np.pi) + noise * rng.normal(size=len(x))
    return Trial(x[:, None], target, n_train, x_test[:, None], np.sinc(x_test / np.pi))


def split(X: Floats, y: Floats, rng: Generator, n_train: int, p: int) -> Trial:
    """Every column is scaled to [0, 1], and the rows that are left are the test set."""
    X, y = minmax_scale(X), minmax_scale(y)
    seen, test = np.split(rng.permutation(len(y)), [n_train + p])
    return Trial(X[seen], y[seen], n_train, X[test], y[test])


def fit(model: str, trial: Trial) -> Any:
    """A model's name is the paper's, then a weighting, "defaults" or "labels alone"."""
    labels = trial.target[: trial.n_train]
    labelled = np.arange(len(trial.X)) < trial.n_train
    y, scores = (np.where(rows, trial.target, np.nan) for rows in (labelled, ~labelled))
    name, _, variant = model.partition(", ")
    if name == "Mean":
        return DummyRegressor().fit(trial.X[labelled], labels)
    if name == "RankPriorRegressor":
        return RankPriorRegressor().fit(trial.X, y, None if variant else scores)
    options: dict[str, Any] = {"loss": {"RBF-CR": "hard", "RBF-LR": "logistic"}.get(name, "hinge")}
    if variant != "defaults":
        # C is to bring differences of f into [−1, 1], so the margin 1/C is the labels' range.
        margin = np.ptp(labels) if name == "RBF-HR" else 1.0
        options |= {"n_centers": N_CENTERS, "scale": False, "margins": margin}
        options["weighting"] = variant or "ndcg"
    if name == "RBF":
        return RBFRankRegressorCV(rank_weights=0, **options).fit(trial.X, y)
    return RBFRankRegressorCV(**options).fit(trial.X, y, scores)


def _test_errors(models: Sequence[str], trial: Trial) -> list[float]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # advice to users, such as on a flat fit
        predicted = [fit(model, trial).predict(trial.X_test) for model in models]
    return np.mean((np.array(predicted) - trial.y_test) ** 2, axis=1).tolist()


def errors(models: Sequence[str], draw: Callable[[Generator], Trial], seeds: range) -> Floats:
    """[trial, model] → mean squared test error. All models see the same draws."""
    trials = (draw(np.random.default_rng(seed)) for seed in seeds)
    return np.array(Parallel(-1)(delayed(_test_errors)(models, trial) for trial in trials))
