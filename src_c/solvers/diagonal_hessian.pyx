"""A model for any number of columns: a diagonal, plus the labelled rows if they are few.

The loss is taken to curve equally along every pair, so a column's curvature is a multiple of its
variance. That multiple, and the model's scale, are fitted to the last step.
"""

import numpy as np

from libc.math cimport sqrt
from libc.string cimport memcpy

from rankqp._core.dense cimport dot
from rankqp._core.iterate cimport Iterate

cdef enum:
    FEWEST_SECANTS = 8
    MOST_SECANTS = 20

cdef double TOLERATED_RATIO = 3  # of fitted curvatures, before the model is factorised again


cdef class DiagonalHessian(InverseHessian):
    def __init__(self, Iterate iterate):
        # As many secants as cost about the same as the products with the design.
        cdef Py_ssize_t affordable = (iterate.design.n_stored + 30 * iterate.lists.n_entries)
        InverseHessian.__init__(
            self, iterate, min(max(affordable // (4 * iterate.k), FEWEST_SECANTS), MOST_SECANTS))
        self.ridge = iterate.ridge
        self.woodbury = Woodbury(iterate.design, self.ridge.woodbury.rows, self.ridge.roots)
        self.scratch, self.label_squares = np.zeros((2, self.k))
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.ridge.n_factored, self.ridge.n_residuals):
                iterate.design.add_moments(self.ridge.rows[i], self.ridge.roots[i] ** 2,
                                           &self.scratch[0], &self.label_squares[0])
        self.label_squares = levelled(np.asarray(self.label_squares), iterate.design.n_rows)
        self.variances = levelled(column_variances(iterate), iterate.design.n_rows)

    cdef void reset(self) noexcept nogil:
        self.forget()
        self.curvature = 0

    cdef int update(self) except -1 nogil:
        cdef double margin = self.iterate.loss.margin
        if self.curvature == 0:  # the logistic loss's, at its steepest
            self.set_curvature(
                0.25 * self.iterate.loss.weight / margin / (margin + self.iterate.loss.smoothing))
        return 0

    cdef int set_curvature(self, double curvature) except -1 nogil:
        cdef Py_ssize_t j
        self.curvature, self.scale = curvature, 1
        for j in range(self.k):
            self.woodbury.inverse_diagonal[j] = 1 / (
                self.ridge.alpha + self.label_squares[j] + curvature * self.variances[j])
        return self.woodbury.factorise()

    cdef int solve_model(self, double* x) except -1 nogil:
        cdef Py_ssize_t j
        self.woodbury.solve(x)
        for j in range(self.k):
            x[j] *= self.scale
        return 0

    cdef int observe(self, double length, const double* direction,
                     const double* earlier_gradient) except -1 nogil:
        if not InverseHessian.observe(self, length, direction, earlier_gradient):
            return False
        cdef Py_ssize_t j, k = self.k
        cdef const double* step = &self.steps[self.newest * k]
        cdef const double* change = &self.changes[self.newest * k]
        cdef double score, spread = 0, seen = self.curvatures[self.newest]
        cdef double of_ridge = self.ridge.alpha * dot(step, step, k)
        for j in range(self.ridge.n_factored):
            score = self.ridge.roots[j] * self.iterate.design.row_dot(self.ridge.rows[j], step)
            of_ridge += score * score
        for j in range(k):
            spread += self.variances[j] * step[j] * step[j]
            of_ridge += self.label_squares[j] * step[j] * step[j]
        # One step says little, so go half way to what it shows, and by a bounded factor.
        cdef double ratio = max((seen - of_ridge) / (spread * self.curvature), 0.01)
        if spread * self.curvature > 0 and not 1 / TOLERATED_RATIO < ratio < TOLERATED_RATIO:
            self.set_curvature(self.curvature * sqrt(ratio))
        memcpy(&self.scratch[0], change, k * sizeof(double))
        self.woodbury.solve(&self.scratch[0])
        self.scale = seen / dot(&self.scratch[0], change, k)
        return True


cdef column_variances(Iterate iterate):
    degrees = iterate.lists.degrees(iterate.design.n_rows)
    sums, squares = np.zeros((2, iterate.k))
    cdef double[::1] degree = degrees, first = sums, second = squares
    cdef Py_ssize_t row
    with nogil:
        for row in range(degree.shape[0]):
            if degree[row] > 0:
                iterate.design.add_moments(row, degree[row], &first[0], &second[0])
    return np.maximum(squares - sums * (sums / (degrees.sum() or 1)), 1e-14 * squares)


cdef levelled(diagonal, Py_ssize_t n_rows):
    """Rows curve at most n_rows directions. The others share the curvature alpha, and converge
    together unless they are scaled apart, so only the n_rows largest columns are told apart."""
    if len(diagonal) <= n_rows:
        return diagonal
    return np.maximum(diagonal, np.partition(diagonal, -n_rows)[len(diagonal) - n_rows])
