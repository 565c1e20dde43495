"""Minimises E(w) subject to f_a ≥ f_b for every pair, by generating the constraints that bind.

Constant scores always satisfy the constraints, and a noisy list drives the optimum there. Its
rows are then dependent to within rounding, which looks like infeasibility. So the constraints are
relaxed by a *tolerance*: the rounding floor at first, and more only if that fails. The gap still
compares with a bound on the exact problem, so a point that undercuts that has not converged.
"""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from rankqp._core.solver cimport Solver
from rankqp._core.working_set cimport WorkingSet

cdef enum:
    ROUNDS_PER_TOLERANCE = 200

cdef double LOOSEST = 1e-8  # violation that is ever accepted, relative to the labels' fit
cdef double LEEWAY = 256  # accepted violation over tolerance; near 1, constraints trade places


cdef class AllPairsHard(Solver):
    """Algorithm 1 over every pair, with no caps."""

    cdef WorkingSet working
    cdef double[::1] shortfall  # per entry: how far the highest score below it is above its own
    cdef int64_t[::1] rival  # the entry with that score

    def prepare(self):
        self.working = WorkingSet(self)
        self.shortfall = self.pool.reals(self.lists.n_entries)
        self.rival = self.pool.indices(self.lists.n_entries)

    def multipliers(self):
        if self.working.n_pairs == 0:
            return np.zeros(self.lists.n_pairs)
        return np.asarray(self.working.theta)[:self.lists.n_pairs]

    cdef int run(self) except -1 nogil:
        self.ridge.minimiser(self.coef)
        if not self.rescore():
            return 0
        cdef double tolerance = 4 * self.rounding_floor(), loosest = LOOSEST * self.label_size()
        while not self.attempt(tolerance, min(LEEWAY * tolerance, loosest)):
            if not (self.n_iter < self.max_iter and 0 < tolerance < loosest):
                break
            tolerance = min(16 * tolerance, loosest)
            self.ridge.minimiser(self.coef)
            self.rescore()
        if self.objective == INFINITY:  # no feasible point was reached, and w = 0 is one
            memset(&self.coef[0], 0, self.k * sizeof(double))
            self.rescore()
            self.offer_point(0)
        return 0

    cdef double label_size(self) noexcept nogil:
        """The largest fitted value of any row, just after `rescore`."""
        cdef Py_ssize_t row
        cdef double largest = 0
        for row in range(self.Phi.shape[0]):
            largest = max(largest, fabs(self.per_row[row]))
        return largest

    cdef bint attempt(self, double tolerance, double accepted) except -1 nogil:
        """Solve from the ridge solution, until no lead is below −accepted. True if certified."""
        cdef int refinements = 0
        cdef double highest = 0
        self.begin()
        for _ in range(ROUNDS_PER_TOLERANCE):
            if self.find_violations() <= max(tolerance, accepted):
                self.offer_multipliers()
                if fabs(self.ridge_value - self.bound) < fabs(self.objective - self.bound):
                    self.objective = INFINITY  # the nearer to the bound is better, not the lower
                    self.offer_point(0)
                if self.gap() <= self.tol:
                    return True
            else:
                self.extend(tolerance)
                self.offer_multipliers()
            # Each round must raise E, or else it is only refining.
            refinements += self.ridge_value <= highest * (1 + 1e-12)
            highest = max(highest, self.ridge_value)
            if refinements > 4 or self.n_iter >= self.max_iter:
                break
            if not self.working.advance(self, -0.5 * tolerance, 0.25 * tolerance):
                break
        return False

    cdef int begin(self) except -1 nogil:
        self.working.add_every_pair(self)
        self.working.whiten(self)
        return 0

    cdef int extend(self, double tolerance) except -1 nogil:
        return 0

    cdef void offer_multipliers(self) noexcept nogil:
        memset(&self.force[0], 0, self.lists.n_entries * sizeof(double))
        # Multipliers can be huge here, so charge them for the rounding of the slacks.
        self.offer_forces(self.working.add_forces(self, -0.25 * self.rounding_floor()))

    cdef double find_violations(self) noexcept nogil:
        """Fill `shortfall` and `rival`, and return the worst violation among all pairs."""
        cdef Py_ssize_t i, a, stop, best, considered
        cdef double worst = 0
        for i in range(self.lists.n_lists):
            stop = self.lists.bounds[i + 1]
            best = considered = stop - 1
            for a in range(stop - 1, self.lists.bounds[i] - 1, -1):
                while considered > self.lists.below[a]:
                    considered -= 1
                    if self.scores[considered] > self.scores[best]:
                        best = considered
                self.rival[a] = best
                self.shortfall[a] = (
                    self.scores[best] - self.scores[a] if self.lists.below[a] < stop else 0)
                worst = max(worst, self.shortfall[a])
        return worst


cdef class Hard(AllPairsHard):
    """Keeps the binding constraints, and adds a batch of violated ones in each round."""

    cdef int64_t[::1] kept_upper, kept_lower
    cdef double[::1] kept_theta

    def multipliers(self):
        return None

    cdef int begin(self) except -1 nogil:
        return self.working.reset(self, 0)

    cdef int extend(self, double tolerance) except -1 nogil:
        cdef Py_ssize_t pair, a, worst, start = 0, n_kept = 0, n = self.lists.n_entries
        cdef Py_ssize_t stretch = 1 + n // (64 * self.k + 256)
        with gil:
            self.kept_upper = self.pool.indices(self.working.n_pairs)
            self.kept_lower = self.pool.indices(self.working.n_pairs)
            self.kept_theta = self.pool.reals(self.working.n_pairs)
        for pair in range(self.working.n_pairs):
            if self.working.theta[pair] > 0:
                self.kept_upper[n_kept] = self.working.entry[self.working.upper[pair]]
                self.kept_lower[n_kept] = self.working.entry[self.working.lower[pair]]
                self.kept_theta[n_kept] = self.working.theta[pair]
                n_kept += 1
        self.working.reset(self, n_kept + 2 * (n // stretch + 1))
        for pair in range(n_kept):
            self.working.add(self, self.kept_upper[pair], self.kept_lower[pair], INFINITY,
                             self.kept_theta[pair])
        while start < n:  # the worst of each stretch, so that the batch is varied
            worst = start
            for a in range(start, min(start + stretch, n)):
                if self.shortfall[a] > self.shortfall[worst]:
                    worst = a
            if self.shortfall[worst] > 0.75 * tolerance:
                self.working.add(self, worst, self.rival[worst], INFINITY, 0)
                if self.lists.below[worst] != self.rival[worst]:
                    self.working.add(self, worst, self.lists.below[worst], INFINITY, 0)
            start += stretch
        self.working.whiten(self)
        return 0
