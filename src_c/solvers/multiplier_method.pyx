"""The hinge with no columns × columns matrix: the method of multipliers, with L-BFGS inside.

Narrowing the Huber zone alone would make each smoothed problem worse conditioned than the last.
Here each round starts from the last one's multipliers, so the zone can stay wide.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from rankqp._core.algorithm cimport Algorithm, Start
from rankqp._core.diagonal_hessian cimport DiagonalHessian
from rankqp._core.iterate cimport Iterate
from rankqp._core.line_search cimport LineSearch
from rankqp._core.proximal_hinge cimport ProximalHinge

cdef enum:
    STEPS_TO_JUDGE = 5

cdef double GOOD_PROGRESS = 0.2  # the share of the excess that so many steps may leave
cdef double FIRST_STIFFNESS = 100  # the loss's mean curvature over alpha, at first
cdef double INEXACTNESS = 0.7  # a round's excess, over the distance that its multipliers moved
cdef double FASTEST_SHRINK = 0.2, SLOWEST_SHRINK = 0.7
cdef double HALVING_STEPS = 8  # a round of this many steps halves the width
cdef double NARROWEST = 1e3  # rounding errors of a score


cdef class MultiplierMethod(Algorithm):
    cdef ProximalHinge loss
    cdef DiagonalHessian hessian
    cdef LineSearch line
    cdef double mean_variance  # of the directions that the ranking curves
    cdef double reduction  # of the excess, that the last measurable round called for

    def __init__(self, Iterate iterate):
        Algorithm.__init__(self, iterate)
        self.loss, self.hessian = iterate.loss, DiagonalHessian(iterate)
        self.line = LineSearch(self.hessian)
        self.mean_variance = (np.sum(self.hessian.variances)
                              / min(iterate.k, iterate.lists.n_entries))

    cdef int run(self, Start start) except -1 nogil:
        cdef int64_t steps
        cdef double allowed, cost = self.loss.weight / self.loss.margin
        cdef bint checked = False
        self.ignore_the_kinks()
        if self.finished():
            return 0
        self.loss.smoothing = max(
            self.loss.margin, self.iterate.score_spread(),
            0.5 * cost * self.mean_variance / (FIRST_STIFFNESS * self.iterate.ridge.alpha))
        self.loss.restart()
        self.hessian.reset()
        self.hessian.update()
        self.reduction = 0.01
        while not self.finished() and self.iterate.evaluate():
            # Until a check has failed, nothing says that the excess must go below the tolerance.
            steps = self.minimise(0 if checked else 0.5 * self.termination.aim)
            self.loss.finish_round()
            allowed = self.termination.aim * self.certificate.bound
            # Past the kink, the round's own error cannot put a pair on its costly side.
            self.loss.overshoot = 0.25 * allowed / max(self.loss.sums().mass, 1e-300)
            if self.iterate.excess <= allowed:
                self.iterate.evaluate_exactly()
                checked = True
            if 1 / self.loss.precision < NARROWEST * self.iterate.rounding_floor():
                break
            self.loss.smoothing *= min(max(steps / (steps + HALVING_STEPS), FASTEST_SHRINK),
                                       SLOWEST_SHRINK)
        if not self.iterate.is_near_enough():
            self.iterate.evaluate_exactly()
        self.loss.forget()
        return 0

    cdef int ignore_the_kinks(self) except -1 nogil:
        """L-BFGS on the hinge itself, for as long as it converges as on a smooth loss.

        With many more pairs than columns the kinks are so fine that this is all it takes.
        """
        cdef double earlier_excess = INFINITY
        self.loss.smoothing = 0
        self.hessian.reset()
        self.hessian.update()
        self.line.reset_progress()
        if not self.iterate.evaluate():
            return 0
        while self.line.least_excess <= GOOD_PROGRESS * earlier_excess:
            earlier_excess = min(self.iterate.excess, self.line.least_excess)
            for _ in range(STEPS_TO_JUDGE):
                if self.finished():
                    return 0
                self.termination.n_iter += 1
                self.line.aim(&self.iterate.gradient[0])
                if self.line.search() != 1 and self.iterate.excess > earlier_excess:
                    return 0
        return 0

    cdef int64_t minimise(self, double negligible) except -1 nogil:
        """One round. Returns its steps. `negligible` is an excess, relative to the optimum."""
        cdef int64_t first_step = self.termination.n_iter
        cdef double first_excess = self.iterate.excess
        self.line.reset_progress()
        while not (self.finished() or self.line.is_stuck()):
            self.termination.n_iter += 1
            self.line.aim(&self.iterate.gradient[0])
            if self.line.search() == 0:
                self.hessian.forget()
                break
            if self.loss.distance > 0:
                self.reduction = INEXACTNESS * self.loss.distance / first_excess
            if self.iterate.excess <= max(self.reduction * first_excess,
                                          negligible * self.certificate.bound):
                break
        return self.termination.n_iter - first_step
