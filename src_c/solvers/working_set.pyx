"""Hands some of a problem's pairs to the active-set method, and takes its answer back."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.string cimport memset

from rankqp._core.dense cimport add_scaled, dot
from rankqp._core.factor cimport Factor
from rankqp._core.pool cimport Pool

cdef enum:
    STEPS_PER_PAIR = 50  # more than this is cycling


cdef class WorkingSet(ActiveSet):
    """The active set works in steps from the iterate.

    Advancing a second time is therefore iterative refinement, against slacks and a gradient that
    were computed afresh. Use: `reset`, `add` each pair, `whiten`, then `advance`.
    """

    def __init__(self, Iterate iterate):
        cdef Pool pool = iterate.pool
        self.iterate, self.ridge, self.k = iterate, iterate.ridge, iterate.k
        self.factor, self.termination = Factor(self.k, pool), iterate.termination
        self.u, self.z, self.response = pool.reals(self.k), pool.reals(self.k), pool.reals(self.k)
        self.free, self.item_of_row = pool.indices(self.k), pool.indices(iterate.design.n_rows)

    cdef int reset(self, Py_ssize_t capacity) except -1 nogil:
        cdef Py_ssize_t item, n_items
        for item in range(self.n_items):
            self.item_of_row[self.iterate.lists.rows[self.entry[item]]] = 0
        self.n_items = self.n_pairs = 0
        if capacity > self.capacity:
            n_items = min(2 * capacity, self.iterate.lists.n_entries, self.iterate.design.n_rows)
            with gil:
                self.allocate(capacity, n_items)
        return 0

    cdef int allocate(self, Py_ssize_t n_pairs, Py_ssize_t n_items) except -1:
        cdef Pool pool = self.iterate.pool
        self.capacity, self.violation = n_pairs, pool.reals(n_pairs)
        self.upper, self.lower = pool.indices(n_pairs), pool.indices(n_pairs)
        self.bound, self.theta = pool.reals(n_pairs), pool.reals(n_pairs)
        self.entry, self.Z = pool.indices(n_items), pool.reals(n_items * self.k)
        self.base, self.scores = pool.reals(n_items), pool.reals(n_items)
        self.length = pool.reals(n_items)
        return 0

    cdef Py_ssize_t entry_of(self, Py_ssize_t pair, bint is_upper) noexcept nogil:
        return self.entry[self.upper[pair] if is_upper else self.lower[pair]]

    cdef Py_ssize_t item_for(self, Py_ssize_t entry) noexcept nogil:
        cdef Py_ssize_t row = self.iterate.lists.rows[entry]
        if self.item_of_row[row] == 0:
            self.entry[self.n_items] = entry
            self.n_items += 1
            self.item_of_row[row] = self.n_items
        return self.item_of_row[row] - 1

    cdef void add(self, Py_ssize_t a, Py_ssize_t b, double bound, double theta) noexcept nogil:
        """Add the pair of entries a above b."""
        self.upper[self.n_pairs], self.lower[self.n_pairs] = self.item_for(a), self.item_for(b)
        self.bound[self.n_pairs], self.theta[self.n_pairs] = bound, theta
        self.n_pairs += 1

    cdef int add_every_pair(self) except -1 nogil:
        """All pairs, in pair order, with no upper bounds."""
        cdef Py_ssize_t i, a, b, stop
        self.reset(self.iterate.lists.n_pairs)
        for i in range(self.iterate.lists.n_lists):
            stop = self.iterate.lists.bounds[i + 1]
            for a in range(self.iterate.lists.bounds[i], stop):
                for b in range(self.iterate.lists.below[a], stop):
                    self.add(a, b, INFINITY, 0)
        return 0

    cdef every_multiplier(self):
        """Θ in pair order, after `add_every_pair`; zeros if the ranking has been ignored."""
        if self.n_pairs == 0:
            return np.zeros(self.iterate.lists.n_pairs)
        return np.asarray(self.theta)[:self.n_pairs]

    cdef int whiten(self) except -1 nogil:
        """Fetch the items' rows, and start with no pair free."""
        cdef Py_ssize_t item
        self.factor.size = 0
        if self.n_items == 0:
            return 0
        cdef const int64_t* rows = &self.iterate.lists.rows[0]
        # Only differences count. Taking out a common row first keeps their digits.
        self.iterate.design.copy_row(rows[self.entry[self.n_items // 2]], &self.z[0])
        for item in range(self.n_items):
            self.iterate.design.copy_row(rows[self.entry[item]], &self.Z[item * self.k])
            add_scaled(&self.Z[item * self.k], -1, &self.z[0], self.k)
        self.ridge.whiten_rows(&self.Z[0], self.n_items)
        for item in range(self.n_items):
            self.length[item] = sqrt(dot(&self.Z[item * self.k], &self.Z[item * self.k], self.k))
        return 0

    cdef double add_slope(self, double margin, double* slope, Py_ssize_t first) noexcept nogil:
        """Add the gradient of Σ θ · slack from the pair `first` on to `slope`; return that sum."""
        cdef Py_ssize_t pair, a, b
        cdef const double* scores = &self.iterate.scores[0]
        cdef double total = 0
        for pair in range(first, self.n_pairs):
            if self.theta[pair] > 0:
                a, b = self.entry[self.upper[pair]], self.entry[self.lower[pair]]
                slope[a] -= self.theta[pair]
                slope[b] += self.theta[pair]
                total += self.theta[pair] * (margin - (scores[a] - scores[b]))
        return total

    cdef int record_constraints(self) except -1 nogil:
        """Give the iterate the lower bound of these multipliers, as those of hard constraints."""
        cdef double* slope = &self.iterate.slope[0]
        memset(slope, 0, self.iterate.lists.n_entries * sizeof(double))
        # They can be huge, so charge them for the rounding of the slacks.
        return self.iterate.record_minorant(
            self.add_slope(-0.25 * self.iterate.rounding_floor(), slope, 0))

    cdef void fetch_scores(self) noexcept nogil:
        cdef Py_ssize_t item
        for item in range(self.n_items):
            self.base[item] = self.iterate.scores[self.entry[item]]

    cdef bint advance(self, double margin, double tolerance) except -1 nogil:
        """Optimise these multipliers, and move the iterate there. False if that overflows.

        The iterate's gradient must be that of its current point and the current multipliers.
        """
        cdef Py_ssize_t j
        self.margin = margin
        for j in range(self.k):
            self.u[j] = -self.iterate.gradient[j]
        self.fetch_scores()
        if self.n_pairs:
            self.optimise(tolerance, STEPS_PER_PAIR * (self.n_pairs + self.k))
            self.restore_margins()
        self.ridge.to_step(&self.u[0])
        return self.iterate.move(&self.iterate.coef[0], 1, &self.u[0])
