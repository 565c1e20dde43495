"""The logistic pair term's Hessian, H = Σ h_ab (φ_a − φ_b)(φ_a − φ_b)ᵀ, without a loop over pairs.

H is the symmetric part of Σ_b φ_b (degree_b · φ_b − 2 Σ_a h_ab φ_a)ᵀ. Going down a list, each entry
adds h · φ_a to the *cells* of the entries below it, and reads its own cell. In a short list a cell
is one entry, and H is exact. In a long one it is the entries within half a margin, which share
the h of their mean score: H stays positive semidefinite, and is close enough for Newton's method.
"""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memset
from scipy.linalg.cython_blas cimport dgemm

from rankqp._core.cpu cimport vector_level
from rankqp._core.dense cimport add_scaled
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.pool cimport Pool


cdef extern from "curvature.h" nogil:
    void curve_towards(int level, int64_t n, double t, double cost, const double* centre,
                       const double* count, double* curve, double* degree)
    void spread_row(int level, int64_t n, const double* curve, const double* row, int64_t length,
                    double* sums)

cdef enum:
    REACH = 72  # cells: at least 36 margins, beyond which h is below e⁻³⁶
    BUFFER = 128  # rows per matrix product


cdef class Curvature:
    """A padded row is φ, then a 1 that sums the degree, then zeros to fill a vector."""

    def __init__(self, Design design, Lists lists):
        cdef Pool pool = Pool()
        self.design, self.lists, self.k = design, lists, design.k
        self.length = (self.k + 8) // 8 * 8
        self.cells = Cells(self.lists.longest, pool)
        self.centre = self.count = self.sums = pool.reals(0)
        self.curve = pool.reals(2 * REACH + 1)
        self.row, self.common = pool.reals(self.length), pool.reals(self.k)
        self.row[self.k] = 1
        cdef Py_ssize_t size = min(BUFFER, self.lists.n_entries) * self.k
        self.left, self.right = pool.reals(size), pool.reals(size)

    cdef int add_hessian(self, const double[::1] t, double scale, double* hessian) except -1 nogil:
        """Add H for h_ab = scale · c_ab · ℓ″(t_a − t_b). The matrix must be symmetric so far."""
        cdef Py_ssize_t i, j, a, start, stop, tier_start, tier_stop, cell, k = self.k
        cdef double degree
        cdef double* above
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            self.group(&t[start], stop - start)
            self.design.copy_row(self.lists.rows[(start + stop) // 2], &self.common[0])
            tier_start = start
            while tier_start < stop:
                tier_stop = self.lists.below[tier_start]
                for a in range(tier_start, tier_stop):
                    self.count[self.cells.of[a - start]] -= 1
                for a in range(tier_start, tier_stop):
                    cell = self.cells.of[a - start]
                    above = &self.sums[cell * self.length]
                    degree = above[k] + self.weigh(t[a], scale * self.lists.weight[a], cell)
                    self.fetch(a)
                    for j in range(k):
                        self.left[self.n_buffered * k + j] = self.row[j]
                        self.right[self.n_buffered * k + j] = degree * self.row[j] - 2 * above[j]
                    self.n_buffered += 1
                    if self.n_buffered == BUFFER:
                        self.flush(hessian)
                        check_interrupt(&self.work, <double>BUFFER * k * (k + 100))
                for a in range(tier_start, tier_stop if tier_stop < stop else tier_start):
                    if tier_stop - tier_start > 1:
                        self.weigh(t[a], scale * self.lists.weight[a], self.cells.of[a - start])
                        self.fetch(a)
                    spread_row(vector_level(), self.n_near, &self.curve[0], &self.row[0],
                               self.length, &self.sums[self.first_cell * self.length])
                tier_start = tier_stop
        self.flush(hessian)
        for i in range(k):
            for j in range(i):
                hessian[i * k + j] = 0.5 * (hessian[i * k + j] + hessian[j * k + i])
        return 0

    cdef int group(self, const double* t, Py_ssize_t n) except -1 nogil:
        """Put one list's entries in cells, and empty the cells' sums."""
        cdef Py_ssize_t i, size = n
        if n <= REACH:
            self.cells.size = n
            for i in range(n):
                self.cells.of[i] = i
        else:
            self.cells.assign(t, n, 0.5)
            size = self.cells.size
        if self.sums.shape[0] < size * self.length:
            with gil:
                self.centre, self.count = np.empty((2, size))
                self.sums = np.empty(size * self.length)
        memset(&self.centre[0], 0, size * sizeof(double))
        memset(&self.count[0], 0, size * sizeof(double))
        memset(&self.sums[0], 0, size * self.length * sizeof(double))
        for i in range(n):
            self.centre[self.cells.of[i]] += t[i]
            self.count[self.cells.of[i]] += 1
        for i in range(size):
            self.centre[i] /= self.count[i]
        return 0

    cdef double weigh(self, double t, double cost, Py_ssize_t cell) noexcept nogil:
        """Set `curve` to h for the cells near an upper entry; return its sum over their entries."""
        cdef double degree
        self.first_cell = max(0, cell - REACH)
        self.n_near = min(self.cells.size, cell + REACH + 1) - self.first_cell
        curve_towards(vector_level(), self.n_near, t, cost, &self.centre[self.first_cell],
                      &self.count[self.first_cell], &self.curve[0], &degree)
        return degree

    cdef int fetch(self, Py_ssize_t entry) except -1 nogil:
        """The entry's row less one common to its list, which lessens the cancellation in H."""
        self.design.copy_row(self.lists.rows[entry], &self.row[0])
        add_scaled(&self.row[0], -1, &self.common[0], self.k)
        return 0

    cdef void flush(self, double* hessian) noexcept nogil:
        cdef double one = 1
        dgemm("N", "T", &self.k, &self.k, &self.n_buffered, &one, &self.left[0], &self.k,
              &self.right[0], &self.k, &one, hessian, &self.k)
        self.n_buffered = 0
