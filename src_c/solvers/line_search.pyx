"""One damped quasi-Newton step: `aim`, and then `search`."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy

from rankqp._core.dense cimport dot

cdef enum:
    MAX_TRIALS = 40
    PATIENCE = 30  # steps without progress, besides half as many as made progress

cdef double FLATTER = 0.5  # the share of the first slope that may remain
cdef double VALUE_ROUNDING = 1e-13


cdef class LineSearch:
    def __init__(self, InverseHessian hessian):
        self.iterate, self.hessian, self.k = hessian.iterate, hessian, hessian.k
        pool = self.iterate.pool
        self.direction, self.first_gradient = pool.reals(self.k), pool.reals(self.k)
        self.origin, self.step = pool.reals(self.k), pool.reals(self.k)

    cdef void reset_progress(self) noexcept nogil:
        self.least_value = self.least_excess = INFINITY
        self.n_steps = self.last_progress = 0

    cdef bint is_stuck(self) noexcept nogil:
        """Whether the steps have long since lowered neither the value nor the excess."""
        return self.n_steps > PATIENCE + 1.5 * self.last_progress

    cdef double aim(self, const double* gradient) except? -1 nogil:
        """direction = −H⁻¹ gradient. Returns Newton's decrement, gradientᵀ H⁻¹ gradient."""
        cdef Py_ssize_t j
        for j in range(self.k):
            self.direction[j] = -gradient[j]
        self.hessian.solve(&self.direction[0])
        return -dot(gradient, &self.direction[0], self.k)

    cdef int set_out(self) except -1 nogil:
        """Fix the line from the current point along `direction`."""
        memcpy(&self.origin[0], &self.iterate.coef[0], self.k * sizeof(double))
        memcpy(&self.step[0], &self.direction[0], self.k * sizeof(double))
        return self.iterate.ridge.to_step(&self.step[0])

    cdef bint go(self, double length) except -1 nogil:
        return self.iterate.move(&self.origin[0], length, &self.step[0]) and self.iterate.evaluate()

    cdef double search(self) except -1 nogil:
        """Go along `direction` to a lower point with a flatter slope. Returns the length, or 0."""
        cdef double length, first = dot(&self.iterate.gradient[0], &self.direction[0], self.k)
        self.n_steps += 1
        if not first < 0:
            return 0
        memcpy(&self.first_gradient[0], &self.iterate.gradient[0], self.k * sizeof(double))
        self.set_out()
        length = self.bracket(first)
        self.hessian.observe(length, &self.direction[0], &self.first_gradient[0])
        cdef double value = self.iterate.value, excess = self.iterate.excess
        if value + VALUE_ROUNDING * fabs(value) < self.least_value or excess < self.least_excess:
            self.least_value = min(self.least_value, value)
            self.least_excess, self.last_progress = min(self.least_excess, excess), self.n_steps
        return length

    cdef double bracket(self, double first) except -1 nogil:
        cdef double start = self.iterate.value, low = 0, low_value = start, low_slope = first
        cdef double high = 1, high_value = INFINITY, high_slope = INFINITY
        cdef double length = 1, value, slope, span, guess
        cdef bint is_flat
        for _ in range(MAX_TRIALS):
            if not self.go(length):
                high, length = length, low + 0.01 * (length - low)
                continue
            value = self.iterate.value
            slope = dot(&self.iterate.gradient[0], &self.direction[0], self.k)
            if self.iterate.is_near_enough() or self.iterate.termination.is_interrupted():
                return length
            # A short step has met a kink. Unless it stops on it, the next step comes straight back.
            is_flat = FLATTER * first <= slope <= -min(FLATTER, sqrt(length)) * first
            # Near the optimum the values differ by less than their rounding: the slope decides.
            if (is_flat and value <= start + VALUE_ROUNDING * fabs(start)
                    or slope <= 0 and length == 1):
                return length
            if slope < 0:
                low, low_value, low_slope = length, value, slope
            else:
                high, high_value, high_slope = length, value, slope
            # Where the tangents cross is exact for a kink, and the secant is for a parabola.
            span = high - low
            guess = min((low_value - high_value + high_slope * span) / (high_slope - low_slope),
                        -low_slope * span / (high_slope - low_slope) if low == 0 else span)
            if not 0 < guess < span:
                guess = 0.5 * span
            length = low + min(max(guess, (0.001 if low == 0 else 0.1) * span), 0.9 * span)
        self.go(low)
        return low
