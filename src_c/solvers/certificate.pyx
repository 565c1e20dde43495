"""The best upper and lower bounds on the optimum so far, and the point that attains the upper."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from rankqp._core.pool cimport Pool


cdef class Certificate:
    def __init__(self, int k, Pool pool):
        self.coef = pool.reals(k)

    cdef void reset(self) noexcept nogil:
        self.objective, self.bound, self.uncertainty, self.exact = INFINITY, 0, 0, True

    cdef void record_primal(self, double objective, const double* coef, bint exact) noexcept nogil:
        if objective <= self.objective:
            self.replace_primal(objective, coef, exact)

    cdef void record_relaxed(self, double objective, const double* coef) noexcept nogil:
        """For a point that is feasible only to within a tolerance, and so may undercut the optimum:
        the nearer to the bound is the better, and not the lower."""
        if fabs(objective - self.bound) < fabs(self.objective - self.bound):
            self.replace_primal(objective, coef, True)

    cdef void replace_primal(self, double objective, const double* coef, bint exact) noexcept nogil:
        self.objective, self.exact = objective, exact
        memcpy(&self.coef[0], coef, self.coef.shape[0] * sizeof(double))

    cdef bint record_dual(self, double bound) noexcept nogil:
        """True if it is the best so far."""
        if not bound > self.bound:
            return False
        self.bound = bound
        return True

    cdef void keep_minorant(self, double value, const double* scores,
                            const double* slope) noexcept nogil:
        if self.keeps_minorant:
            self.minorant = value
            memcpy(&self.scores[0], scores, self.scores.shape[0] * sizeof(double))
            memcpy(&self.slope[0], slope, self.slope.shape[0] * sizeof(double))

    cdef best_coef(self):
        cdef bytearray copy = (<const char*>&self.coef[0])[:self.coef.shape[0] * sizeof(double)]
        return np.frombuffer(copy)

    cdef double gap(self) noexcept nogil:
        """A bound above the objective means that accuracy was lost, so it counts as a gap too."""
        if self.objective == 0 or self.objective == INFINITY:
            return self.objective
        return (fabs(self.objective - self.bound) + self.uncertainty) / self.objective
