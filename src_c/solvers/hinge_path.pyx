"""The hinge problem with many pairs, solved without listing them.

Newton's method follows the minimiser of the smoothed hinge as its Huber zone narrows. Each point of
this path gives both bounds, and they meet as the width goes to zero. Whenever the zone holds few
kinks there is a short cut: list them, hold every other pair at its bound, and finish by active set.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from rankqp._core.algorithm cimport COLD, SAMPLED, WARM, Algorithm, Start
from rankqp._core.cholesky_hessian cimport CholeskyHessian
from rankqp._core.dense cimport add_scaled
from rankqp._core.factored_ridge cimport FactoredRidge
from rankqp._core.hinge cimport HingeLoss
from rankqp._core.hinge_dual cimport HingeDual
from rankqp._core.iterate cimport Iterate
from rankqp._core.line_search cimport LineSearch

cdef enum:
    FEW_PAIRS = 600  # up to here, the active set alone is the faster
    FEW_KINKS_PER_COLUMN = 5
    FEW_KINKS = 4096  # at most, unless the columns are many
    MOST_KINKS = 65536  # that are ever listed
    SAMPLED_PER_COLUMN = 12  # pairs, for the Hessian
    ENTRIES_PER_SAMPLE = 16
    LARGEST_SAMPLE = 32  # times the least
    MAX_STEPS_PER_WIDTH = 25
    SHORT_STEPS_PER_WIDTH = 8  # after so many, a short step may also end a width
    FINISHES_PER_WIDTH = 3

cdef double SHRINK = 0.2
cdef double CENTRED = 0.3  # Newton's decrement, over width · the zone's cost
cdef double SHORT_STEP = 0.25
cdef double MEMORY = 0.7  # after a short step, how much of the last Hessian to keep
cdef double SAMPLED_WIDTH = 0.05  # margins: about the error of a sample's optimum
cdef double NARROWEST = 1e3  # rounding errors of a score
cdef double SMOOTH = 4  # kinks for each one sampled, from which the loss is as good as smooth
cdef double SAMPLES_PER_KINK = 16  # from which few kinks escape the sample
cdef double GOOD_STEP = 0.1  # a Hessian is kept while steps leave this share of the decrement
cdef double DISTINCT = 1e-3  # widths: kinks that are closer count as one
cdef double WIDENING = 4  # of the radius, after a finish that a held pair spoilt


cdef class HingePath(Algorithm):
    cdef HingeLoss loss
    cdef FactoredRidge ridge
    cdef CholeskyHessian hessian
    cdef LineSearch line
    cdef HingeDual dual
    cdef int64_t n_pairs
    cdef Py_ssize_t few_kinks, least_sample
    cdef double[::1] saved
    cdef bint has_moved  # since the Hessian's sample was taken

    def __init__(self, Iterate iterate):
        cdef Py_ssize_t k = iterate.k, n_entries = iterate.lists.n_entries
        Algorithm.__init__(self, iterate)
        self.loss, self.dual = iterate.loss, HingeDual(iterate)
        self.ridge, self.n_pairs = iterate.ridge, iterate.lists.n_pairs
        self.few_kinks = max(FEW_KINKS_PER_COLUMN * k, min(n_entries // 16, FEW_KINKS))
        self.least_sample = max(SAMPLED_PER_COLUMN * k, n_entries // ENTRIES_PER_SAMPLE)

    cdef int run(self, Start start) except -1 nogil:
        if start == WARM:  # so that the result is no worse than the start
            self.iterate.evaluate_exactly()
        if self.n_pairs <= FEW_PAIRS:
            self.dual.list_every_pair(start != COLD)
            self.dual.optimise()
            if (self.finished() or start != COLD or not self.n_pairs
                    or not self.iterate.start_cold()):
                return 0
        if self.hessian is None:
            with gil:
                self.hessian = CholeskyHessian(self.iterate)
                self.line = LineSearch(self.hessian)
                self.loss.width_derivative = self.iterate.pool.reals(self.iterate.k)
                self.saved = self.iterate.pool.reals(self.iterate.k)
        self.loss.sample_size = self.least_sample
        return self.follow(start)

    cdef int follow(self, Start start) except -1 nogil:
        cdef double span = 1, shrink, n_before = INFINITY, n_zone
        cdef int steps
        cdef bint narrowest, is_smooth, keeps_hessian = False
        cdef bint is_near = start == WARM and self.is_near_the_optimum()
        if not (is_near or self.open_zone(start)):
            return 0
        if is_near and not self.try_finishes(&span, self.few_kinks):
            keeps_hessian = True
        while not self.finished():
            steps = self.centre(n_before, keeps_hessian)
            n_zone = self.loss.sums().n_zone
            narrowest = (self.loss.smoothing < NARROWEST * self.iterate.rounding_floor()
                         or self.iterate.is_lost_in_rounding())
            if self.try_finishes(&span, MOST_KINKS if narrowest else self.few_kinks):
                if (self.dual.limited_by_aggregation and not self.finished()
                        and self.resolve_aggregates()):
                    n_before, span, keeps_hessian = self.loss.sums().n_zone, 1, False
                    continue
                span /= SHRINK
            if self.finished() or narrowest:
                break
            is_smooth = n_zone < 0.5 * n_before and self.has_kinks(SMOOTH * self.loss.sample_size)
            shrink = self.long_shrink() if is_smooth and steps == 0 else SHRINK
            if not self.narrow(shrink, is_smooth):
                break
            keeps_hessian = is_smooth and 0.5 < self.loss.sums().n_zone / (shrink * n_zone) < 2
            n_before = n_zone
        return 0

    cdef bint has_kinks(self, double n) noexcept nogil:
        return self.dual.has_kinks(n, DISTINCT * self.loss.smoothing)

    cdef double distance_to_path(self) except? -1 nogil:
        """Aim Newton's step. Returns roughly its squared length in the scores, in widths."""
        cdef double decrement = self.line.aim(&self.iterate.gradient[0])
        return decrement / (self.loss.smoothing * self.loss.sums().zone_mass)

    cdef int update_hessian(self, double memory) except -1 nogil:
        self.hessian.memory, self.has_moved = memory, False
        return self.hessian.update()

    cdef bint is_near_the_optimum(self) except -1 nogil:
        """Whether a warm start can join the path at its end. Sets the width for that."""
        cdef double margin = self.loss.margin, wanted = 0.6 * FEW_KINKS_PER_COLUMN * self.iterate.k
        self.loss.smoothing = max(
            0.5 * sqrt(self.termination.aim) * margin,
            max(margin, self.iterate.score_spread()) * min(1, wanted / self.n_pairs))
        if not self.iterate.evaluate():
            return False
        return self.finished() or self.update_hessian(0) == 0 and self.distance_to_path() <= 1

    cdef bint open_zone(self, Start start) except -1 nogil:
        """Choose the first width. A zone that is nearly empty says nothing of the curvature."""
        cdef double spread = self.iterate.score_spread(), margin = self.loss.margin
        cdef double enough = min(self.few_kinks, self.n_pairs // 2)
        if start == SAMPLED:
            self.loss.smoothing = SAMPLED_WIDTH * margin
        else:
            self.loss.smoothing = 0.5 * (margin if start == WARM else max(margin, spread))
        while self.iterate.evaluate():
            if self.loss.sums().n_zone >= enough or self.loss.smoothing >= spread + margin:
                return True
            self.loss.smoothing /= SHRINK
        return False

    cdef int centre(self, double n_before, bint keeps_hessian) except -1 nogil:
        """Newton steps at one width, until the point is near the path. Returns how many."""
        cdef int steps = 0
        cdef double distance = INFINITY, before, allowed, thinning, length = 1
        cdef bint centred
        while not self.finished():
            self.termination.n_iter += 1
            before, distance = distance, self.distance_to_path() if keeps_hessian else INFINITY
            if not (keeps_hessian and distance <= GOOD_STEP * before):
                self.update_hessian(0 if length == 1 else MEMORY)
                distance = self.distance_to_path()
            allowed = self.iterate.allowed_gap()
            # If narrowing no longer thins the zone, the multipliers are final, and worth settling.
            thinning = max(1 - self.loss.sums().n_zone / n_before,
                           min(1, 10 * self.loss.smoothing / self.loss.margin))
            centred = self.iterate.excess <= 0.1 * allowed or (
                self.iterate.smoothing_gap() > 0.5 * allowed and distance <= CENTRED * thinning)
            if centred and (length == 1 or steps > SHORT_STEPS_PER_WIDTH):
                break
            if steps == MAX_STEPS_PER_WIDTH:
                break
            steps, length = steps + 1, self.line.search()
            self.has_moved, keeps_hessian = True, length == 1 and (
                self.loss.sums().n_zone > SMOOTH * self.loss.sample_size)
            # A short step means that the sample missed some rows that matter, unless it saw all.
            if length < SHORT_STEP and self.has_kinks(self.loss.sample_size / SAMPLES_PER_KINK):
                self.loss.sample_size = min(2 * self.loss.sample_size,
                                            LARGEST_SAMPLE * self.least_sample)
            if length == 0:
                break
        return steps

    cdef double long_shrink(self) noexcept nogil:
        """How far to narrow a zone of many kinks, whose last narrowing needed no correction."""
        cdef double shrink = SHRINK * SHRINK
        if not self.has_kinks(self.few_kinks / shrink):
            return SHRINK
        # The gap falls as the width squared, and a narrower zone than it needs only adds noise.
        cdef double needed = sqrt(
            0.2 * self.iterate.allowed_gap() / self.iterate.smoothing_gap())
        return min(needed, SHRINK) if needed > shrink else shrink

    cdef bint narrow(self, double shrink, bint is_smooth) except -1 nogil:
        """Shrink the zone, and step along the path's tangent so that its pairs stay inside.

        With so many kinks that the loss is as good as smooth, the minimiser hardly moves with the
        width. A tangent from a sample would then be only noise, so Newton's step is taken instead.
        """
        cdef double before = self.iterate.value, length = 1
        memcpy(&self.saved[0], &self.iterate.gradient[0], self.iterate.k * sizeof(double))
        if not is_smooth:
            if self.has_moved:
                self.update_hessian(0)
            self.ridge.whiten(&self.loss.width_derivative[0])
            add_scaled(&self.saved[0], shrink - 1, &self.loss.width_derivative[0], self.iterate.k)
        self.has_moved = True
        self.line.aim(&self.saved[0])
        self.line.set_out()
        self.loss.smoothing *= shrink
        for _ in range(4):  # staying put would already lower the value
            if self.line.go(length) and self.iterate.value <= before:
                return True
            length *= 0.25
        return self.line.go(0)

    cdef bint try_finishes(self, double* span, Py_ssize_t limit) except -1 nogil:
        """If the zone has at most `limit` kinks, run the active set on those within `span` widths,
        and again with a wider span while that is cheap. Comes back to the path if unfinished."""
        cdef double radius, width = self.loss.smoothing
        cdef bint was_cut
        if self.finished() or not self.dual.can_list(limit):
            return False
        memcpy(&self.saved[0], &self.iterate.coef[0], self.iterate.k * sizeof(double))
        for _ in range(FINISHES_PER_WIDTH):
            radius = self.dual.list_zone(span[0] * width, MOST_KINKS)
            self.dual.optimise()
            if self.finished():
                return True
            self.iterate.place(&self.saved[0])
            was_cut, span[0] = radius < span[0] * width, WIDENING * radius / width
            if was_cut or self.dual.limited_by_aggregation or self.dual.n_listed() >= min(
                    WIDENING * self.few_kinks, self.n_pairs):
                break
        self.iterate.evaluate()
        return True

    cdef bint resolve_aggregates(self) except -1 nogil:
        """Near copies differ by enough to matter. Rejoin the path where it begins to see that."""
        cdef double width = 0.25 * self.dual.aggregation_error()
        if width > SHRINK * self.loss.smoothing:
            return False
        self.loss.smoothing = max(width, 0.5 * NARROWEST * self.iterate.rounding_floor())
        self.iterate.place(&self.certificate.coef[0])
        self.iterate.evaluate()
        return True
