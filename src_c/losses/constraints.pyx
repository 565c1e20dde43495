"""The hard loss: the constraint f_a ≥ f_b for every pair. Where they all hold, it is zero."""

from rankqp._core.lists cimport Lists
from rankqp._core.pool cimport Pool


cdef class Constraints(ZeroLoss):
    def __init__(self, Lists lists):
        cdef Pool pool = self.pool
        self.lists, self.margin = lists, 1
        self.shortfall, self.rival = pool.reals(lists.n_entries), pool.indices(lists.n_entries)

    cdef double find_violations(self, const double[::1] scores) noexcept nogil:
        """Fill `shortfall` and `rival`, and return the worst violation among all pairs."""
        cdef Py_ssize_t i, a, stop, best, considered
        cdef double worst = 0
        for i in range(self.lists.n_lists):
            stop = self.lists.bounds[i + 1]
            best = considered = stop - 1
            for a in range(stop - 1, self.lists.bounds[i] - 1, -1):
                while considered > self.lists.below[a]:
                    considered -= 1
                    if scores[considered] > scores[best]:
                        best = considered
                self.rival[a] = best
                self.shortfall[a] = scores[best] - scores[a] if self.lists.below[a] < stop else 0
                worst = max(worst, self.shortfall[a])
        return worst
