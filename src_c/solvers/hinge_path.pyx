"""The hinge problem with many pairs, solved without listing them.

1. Follow the minimiser of the smoothed hinge by Newton's method as the band narrows.
2. Once the band is small, list it, hold every other pair at its bound, and finish by active set.
3. If the gap over all pairs is still open, list more, and then go on with a narrower band.

Repeated rows or features on a lattice can *crowd* the kink with more pairs than can be listed.
The smoothed multipliers then still bound the optimum, to second order in the width, and a sample
of the band meets the same kinks as the whole of it, and so gives the primal point.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_blas cimport dsyrk

from rankqp._core.band cimport Band
from rankqp._core.dense cimport add_scaled, dot
from rankqp._core.hinge_dual cimport AllPairsHinge
from rankqp._core.interrupt cimport check_interrupt

cdef enum:
    FEW_PAIRS = 600  # up to here, the active set alone is the faster
    MAX_LISTED = 65536
    BLOCK = 256  # rows per update of the Hessian
    MAX_NEWTON_STEPS = 400
    MAX_STEPS_PER_WIDTH = 25

cdef double SHRINK = 0.2
cdef double MEMORY = 0.7  # after a short step, how much of the last Hessian to keep


cdef class Hinge(AllPairsHinge):
    """Whichever route suits the number of pairs."""

    cdef Band band
    cdef double width
    cdef double smoothing_gap  # at least the exact loss less its minorant, at the current point
    cdef double smoothing_noise  # the rounding to expect in both
    cdef double[::1] rows, drift, earlier_hessian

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
                self.earlier_hessian = self.pool.reals(self.k * self.k)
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
        cdef double reach = 1, n_before = INFINITY, n_band, decrement, length = 1
        cdef double small = max(8 * self.k, min(self.lists.n_entries // 16, 8192))
        cdef int steps_at_width = 0
        cdef bint crowded = False, centred, narrowest, hurry
        if not (self.rescore() and self.open_band(min(small, self.lists.n_pairs // 2))):
            return 0
        for _ in range(MAX_NEWTON_STEPS):
            n_band = self.sweep.sums.n_band
            if self.finished() and (n_band > MAX_LISTED or self.n_iter >= self.max_iter):
                break
            self.n_iter += 1
            self.sample_curvature(crowded, 0 if length == 1 else MEMORY)
            decrement = self.find_direction(&self.gradient[0])
            if crowded or self.smoothing_gap <= 0.5 * self.tol * self.objective:
                centred = self.residual <= 0.1 * self.tol * self.objective
            else:
                centred = decrement <= 0.3 * self.width * self.sweep.sums.band_mass
            centred = centred and (length == 1 or steps_at_width > 8)
            if not (centred or self.finished()) and steps_at_width < MAX_STEPS_PER_WIDTH:
                steps_at_width += 1
                length = self.line_search()
                if length > 0:
                    continue

            crowded = n_band > 0.5 * n_before and self.width < 0.01 * self.margin
            narrowest = (self.width < 1e3 * self.rounding_floor()
                         or self.smoothing_noise > max(self.smoothing_gap, 0))
            if n_band <= small or crowded or narrowest or self.finished():
                reach = self.try_finishes(reach) / SHRINK
            # With a dense band that needed no correction, the path is straight: stride ahead.
            hurry = steps_at_width == 0 and not crowded and n_band * SHRINK * SHRINK > MAX_LISTED
            if self.finished() or narrowest or not self.narrow(SHRINK * (SHRINK if hurry else 1)):
                break
            n_before, steps_at_width = n_band, 0
        return 0

    cdef bint open_band(self, double enough) except -1 nogil:
        """Choose the first width. A band that is nearly empty says nothing of the curvature."""
        cdef double spread = self.score_spread()
        if self.coarse:
            self.width = 0.05 * self.margin
        else:
            self.width = 0.5 * (self.margin if self.warm else max(self.margin, spread))
        while self.evaluate():
            if self.sweep.sums.n_band >= enough or self.width >= spread:
                return True
            self.width /= SHRINK
        return False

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
        # A share is a difference of scores over the width, so a narrow band magnifies rounding.
        cdef double spread = self.score_spread()
        self.smoothing_noise = (4 * DBL_EPSILON * self.sweep.sums.band_mass * spread * spread
                                / self.width)
        self.offer_point(smoothed + self.smoothing_noise)
        self.residual = self.offer_forces(minorant - self.smoothing_noise)
        return self.value + self.residual < INFINITY

    cdef int sample_curvature(self, bint crowded, double memory) except -1 nogil:
        """From the band: hessian = Σ cost·zzᵀ / (2 width), drift = Σ cost·s·z / (2 width).

        A step that fell short met kinks that the band does not hold. Adding some `memory` of the
        last Hessian keeps the next steps from zigzagging between them.
        """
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
                root = sqrt(0.5 * self.band.cost[pair] / self.width)
                row = &self.rows[(pair - first) * k]
                self.copy_difference(a, b, row)
                for j in range(k):
                    row[j] *= root
                add_scaled(&self.drift[0], root * (self.margin - (self.scores[a] - self.scores[b])),
                           row, k)
            dsyrk("U", "N", &self.k, &n, &one, &self.rows[0], &self.k, &one, &self.hessian[0],
                  &self.k)
            first += n
            check_interrupt(&self.work, <double>n * k * k)
        self.ridge.whiten(&self.drift[0])
        self.whiten_hessian()
        if memory > 0:
            add_scaled(&self.hessian[0], memory, &self.earlier_hessian[0], k * k)
        memcpy(&self.earlier_hessian[0], &self.hessian[0], k * k * sizeof(double))
        self.factorise()
        return 0

    cdef bint narrow(self, double shrink) except -1 nogil:
        """Shrink the band, and step along the path's tangent so that its pairs stay inside."""
        cdef Py_ssize_t j
        cdef double before = self.value, length = 1
        for j in range(self.k):  # width · ∂gradient/∂width = drift
            self.drift[j] = self.gradient[j] - (1 - shrink) * self.drift[j]
        self.find_direction(&self.drift[0])
        self.set_out()
        self.width *= shrink
        for _ in range(4):  # staying put would already lower the value
            if self.go(length) and self.value <= before:
                return True
            length *= 0.25
        return self.go(0)

    cdef double try_finishes(self, double reach) except -1 nogil:
        """Finish with a growing reach, while that stays cheap. Returns the reach to try next."""
        for _ in range(3):
            self.finish(reach)
            reach *= 4
            if self.finished() or self.band.size >= min(MAX_LISTED // 8, self.lists.n_pairs):
                break
        return reach

    cdef int finish(self, double reach) except -1 nogil:
        """Run the active set on the pairs within `reach` widths of the kink, then come back."""
        cdef Py_ssize_t pair, a, b
        cdef double share, scale = self.rank_weight / self.margin, radius = self.width
        memcpy(&self.origin[0], &self.coef[0], self.k * sizeof(double))
        while reach > 1:  # the sweep already holds the band for a reach of 1
            reach = reach if radius == self.width else max(1, reach / 8)
            radius = reach * self.width
            self.sweep.evaluate(self.scores, self.margin, radius, scale, self.force)
            if self.sweep.sums.n_band <= MAX_LISTED:
                break
        cdef bint complete = self.sweep.sums.n_band <= MAX_LISTED
        self.band.collect(self.scores, max(1, <Py_ssize_t>min(self.sweep.sums.n_band, MAX_LISTED)))
        self.working.reset(self, self.band.size)
        self.working.expect_repeats()
        for pair in range(self.band.size):
            a, b = self.band.upper[pair], self.band.lower[pair]
            share = 0.5 + 0.5 * (self.margin - (self.scores[a] - self.scores[b])) / self.width
            self.working.merge(self, a, b, self.band.cost[pair],
                               self.band.cost[pair] * min(max(share, 0), 1))
        self.working.whiten(self)
        if complete:
            self.sweep.evaluate(self.scores, self.margin - radius, 0, scale, self.held_force)
            self.held_mass = self.sweep.sums.mass
            self.polish(3)
        elif self.working.advance(self, self.margin, 2 * self.rounding_floor()):
            self.offer_exact_objective()  # a sample's multipliers exceed the true caps: no bound
        memcpy(&self.coef[0], &self.origin[0], self.k * sizeof(double))
        return self.finished() or self.evaluate()
