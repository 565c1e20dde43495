"""Counts the pairs that scores invert or tie, in O(m log m)."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t

from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.pool cimport Pool
from rankqp._core.sorting cimport Keyed, Sorter


cdef class PairCounts:
    """Over the pairs within groups, where group i is the rows bounds[i]:bounds[i + 1]."""

    cdef readonly int64_t inverted  # y > y′ and f < f′
    cdef readonly int64_t tied_targets, tied_scores, tied_both

    cdef Sorter sorter
    cdef double[::1] scores  # in ascending order of y
    cdef int64_t[::1] tier_end  # in that order: the first place with a larger y
    cdef int64_t[::1] tier_end_by_score
    cdef uint64_t[::1] passed  # a bit for each place in that order
    cdef int64_t[::1] tree  # a binary heap of the counts of those bits, with a leaf for each word
    cdef double work

    def __init__(self, const double[::1] y, const double[::1] f, const int64_t[::1] bounds):
        cdef Py_ssize_t i, longest = np.diff(bounds).max(initial=1)
        self.sorter = Sorter(longest, Pool())
        self.scores = np.empty(longest)
        self.tier_end, self.tier_end_by_score = np.empty((2, longest), np.int64)
        self.passed = np.empty(words_for(longest), np.uint64)
        self.tree = np.empty(2 * words_for(longest), np.int64)
        with nogil:
            for i in range(bounds.shape[0] - 1):
                self.order_by_target(&y[bounds[i]], &f[bounds[i]], bounds[i + 1] - bounds[i])
                self.climb_scores(bounds[i + 1] - bounds[i])

    @property
    def misordered(self):
        """Among the pairs with different y. Tied scores count ½."""
        return self.inverted + (self.tied_scores - self.tied_both) / 2.0

    cdef void order_by_target(self, const double* y, const double* f, Py_ssize_t n) noexcept nogil:
        cdef const Keyed* items = self.sorter.sort(y, n)
        cdef Py_ssize_t place, end = n
        for place in range(n - 1, -1, -1):
            if items[place].key != items[end - 1].key:
                end = place + 1
            self.scores[place], self.tier_end[place] = f[items[place].index], end
            self.tied_targets += end - 1 - place

    cdef int climb_scores(self, Py_ssize_t n) except -1 nogil:
        """Go up in f. Tied scores come in ascending order of y, so they never count as inverted."""
        cdef const Keyed* items = self.sorter.sort(&self.scores[0], n)
        cdef Py_ssize_t i, end, last_end = 0, score_run = 0, both_run = 0, n_words = words_for(n)
        self.passed[:n_words] = 0
        self.tree[:2 * n_words] = 0
        for i in range(n):  # apart from the long loop below, these cache misses overlap
            self.tier_end_by_score[i] = self.tier_end[items[i].index]
        for i in range(n):
            end = self.tier_end_by_score[i]
            if items[i].key != items[score_run].key:
                score_run = both_run = i
            elif end != last_end:
                both_run = i
            self.tied_scores += i - score_run
            self.tied_both += i - both_run
            self.inverted += self.count_from(end, n_words)
            self.mark(items[i].index, n_words)
            last_end = end
            check_interrupt(&self.work, 50)
        return 0

    cdef inline int64_t count_from(self, Py_ssize_t place, Py_ssize_t n_words) noexcept nogil:
        cdef int64_t count = bits_set(self.passed[place >> 6] >> (place & 63))
        cdef Py_ssize_t node = n_words + (place >> 6)
        while node > 1:
            count += self.tree[node | 1] & ((node & 1) - 1)  # a left child adds its sibling
            node >>= 1
        return count

    cdef inline void mark(self, Py_ssize_t place, Py_ssize_t n_words) noexcept nogil:
        cdef int64_t* tree = &self.tree[0]
        cdef Py_ssize_t node = n_words + (place >> 6)
        self.passed[place >> 6] |= <uint64_t>1 << (place & 63)
        while node > 1:
            tree[node] += 1
            node >>= 1


cdef inline Py_ssize_t words_for(Py_ssize_t n) noexcept nogil:
    """A power of two, with room for the places 0 … n."""
    cdef Py_ssize_t n_words = 1
    while 64 * n_words <= n:
        n_words *= 2
    return n_words


cdef inline int64_t bits_set(uint64_t word) noexcept nogil:
    """By sums of ever wider fields, since plain x86-64 has no instruction for it."""
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return (((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56
