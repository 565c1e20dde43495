"""Seeded data for the tests."""

import numpy as np
from scipy.spatial.distance import cdist


def table(rng, n_labels=15, n_ranked=60, n_features=3, noise=0.1):
    """(X, y, scores): labelled rows first, then ranked rows."""
    X = rng.normal(size=(n_labels + n_ranked, n_features))
    target = truth(X) + noise * rng.normal(size=len(X))
    labelled = np.arange(len(X)) < n_labels
    return X, np.where(labelled, target, np.nan), np.where(labelled, np.nan, target)


def truth(X):
    return np.sin(1.5 * X[:, 0]) + 0.5 * X[:, -1]


def design(X, rng, n_centers=8, width=2.0):
    centers = rng.normal(size=(n_centers, X.shape[1]))
    return np.c_[np.ones(len(X)), np.exp(-cdist(X, centers, "sqeuclidean") / width**2)]


def problem(rng, n_ranked=60, n_centers=8):
    """(Phi, y, scores)."""
    X, y, scores = table(rng, n_ranked=n_ranked)
    return design(X, rng, n_centers), y, scores


class Smooth:
    """Three normal features, a little noise, labels on the first rows, and a good score for all."""

    def __init__(self, seed, n_rows=150, n_labels=25, score_noise=0.2):
        self.rng = np.random.default_rng(seed)
        self.X, self.new = np.split(self.rng.normal(size=(n_rows + 200, 3)), [n_rows])
        self.target = self.function(self.X) + 0.1 * self.rng.normal(size=n_rows)
        self.scores = self.target + score_noise * self.rng.normal(size=n_rows)
        self.rest = np.arange(n_rows) >= n_labels
        self.y = np.where(self.rest, np.nan, self.target)

    @staticmethod
    def function(X):
        return np.sin(X[:, 0]) + X[:, 1] / 2

    def error(self, model):
        """The root mean square, over the unlabelled rows."""
        return np.sqrt(np.mean((model.transduction_ - self.target)[self.rest] ** 2))

    def new_error(self, model):
        return np.sqrt(np.mean((model.predict(self.new) - self.function(self.new)) ** 2))

    def covered(self, model):
        low, high = model.transduction_interval()
        return ((low <= self.target) & (self.target <= high))[self.rest]


def linear(rng, n_rows=45, n_columns=70, n_labels=12):
    Phi = rng.normal(size=(n_rows, n_columns)) / n_columns**0.5
    scores = Phi @ rng.normal(size=n_columns) + 0.5 * rng.normal(size=n_rows)
    return Phi, np.where(np.arange(n_rows) < n_labels, rng.normal(scores), np.nan), scores
