"""The labels' term in the coordinates of w, with no columns × columns matrix.

With L = SΦ_L and H = alpha·I + LᵀL, every v gives

    gᵀH⁻¹g ≤ ‖g − Lᵀv‖² / alpha + ‖v‖².

With few labels, a labels × labels factor finds the v that makes this an equality. With many, v is
zero. Both sides are then sums of squares, so an error in v loosens the bound but cannot break it.
"""

import numpy as np

from libc.string cimport memcpy, memset

from rankqp._core.dense cimport add_scaled, dot


cdef class ImplicitRidge(Ridge):
    def __init__(self, Design design, y, root_weight, Py_ssize_t most_factored):
        rows = np.flatnonzero(~np.isnan(y)).astype(np.int64, copy=False)
        self.design, self.k = design, design.k
        roots = np.ones(len(rows)) if root_weight is None else root_weight[rows]
        self.rows, self.n_residuals = rows, len(rows)
        self.labels, self.roots = roots * y[rows], roots
        self.largest_label = np.abs(self.labels).max(initial=0)
        self.n_factored = len(rows) if len(rows) <= most_factored else 0
        self.woodbury = Woodbury(design, rows[:self.n_factored], roots)
        self.remainder = np.empty(self.k)

    cdef int set_alpha(self, double alpha) except -1 nogil:
        self.alpha = alpha
        self.woodbury.inverse_diagonal[:] = 1 / alpha
        return self.woodbury.factorise()

    cdef int cold_start(self, double* coef) except -1 nogil:
        """w = Lᵀ (alpha·I + L Lᵀ)⁻¹ y with few labels, and otherwise 0."""
        cdef Py_ssize_t i
        memset(coef, 0, self.k * sizeof(double))
        if self.n_factored:
            memcpy(&self.woodbury.weights[0], &self.labels[0], self.n_factored * sizeof(double))
            self.woodbury.solve_weights()
        for i in range(self.n_factored):
            self.design.add_row(
                self.rows[i], self.roots[i] * self.woodbury.weights[i] / self.alpha, coef)
        return 0

    cdef double value(self, const double* coef, const double* row_scores,
                      double* residuals) except? -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.n_residuals):
            residuals[i] = self.roots[i] * row_scores[self.rows[i]] - self.labels[i]
        return 0.5 * (dot(residuals, residuals, self.n_residuals)
                      + self.alpha * dot(coef, coef, self.k))

    cdef int gradient(self, Design design, const double* coef, const double* residuals,
                      double* row_gradient, double* out) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.n_residuals):
            row_gradient[self.rows[i]] += self.roots[i] * residuals[i]
        design.transposed_times(row_gradient, out)
        add_scaled(out, self.alpha, coef, self.k)
        return 0

    cdef double excess(self, const double* gradient) except? -1 nogil:
        cdef double* remainder = &self.remainder[0]
        cdef double* v = &self.woodbury.weights[0]
        cdef double plain = dot(gradient, gradient, self.k) / self.alpha
        if self.n_factored == 0:
            return 0.5 * plain
        memcpy(remainder, gradient, self.k * sizeof(double))
        self.woodbury.subtract_rows(remainder)
        cdef double refined = (dot(remainder, remainder, self.k) / self.alpha
                               + dot(v, v, self.n_factored))
        return 0.5 * (refined if refined < plain else plain)

    cdef int to_step(self, double* direction) except -1 nogil:
        return 0

    cdef int to_coef_gradient(self, const double* gradient, double* out) except -1 nogil:
        memcpy(out, gradient, self.k * sizeof(double))
        return 0
