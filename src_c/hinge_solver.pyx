"""Minimises E(w) + Σ cost · (margin − lead)₊, with cost = rank_weight · c / margin.

Few pairs go straight to the active-set method. Many take the long-list route:

1. Follow the minimiser of the smoothed hinge by Newton's method as the band narrows.
2. Once the band is small, list it, hold every other pair at its bound, and finish by active set.
3. If the gap over all pairs is still open, go on with a narrower band and a wider listing.

Repeated rows or features on a lattice can *crowd* the kink with more pairs than can be listed.
The smoothed multipliers then still bound the optimum, to second order in the width, and a sample
of the band meets the same kinks as the whole of it, and so gives the primal point.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_blas cimport dsyrk

from rankqp._core.band cimport Band
from rankqp._core.dense cimport add_scaled, dot
from rankqp._core.hinge cimport HingeSweep
from rankqp._core.newton cimport Newton
from rankqp._core.working_set cimport WorkingSet

cdef enum:
    FEW_PAIRS = 600  # up to here, the active set alone is the faster
    MAX_LISTED = 65536
    BLOCK = 256  # rows per update of the Hessian
    MAX_NEWTON_STEPS = 400
    MAX_STEPS_PER_WIDTH = 25

cdef double SHRINK = 0.2


cdef class AllPairsHinge(Newton):
    """Algorithm 1 over every pair."""

    cdef HingeSweep sweep
    cdef WorkingSet working
    cdef double[::1] held_force  # from the pairs held at their caps, outside the working set
    cdef double held_mass
    cdef double exact_objective  # the best objective that was not just a smoothed upper bound
    cdef bint holds_every_pair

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


cdef class Hinge(AllPairsHinge):
    """Whichever route suits the number of pairs."""

    cdef Band band
    cdef double width
    cdef double smoothing_gap  # at least the exact loss less its minorant, at the current point
    cdef double[::1] rows, drift

    def multipliers(self):
        return None

    cdef int run(self) except -1 nogil:
        self.exact_objective = INFINITY
        if self.lists.n_pairs <= FEW_PAIRS:
            AllPairsHinge.run(self)
            if self.finished():
                return 0
            self.ridge.minimiser(self.coef)
            self.warm = False
        if self.band is None:
            with gil:
                self.band = Band(self.sweep)
                self.rows, self.drift = self.pool.reals(BLOCK * self.k), self.pool.reals(self.k)
        self.holds_every_pair = False
        self.follow_path()
        # Smoothing only bounds the objective from above, so settle its exact value.
        if self.objective != self.exact_objective:
            memcpy(&self.coef[0], &self.best_coef[0], self.k * sizeof(double))
            if self.rescore():
                self.objective = INFINITY
                self.offer_exact_objective()
        return 0

    cdef int follow_path(self) except -1 nogil:
        cdef double reach = 1, n_before = INFINITY, n_band, decrement
        cdef double small = max(8 * self.k, min(self.lists.n_entries // 16, 8192))
        cdef int steps_at_width = 0
        cdef bint crowded = False, centred
        if not self.rescore():
            return 0
        self.width = self.first_width()
        if not self.evaluate():
            return 0
        for _ in range(MAX_NEWTON_STEPS):
            n_band = self.sweep.sums.n_band
            if self.finished() and (n_band > MAX_LISTED or self.n_iter >= self.max_iter):
                break
            self.n_iter += 1
            self.sample_curvature(crowded)
            decrement = self.find_direction(&self.gradient[0])
            if crowded or self.smoothing_gap <= 0.5 * self.tol * self.objective:
                centred = self.residual <= 0.1 * self.tol * self.objective
            else:
                centred = decrement <= 0.3 * self.width * self.sweep.sums.band_mass
            if not (centred or self.finished()) and steps_at_width < MAX_STEPS_PER_WIDTH:
                steps_at_width += 1
                if self.line_search() > 0:
                    continue

            crowded = n_band > 0.5 * n_before and self.width < 0.01 * self.margin
            if n_band <= small or crowded or self.finished():
                self.finish(reach)
                if self.finished():
                    break
                reach *= 4 / SHRINK
            if self.width < 1e3 * self.rounding_floor() or not self.narrow():
                break
            n_before, steps_at_width = n_band, 0
        return 0

    cdef double first_width(self) noexcept nogil:
        if self.coarse:
            return 0.05 * self.margin
        return 0.5 * self.margin if self.warm else 0.5 * max(self.margin, self.score_spread())

    cdef bint evaluate(self) except -1 nogil:
        if not self.rescore():
            return False
        self.sweep.evaluate(self.scores, self.margin, self.width, self.rank_weight / self.margin,
                            self.force)
        cdef double mass = self.sweep.sums.mass
        cdef double minorant = self.margin * mass + dot(&self.force[0], &self.scores[0],
                                                        self.lists.n_entries)
        # Σ θ(s + width) counts the parabolas twice, and with the excess, the straight parts twice.
        cdef double smoothed = 0.5 * (minorant + self.width * mass + self.sweep.sums.excess)
        self.value = self.ridge_value + smoothed
        self.smoothing_gap = smoothed - minorant
        self.offer_point(smoothed)
        self.residual = self.offer_forces(minorant)
        return self.value + self.residual < INFINITY

    cdef int sample_curvature(self, bint crowded) except -1 nogil:
        """From the band: hessian = Σ cost·zzᵀ / (2 width), drift = Σ cost·s·z / (2 width)."""
        cdef Py_ssize_t pair, a, b, j, first = 0, k = self.k
        cdef int n
        cdef double root, one = 1
        cdef double* row
        self.band.collect(self.scores, max((64 if crowded else 12) * k, self.lists.n_entries // 32))
        memset(&self.hessian[0], 0, k * k * sizeof(double))
        memset(&self.drift[0], 0, k * sizeof(double))
        while first < self.band.size:
            n = min(BLOCK, self.band.size - first)
            for pair in range(first, first + n):
                a, b = self.band.upper[pair], self.band.lower[pair]
                root, row = sqrt(0.5 * self.band.cost[pair] / self.width), &self.rows[(pair - first) * k]
                for j in range(k):
                    row[j] = root * (self.Phi[self.lists.rows[a], j] - self.Phi[self.lists.rows[b], j])
                add_scaled(&self.drift[0], root * (self.margin - (self.scores[a] - self.scores[b])),
                           row, k)
            dsyrk("U", "N", &self.k, &n, &one, &self.rows[0], &self.k, &one, &self.hessian[0],
                  &self.k)
            first += n
        self.ridge.whiten(&self.drift[0], 1)
        self.whiten_hessian()
        self.factorise()
        return 0

    cdef bint narrow(self) except -1 nogil:
        """Shrink the band, and step along the path's tangent so that its pairs stay inside."""
        cdef Py_ssize_t j
        for j in range(self.k):  # width · ∂gradient/∂width = drift
            self.drift[j] = self.gradient[j] - (1 - SHRINK) * self.drift[j]
        self.find_direction(&self.drift[0])
        self.set_out()
        self.width *= SHRINK
        return self.go(1)

    cdef int finish(self, double reach) except -1 nogil:
        """Run the active set on the pairs within `reach` widths of the kink, then come back."""
        cdef Py_ssize_t pair, a, b
        cdef double share, scale = self.rank_weight / self.margin, radius = self.width
        memcpy(&self.origin[0], &self.coef[0], self.k * sizeof(double))
        memcpy(&self.step[0], &self.gradient[0], self.k * sizeof(double))
        while reach > 1:
            radius = reach * self.width
            self.sweep.evaluate(self.scores, self.margin, radius, scale, self.force)
            if self.sweep.sums.n_band <= MAX_LISTED or reach == 1:
                break
            reach, radius = reach / 8, self.width
            if reach <= 1:
                self.sweep.evaluate(self.scores, self.margin, radius, scale, self.force)
        cdef bint complete = self.sweep.sums.n_band <= MAX_LISTED
        self.band.collect(self.scores, max(1, <Py_ssize_t>min(self.sweep.sums.n_band, MAX_LISTED)))
        self.working.reset(self, self.band.size)
        for pair in range(self.band.size):
            a, b = self.band.upper[pair], self.band.lower[pair]
            share = 0.5 + 0.5 * (self.margin - (self.scores[a] - self.scores[b])) / self.width
            self.working.add(self, a, b, self.band.cost[pair],
                             self.band.cost[pair] * min(max(share, 0), 1))
        self.working.whiten(self)
        if complete:
            self.sweep.evaluate(self.scores, self.margin - radius, 0, scale, self.held_force)
            self.held_mass = self.sweep.sums.mass
            self.polish(3)
        elif self.working.advance(self, self.margin, 2 * self.rounding_floor()):
            self.offer_exact_objective()  # a sample's multipliers exceed the true caps: no bound
        memcpy(&self.coef[0], &self.origin[0], self.k * sizeof(double))
        memcpy(&self.gradient[0], &self.step[0], self.k * sizeof(double))
        return 0
