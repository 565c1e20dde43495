"""Lists the Huber zone by its distinct kinks, when many pairs share each of them.

A *cluster* is some entries of a long list whose scores differ by far less than the zone's width,
as those of equal or nearly equal rows do. An *aggregate* is all the pairs from one cluster down to
another. Giving each of them the same share of its cost is always feasible in the dual, so an
aggregate can stand as one pair, and a poor cluster can loosen the bound but never break it.
"""

import numpy as np

from libc.math cimport INFINITY

from rankqp._core.hinge_sweep cimport Placed
from rankqp._core.sorting cimport Keyed, value_of

cdef enum:
    WORK_PER_ENTRY = 48  # the most that weighing the aggregates may cost: about one sweep


cdef class Aggregates:
    """`find` them in the sweep's last evaluation, and then `weigh` them.

    A *run* is a stretch of a sorted list whose scores lie within a tolerance.
    """

    def __init__(self, HingeSweep sweep):
        self.sweep = sweep

    cdef Py_ssize_t count(self, double tolerance, Py_ssize_t limit) noexcept nogil:
        """The pairs of runs in the zone, up to `limit`: a quick estimate of the aggregates."""
        cdef const Placed* placed
        cdef Py_ssize_t i, upper, left, right, stop, n_between, total = 0
        for i in range(self.sweep.lists.n_lists):
            if not self.sweep.is_sorted(i):
                continue
            placed, stop = &self.sweep.placed[0], self.sweep.lists.bounds[i + 1]
            upper = left = right = self.sweep.lists.bounds[i]
            n_between = 0
            while upper < stop and total < limit:
                while right < stop and placed[right].score <= placed[upper].score - (
                        self.sweep.margin - self.sweep.width):
                    right, n_between = self.run_end(right, stop, tolerance), n_between + 1
                while left < right and placed[left].score <= placed[upper].score - (
                        self.sweep.margin + self.sweep.width):
                    left, n_between = self.run_end(left, stop, tolerance), n_between - 1
                upper, total = self.run_end(upper, stop, tolerance), total + n_between
        return min(total, limit)

    cdef Py_ssize_t run_end(self, Py_ssize_t first, Py_ssize_t stop,
                            double tolerance) noexcept nogil:
        cdef const Placed* placed = &self.sweep.placed[0]
        cdef Py_ssize_t end = first + 1
        while end < stop and placed[end].score - placed[first].score <= tolerance:
            end += 1
        return end

    cdef bint find(self, const double* keys, double tolerance, Py_ssize_t limit) except -1 nogil:
        """False if there are over `limit` aggregates, or if they would be slow to weigh.

        Unequal rows can have equal scores, so runs are split by `keys`, which are other scores.
        """
        cdef Py_ssize_t i, start, stop, first, end, first_cluster, n = self.sweep.lists.n_entries
        if limit > self.capacity:
            with gil:
                self.aggregate_memory = np.empty(limit * sizeof(Aggregate) // 8 + 1, np.int64)
                self.cluster_memory = np.empty(n * sizeof(Cluster) // 8 + 1, np.int64)
                self.members, self.cluster_of = np.empty((2, n), np.int64)
                self.run_keys = np.empty(n)
            self.aggregates, self.capacity = <Aggregate*>&self.aggregate_memory[0], limit
            self.clusters = <Cluster*>&self.cluster_memory[0]
        self.size = self.n_clusters = self.work = self.slack_range = 0
        for i in range(self.sweep.lists.n_lists):
            if not self.sweep.is_sorted(i):
                continue
            first = start = self.sweep.lists.bounds[i]
            stop, first_cluster = self.sweep.lists.bounds[i + 1], self.n_clusters
            while first < stop:
                end = self.run_end(first, stop, tolerance)
                self.split_run(start, first, end, keys, tolerance)
                first = end
            if not self.pair_clusters(first_cluster, limit):
                return False
        return True

    cdef void split_run(self, Py_ssize_t start, Py_ssize_t first, Py_ssize_t end,
                        const double* keys, double tolerance) noexcept nogil:
        """Make clusters of the run from `first` to `end`, in the list that begins at `start`."""
        cdef const Placed* run = &self.sweep.placed[first]
        cdef const Placed* member
        cdef const Keyed* by_key
        cdef Cluster* cluster
        cdef Py_ssize_t i, j, n = end - first
        cdef double lowest, highest
        for i in range(n):
            self.run_keys[i] = keys[start + run[i].entry]
        by_key = self.sweep.sorter.sort(&self.run_keys[0], n)
        i = 0
        while i < n:
            j, lowest, highest = i, INFINITY, -INFINITY
            while j == i or j < n and (
                    value_of(by_key[j].key) - value_of(by_key[i].key) <= tolerance):
                member = &run[by_key[j].index]
                self.cluster_of[start + member.entry] = self.n_clusters
                lowest, highest, j = min(lowest, member.score), max(highest, member.score), j + 1
            cluster = &self.clusters[self.n_clusters]
            cluster.first, cluster.size, cluster.range = first + i, j - i, highest - lowest
            cluster.lowest, cluster.highest = run[0].score, run[n - 1].score
            cluster.typical = start + run[by_key[(i + j) // 2].index].entry
            self.n_clusters, i = self.n_clusters + 1, j

    cdef bint pair_clusters(self, Py_ssize_t first_cluster, Py_ssize_t limit) noexcept nogil:
        """An aggregate that straddles the zone's costly edge is left out, as part of it is held."""
        cdef double outer = self.sweep.margin + self.sweep.width
        cdef double inner = self.sweep.margin - self.sweep.width
        cdef const Cluster* end = self.clusters + self.n_clusters
        cdef const Cluster* upper = self.clusters + first_cluster
        cdef const Cluster* first_lower = upper
        cdef const Cluster* lower
        while upper < end:
            while first_lower < upper and first_lower.highest <= upper.lowest - outer:
                first_lower += 1
            lower = first_lower
            while lower < end and lower.highest <= upper.lowest - inner:
                self.work += upper.size + lower.size
                if self.size == limit or self.work > WORK_PER_ENTRY * self.sweep.lists.n_entries:
                    return False
                self.aggregates[self.size].upper, self.aggregates[self.size].lower = upper, lower
                self.size += 1
                self.slack_range = max(self.slack_range, upper.range + lower.range)
                lower += 1
            upper += 1
        return True

    cdef void weigh(self) noexcept nogil:
        """Find each aggregate's total cost, and drop those that hold no pair."""
        cdef Py_ssize_t i, a, n_kept = 0
        cdef Cluster* cluster
        for i in range(self.n_clusters):
            self.clusters[i].size = 0
        for i in range(self.sweep.lists.n_lists):
            if self.sweep.is_sorted(i):
                for a in range(self.sweep.lists.bounds[i], self.sweep.lists.bounds[i + 1]):
                    cluster = &self.clusters[self.cluster_of[a]]
                    self.members[cluster.first + cluster.size] = a
                    cluster.size += 1
        for i in range(self.size):
            self.aggregates[n_kept] = self.aggregates[i]
            self.aggregates[n_kept].cost = self.spread(&self.aggregates[n_kept], 1, NULL)
            n_kept += self.aggregates[n_kept].cost > 0
        self.size = n_kept

    cdef double spread(self, const Aggregate* aggregate, double share,
                       double* slope) noexcept nogil:
        """Σ θ, if each pair has this share of its cost. Adds their gradient to `slope`, if any."""
        cdef const int64_t* upper = &self.members[aggregate.upper.first]
        cdef const int64_t* lower = &self.members[aggregate.lower.first]
        cdef Py_ssize_t j, i = 0
        cdef double theta, above = 0, total = 0
        for j in range(aggregate.lower.size):
            while i < aggregate.upper.size and self.sweep.lists.below[upper[i]] <= lower[j]:
                theta = share * self.sweep.scale * self.sweep.lists.weight[upper[i]]
                above += theta
                if slope:
                    slope[upper[i]] -= theta * (aggregate.lower.size - j)
                i += 1
            total += above
            if slope:
                slope[lower[j]] += above
        return total
