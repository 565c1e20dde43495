"""Lists the Huber zone by its distinct kinks, when many pairs share each of them.

A *cluster* is a run of a long list's entries whose scores differ by far less than the zone's width,
as those of equal or nearly equal rows do. A *crowd* is all the pairs from one cluster down to
another. Giving every pair of a crowd the same share of its cost is always feasible in the dual, so
a crowd can stand as one pair, and a poor cluster can loosen the bound but never break it.
"""

import numpy as np

from libc.math cimport fabs

from rankqp._core.hinge_sweep cimport Placed

cdef enum:
    WORK_PER_ENTRY = 48  # the most that weighing the crowds may cost: about one sweep

cdef double TIGHTNESS = 1 / 16.0  # a cluster's range of scores, in widths of the zone


cdef class Crowds:
    """`find` them in the sweep's last evaluation, and then `weigh` them."""

    def __init__(self, HingeSweep sweep):
        self.sweep = sweep

    cdef bint find(self, const double* keys, Py_ssize_t limit) except -1 nogil:
        """False if there are over `limit` crowds, or if they would be slow to weigh.

        Unequal rows can have equal scores. `keys` are other scores that tell them apart, or NULL.
        """
        cdef Py_ssize_t i, n_entries = self.sweep.lists.n_entries
        if limit > self.capacity:
            with gil:
                self.storage = np.empty(limit * sizeof(Crowd) // 8 + 1, np.int64)
                self.members, self.cluster_of = np.empty((2, n_entries), np.int64)
            self.crowds, self.capacity = <Crowd*>&self.storage[0], limit
        self.size = self.work = self.blur = 0
        for i in range(self.sweep.lists.n_lists):
            if self.sweep.is_sorted(i) and not self.find_in_list(
                    self.sweep.lists.bounds[i], self.sweep.lists.bounds[i + 1], keys, limit):
                return False
        return True

    cdef Cluster cluster_at(self, Py_ssize_t first, Py_ssize_t stop,
                            const double* keys) noexcept nogil:
        """`keys` starts at the list's first entry."""
        cdef const Placed* placed = &self.sweep.placed[0]
        cdef double tolerance = TIGHTNESS * self.sweep.width
        cdef Py_ssize_t end = first + 1
        while end < stop and placed[end].score - placed[first].score <= tolerance and (
                not keys or fabs(keys[placed[end].entry] - keys[placed[first].entry]) <= tolerance):
            end += 1
        return Cluster(first, end - first, placed[first].score, placed[end - 1].score)

    cdef bint find_in_list(self, Py_ssize_t start, Py_ssize_t stop, const double* keys,
                           Py_ssize_t limit) noexcept nogil:
        """A crowd that straddles the zone's costly edge is left out, as part of it is held."""
        cdef const Placed* placed = &self.sweep.placed[0]
        cdef double outer = self.sweep.margin + self.sweep.width
        cdef double inner = self.sweep.margin - self.sweep.width
        cdef Cluster upper, lower, first_lower
        cdef Crowd* crowd
        if keys:
            keys += start
        upper = first_lower = self.cluster_at(start, stop, keys)
        while True:
            while first_lower.highest <= upper.lowest - outer:
                first_lower = self.cluster_at(first_lower.first + first_lower.size, stop, keys)
            lower = first_lower
            while lower.highest <= upper.lowest - inner:
                self.work += upper.size + lower.size
                if self.size == limit or self.work > WORK_PER_ENTRY * self.sweep.lists.n_entries:
                    return False
                crowd = &self.crowds[self.size]
                crowd.upper, crowd.lower = upper, lower
                crowd.upper_entry = start + placed[upper.first + upper.size // 2].entry
                crowd.lower_entry = start + placed[lower.first + lower.size // 2].entry
                self.size += 1
                self.blur = max(self.blur,
                                (upper.highest - upper.lowest) + (lower.highest - lower.lowest))
                if lower.first + lower.size == stop:
                    break
                lower = self.cluster_at(lower.first + lower.size, stop, keys)
            if upper.first + upper.size == stop:
                return True
            upper = self.cluster_at(upper.first + upper.size, stop, keys)

    cdef void weigh(self, const double* keys) noexcept nogil:
        """Find each crowd's total cost, and drop those that hold no pair."""
        cdef Py_ssize_t i, a, first, start, stop, n_kept = 0
        cdef Cluster cluster
        for i in range(self.sweep.lists.n_lists):
            if not self.sweep.is_sorted(i):
                continue
            first = start = self.sweep.lists.bounds[i]
            stop = self.sweep.lists.bounds[i + 1]
            while first < stop:  # a cluster's last slot counts its members, until the last comes
                cluster = self.cluster_at(first, stop, keys + start)
                first += cluster.size
                self.members[first - 1] = cluster.first
                for a in range(cluster.first, first):
                    self.cluster_of[start + self.sweep.placed[a].entry] = first - 1
            for a in range(start, stop):
                first = self.members[self.cluster_of[a]]
                self.members[self.cluster_of[a]] += 1
                self.members[first] = a
        for i in range(self.size):
            self.crowds[n_kept] = self.crowds[i]
            self.crowds[n_kept].cost = self.spread(&self.crowds[n_kept], 1, NULL)
            n_kept += self.crowds[n_kept].cost > 0
        self.size = n_kept

    cdef double spread(self, const Crowd* crowd, double share, double* slope) noexcept nogil:
        """Σ θ, if each pair has this share of its cost. Adds their gradient to `slope`, if any."""
        cdef const int64_t* upper = &self.members[crowd.upper.first]
        cdef const int64_t* lower = &self.members[crowd.lower.first]
        cdef Py_ssize_t j, i = 0
        cdef double theta, above = 0, total = 0
        for j in range(crowd.lower.size):
            while i < crowd.upper.size and self.sweep.lists.below[upper[i]] <= lower[j]:
                theta = share * self.sweep.scale * self.sweep.lists.weight[upper[i]]
                above += theta
                if slope:
                    slope[upper[i]] -= theta * (crowd.lower.size - j)
                i += 1
            total += above
            if slope:
                slope[lower[j]] += above
        return total
