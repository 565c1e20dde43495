"""A Gaussian process as finite features at some centres (Williams and Seeger, 2001)."""

import numpy as np
from scipy.linalg import lapack

from rankqp.inputs.checks import Floats


def whitening(gram: Floats, redundant: float = 1e-8) -> Floats:
    """W such that k(x, centres) @ W, with standard normal weights, is the process.

    A centre is dropped if the others explain all but the `redundant` share of its variance.
    """
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=redundant * gram.diagonal().max())
    result = np.zeros((len(gram), rank))
    if rank:
        result[pivots[:rank] - 1] = lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
    return result


def weight_covariance(weighted_features: Floats) -> Floats:
    """The weights' posterior covariance, given features divided by their noise's deviation."""
    gram = weighted_features.T @ weighted_features
    return np.asarray(np.linalg.inv(gram + np.eye(len(gram))), float)


def reduction(whitened: Floats, covariance: Floats) -> Floats:
    """R such that the posterior covariance is k(a, b) − k(a, centres) R k(centres, b)."""
    return whitened @ (np.eye(len(covariance)) - covariance) @ whitened.T
