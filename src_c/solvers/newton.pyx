"""Damped Newton steps in the whitened space, for a smooth objective that a subclass supplies."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy
from scipy.linalg.cython_lapack cimport dpotrf

from rankqp._core.dense cimport dot, solve_lower, solve_transposed


cdef class Newton(Solver):
    """`hessian` holds the pair term's curvature in its lower triangle. It may be approximate:
    that slows the steps, but never touches the certificate."""

    def prepare(self):
        self.hessian = self.pool.reals(<Py_ssize_t>self.k * self.k)
        self.cholesky = self.pool.reals(<Py_ssize_t>self.k * self.k)
        self.direction, self.step = self.pool.reals(self.k), self.pool.reals(self.k)
        self.origin = self.pool.reals(self.k)

    cdef bint evaluate(self) except -1 nogil:
        """Set `value`, `gradient` and `residual` at `coef`. False if they overflow."""
        with gil:
            raise NotImplementedError

    cdef int whiten_hessian(self) except -1 nogil:
        """H ← R⁻ᵀ H R⁻¹, for a Hessian that was summed from rows of Φ."""
        cdef Py_ssize_t i, j, k = self.k
        for i in range(k):
            for j in range(i):
                self.hessian[j * k + i] = self.hessian[i * k + j]
        self.ridge.whiten_rows(&self.hessian[0], k)
        for i in range(k):
            for j in range(i):
                self.hessian[i * k + j], self.hessian[j * k + i] = (
                    self.hessian[j * k + i], self.hessian[i * k + j])
        return self.ridge.whiten_rows(&self.hessian[0], k)

    cdef void factorise(self) noexcept nogil:
        """Factorise I + hessian, with more on the diagonal if rounding has left it indefinite."""
        cdef Py_ssize_t j, k = self.k
        cdef int info
        cdef double shift = 1
        for _ in range(32):
            memcpy(&self.cholesky[0], &self.hessian[0], k * k * sizeof(double))
            for j in range(k):
                self.cholesky[j * k + j] += shift
            dpotrf("U", &self.k, &self.cholesky[0], &self.k, &info)
            if info == 0:
                return
            shift *= 16

    cdef double find_direction(self, const double* gradient) noexcept nogil:
        """direction = −H⁻¹ gradient. Returns Newton's decrement, gradientᵀ H⁻¹ gradient."""
        cdef Py_ssize_t j
        for j in range(self.k):
            self.direction[j] = -gradient[j]
        solve_lower(&self.cholesky[0], self.k, self.k, &self.direction[0])
        cdef double decrement = dot(&self.direction[0], &self.direction[0], self.k)
        solve_transposed(&self.cholesky[0], self.k, self.k, &self.direction[0])
        return decrement

    cdef void set_out(self) noexcept nogil:
        """Fix the line from the current point along `direction`."""
        memcpy(&self.origin[0], &self.coef[0], self.k * sizeof(double))
        memcpy(&self.step[0], &self.direction[0], self.k * sizeof(double))
        self.ridge.unwhiten(&self.step[0])

    cdef bint go(self, double length) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.k):
            self.coef[j] = self.origin[j] + length * self.step[j]
        return self.evaluate()

    cdef double line_search(self) except -1 nogil:
        """Go along `direction` to a lower point with a flatter slope. Returns the length, or 0."""
        cdef double start = self.value, first = dot(&self.gradient[0], &self.direction[0], self.k)
        cdef double low = 0, low_value = start, low_slope = first
        cdef double high = 1, length = 1, slope, span, guess
        cdef double high_value = INFINITY, high_slope = INFINITY
        if not first < 0:
            return 0
        self.set_out()
        for _ in range(40):
            if not self.go(length):
                high, length = length, low + 0.01 * (length - low)
                continue
            slope = dot(&self.gradient[0], &self.direction[0], self.k)
            if self.gap() <= self.tol:
                return length
            # Near the optimum the values differ by less than their rounding: the slope decides.
            if (fabs(slope) <= -0.5 * first and self.value <= start + 1e-13 * fabs(start)
                    or slope <= 0 and length == 1):
                return length
            if slope < 0:
                low, low_value, low_slope = length, self.value, slope
            else:
                high, high_value, high_slope = length, self.value, slope
            # Where the tangents cross is exact for a kink, and the secant is for a parabola.
            span = high - low
            guess = min((low_value - high_value + high_slope * span) / (high_slope - low_slope),
                        -low_slope * span / (high_slope - low_slope) if low == 0 else span)
            if not 0 < guess < span:
                guess = 0.5 * span
            length = low + min(max(guess, (0.001 if low == 0 else 0.1) * span), 0.9 * span)
        self.go(low)
        return low

    cdef double score_spread(self) noexcept nogil:
        """The root mean square of the centred scores."""
        cdef Py_ssize_t n = self.lists.n_entries
        return sqrt(dot(&self.scores[0], &self.scores[0], n) / n)
