"""The optimal w lies in the span of Φ's rows, so a wide Φ can be traded for a square one.

With Q an orthonormal basis of that span, w = Qv, ‖w‖ = ‖v‖, and the reduced matrix is ΦQ.
"""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from rankqp.inputs.checks import Floats


class GramBasis:
    """For a sparse Φ, whose Q would be dense: Q = Φ_Pᵀ L⁻ᵀ, from a pivoted Cholesky factor L of
    ΦΦᵀ and its pivot rows P."""

    def __init__(self, Phi: Any) -> None:
        gram = (Phi @ Phi.T).toarray()
        lengths = np.sqrt(gram.diagonal())
        lengths[lengths == 0] = 1
        # With rows of unit length, a short row is not mistaken for a dependent one.
        gram /= np.outer(lengths, lengths)
        factor, pivots, rank, _ = dpstrf(gram.T, lower=True, overwrite_a=True)
        pivots -= 1
        factor = np.tril(factor[:, :rank]) * lengths[pivots, None]
        self.reduced = np.zeros((len(gram), max(rank, 1)))
        self.reduced[pivots, :rank] = factor
        self._rank, self._rows, self._triangle = rank, Phi[pivots[:rank]], factor[:rank]

    def lifted(self, reduced_coef: Floats) -> Floats:
        """Qv."""
        if not self._rank:
            return np.zeros(self._rows.shape[1])
        return self._rows.T @ solve_triangular(self._triangle, reduced_coef, trans="T", lower=True)

    def lowered(self, coef: Floats) -> Floats:
        """Qᵀw."""
        if not self._rank:
            return np.zeros(1)
        return solve_triangular(self._triangle, self._rows @ coef, lower=True)
