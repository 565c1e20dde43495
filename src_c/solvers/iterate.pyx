"""The current point of a problem, which reports the bounds that it gives to the certificate.

Each loss is convex, so it lies above any of its linear minorants. If one has the slope s and the
value M at the current scores, and g is the gradient of E(w) + s · Φw, then

    optimum ≥ E(w) + M − ½ gᵀH⁻¹g.

This is the dual objective. Both bounds are computed afresh from Φ and w, so nothing that an
algorithm accumulates can fake them.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memmove, memset

from rankqp._core.dense cimport dot
from rankqp._core.lists cimport typical

cdef double LARGEST_SCORE = 1e150  # its square must not overflow
cdef double NUDGE = 1e-12  # relative: well above rounding, and well below any tolerance


cdef class Iterate:
    """The methods that return a flag return False if the point's values overflow."""

    def __init__(self, Design design, Ridge ridge, Loss loss, Termination termination):
        cdef Pool pool = loss.pool
        cdef Py_ssize_t n_entries = loss.lists.n_entries
        self.design, self.ridge, self.loss, self.lists = design, ridge, loss, loss.lists
        self.k, self.pool, self.certificate = design.k, pool, Certificate(design.k, pool)
        self.termination = termination
        self.coef, self.gradient = pool.reals(self.k), pool.reals(self.k)
        self.residuals, self.per_row = pool.reals(ridge.n_residuals), pool.reals(design.n_rows)
        self.scores, self.slope = pool.reals(n_entries), pool.reals(n_entries)

    cdef bint place(self, const double* coef) except -1 nogil:
        memmove(&self.coef[0], coef, self.k * sizeof(double))
        return self.rescore()

    cdef bint move(self, const double* origin, double length, const double* step) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.k):
            self.coef[j] = origin[j] + length * step[j]
        return self.rescore()

    cdef bint start_cold(self) except -1 nogil:
        self.ridge.cold_start(&self.coef[0])
        return self.rescore()

    cdef bint rescore(self) except -1 nogil:
        cdef Py_ssize_t entry, n = self.lists.n_entries
        cdef bint in_range = True
        self.termination.spend(2.0 * self.design.n_stored + 100.0 * (n + self.k))
        self.design.times(&self.coef[0], &self.per_row[0])
        self.ridge_value = self.ridge.value(&self.coef[0], &self.per_row[0], &self.residuals[0])
        self.lists.gather(self.per_row, self.scores)
        # Only differences count, and a large common offset would cost digits in sums of scores.
        self.centre = typical(&self.scores[0], n)
        for entry in range(n):
            self.scores[entry] -= self.centre
            in_range &= fabs(self.scores[entry]) < LARGEST_SCORE
        return in_range and self.ridge_value < INFINITY

    cdef bint evaluate(self) except -1 nogil:
        """The smoothed objective and its gradient, and the bounds that follow."""
        cdef LossValue* found = &self.loss_value
        self.loss.evaluate(self.scores, self.slope, found)
        self.value = self.ridge_value + found.value
        self.certificate.record_primal(self.ridge_value + found.upper, &self.coef[0],
                                       self.loss.smoothing == 0)
        self.record_minorant(found.minorant - found.rounding)
        return self.value + self.excess < INFINITY

    cdef double evaluate_exactly(self) except? -1 nogil:
        """The true loss, and the upper bound alone. Leaves `gradient` out of date."""
        cdef LossValue found
        cdef double smoothing = self.loss.smoothing
        self.loss.smoothing = 0
        self.loss.evaluate(self.scores, self.slope, &found)
        self.loss.smoothing = smoothing
        self.certificate.record_primal(self.ridge_value + found.value, &self.coef[0], True)
        return found.value

    cdef int record_minorant(self, double minorant) except -1 nogil:
        """Set `gradient`, `excess` and the lower bound, from `slope` and this value."""
        memset(&self.per_row[0], 0, self.design.n_rows * sizeof(double))
        self.lists.scatter(self.slope, self.per_row)
        self.ridge.gradient(self.design, &self.coef[0], &self.residuals[0], &self.per_row[0],
                            &self.gradient[0])
        if self.record_bound(minorant):
            self.certificate.keep_minorant(minorant, &self.scores[0], &self.slope[0])
        return 0

    cdef int record_linear_term(self, double minorant, const double* gradient) except -1 nogil:
        """The same, for a factored ridge and a minorant whose whitened gradient is at hand."""
        cdef Py_ssize_t j
        for j in range(self.k):
            self.gradient[j] = self.residuals[j] + gradient[j]
        return self.record_bound(minorant)

    cdef bint record_bound(self, double minorant) except -1 nogil:
        self.excess = self.ridge.excess(&self.gradient[0])
        # The three terms can be far larger than their sum, so allow for their rounding.
        return self.certificate.record_dual(
            self.ridge_value + minorant - self.excess
            - 4 * DBL_EPSILON * (self.ridge_value + fabs(minorant)))

    cdef bint is_near_enough(self) noexcept nogil:
        return self.certificate.gap() <= self.termination.aim

    cdef double allowed_gap(self) noexcept nogil:
        """In the objective's units."""
        return self.termination.aim * self.certificate.objective

    cdef double smoothing_gap(self) noexcept nogil:
        """The gap that would remain at the minimiser of the loss as it is now smoothed."""
        return self.loss_value.value - self.loss_value.minorant

    cdef bint is_lost_in_rounding(self) noexcept nogil:
        """Whether less smoothing would show nothing more."""
        return self.loss_value.rounding > max(self.smoothing_gap(), 0)

    cdef int allow_for_rounding(self) except -1 nogil:
        """Add to the gap what rounding in the best point's residuals and scores may hide."""
        cdef double* best = &self.certificate.coef[0]
        cdef double objective = self.certificate.objective, bound = self.certificate.bound
        cdef double error, steepest = self.loss.weight * self.loss.mass()
        if not objective < INFINITY:
            return 0
        cdef double floor = self.floor_at(best) if steepest else 0
        # The optimum for labels that are off by δ lies within δ² of the true one.
        cdef double of_labels = (2 * DBL_EPSILON * self.ridge.largest_label) ** 2
        self.certificate.uncertainty = of_labels + floor * steepest / self.loss.margin
        if (self.certificate.gap() <= self.termination.tol or not steepest
                or self.termination.is_spent() or not self.place(best)):
            return 0
        # That was as if every pair were at its steepest.
        self.loss.smoothing = 0
        error = self.loss.rounding_error(self.scores, self.slope, floor)
        self.certificate.uncertainty = of_labels + error
        if self.certificate.gap() <= self.termination.tol or not self.move(best, NUDGE, best):
            return 0
        # Pairs that sit on their kinks may be clear of them at a slightly larger w.
        self.loss.evaluate(self.scores, self.slope, &self.loss_value)
        objective = self.ridge_value + self.loss_value.value
        error = of_labels + self.loss.rounding_error(self.scores, self.slope, floor)
        if fabs(objective - bound) + error < self.certificate.gap() * self.certificate.objective:
            self.certificate.replace_primal(objective, &self.coef[0], True)
            self.certificate.uncertainty = error
        return 0

    cdef double rounding_floor(self) except? -1 nogil:
        return self.floor_at(&self.coef[0])

    cdef double floor_at(self, const double* coef) except? -1 nogil:
        """The error to expect in a difference of scores, from a spread of the ranked rows."""
        cdef Py_ssize_t entry = 0, stride = 1 + self.lists.n_entries // 32
        cdef double largest = 0
        while entry < self.lists.n_entries:
            largest = max(largest, self.design.row_magnitude(self.lists.rows[entry], coef))
            entry += stride
        return 2 * DBL_EPSILON * largest

    cdef double score_spread(self) noexcept nogil:
        """The root mean square of the centred scores."""
        cdef Py_ssize_t n = self.lists.n_entries
        return sqrt(dot(&self.scores[0], &self.scores[0], n) / max(n, 1))

    def keep_minorant(self):
        """Remember the minorant that gives the best bound, for `recertified`."""
        self.certificate.keeps_minorant = True
        self.certificate.scores = self.pool.reals(self.lists.n_entries)
        self.certificate.slope = self.pool.reals(self.lists.n_entries)

    def objective_at(self, const double[::1] coef, double alpha, double rank_weight):
        """J(coef), for an iterate whose ridge is implicit."""
        cdef double objective = INFINITY
        self.ridge.alpha, self.loss.weight = alpha, rank_weight
        with nogil:
            if self.place(&coef[0]):
                objective = self.ridge_value + self.evaluate_exactly()
        return objective

    def recertified(self, Iterate other, const double[::1] coef):
        """(coef, objective, gap), by the minorant that another iterate has kept.

        The other solved the same problem in other coordinates. Nothing is taken from it on trust.
        """
        cdef Certificate theirs = other.certificate
        cdef Py_ssize_t entry
        cdef double minorant = theirs.minorant
        with nogil:
            self.ridge.set_alpha(other.ridge.alpha)
            self.loss.weight = other.loss.weight
            self.certificate.reset()
            if self.place(&coef[0]):
                self.evaluate_exactly()
                for entry in range(self.lists.n_entries):
                    self.slope[entry] = theirs.slope[entry]
                    minorant += self.slope[entry] * (self.scores[entry] - theirs.scores[entry])
                self.record_minorant(minorant)
                self.allow_for_rounding()
        return self.certificate.best_coef(), self.certificate.objective, self.certificate.gap()
