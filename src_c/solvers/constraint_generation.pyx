"""Minimises E(w) subject to f_a ≥ f_b for every pair, by generating the constraints that bind.

Constant scores always satisfy the constraints, and a noisy list drives the optimum there. Its
rows are then dependent to within rounding, which looks like infeasibility. So the constraints are
relaxed by a *tolerance*: the rounding floor at first, and more only if that fails. The gap still
compares with a bound on the exact problem, so a point that undercuts that has not converged.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int64_t

from rankqp._core.algorithm cimport Algorithm, Start
from rankqp._core.constraints cimport Constraints
from rankqp._core.dense cimport dot
from rankqp._core.difference_set cimport DifferenceSet
from rankqp._core.iterate cimport Iterate
from rankqp._core.working_set cimport WorkingSet

cdef enum:
    ROUNDS_PER_TOLERANCE = 200
    MAX_REFINEMENTS = 6

cdef double LOOSEST = 1e-8  # violation that is ever accepted, relative to the labels' fit
cdef double CANCELLING = 1e-14  # rounding of the scores, relative to the same
cdef double LEEWAY = 256  # accepted violation over tolerance; near 1, constraints trade places


cdef class ConstraintGeneration(Algorithm):
    """Keeps the binding constraints, and adds a batch of violated ones in each round.

    With `every_pair` it lists them all at once, which is Algorithm 1 of Qu, Dai and Hu.
    """

    cdef Constraints constraints
    cdef WorkingSet working
    cdef bint every_pair
    cdef double label_size  # the ridge fit's largest value
    cdef double[::1] scores, row

    def __init__(self, Iterate iterate, bint every_pair):
        Algorithm.__init__(self, iterate)
        self.constraints = iterate.loss
        self.working = (WorkingSet if every_pair else DifferenceSet)(iterate)
        self.scores = iterate.pool.reals(iterate.lists.n_entries)
        self.row = iterate.pool.reals(iterate.k)
        self.every_pair, self.is_constrained = every_pair, True

    def multipliers(self):
        return self.working.every_multiplier() if self.every_pair else None

    cdef int run(self, Start start) except -1 nogil:
        if self.constraints.weight == 0:
            return 0
        self.label_size = self.largest_score()
        cdef double loosest = LOOSEST * self.label_size
        cdef double tolerance = 4 * self.iterate.rounding_floor()
        if not self.every_pair:
            tolerance = min(tolerance, 4 * CANCELLING * self.label_size)
            (<DifferenceSet>self.working).shortest = self.label_size / self.labels_length()
        while not self.attempt(tolerance, min(LEEWAY * tolerance, loosest)):
            if self.termination.is_spent() or not 0 < tolerance < loosest:
                break
            tolerance = min(16 * tolerance, loosest)
            self.iterate.start_cold()
        if self.certificate.objective == INFINITY:  # no feasible point was reached; w = 0 is one
            self.iterate.move(&self.iterate.coef[0], -1, &self.iterate.coef[0])
            self.certificate.record_primal(self.iterate.ridge_value, &self.iterate.coef[0], True)
        return 0

    cdef double labels_length(self) noexcept nogil:
        """‖Rw‖ for the ridge solution w: how far the constraints can move the whitened point."""
        cdef double* moved = &self.row[0]
        self.working.ridge.times_factor(&self.iterate.coef[0], moved)
        return sqrt(dot(moved, moved, self.iterate.k)) or 1

    cdef double largest_score(self) noexcept nogil:
        """The largest fitted value of any row, just after the iterate has moved."""
        cdef Py_ssize_t row
        cdef double largest = 0
        for row in range(self.iterate.design.n_rows):
            largest = max(largest, fabs(self.iterate.per_row[row]))
        return largest

    cdef bint attempt(self, double tolerance, double accepted) except -1 nogil:
        """Solve from the ridge solution, until no lead is below −accepted. True if certified."""
        cdef int refinements = 0
        cdef double value, highest = 0, relaxation = tolerance
        if self.every_pair:
            self.working.add_every_pair()
        else:
            self.working.reset(0)
        self.working.whiten()
        for _ in range(ROUNDS_PER_TOLERANCE):
            value = self.iterate.ridge_value
            if self.worst_violation() <= max(tolerance, accepted):
                self.working.record_constraints()
                self.certificate.record_relaxed(value, &self.iterate.coef[0])
                if self.iterate.is_near_enough():
                    return True
                if not self.every_pair:  # large multipliers magnify the relaxation
                    relaxation /= LEEWAY
            else:
                if not self.every_pair:
                    self.extend(tolerance)
                self.working.record_constraints()
            # Each round must raise E, or else it is only refining.
            refinements += value <= highest * (1 + 1e-12)
            highest = max(highest, value)
            if refinements > MAX_REFINEMENTS or self.termination.is_spent():
                break
            if not self.working.advance(-0.5 * relaxation, 0.25 * relaxation):
                break
        return False

    cdef double worst_violation(self) except? -1 nogil:
        """From the rows less a common one, if an offset has cost the scores their digits."""
        cdef Py_ssize_t entry, k = self.iterate.k, n = self.iterate.lists.n_entries
        cdef const int64_t* rows = &self.iterate.lists.rows[0]
        if self.iterate.rounding_floor() <= CANCELLING * self.label_size:
            return self.constraints.find_violations(self.iterate.scores)
        for entry in range(n):
            self.iterate.design.copy_row(rows[entry], &self.row[0])
            self.iterate.design.add_row(rows[n // 2], -1, &self.row[0])
            self.scores[entry] = dot(&self.row[0], &self.iterate.coef[0], k)
        return self.constraints.find_violations(self.scores)

    cdef int extend(self, double tolerance) except -1 nogil:
        cdef Py_ssize_t pair, a, worst, start = 0, n_kept = 0, n = self.iterate.lists.n_entries
        cdef Py_ssize_t stretch = 1 + n // (64 * self.iterate.k + 256)
        cdef int64_t[::1] kept_upper, kept_lower
        cdef double[::1] kept_theta
        cdef const double* shortfall = &self.constraints.shortfall[0]
        cdef const int64_t* rival = &self.constraints.rival[0]
        with gil:
            kept_upper = self.iterate.pool.indices(self.working.n_pairs)
            kept_lower = self.iterate.pool.indices(self.working.n_pairs)
            kept_theta = self.iterate.pool.reals(self.working.n_pairs)
        for pair in range(self.working.n_pairs):
            if self.working.theta[pair] > 0:
                kept_upper[n_kept] = self.working.entry_of(pair, True)
                kept_lower[n_kept] = self.working.entry_of(pair, False)
                kept_theta[n_kept] = self.working.theta[pair]
                n_kept += 1
        self.working.reset(n_kept + 2 * (n // stretch + 1))
        for pair in range(n_kept):
            self.working.add(kept_upper[pair], kept_lower[pair], INFINITY, kept_theta[pair])
        while start < n:  # the worst of each stretch, so that the batch is varied
            worst = start
            for a in range(start, min(start + stretch, n)):
                if shortfall[a] > shortfall[worst]:
                    worst = a
            if shortfall[worst] > 0.75 * tolerance:
                self.working.add(worst, rival[worst], INFINITY, 0)
                if self.iterate.lists.below[worst] != rival[worst]:
                    self.working.add(worst, self.iterate.lists.below[worst], INFINITY, 0)
            start += stretch
        self.working.whiten()
        return 0
