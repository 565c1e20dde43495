"""Solves with D + LᵀL, for a diagonal D and a few rows L of the design, by Woodbury's identity:

    (D + LᵀL)⁻¹ x = D⁻¹ (x − Lᵀv),     where (I + L D⁻¹ Lᵀ) v = L D⁻¹ x.
"""

import numpy as np

from rankqp._core.cholesky cimport cholesky_with_shift
from rankqp._core.dense cimport solve_lower, solve_transposed
from rankqp._core.interrupt cimport check_interrupt


cdef class Woodbury:
    """Fill `inverse_diagonal`, and then `factorise`. `weights` is v."""

    def __init__(self, Design design, const int64_t[::1] rows, const double[::1] roots):
        self.design, self.rows, self.roots, self.n_rows = design, rows, roots, rows.shape[0]
        self.inverse_diagonal, self.scratch = np.empty((2, design.k))
        self.cholesky = np.empty(max(1, rows.shape[0] ** 2))
        self.weights = np.empty(max(1, rows.shape[0]))

    cdef int factorise(self) except -1 nogil:
        cdef Py_ssize_t i, j, n = self.n_rows, k = self.design.k
        cdef double[::1] gram
        if n == 0:
            return 0
        with gil:
            gram = np.zeros(n * n)
        for i in range(n):
            self.design.copy_row(self.rows[i], &self.scratch[0])
            for j in range(k):
                self.scratch[j] *= self.roots[i] * self.inverse_diagonal[j]
            for j in range(i + 1):
                gram[i * n + j] = self.roots[j] * self.design.row_dot(self.rows[j],
                                                                      &self.scratch[0])
            check_interrupt(&self.work, k + <double>i * self.design.n_stored / self.design.n_rows)
        cholesky_with_shift(&gram[0], n, &self.cholesky[0])
        return 0

    cdef void solve_weights(self) noexcept nogil:
        """weights ← (I + L D⁻¹ Lᵀ)⁻¹ weights."""
        solve_lower(&self.cholesky[0], self.n_rows, self.n_rows, &self.weights[0])
        solve_transposed(&self.cholesky[0], self.n_rows, self.n_rows, &self.weights[0])

    cdef int subtract_rows(self, double* x) except -1 nogil:
        """Find v, and set x ← x − Lᵀv."""
        cdef Py_ssize_t i, j
        if self.n_rows == 0:
            return 0
        for j in range(self.design.k):
            self.scratch[j] = self.inverse_diagonal[j] * x[j]
        for i in range(self.n_rows):
            self.weights[i] = self.roots[i] * self.design.row_dot(self.rows[i], &self.scratch[0])
        self.solve_weights()
        for i in range(self.n_rows):
            self.design.add_row(self.rows[i], -self.roots[i] * self.weights[i], x)
        return 0

    cdef int solve(self, double* x) except -1 nogil:
        cdef Py_ssize_t j
        self.subtract_rows(x)
        for j in range(self.design.k):
            x[j] *= self.inverse_diagonal[j]
        return 0
