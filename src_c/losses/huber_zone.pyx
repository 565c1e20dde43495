"""Lists the pairs near the hinge's kink, or a weighted sample of them if they are too many."""

import numpy as np

from libc.math cimport ceil

from rankqp._core.cpu cimport vector_level
from rankqp._core.hinge_sweep cimport LONG_LIST, Placed
from rankqp._core.prefix_tree cimport Sum, aligned, clear, insert_at_level, select


cdef class HuberZone:
    """The zone of a sweep's last evaluation.

    Sampling is systematic. A pair is taken with probability min(1, cost / threshold) and its cost
    is divided by that, so heavy pairs are all kept and sums over the sample are unbiased.
    """

    def __init__(self, HingeSweep sweep):
        self.sweep = sweep
        if sweep.n_blocks > sweep.lists.n_lists:
            self.heads, self.tails = np.empty((2, sweep.n_blocks), np.int64)

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil:
        if capacity > self.capacity:
            with gil:
                self.upper, self.lower = np.empty((2, capacity), np.int64)
                self.cost, self.capacity = np.empty(capacity), capacity
        self.size, self.until_next, self.threshold = 0, 0.5, 0
        return 0

    cdef int collect(self, const double[::1] scores, Py_ssize_t limit) except -1 nogil:
        cdef Py_ssize_t i
        self.reserve(limit)
        self.threshold = self.threshold_for(limit)
        for i in range(self.sweep.n_blocks):
            self.within_block(self.sweep.blocks[i], self.sweep.blocks[i + 1], scores)
        for i in range(self.sweep.lists.n_lists):
            if self.sweep.is_sorted(i):
                self.between_blocks(i)
        return 0

    cdef int collect_unsorted(self, const double[::1] scores) except -1 nogil:
        """Every pair in the short lists, and no other."""
        cdef Py_ssize_t i
        self.reserve(<Py_ssize_t>self.sweep.n_zone_unsorted)
        for i in range(self.sweep.lists.n_lists):
            if not self.sweep.is_sorted(i):
                self.within_block(self.sweep.lists.bounds[i], self.sweep.lists.bounds[i + 1],
                                  scores)
        return 0

    cdef double threshold_for(self, Py_ssize_t limit) noexcept nogil:
        """The weight at which the expected size of the sample is close to `limit`."""
        if self.sweep.sums.n_zone <= limit:
            return 0
        cdef double threshold = self.sweep.sums.zone_mass / self.sweep.scale / limit
        cdef double[2] tally  # the number of heavy pairs, and the weight of the others
        cdef double lower
        cdef Py_ssize_t a
        for _ in range(8 if threshold <= self.sweep.lists.heaviest else 0):
            tally[0] = tally[1] = 0
            for a in range(self.sweep.lists.n_entries):
                count(tally, self.sweep.lists.weight[a], self.sweep.zone_size[a], threshold)
                if self.sweep.n_blocks > self.sweep.lists.n_lists:
                    count(tally, self.sweep.placed[a].weight, self.sweep.placed[a].zone_size,
                          threshold)
            lower = tally[1] / max(limit - tally[0], 1)
            if not 0 < lower < 0.8 * threshold:
                break
            threshold = lower
        return max(threshold, 1e-300)

    cdef Py_ssize_t n_picks(self, double weight, double zone_size, double* stride) noexcept nogil:
        """How many of an entry's pairs fall to the sample, and how many each then stands for."""
        if weight >= self.threshold:
            stride[0] = 1
            return <Py_ssize_t>zone_size
        self.until_next -= zone_size * weight / self.threshold
        if self.until_next >= 0:
            return 0
        cdef double n = ceil(-self.until_next)
        self.until_next += n
        stride[0] = self.threshold / weight
        return <Py_ssize_t>n

    cdef double offset(self) noexcept nogil:
        """Pseudo-random in [0, 1), or copies of a row would all pick the same partner."""
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.random >> 48) / 65536.0

    cdef void keep(self, Py_ssize_t a, Py_ssize_t b, double stride) noexcept nogil:
        if self.size < self.capacity:
            self.upper[self.size], self.lower[self.size] = a, b
            self.cost[self.size] = self.sweep.scale * self.sweep.lists.weight[a] * stride
            self.size += 1

    cdef void within_block(self, Py_ssize_t start, Py_ssize_t stop,
                           const double[::1] scores) noexcept nogil:
        cdef Py_ssize_t a, b, pick, n, n_partners
        cdef Py_ssize_t[LONG_LIST] partners
        cdef double low, high, stride, first
        for a in range(start, stop):
            if self.sweep.lists.below[a] == stop:
                break
            n = self.n_picks(self.sweep.lists.weight[a], self.sweep.zone_size[a], &stride)
            if n == 0:
                continue
            low = scores[a] - (self.sweep.margin + self.sweep.width)
            high = scores[a] - (self.sweep.margin - self.sweep.width)
            n_partners = 0
            for b in range(self.sweep.lists.below[a], stop):
                partners[n_partners] = b
                n_partners += (scores[b] > low) & (scores[b] <= high)
            first = self.offset()
            for pick in range(n):
                self.keep(a, partners[<Py_ssize_t>((first + pick) * n_partners / n)], stride)

    cdef void between_blocks(self, Py_ssize_t list_index) noexcept nogil:
        """Slide each entry's zone up the scores. A tree counts the zone's entries in each block,
        and each block keeps them in a queue, so a partner can be picked by its rank."""
        cdef Py_ssize_t start = self.sweep.lists.bounds[list_index]
        cdef Py_ssize_t size = self.sweep.lists.bounds[list_index + 1] - start
        cdef Py_ssize_t first_block = self.sweep.first_block[list_index]
        cdef Py_ssize_t last = self.sweep.first_block[list_index + 1] - first_block - 1
        cdef Py_ssize_t i, n, pick, block, left = 0, right = 0
        cdef const Placed* placed = &self.sweep.placed[start]
        cdef int64_t* queues = <int64_t*>self.sweep.sorter.scratch()
        cdef Sum* tree = aligned(&self.sweep.trees[0])
        cdef double low, high, stride, first, rank
        cdef int level = vector_level()
        clear(tree, last)
        for block in range(last + 1):
            self.heads[block] = self.tails[block] = self.sweep.blocks[first_block + block] - start
        for i in range(size):
            n = self.n_picks(placed[i].weight, placed[i].zone_size, &stride)
            if n == 0:
                continue
            low = placed[i].score - (self.sweep.margin + self.sweep.width)
            high = placed[i].score - (self.sweep.margin - self.sweep.width)
            while placed[left].score <= low:
                if left < right:
                    insert_at_level(level, tree, last, last - placed[left].block, -1, 0)
                    self.heads[placed[left].block] += 1
                left += 1
            right = max(left, right)
            while right < size and placed[right].score <= high:
                block = placed[right].block
                insert_at_level(level, tree, last, last - block, 1, 0)
                queues[self.tails[block]] = placed[right].entry
                self.tails[block] += 1
                right += 1
            first = self.offset()
            for pick in range(n):
                rank = <Py_ssize_t>((first + pick) * placed[i].zone_size / n)
                block = last - select(tree, last, &rank)
                self.keep(start + placed[i].entry,
                          start + queues[self.heads[block] + <Py_ssize_t>rank], stride)


cdef inline void count(double* tally, double weight, double n, double threshold) noexcept nogil:
    if weight >= threshold:
        tally[0] += n
    else:
        tally[1] += weight * n
