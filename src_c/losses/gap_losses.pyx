"""Zhang and Cao's two trainable losses, which set each pair's lead against its gap in y.

Each is `weight` times a sum over the pairs. y has one value for each entry.
"""

from rankqp._core.hinge_sweep cimport HingeSweep
from rankqp._core.lists cimport Lists
from rankqp._core.loss cimport Loss, LossValue


cdef class SquaredGaps(Loss):
    """With e = y − f, a pair's loss is (e − e′)². In a list of m, whose tier t has m_t entries,

        Σ (e − e′)² = Σ_entries (m − m_t)(e − ē_t)² + m (ē_t − ē)².

    No term is negative, so nothing cancels.
    """

    cdef const double[::1] y

    def __init__(self, Lists lists, const double[::1] y):
        self.lists, self.y = lists, y

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        cdef Py_ssize_t i, a, start, stop, tier, tier_end, size, middle
        cdef double mean, tier_mean, within, between, value = 0
        cdef double[::1] error = gradient
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            size, middle, mean = stop - start, (start + stop) // 2, 0
            for a in range(start, stop):  # from the middle, so that an offset costs no precision
                error[a] = (self.y[a] - self.y[middle]) - (scores[a] - scores[middle])
                mean += error[a]
            tier, mean = start, mean / size
            while tier < stop:
                tier_end, tier_mean = self.lists.below[tier], 0
                for a in range(tier, tier_end):
                    tier_mean += error[a]
                tier_mean /= tier_end - tier
                between = tier_mean - mean
                value += (tier_end - tier) * between * between * size
                for a in range(tier, tier_end):
                    within = error[a] - tier_mean
                    value += (size - tier_end + tier) * within * within
                    gradient[a] = -2 * self.weight * ((size - tier_end + tier) * within
                                                      + size * between)
                tier = tier_end
        out.value = self.weight * value
        return 0


cdef class GammaGaps(Loss):
    """With v = f / gamma − y, a pair with y > y′ loses (v′ − v)₊ − (f′ − f)₊ / gamma.

    Both terms are hinges of margin zero. Their difference is not convex.
    """

    cdef const double[::1] y
    cdef double gamma
    cdef HingeSweep sweep
    cdef double[::1] v, rising

    def __init__(self, Lists lists, const double[::1] y, double gamma):
        self.lists, self.y, self.gamma = lists, y, gamma
        self.sweep = HingeSweep(lists, self.pool)
        self.v, self.rising = self.pool.reals(lists.n_entries), self.pool.reals(lists.n_entries)

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        cdef Py_ssize_t a
        for a in range(self.lists.n_entries):
            self.v[a] = scores[a] / self.gamma - self.y[a]
        self.sweep.evaluate(self.v, 0, 0, self.weight, self.rising)
        out.value = self.sweep.sums.excess
        self.sweep.evaluate(scores, 0, 0, self.weight / self.gamma, gradient)
        out.value -= self.sweep.sums.excess
        for a in range(self.lists.n_entries):
            gradient[a] = self.rising[a] / self.gamma - gradient[a]
        return 0
