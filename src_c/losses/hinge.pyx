"""weight · Σ c_ab · max(0, 1 − (f_a − f_b) / margin). Smoothing is its Huber zone's half-width."""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport sqrt
from libc.string cimport memset

from rankqp._core.dense cimport dot
from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists
from rankqp._core.team cimport Team


cdef class HingeLoss(Loss):
    def __init__(self, Lists lists, double margin, Team team=None):
        self.lists, self.margin = lists, margin
        self.sweep = HingeSweep(lists, self.pool, team)
        self.zone = HuberZone(self.sweep)

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        self.smoothed(scores, self.margin, self.smoothing, gradient, out)
        return 0

    cdef int smoothed(self, const double[::1] scores, double kink, double width,
                      double[::1] gradient, LossValue* out) except -1 nogil:
        cdef Py_ssize_t n = self.lists.n_entries
        cdef HingeSums* sums = &self.sweep.sums
        self.sweep.evaluate(scores, kink, width, self.weight / self.margin, gradient)
        out.minorant = kink * sums.mass + dot(&gradient[0], &scores[0], n)  # Σ θ · slack
        out.value, out.rounding = sums.excess, 0
        if width > 0:
            # Σ θ(s + width) counts the parabolas twice, and with the excess, the lines too.
            out.value = 0.5 * (out.minorant + width * sums.mass + sums.excess)
            out.rounding = (4 * DBL_EPSILON * sqrt(dot(&scores[0], &scores[0], n) / max(n, 1))
                            * sums.zone_mass * (1 + self.sweep.extent / width))
        out.upper = out.value + out.rounding
        return 0

    cdef HingeSums sums(self) noexcept nogil:
        """Of the last evaluation."""
        return self.sweep.sums

    cdef double rounding_error(self, const double[::1] scores, double[::1] scratch,
                               double floor) except? -1 nogil:
        """Also from the pairs that it could carry across their kinks."""
        cdef LossValue raised
        cdef double error = Loss.rounding_error(self, scores, scratch, floor)
        cdef double if_none_crossed = self.sweep.sums.excess + floor * self.sweep.sums.mass
        self.smoothed(scores, self.margin + floor, 0, scratch, &raised)
        return error + max(raised.value - if_none_crossed, 0)

    cdef int sample(self, const double[::1] scores, WeightedPairs* pairs) except -1 nogil:
        """Pairs of the Huber zone, as rows, with their curvatures and slacks."""
        cdef Py_ssize_t pair, a, b
        self.zone.collect(scores, self.sample_size)
        if self.capacity < self.zone.capacity:
            self.capacity = self.zone.capacity
            with gil:
                self.upper, self.lower = np.empty((2, self.capacity), np.int64)
                self.curvature, self.slack = np.empty((2, self.capacity))
        for pair in range(self.zone.size):
            a, b = self.zone.upper[pair], self.zone.lower[pair]
            self.upper[pair], self.lower[pair] = self.lists.rows[a], self.lists.rows[b]
            self.curvature[pair] = 0.5 * self.zone.cost[pair] / self.smoothing
            self.slack[pair] = self.margin - (scores[a] - scores[b])
        pairs[0] = WeightedPairs(self.zone.size, &self.upper[0], &self.lower[0],
                                 &self.curvature[0], &self.slack[0])
        return 0

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        cdef WeightedPairs pairs
        self.sample(scores, &pairs)
        memset(&self.width_derivative[0], 0, design.k * sizeof(double))
        return design.add_normal_equations(pairs, hessian, &self.width_derivative[0])
