"""The regression problem that the timings share: 50 labels, and p ranked rows."""

import numpy as np
from scipy import sparse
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


def fingerprints(n_rows: int, n_columns: int, per_row: int = 40) -> sparse.csr_array:
    """Ones at random places, about `per_row` of them in a row."""
    rng = np.random.default_rng(1)
    places = (
        rng.integers(size, size=n_rows * per_row, dtype=np.int32) for size in (n_rows, n_columns)
    )
    Phi = sparse.csr_array((np.ones(n_rows * per_row), tuple(places)), (n_rows, n_columns))
    Phi.data[:] = 1
    return Phi


def linear_target(Phi: Floats | sparse.csr_array) -> tuple[Floats, Floats]:
    """(y, scores): a noisy linear function of every row, and labels from it for the first few."""
    rng = np.random.default_rng(2)
    signal = Phi @ rng.normal(size=Phi.shape[1])
    scores = signal / signal.std() + 0.4 * rng.normal(size=len(signal))
    return np.where(np.arange(len(scores)) < N_LABELS, scores, np.nan), scores
