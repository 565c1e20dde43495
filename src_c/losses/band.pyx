"""Lists the pairs near the hinge's kink, or a weighted sample of them if they are too many."""

import numpy as np

from libc.math cimport INFINITY

from rankqp._core.hinge cimport LONG_LIST, Place
from rankqp._core.prefix_tree cimport (LOOK_AHEAD, Sum, before, clear, expect_insert, insert,
                                       select)


cdef class Band:
    """The band of a sweep's last evaluation.

    Sampling is systematic. A pair is taken with probability min(1, cost / threshold) and its cost
    is divided by that, so heavy pairs are all kept and sums over the sample are unbiased.
    """

    def __init__(self, HingeSweep sweep):
        self.sweep = sweep

    cdef int collect(self, const double[::1] scores, Py_ssize_t limit) except -1 nogil:
        cdef Py_ssize_t i, start, stop
        if limit > self.capacity:
            with gil:
                self.upper, self.lower = np.empty((2, limit), np.int64)
                self.cost, self.capacity = np.empty(limit), limit
        self.size, self.until_next = 0, 0.5
        self.threshold = self.threshold_for(limit)
        for i in range(self.sweep.lists.n_lists):
            start, stop = self.sweep.lists.bounds[i], self.sweep.lists.bounds[i + 1]
            if stop - start < LONG_LIST:
                self.from_short(start, stop, scores)
            else:
                self.from_long(start, stop)
        return 0

    cdef double threshold_for(self, Py_ssize_t limit) noexcept nogil:
        """Lower the threshold until the expected size of the sample is close to `limit`."""
        if self.sweep.sums.n_band <= limit:
            return 0
        cdef double cost, n_heavy, light_mass, lower, threshold = self.sweep.sums.band_mass / limit
        cdef Py_ssize_t a
        for _ in range(8):
            n_heavy = light_mass = 0
            for a in range(self.sweep.lists.n_entries):
                cost = self.sweep.scale * self.sweep.lists.weight[a]
                if cost >= threshold:
                    n_heavy += self.sweep.band_size[a]
                else:
                    light_mass += cost * self.sweep.band_size[a]
            lower = light_mass / max(limit - n_heavy, 1)
            if not 0 < lower < 0.8 * threshold:
                break
            threshold = lower
        return max(threshold, 1e-300)

    cdef double stride_of(self, Py_ssize_t a) noexcept nogil:
        """One in how many of entry a's pairs to take, or infinity if none falls to it."""
        cdef double cost = self.sweep.scale * self.sweep.lists.weight[a]
        cdef double chance = 1 if cost >= self.threshold else cost / self.threshold
        if self.sweep.band_size[a] * chance <= self.until_next:
            self.until_next -= self.sweep.band_size[a] * chance
            return INFINITY
        return 1 / chance

    cdef void keep(self, Py_ssize_t a, Py_ssize_t b, double stride) noexcept nogil:
        if self.size < self.capacity:
            self.upper[self.size], self.lower[self.size] = a, b
            self.cost[self.size] = self.sweep.scale * self.sweep.lists.weight[a] * stride
            self.size += 1

    cdef void from_short(self, Py_ssize_t start, Py_ssize_t stop,
                         const double[::1] scores) noexcept nogil:
        cdef Py_ssize_t a, b, n_partners
        cdef Py_ssize_t[LONG_LIST] partners
        cdef double low, high, stride, pick
        for a in range(start, stop):
            stride = self.stride_of(a)
            if stride == INFINITY:
                continue
            low = scores[a] - (self.sweep.margin + self.sweep.width)
            high = scores[a] - (self.sweep.margin - self.sweep.width)
            n_partners = 0
            for b in range(self.sweep.lists.below[a], stop):
                partners[n_partners] = b
                n_partners += (scores[b] > low) & (scores[b] <= high)
            pick = self.until_next * stride
            while pick < n_partners:
                self.keep(a, partners[<Py_ssize_t>pick], stride)
                pick += stride
            self.until_next = (pick - n_partners) / stride

    cdef void from_long(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Climb the list with a tree of the tiers below, and pick partners by their rank in it."""
        cdef Py_ssize_t a, position, n = stop - start, tier_start, tier_stop = stop
        cdef Place* places = <Place*>&self.sweep.places[0]
        cdef Sum* tree = <Sum*>&self.sweep.tree[0]
        cdef double stride, pick, skipped, rank
        clear(tree, n)
        while tier_stop > start:
            tier_start = self.sweep.lists.tier_start(tier_stop - 1)
            for a in range(tier_start, tier_stop):
                stride = self.stride_of(a)
                if stride == INFINITY:
                    continue
                skipped = before(tree, n, places[a].band_start).weight
                pick = self.until_next * stride
                while pick < self.sweep.band_size[a]:
                    rank = skipped + <Py_ssize_t>pick
                    position = select(tree, n, &rank)
                    self.keep(a, start + self.sweep.order[stop - 1 - position], stride)
                    pick += stride
                self.until_next = (pick - self.sweep.band_size[a]) / stride
            for a in range(tier_start, tier_stop):
                expect_insert(tree, n, places[max(a - LOOK_AHEAD, start)].position)
                insert(tree, n, places[a].position, 1, 0)
            tier_stop = tier_start
