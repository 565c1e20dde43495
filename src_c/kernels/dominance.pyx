"""Sums over the pairs that two orderings agree on, in O(m log m), for the weighted metrics.

Rows are laid out group by group, and group i is the rows bounds[i]:bounds[i + 1].
"""

import numpy as np

from rankqp._core.places import sort_within

from libc.stdint cimport int64_t

from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.lists cimport typical
from rankqp._core.prefix_tree cimport (LOOK_AHEAD, Sum, before_and_between, clear, expect_insert,
                                       insert, tree_doubles)


cdef class Dominance:
    """Row a dominates row b of its group if x_a > x_b and z_a > z_b. If z_a = z_b instead, the
    pair counts with the weight `tie`."""

    cdef readonly object order  # the rows in ascending order of x, group by group
    cdef readonly object count  # in that order: how many rows each dominates
    cdef readonly double excess  # Σ (x_a − x_b) over those pairs

    cdef const double[::1] x, z
    cdef const int64_t[::1] by_z
    cdef int64_t[::1] level  # per row: how many distinct values of z its group has below its own
    cdef double[::1] counts, tree
    cdef double tie, work

    def __init__(self, x, z, const int64_t[::1] bounds, double tie):
        self.order = sort_within(x, bounds)
        self.x, self.z, self.tie = x.take(self.order), z.take(self.order), tie
        self.by_z = sort_within(self.z, bounds)
        self.counts = self.count = np.empty(len(x))
        self.level = np.empty(len(x), np.int64)
        self.tree = np.empty(tree_doubles(np.diff(bounds).max(initial=1)))
        cdef Py_ssize_t i
        with nogil:
            for i in range(bounds.shape[0] - 1):
                self.climb(bounds[i], bounds[i + 1], self.number_levels(bounds[i], bounds[i + 1]))

    cdef Py_ssize_t number_levels(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i, level = 0, first_equal = start
        for i in range(start, stop):
            if self.z[self.by_z[i]] != self.z[self.by_z[first_equal]]:
                level, first_equal = level + 1, i
            self.level[self.by_z[i]] = level
        return level + 1

    cdef int climb(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n_levels) except -1 nogil:
        """Go up in x, with the rows already passed in a tree over z."""
        cdef Sum* tree = <Sum*>&self.tree[0]
        cdef Sum below, equal
        cdef Py_ssize_t a, level, passed = start
        cdef double centre = typical(&self.x[start], stop - start)
        clear(tree, n_levels)
        for a in range(start, stop):
            while self.x[passed] < self.x[a]:
                insert(tree, n_levels, self.level[passed], 1, self.x[passed] - centre)
                passed += 1
            level = self.level[a]
            expect_insert(tree, n_levels, self.level[min(a + LOOK_AHEAD, stop - 1)])
            below = before_and_between(tree, n_levels, level, level + (self.tie > 0), &equal)
            self.counts[a] = below.weight + self.tie * equal.weight
            self.excess += max(0, self.counts[a] * (self.x[a] - centre)
                               - (below.moment + self.tie * equal.moment))
            check_interrupt(&self.work, 100)
        return 0
