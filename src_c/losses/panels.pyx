"""The logistic loss between the blocks of a long list, in time linear in its length.

The score axis, in margins, is cut into panels of width 4. Between two panels, ℓ(t_a − t_b) is a
double Chebyshev series, good to 1e-13 with 24 terms because ℓ is analytic within π of the real
line. So the entries already passed can be summed into 24 *moments* per panel, and each block
turns those into one series per panel that it touches. Panels over 36 apart need no series: there
ℓ is 0 or linear to within e⁻³⁶.

Climbing the list gives each entry's share as the upper one. Descending with the scores negated is
the same computation, and gives its share as the lower one.
"""

from functools import cache

import numpy as np

from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.pool cimport Pool
from rankqp._core.prefix_tree cimport Sum, before, clear, insert, tree_doubles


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
    REACH = 9  # panels
    CHUNK = 256  # entries; also the longest block with pairs inside it
    SHORT_BLOCK = 64

cdef enum:
    LOSS, PULL, CURVATURE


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
        self.lists, self.cells = lists, Cells(lists.longest, pool)
        self.tables = coefficient_tables()
        self.blocks = pool.indices(2 * lists.longest // SHORT_BLOCK + 3)
        self.moments = pool.reals(0)
        self.x, self.sums, self.ones = pool.reals(CHUNK), pool.reals(CHUNK), pool.reals(CHUNK)
        self.ones[:] = 1
        self.basis, self.series = pool.reals(CHUNK * TERMS), pool.reals(CHUNK * TERMS)
        self.panel, self.slot = pool.indices(CHUNK), pool.indices(CHUNK)
        self.touched = pool.indices(CHUNK)

    cdef int divide(self, Py_ssize_t start, Py_ssize_t stop, const double* t) except -1 nogil:
        """Cut one list into panels, and into blocks: a few whole tiers, or one large tier."""
        cdef Py_ssize_t end = start
        self.t, self.start = t, start
        self.cells.assign(t + start, stop - start, WIDTH)
        self.far_field = self.cells.key[self.cells.size - 1] - self.cells.key[0] > REACH
        if self.moments.shape[0] < self.cells.size * TERMS:
            with gil:
                self.moments = np.empty(self.cells.size * TERMS)
                self.tree = np.empty(tree_doubles(self.cells.size))
                self.slot_of = np.zeros(self.cells.size, np.int64)
        # A block pays for each pair of panels, and an entry for each entry of its block.
        cdef Py_ssize_t length = min(CHUNK, SHORT_BLOCK * (1 + self.cells.size // 6))
        self.blocks[0], self.n_blocks = start, 0
        while end < stop:
            end = self.lists.below[end]
            if end == stop or self.lists.below[end] - self.blocks[self.n_blocks] > length:
                self.n_blocks += 1
                self.blocks[self.n_blocks] = end
        return 0

    cdef double sweep(self, bint upward, double* force, double* curvature) except? -1 nogil:
        """Add each entry's share from other blocks. The upward pass also returns their loss."""
        cdef Py_ssize_t step, block, start, stop, chunk, n_chunks, first, n, i
        cdef const double* weight = &self.lists.weight[0]
        cdef const double* own
        cdef double loss = 0
        self.sign = 1 if upward else -1
        memset(&self.moments[0], 0, self.cells.size * TERMS * sizeof(double))
        clear(<Sum*>&self.tree[0], self.cells.size)
        for step in range(self.n_blocks):
            block = self.n_blocks - 1 - step if upward else step
            start, stop = self.blocks[block], self.blocks[block + 1]
            n_chunks = (stop - start + CHUNK - 1) // CHUNK
            for chunk in range(n_chunks):
                first = start + chunk * CHUNK
                n = min(CHUNK, stop - first)
                own = &self.ones[0]
                if upward:
                    own = weight + first
                self.load(first, n)
                if upward:
                    self.expand(LOSS, n)
                    for i in range(n):
                        loss += own[i] * self.sums[i]
                self.expand(PULL, n)
                for i in range(n):
                    force[first + i] -= self.sign * own[i] * self.sums[i]
                if curvature:
                    self.expand(CURVATURE, n)
                    for i in range(n):
                        curvature[first + i] += own[i] * self.sums[i]
                check_interrupt(&self.work, 200.0 * n + 1e4 * self.n_slots)
            for chunk in range(n_chunks):
                first = start + chunk * CHUNK
                n = min(CHUNK, stop - first)
                if n_chunks > 1:
                    self.load(first, n)
                self.absorb(n, <const double*>&self.ones[0] if upward else weight + first)
        return loss

    cdef double key(self, Py_ssize_t panel) noexcept nogil:
        """The panel's lower edge in widths, on the axis of this pass."""
        if self.sign > 0:
            return self.cells.key[panel]
        return -1 - self.cells.key[self.cells.size - 1 - panel]

    cdef void load(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        """Find a chunk's panels, and its Chebyshev polynomials within them."""
        cdef Py_ssize_t i, cell
        self.n_slots = 0
        for i in range(n):
            cell = self.cells.of[first + i - self.start]
            self.x[i] = self.sign * (2 * (self.t[first + i] / WIDTH - self.cells.key[cell]) - 1)
            self.panel[i] = cell = cell if self.sign > 0 else self.cells.size - 1 - cell
            if self.slot_of[cell] == 0:
                self.touched[self.n_slots] = cell
                self.n_slots += 1
                self.slot_of[cell] = self.n_slots
            self.slot[i] = self.slot_of[cell] - 1
        for i in range(self.n_slots):
            self.slot_of[self.touched[i]] = 0
        chebyshev_basis(vector_level(), n, &self.x[0], &self.basis[0])

    cdef void expand(self, int function, Py_ssize_t n) noexcept nogil:
        """sums[i] = Σ weight · function(t_i − t), over the entries already passed."""
        cdef Py_ssize_t slot, target, source
        cdef int level = vector_level()
        cdef double* series
        cdef double apart
        cdef Sum far
        memset(&self.series[0], 0, self.n_slots * TERMS * sizeof(double))
        for slot in range(self.n_slots):
            target, series = self.touched[slot], &self.series[slot * TERMS]
            source = max(0, target - REACH)
            while source < self.cells.size:
                apart = self.key(target) - self.key(source)
                if apart < -REACH:
                    break
                if apart <= REACH and self.moments[source * TERMS] > 0:
                    translate(level, &self.tables[function, <Py_ssize_t>apart + REACH, 0, 0],
                              &self.moments[source * TERMS], series)
                source += 1
            far = before(<Sum*>&self.tree[0], self.cells.size, self.cells.size - source)
            if function == PULL:
                series[0] += far.weight
            elif function == LOSS:  # Σ weight · (t − t_i), with t_i = WIDTH · (key + (x + 1) / 2)
                series[0] += far.moment - far.weight * WIDTH * (self.key(target) + 0.5)
                series[1] -= far.weight * WIDTH / 2
        sum_series(level, n, &self.basis[0], &self.slot[0], &self.series[0], &self.sums[0])

    cdef void absorb(self, Py_ssize_t n, const double* weight) noexcept nogil:
        cdef Py_ssize_t i
        add_moments(vector_level(), n, &self.basis[0], &self.panel[0], weight, &self.moments[0])
        if self.far_field:
            for i in range(n):
                insert(<Sum*>&self.tree[0], self.cells.size, self.cells.size - 1 - self.panel[i],
                       weight[i], WIDTH * (self.key(self.panel[i]) + 0.5 * (self.x[i] + 1)))
