"""Minimises E(w) + Σ cost · (margin − lead)₊, with cost = rank_weight · c / margin, in the dual.

Each pair has a multiplier from 0 to its cost. Those of a working set are optimised, and the rest
are held at a bound. The gap is always that of the whole problem.
"""

import numpy as np

from libc.string cimport memcpy, memset

from rankqp._core.dense cimport dot


cdef class AllPairsHinge(Newton):
    """Algorithm 1 over every pair."""

    def prepare(self):
        Newton.prepare(self)
        self.sweep, self.working = HingeSweep(self.lists, self.pool), WorkingSet(self)
        self.held_force = self.pool.reals(self.lists.n_entries)

    def multipliers(self):
        if not self.holds_every_pair:
            return np.zeros(self.lists.n_pairs)
        return np.asarray(self.working.theta)[:self.lists.n_pairs]

    cdef int run(self) except -1 nogil:
        cdef Py_ssize_t i, a, pair = 0
        cdef double cap
        if not self.holds_every_pair:
            self.working.add_every_pair(self)
            self.holds_every_pair = True
            memset(&self.held_force[0], 0, self.lists.n_entries * sizeof(double))
            self.held_mass = 0
        for i in range(self.lists.n_lists):
            for a in range(self.lists.bounds[i], self.lists.bounds[i + 1]):
                cap = self.rank_weight / self.margin * self.lists.weight[a]
                for _ in range(self.lists.below[a], self.lists.bounds[i + 1]):
                    if self.working.theta[pair] >= min(cap, self.working.cap[pair]):
                        self.working.theta[pair] = cap  # a warm start keeps its pairs at the cap
                    self.working.cap[pair] = cap
                    pair += 1
        self.working.whiten(self)
        if self.rescore():
            self.polish(4)
        return 0

    cdef int polish(self, int rounds) except -1 nogil:
        """Optimise the working set's multipliers, refining while that can close the gap."""
        cdef double floor
        self.offer_multipliers()
        for _ in range(rounds):
            # Aim just past the kink, so that rounding cannot put a pair on its costly side.
            floor = self.rounding_floor()
            if not self.working.advance(self, self.margin + 2 * floor, floor):
                break
            self.offer_exact_objective()
            self.offer_multipliers()
            if self.finished() or self.held_pairs_crossed():
                break
        return 0

    cdef void offer_exact_objective(self) noexcept nogil:
        self.sweep.evaluate(self.scores, self.margin, 0, self.rank_weight / self.margin, self.force)
        self.offer_point(self.sweep.sums.excess)
        self.exact_objective = min(self.exact_objective, self.ridge_value + self.sweep.sums.excess)

    cdef double held_term(self) noexcept nogil:
        """Σ cost · slack over the pairs held at their caps."""
        return (self.margin * self.held_mass
                + dot(&self.held_force[0], &self.scores[0], self.lists.n_entries))

    cdef void offer_multipliers(self) noexcept nogil:
        memcpy(&self.force[0], &self.held_force[0], self.lists.n_entries * sizeof(double))
        self.offer_forces(self.held_term() + self.working.add_forces(self, self.margin))

    cdef bint held_pairs_crossed(self) noexcept nogil:
        """Whether the last exact loss has a part that the working set cannot see."""
        cdef Py_ssize_t pair, a, b
        cdef double seen = self.held_term()
        for pair in range(self.working.n_pairs):
            a = self.working.entry[self.working.upper[pair]]
            b = self.working.entry[self.working.lower[pair]]
            seen += self.working.cap[pair] * max(self.margin - (self.scores[a] - self.scores[b]), 0)
        return not self.holds_every_pair and (
            self.sweep.sums.excess - seen > 0.5 * self.tol * self.objective)
