"""Three small pieces of linear algebra and log arithmetic."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from rankqp.inputs.checks import Floats


def log_sum(logs: ArrayLike) -> float:
    """log Σ exp(logs), over all axes."""
    top = np.max(logs)
    return float(top + np.log(np.exp(np.subtract(logs, top)).sum()))


def gram_root(gram: Floats) -> Floats:
    """R with RᵀR = gram. Its few rows can stand in for the many that were summed."""
    unit = np.sqrt(np.maximum(np.diag(gram), 1e-100))
    factor, pivots, rank, _ = lapack.dpstrf(gram / unit / unit[:, None])
    return np.triu(factor)[: max(rank, 1), np.argsort(pivots)] * unit


def ridge_path(gram: Floats, moment: Floats, noises: Floats) -> tuple[Floats, Floats]:
    """bᵀ(G + νI)⁻¹b and log det(I + G/ν) for each noise ν, with G = gram and b = moment.

    Tridiagonalising [[0, bᵀ], [b, G]] turns b into a multiple of the first axis, at a fraction of
    the cost of an eigendecomposition. Eliminating from the far end then gives both in O(size).
    """
    size = len(moment)
    bordered = np.zeros((size + 1, size + 1), order="F")
    bordered[1:, 0], bordered[1:, 1:] = moment, gram
    _, diagonal, beside, _, _ = lapack.dsytrd(bordered, lower=1, lwork=32 * (size + 1))
    if size == 1:
        pivots = diagonal[1:] + noises[:, None]
    else:
        pivots = np.array([lapack.dpttrf(diagonal[:0:-1] + v, beside[:0:-1])[0] for v in noises])
    return beside[0] ** 2 / pivots[:, -1], np.log(pivots / noises[:, None]).sum(axis=1)
