"""Algorithm 1 of Qu, Dai and Hu, as a bounded dual active-set method.

    primal   min ½‖u − u₀‖² + Σ bound_j · (s_j)₊,     s_j = b_j − z_j · u
    dual     max Σ θ_j (b_j − z_j · u₀) − ½‖Σ θ_j z_j‖²,     0 ≤ θ_j ≤ bound_j

with z_j the whitened row of Ψ, and u = u₀ + Σ θ_j z_j. A hard constraint's bound is infinite.

The dual's Hessian has rank k at most, so it is never formed. The *free* pairs have independent
rows and sit on the margin, s = 0. Every other multiplier is held, at a bound or wherever a warm
start left it. A held one *violates* optimality if its slack pushes it a way that it can still go.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt

from rankqp._core.cpu cimport vector_level
from rankqp._core.dense cimport add_rows, add_scaled, dot, solve_lower, solve_transposed, times


cdef extern from "pricing.h" nogil:
    void violations(int level, int64_t n, const int64_t* upper, const int64_t* lower,
                    const double* scores, double margin, const double* theta, const double* bound,
                    double* out)


cdef class ActiveSet:
    cdef int optimise(self, double tolerance, int64_t budget) except -1 nogil:
        """Move multipliers until none violates by more than `tolerance`, or `budget` steps."""
        cdef Py_ssize_t pair
        cdef int64_t* steps = &self.termination.n_iter
        cdef int64_t steps_before = -1, last_step = steps[0] + budget
        cdef double worst, slack, noise, longest = 0
        for pair in range(self.n_items):
            longest = max(longest, self.length[pair])
        while steps_before < steps[0] < last_step and not self.termination.is_spent():
            steps_before = steps[0]
            self.restore_margins()
            worst = self.price()
            noise = 4 * DBL_EPSILON * longest * sqrt(dot(&self.u[0], &self.u[0], self.k))
            if not worst > tolerance + noise:
                break
            # Pricing costs more than a step, so take every pair that is nearly the worst.
            for pair in range(self.n_pairs):
                if self.violation[pair] < 0.5 * worst or steps[0] >= last_step:
                    continue
                slack = self.slack_of(pair)
                if violation_of(slack, self.theta[pair], self.bound[pair]) > 0.4 * worst:
                    steps[0] += self.move(pair, slack)
                    self.termination.spend(500 + 10.0 * self.k * self.factor.size)
                    if self.termination.is_spent():
                        break
            self.termination.spend(10.0 * self.n_pairs + <double>self.n_items * self.k)
        return 0

    cdef double price(self) noexcept nogil:
        """Find each pair's violation from the items' scores, and return the largest."""
        cdef Py_ssize_t i
        times(&self.Z[0], self.n_items, self.k, &self.u[0], &self.scores[0])
        add_scaled(&self.scores[0], 1, &self.base[0], self.n_items)
        violations(vector_level(), self.n_pairs, &self.upper[0], &self.lower[0], &self.scores[0],
                   self.margin, &self.theta[0], &self.bound[0], &self.violation[0])
        for i in range(self.factor.size):
            self.violation[self.free[i]] = 0
        return largest(&self.violation[0], self.n_pairs)

    cdef void restore_margins(self) noexcept nogil:
        """Put the free pairs back on the margin, undoing the drift of rounding."""
        cdef Py_ssize_t i, pair, n_free = self.factor.size
        cdef double* change = &self.response[0]
        if n_free == 0:
            return
        for i in range(n_free):
            change[i] = self.slack_of(self.free[i])
        solve_lower(&self.factor.L[0], self.k, n_free, change)
        add_rows(&self.u[0], 1, change, &self.factor.Q[0], n_free, self.k)
        solve_transposed(&self.factor.L[0], self.k, n_free, change)
        for i in range(n_free):
            pair = self.free[i]
            self.theta[pair] = clip(self.theta[pair] + change[i], self.bound[pair])

    cdef double slack_of(self, Py_ssize_t pair) noexcept nogil:
        """The pair's slack now. Leaves its row in `z`."""
        cdef Py_ssize_t j, a = self.upper[pair], b = self.lower[pair]
        for j in range(self.k):
            self.z[j] = self.Z[a * self.k + j] - self.Z[b * self.k + j]
        return self.margin - (self.base[a] - self.base[b]) - dot(&self.z[0], &self.u[0], self.k)

    cdef int64_t move(self, Py_ssize_t pair, double slack) noexcept nogil:
        """Move one multiplier, with the free ones responding to stay on the margin.

        It goes on until its pair reaches the margin and becomes free, or until it meets its bound.
        A free multiplier that meets a bound on the way is released. Returns the number of steps.
        """
        cdef Py_ssize_t i, other, blocking
        cdef int64_t steps = 0
        cdef double sign = 1 if slack > 0 else -1, remaining = fabs(slack)
        cdef double curvature, to_margin, to_bound, step, rate, room
        cdef double blur = 8 * DBL_EPSILON * (self.length[self.upper[pair]]
                                              + self.length[self.lower[pair]])
        while True:
            steps += 1
            # z = Z_freeᵀ·response + across. Zero curvature is usual: then only multipliers move.
            curvature = self.factor.split(&self.z[0])
            if self.factor.size == self.k or curvature <= blur * blur:
                curvature = 0
            for i in range(self.factor.size):
                self.response[i] = -sign * self.factor.along[i]
            if self.factor.size:
                solve_transposed(&self.factor.L[0], self.k, self.factor.size, &self.response[0])

            to_margin = remaining / curvature if curvature > 0 else INFINITY
            to_bound = self.bound[pair] - self.theta[pair] if sign > 0 else self.theta[pair]
            step, blocking = min(to_margin, to_bound), -1
            for i in range(self.factor.size):
                other, rate = self.free[i], self.response[i]
                room = self.bound[other] - self.theta[other] if rate > 0 else self.theta[other]
                if room < step * fabs(rate):
                    step, blocking = room / fabs(rate), i
            if not step < INFINITY:  # hard constraints always have a solution: this is rounding
                return steps - 1

            self.theta[pair] = clip(self.theta[pair] + sign * step, self.bound[pair])
            for i in range(self.factor.size):
                other = self.free[i]
                self.theta[other] = clip(self.theta[other] + step * self.response[i],
                                         self.bound[other])
            if curvature > 0:
                add_scaled(&self.u[0], sign * step, &self.factor.across[0], self.k)
                remaining = max(remaining - step * curvature, 0)

            if blocking >= 0:
                other = self.free[blocking]
                self.theta[other] = self.bound[other] if self.response[blocking] > 0 else 0
                self.release(blocking)
            elif to_bound <= to_margin:
                self.theta[pair] = self.bound[pair] if sign > 0 else 0
                return steps
            else:
                self.free[self.factor.size] = pair
                self.factor.append(sqrt(curvature))
                return steps

    cdef void release(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t i
        self.violation[self.free[index]] = 0
        self.factor.remove(index)
        for i in range(index, self.factor.size):
            self.free[i] = self.free[i + 1]


cdef inline double largest(const double* x, Py_ssize_t n) noexcept nogil:
    cdef double a = 0, b = 0, c = 0, d = 0  # four chains of comparisons run side by side
    cdef Py_ssize_t i
    for i in range(n // 4):
        a, b = max(a, x[4 * i]), max(b, x[4 * i + 1])
        c, d = max(c, x[4 * i + 2]), max(d, x[4 * i + 3])
    for i in range(n - n % 4, n):
        a = max(a, x[i])
    return max(a, b, c, d)


cdef inline double violation_of(double slack, double theta, double bound) noexcept nogil:
    return max(slack if theta < bound else 0, -slack if theta > 0 else 0)


cdef inline double clip(double theta, double bound) noexcept nogil:
    return min(max(theta, 0), bound)
