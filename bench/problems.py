"""The regression problem that the timings share: 50 labels, and p ranked rows."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from rankqp import Ranking
from rankqp.inputs.checks import Floats

N_LABELS = 50
TERMS = {"alpha": 0.01, "margin": 0.3}
TOTAL_WEIGHT = 30  # of all the pairs, so that sizes differ only in their detail
SHAPES = ["one list", "lists of ten", "loose pairs"]


def table(p: int, n_labels: int = N_LABELS) -> tuple[Floats, Floats, Floats]:
    """(X, y, scores), with the labelled rows first."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_labels + p, 5))
    target = np.tanh(X[:, 0] + X[:, 1]) + 0.4 * X[:, 2] * X[:, 3] + 0.2 * rng.normal(size=len(X))
    labelled = np.arange(len(X)) < n_labels
    return X, np.where(labelled, target, np.nan), np.where(labelled, np.nan, target)


def problem(p: int, n_centers: int = 50, shape: str = "one list") -> tuple[Floats, Floats, Ranking]:
    """(Phi, y, ranking). Each shape weighs about p in all."""
    X, y, scores = table(p)
    Phi = np.ones((len(X), n_centers + 1))
    Phi[:, 1:] = rbf_kernel(X, X[-n_centers:], gamma=0.1)
    if shape != "loose pairs":
        group = np.arange(len(X)) // 10 if shape == "lists of ten" else None
        return Phi, y, Ranking.from_scores(scores, group=group)
    rows = np.arange(N_LABELS, len(X))
    pairs = np.column_stack([rows, np.roll(rows, 1)])
    pairs = np.take_along_axis(pairs, np.argsort(-scores[pairs]), axis=1)
    return Phi, y, Ranking.from_pairs(pairs, len(X))
