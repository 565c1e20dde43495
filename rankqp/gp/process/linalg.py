"""Matrix algebra through SciPy's BLAS alone.

NumPy's wheel brings a second copy, whose idle threads spin. A fit that alternated between the two
would be several times slower, so large products here never use `@`.
"""

import numpy as np
from scipy.linalg import blas, lapack

from rankqp.inputs.checks import Floats


def dot(a: Floats, b: Floats) -> Floats:
    """a @ b, for a matrix and a matrix or a vector. Neither order of storage is copied."""
    if b.ndim == 1:
        return np.einsum("ij,j", a, b)
    if not (a.size and b.size):
        return np.zeros((len(a), b.shape[1]))
    (left, flip_left), (right, flip_right) = (
        (each.T, 0) if each.flags.c_contiguous else (each, 1) for each in (b, a)
    )
    return blas.dgemm(1.0, left, right, trans_a=flip_left, trans_b=flip_right).T


def inner(a: Floats, b: Floats) -> float:
    return float(np.einsum("i,i", a.ravel(), b.ravel()))


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def cholesky(matrix: Floats) -> Floats:
    """The lower factor. It overwrites the matrix, whose diagonal first grows by its rounding."""
    matrix.flat[:: len(matrix) + 1] *= 1 + 1e-14 * len(matrix)
    return lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)[0]


def inverse_root(lower: Floats) -> Floats:
    """F with F Fᵀ = (L Lᵀ)⁻¹."""
    return lapack.dtrtri(lower, lower=1)[0].T if len(lower) else lower
