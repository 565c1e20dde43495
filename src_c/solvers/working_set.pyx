"""Hands some of a solver's pairs to the active-set method, and takes its answer back."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset

from rankqp._core.dense cimport add_scaled, dot
from rankqp._core.factor cimport Factor
from rankqp._core.pool cimport Pool


cdef class WorkingSet(ActiveSet):
    """The active set works in steps from the solver's current point.

    Advancing a second time is therefore iterative refinement, against slacks and a gradient that
    were computed afresh. Use: `reset`, `add` each pair, `whiten`, then `advance`.
    """

    def __init__(self, Solver solver):
        cdef Pool pool = solver.pool
        self.k = solver.k
        self.factor = Factor(self.k, pool)
        self.u, self.z, self.response = pool.reals(self.k), pool.reals(self.k), pool.reals(self.k)
        self.free, self.slots = pool.indices(self.k), pool.indices(0)
        self.item_of_row = pool.indices(solver.Phi.shape[0])

    cdef int reset(self, Solver solver, Py_ssize_t capacity) except -1 nogil:
        cdef Py_ssize_t item, n_items
        for item in range(self.n_items):
            self.item_of_row[solver.lists.rows[self.entry[item]]] = 0
        self.n_items = self.n_pairs = 0
        if capacity > self.capacity:
            self.capacity = capacity
            n_items = min(2 * capacity, solver.lists.n_entries, solver.Phi.shape[0])
            with gil:
                pool = solver.pool
                self.upper, self.lower = pool.indices(capacity), pool.indices(capacity)
                self.cap, self.theta = pool.reals(capacity), pool.reals(capacity)
                self.violation = pool.reals(capacity)
                self.entry, self.Z = pool.indices(n_items), pool.reals(n_items * self.k)
                self.base, self.scores = pool.reals(n_items), pool.reals(n_items)
                self.length = pool.reals(n_items)
        return 0

    cdef Py_ssize_t item_for(self, Solver solver, Py_ssize_t entry) noexcept nogil:
        cdef Py_ssize_t row = solver.lists.rows[entry]
        if self.item_of_row[row] == 0:
            self.entry[self.n_items] = entry
            self.n_items += 1
            self.item_of_row[row] = self.n_items
        return self.item_of_row[row] - 1

    cdef void add(self, Solver solver, Py_ssize_t a, Py_ssize_t b, double cap,
                  double theta) noexcept nogil:
        """Add the pair of entries a above b."""
        self.upper[self.n_pairs] = self.item_for(solver, a)
        self.lower[self.n_pairs] = self.item_for(solver, b)
        self.cap[self.n_pairs], self.theta[self.n_pairs] = cap, theta
        self.n_pairs += 1

    cdef int expect_repeats(self) except -1 nogil:
        """Call after `reset` and before `merge`."""
        if self.slots.shape[0] <= 2 * self.capacity:
            with gil:
                self.slots = np.empty(2 * self.capacity + 1, np.int64)
        memset(&self.slots[0], 0, self.slots.shape[0] * sizeof(int64_t))
        return 0

    cdef void merge(self, Solver solver, Py_ssize_t a, Py_ssize_t b, double cap,
                    double theta) noexcept nogil:
        """Like `add`, but pairs with the same row of Ψ become one. Each would cost a step."""
        cdef Py_ssize_t j, pair
        cdef uint64_t bits, code = 0
        solver.copy_difference(a, b, &self.z[0])
        for j in range(self.k):
            memcpy(&bits, &self.z[j], 8)
            code = (code ^ bits ^ (code >> 29) ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL
        cdef Py_ssize_t slot = (code >> 16) % self.slots.shape[0]
        while self.slots[slot]:
            pair = self.slots[slot] - 1
            solver.copy_difference(self.entry[self.upper[pair]], self.entry[self.lower[pair]],
                                   &self.response[0])
            if memcmp(&self.z[0], &self.response[0], self.k * sizeof(double)) == 0:
                self.cap[pair] += cap
                self.theta[pair] += theta
                return
            slot = (slot + 1) % self.slots.shape[0]
        self.add(solver, a, b, cap, theta)
        self.slots[slot] = self.n_pairs

    cdef int add_every_pair(self, Solver solver) except -1 nogil:
        """All pairs, in pair order, with no caps."""
        cdef Py_ssize_t i, a, b
        self.reset(solver, solver.lists.n_pairs)
        for i in range(solver.lists.n_lists):
            for a in range(solver.lists.bounds[i], solver.lists.bounds[i + 1]):
                for b in range(solver.lists.below[a], solver.lists.bounds[i + 1]):
                    self.add(solver, a, b, INFINITY, 0)
        return 0

    cdef int whiten(self, Solver solver) except -1 nogil:
        """Fetch the items' rows, and start with no pair free."""
        cdef Py_ssize_t item
        self.factor.size = 0
        if self.n_items == 0:
            return 0
        # Only differences count. Taking out a common row first keeps their digits.
        solver.copy_row(self.entry[self.n_items // 2], &self.z[0])
        for item in range(self.n_items):
            solver.copy_row(self.entry[item], &self.Z[item * self.k])
            add_scaled(&self.Z[item * self.k], -1, &self.z[0], self.k)
        solver.ridge.whiten_rows(&self.Z[0], self.n_items)
        for item in range(self.n_items):
            self.length[item] = sqrt(dot(&self.Z[item * self.k], &self.Z[item * self.k], self.k))
        return 0

    cdef double add_forces(self, Solver solver, double margin) noexcept nogil:
        """Add these pairs' forces to the solver's, and return Σ θ · slack."""
        cdef Py_ssize_t pair, a, b
        cdef double total = 0
        for pair in range(self.n_pairs):
            if self.theta[pair] > 0:
                a, b = self.entry[self.upper[pair]], self.entry[self.lower[pair]]
                solver.force[a] -= self.theta[pair]
                solver.force[b] += self.theta[pair]
                total += self.theta[pair] * (margin - (solver.scores[a] - solver.scores[b]))
        return total

    cdef bint advance(self, Solver solver, double margin, double tolerance) except -1 nogil:
        """Optimise these multipliers, and move the solver there. False if that overflows.

        The solver's gradient must be that of its current point and the current multipliers.
        """
        cdef Py_ssize_t j
        cdef int64_t budget = min(solver.max_iter - solver.n_iter, 50 * (self.n_pairs + self.k))
        self.margin = margin
        for j in range(self.k):
            self.u[j] = -solver.gradient[j]
        for j in range(self.n_items):
            self.base[j] = solver.scores[self.entry[j]]
        if self.n_pairs:
            solver.n_iter += self.optimise(tolerance, budget)
            self.restore_margins()
        solver.ridge.unwhiten(&self.u[0])
        add_scaled(&solver.coef[0], 1, &self.u[0], self.k)
        return solver.rescore()
