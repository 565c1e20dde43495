"""The hinge's augmented Lagrangian, with no multiplier stored.

The method of multipliers adds slack / width to each pair's multiplier, once a round. Clipped only
when it is read, a multiplier after the rounds t is

    θ = cost · clip(½ + Σ_t slack_t / (2 width_t), 0, 1).

Slacks are linear in the scores. So this is the smoothed hinge's θ at the rounds' mean scores,
weighted by 1 / width_t, with the width 1 / Σ 1 / width_t. One vector of scores holds them all.
"""

import numpy as np

from libc.math cimport INFINITY, fabs

from rankqp._core.dense cimport dot
from rankqp._core.lists cimport Lists
from rankqp._core.loss cimport LossValue
from rankqp._core.team cimport Team

cdef double CANCELLATION = 1e-13  # the relative error of a difference of two sums over the pairs


cdef class ProximalHinge(HingeLoss):
    """`smoothing` is this round's width."""

    def __init__(self, Lists lists, double margin, Team team=None):
        HingeLoss.__init__(self, lists, margin, team)
        self.past_scores, self.present_scores = np.zeros((2, lists.n_entries + 1))

    cdef void restart(self) noexcept nogil:
        """Aiming one width short of the kink starts the multipliers at 0, and not half way."""
        self.precision, self.overshoot = 0, -self.smoothing

    cdef void forget(self) noexcept nogil:
        """Be the plain smoothed hinge again."""
        self.precision = self.overshoot = 0

    cdef void finish_round(self) noexcept nogil:
        """Keep the multipliers of the last smoothed evaluation."""
        self.past_scores, self.present_scores = self.present_scores, self.past_scores
        self.past = self.present
        self.precision += 1 / self.smoothing

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        if self.smoothing == 0:
            return HingeLoss.evaluate(self, scores, gradient, out)
        cdef Py_ssize_t a, n = self.lists.n_entries
        cdef double share = 1 / (1 + self.precision * self.smoothing)
        for a in range(n):
            self.present_scores[a] = (1 - share) * self.past_scores[a] + share * scores[a]
        self.present.overshoot = (1 - share) * self.past.overshoot + share * self.overshoot
        self.smoothed(self.present_scores, self.margin + self.present.overshoot,
                      share * self.smoothing, gradient, out)
        self.present.value = out.value

        # The augmented Lagrangian is Σ θ · slack, less the distance that θ has moved.
        cdef double mass = self.sweep.sums.mass
        out.value = (self.present.value - (1 - share) * self.past.value) / share
        out.minorant = self.margin * mass + dot(&gradient[0], &scores[0], n)
        out.upper = INFINITY
        self.distance = out.minorant + max(self.overshoot, 0) * mass - out.value
        if self.distance * share < CANCELLATION * (fabs(self.present.value) + self.margin * mass):
            self.distance = 0
        return 0
