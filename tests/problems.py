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
