"""Gaussian basis functions φ_c(x) = exp(−‖z − c‖² / width_c²), with z = (x − shift) · factor."""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.team cimport Task, Team, count_parts, for_each, part_start


cdef extern from "gaussian.h" nogil:
    enum: GROUP
    enum: LANES
    void exponents(int level, const double* x, int64_t n_features, int64_t n_groups,
                   const double* centres, const double* gamma, double* out)
    void exponentiate(int level, double* values, int64_t n)
    void exponential_sum(int level, const double* values, const double* weight, int64_t n,
                         double* total)

cdef enum:
    BLOCK = 1024  # values of Φ that are made at a time, and stay in the nearest cache


cdef class Gaussians:
    """Centres packed for the vector kernel. Read-only once made, so threads can share it."""

    cdef const double[::1] centres  # [group][feature][GROUP]
    cdef const double[::1] gamma, shift, factor
    cdef Py_ssize_t n_centres, n_features, n_groups, block_rows

    def __init__(self, centres, widths, shift=0.0, factor=1.0):
        self.n_centres, self.n_features = centres.shape
        if not (self.n_centres and self.n_features):
            raise ValueError(f"the centres are empty: their shape is {centres.shape}")
        self.n_groups = (self.n_centres + GROUP - 1) // GROUP
        self.block_rows = max(1, BLOCK // self.n_centres)
        padded = np.zeros((self.n_groups * GROUP, self.n_features))
        packed, gamma = aligned_zeros(padded.size), aligned_zeros(len(padded))
        gamma += 1  # 0 would make NaN of a distance that overflows
        padded[:self.n_centres], gamma[:self.n_centres] = centres, 1 / np.square(widths)
        packed[:] = padded.reshape(self.n_groups, GROUP, -1).transpose(0, 2, 1).ravel()
        self.centres, self.gamma = packed, gamma
        self.shift = np.full(self.n_features, shift, float)
        self.factor = np.full(self.n_features, factor, float)

    def design(self, const double[:, :] X, Team team=None):
        """Φ: a column of ones, then one for each centre."""
        result = np.empty((X.shape[0], self.n_centres + 1))
        Rows(self, X, result.reshape(-1), self.n_centres + 1).run(team, design_rows)
        return result

    def predict(self, const double[:, :] X, const double[::1] coef, double intercept=0,
                Team team=None):
        """intercept + Σ coef_c · φ_c, a block of rows at a time, without holding Φ."""
        if coef.shape[0] != self.n_centres:
            raise ValueError(f"{coef.shape[0]} coefficients do not fit {self.n_centres} centres")
        result = np.empty(X.shape[0])
        cdef Rows rows = Rows(self, X, result, whole_vectors(self.n_centres))
        rows.coef, rows.intercept = coef, intercept
        rows.run(team, predict_rows)
        return result

    cdef Py_ssize_t fill(self, const double[:, :] X, Py_ssize_t first, Py_ssize_t stop,
                         double[::1] scratch, Py_ssize_t start, Py_ssize_t width,
                         double* work) except -1 nogil:
        """Write the exponents of a block of rows from scratch[start] on, and say how many rows.

        Each row overwrites what the one before wrote beyond its width, for padded centres.
        """
        cdef Py_ssize_t row, j, n_rows = min(self.block_rows, stop - first)
        cdef double* z = &scratch[scratch.shape[0] - self.n_features]
        for row in range(n_rows):
            for j in range(self.n_features):
                z[j] = (X[first + row, j] - self.shift[j]) * self.factor[j]
            exponents(vector_level(), z, self.n_features, self.n_groups, &self.centres[0],
                      &self.gamma[0], &scratch[start + row * width])
        check_interrupt(work, n_rows * self.n_groups * (self.n_features + 10.0))
        return n_rows


cdef class Rows:
    """One call's rows, which threads share in parts."""

    cdef Gaussians gaussians
    cdef const double[:, :] X
    cdef double[::1] out
    cdef Py_ssize_t width, n_parts
    cdef const double[::1] coef
    cdef double intercept

    def __init__(self, Gaussians gaussians, const double[:, :] X, double[::1] out,
                 Py_ssize_t width):
        if X.shape[1] != gaussians.n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but the centres have {gaussians.n_features}")
        self.gaussians, self.X, self.out, self.width = gaussians, X, out, width
        self.n_parts = count_parts(X.shape[0] * width * (1 + X.shape[1] / 8.0))

    cdef int run(self, Team team, Task task) except -1:
        if self.n_parts == 1:
            return task(<void*>self, 0, NULL)
        with nogil:
            return for_each(team, task, <void*>self, self.n_parts)

    cdef scratch(self):
        """Room for a block of rows, a spare one, padding, and one scaled row of X."""
        return aligned_zeros((min(self.gaussians.block_rows, self.X.shape[0]) + 1) * self.width
                             + GROUP + self.X.shape[1])


cdef int design_rows(void* context, Py_ssize_t part, double* total) except -1 with gil:
    cdef Rows rows = <Rows>context
    cdef Py_ssize_t row, n, width = rows.width
    cdef Py_ssize_t first = part_start(rows.X.shape[0], part, rows.n_parts)
    cdef Py_ssize_t stop = part_start(rows.X.shape[0], part + 1, rows.n_parts)
    cdef double[::1] scratch = rows.scratch()
    cdef double work = 0
    with nogil:
        while first < stop:
            n = rows.gaussians.fill(rows.X, first, stop, scratch, 1, width, &work)
            for row in range(n):
                scratch[row * width] = 0
            exponentiate(vector_level(), &scratch[0], whole_vectors(n * width))
            memcpy(&rows.out[first * width], &scratch[0], n * width * sizeof(double))
            first += n
    return 0


cdef int predict_rows(void* context, Py_ssize_t part, double* total) except -1 with gil:
    cdef Rows rows = <Rows>context
    cdef Py_ssize_t row, n, width = rows.width
    cdef Py_ssize_t first = part_start(rows.X.shape[0], part, rows.n_parts)
    cdef Py_ssize_t stop = part_start(rows.X.shape[0], part + 1, rows.n_parts)
    cdef double[::1] scratch = rows.scratch()  # its first row is the coefficients, and zeros
    cdef double work = 0
    memcpy(&scratch[0], &rows.coef[0], rows.coef.shape[0] * sizeof(double))
    with nogil:
        while first < stop:
            n = rows.gaussians.fill(rows.X, first, stop, scratch, width, width, &work)
            for row in range(first, first + n):
                exponential_sum(vector_level(), &scratch[(1 + row - first) * width], &scratch[0],
                                width, &rows.out[row])
                rows.out[row] += rows.intercept
            first += n
    return 0


cdef inline Py_ssize_t whole_vectors(Py_ssize_t n) noexcept nogil:
    return (n + LANES - 1) // LANES * LANES


cdef aligned_zeros(Py_ssize_t n):
    """They start a cache line. A vector that straddles two lines takes two loads."""
    zeros = np.zeros(n + LANES)
    cdef double[::1] view = zeros
    cdef Py_ssize_t skipped = -(<size_t>&view[0] // sizeof(double)) % LANES
    return zeros[skipped:skipped + n]
