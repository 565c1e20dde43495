"""The logistic loss between the blocks of a long list, whose scores span a few margins.

The score axis, in margins, is cut into panels of width 4. Between two panels, ℓ(t_a − t_b) is a
double Chebyshev series, good to 1e-13 with 24 terms because ℓ is analytic within π of the real
line. So the entries already passed can be summed into 24 *moments* per panel, and each block
turns those into one series per panel that it touches.

Climbing the list gives each entry's share as the upper one. Descending with the scores negated is
the same computation, and gives its share as the lower one.
"""

from functools import cache

import numpy as np

from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.pool cimport Pool


cdef extern from "chebyshev.h" nogil:
    enum: TERMS
    void chebyshev_basis(int level, int64_t n, const double* x, double* basis)
    void add_moments(int level, int64_t n, const double* basis, const int64_t* panel,
                     const double* weight, double* moments)
    void translate(int level, const double* table, const double* moments, double* series)
    void sum_series(int level, int64_t n, const double* basis, const int64_t* slot,
                    const double* series, double* out)

cdef enum:
    WIDTH = 4
    MAX_PANELS = 8  # each pair of them costs a block some time
    REACH = MAX_PANELS - 1
    CHUNK = 256  # entries

cdef enum:
    LOSS, SLOPE, CURVATURE


@cache
def coefficient_tables():
    """[function, panels apart + REACH, source term, target term], by interpolation."""
    angles = np.pi * (np.arange(TERMS) + 0.5) / TERMS
    to_series = np.cos(np.outer(np.arange(TERMS), angles)) * 2 / TERMS
    to_series[0] /= 2
    x = np.cos(angles)
    lead = WIDTH * (np.arange(-REACH, REACH + 1)[:, None, None] + 0.5 * (x - x[:, None]))
    samples = [np.logaddexp(0, -lead), 1 / (1 + np.exp(lead)), 0.25 / np.cosh(lead / 2) ** 2]
    return to_series @ np.array(samples) @ to_series.T


cdef class Panels:
    def __init__(self, Lists lists, Pool pool):
        self.lists, self.tables = lists, coefficient_tables()
        self.moments, self.series = pool.reals(MAX_PANELS * TERMS), pool.reals(MAX_PANELS * TERMS)
        self.x, self.sums, self.ones = pool.reals(CHUNK), pool.reals(CHUNK), pool.reals(CHUNK)
        self.ones[:] = 1
        self.basis, self.panel = pool.reals(CHUNK * TERMS), pool.indices(CHUNK)

    cdef bint cover(self, const double* t, Py_ssize_t n) noexcept nogil:
        """Lay the panels over one list's scores. False if they span too many."""
        cdef Py_ssize_t i
        cdef double lowest = t[0], highest = t[0]
        for i in range(n):
            lowest, highest = min(lowest, t[i]), max(highest, t[i])
        self.origin = lowest
        if not highest - lowest < WIDTH * MAX_PANELS:
            return False
        self.n_panels = <Py_ssize_t>((highest - lowest) / WIDTH) + 1
        return True

    cdef double sweep(self, const int64_t* blocks, Py_ssize_t n_blocks, const double* t,
                      bint upward, double* gradient, double* curvature) except? -1 nogil:
        """Add each entry's share from other blocks. The upward pass also returns their loss."""
        cdef Py_ssize_t step, block, start, stop, chunk, n_chunks, first, n, i
        cdef const double* weight = &self.lists.weight[0]
        cdef const double* own
        cdef double loss = 0
        self.sign = 1 if upward else -1
        memset(&self.moments[0], 0, self.n_panels * TERMS * sizeof(double))
        for step in range(n_blocks):
            block = n_blocks - 1 - step if upward else step
            start, stop = blocks[block], blocks[block + 1]
            n_chunks = (stop - start + CHUNK - 1) // CHUNK
            for chunk in range(n_chunks):
                first = start + chunk * CHUNK
                n = min(CHUNK, stop - first)
                own = &self.ones[0]
                if upward:
                    own = weight + first
                self.load(t + first, n)
                if upward:
                    self.expand(LOSS, n)
                    for i in range(n):
                        loss += own[i] * self.sums[i]
                self.expand(SLOPE, n)
                for i in range(n):
                    gradient[first + i] += -own[i] * self.sums[i] if upward else self.sums[i]
                if curvature:
                    self.expand(CURVATURE, n)
                    for i in range(n):
                        curvature[first + i] += own[i] * self.sums[i]
                check_interrupt(&self.work, 200.0 * n)
            for chunk in range(n_chunks):
                first = start + chunk * CHUNK
                n = min(CHUNK, stop - first)
                if n_chunks > 1:
                    self.load(t + first, n)
                add_moments(vector_level(), n, &self.basis[0], &self.panel[0],
                            <const double*>&self.ones[0] if upward else weight + first,
                            &self.moments[0])
        return loss

    cdef void load(self, const double* t, Py_ssize_t n) noexcept nogil:
        """Find a chunk's panels, and its Chebyshev polynomials within them."""
        cdef Py_ssize_t i, panel
        cdef double place
        self.touched = 0
        for i in range(n):
            place = (t[i] - self.origin) / WIDTH
            panel = <Py_ssize_t>place
            self.x[i] = self.sign * (2 * (place - panel) - 1)
            self.panel[i] = panel = panel if self.sign > 0 else self.n_panels - 1 - panel
            self.touched |= 1 << panel
        chebyshev_basis(vector_level(), n, &self.x[0], &self.basis[0])

    cdef void expand(self, int function, Py_ssize_t n) noexcept nogil:
        """sums[i] = Σ weight · function(t_i − t), over the entries already passed."""
        cdef Py_ssize_t target, source
        cdef int level = vector_level()
        memset(&self.series[0], 0, self.n_panels * TERMS * sizeof(double))
        for target in range(self.n_panels):
            for source in range(self.n_panels if self.touched >> target & 1 else 0):
                if self.moments[source * TERMS] > 0:
                    translate(level, &self.tables[function, target - source + REACH, 0, 0],
                              &self.moments[source * TERMS], &self.series[target * TERMS])
        sum_series(level, n, &self.basis[0], &self.panel[0], &self.series[0], &self.sums[0])
