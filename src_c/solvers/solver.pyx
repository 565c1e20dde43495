"""What every solver shares: the current point, and the certificate that says when to stop.

Each pair loss is convex, so it lies above any of its linear minorants. If the *forces* g are the
slope of one, and L is its value at the current scores, then minimising E plus that minorant gives

    optimum ≥ E(w) + L − ½‖u + R⁻ᵀΦᵀg‖².

This is the dual objective. The gap compares the best such bound with the best objective seen, and
both are computed afresh from Φ and w, so nothing that a solver accumulates can fake it.
"""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from rankqp._core.dense cimport add_rows, dot, times
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.lists cimport typical


cdef class Solver:
    """On its own, solves ridge regression. A subclass adds a pair loss by overriding `run`."""

    def __init__(self, const double[:, :] Phi, y, Lists lists, double margin, double tol,
                 int64_t max_iter):
        """`y` is the labels, or else another solver whose labels this one shares."""
        self.Phi, self.lists, self.k = Phi, lists, Phi.shape[1]
        self.margin, self.tol, self.max_iter = margin, tol, max_iter
        cdef Pool pool = Pool()
        self.pool = pool
        self.ridge = (<Solver>y).ridge if isinstance(y, Solver) else Ridge(Phi, y, pool)
        self.coef, self.best_coef = pool.reals(self.k), pool.reals(self.k)
        self.whitened, self.gradient = pool.reals(self.k), pool.reals(self.k)
        self.scores, self.force = pool.reals(lists.n_entries), pool.reals(lists.n_entries)
        self.per_row = pool.reals(Phi.shape[0])
        self.prepare()

    def prepare(self):
        """Allocate what a subclass needs."""

    def start_from(self, Solver sampled):
        """Learn from a solver that has been run on a sample of the pairs."""
        self.coarse = True

    def multipliers(self):
        """Θ in pair order, from a solver that holds one for every pair."""

    def solve(self, const double[::1] alphas, const double[::1] rank_weights,
              const double[::1] start=None):
        """One row of (coef…, objective, gap, n_iter) for each alpha and rank_weight.

        Each alpha is factorised once, and each solve starts from its neighbour on the grid.
        """
        result = np.empty((alphas.shape[0], rank_weights.shape[0], self.k + 3))
        cdef double[:, :, ::1] table = result
        cdef Py_ssize_t i, j, step, last = rank_weights.shape[0] - 1
        cdef size_t size = self.k * sizeof(double)
        cdef bint started = start is not None
        if started:
            memcpy(&self.coef[0], &start[0], size)
        with nogil:
            for i in range(alphas.shape[0]):
                self.ridge.set_alpha(alphas[i])
                for step in range(last + 1):
                    j = last - step if i % 2 else step
                    self.rank_weight = rank_weights[j]
                    self.objective, self.bound, self.n_iter = INFINITY, 0, 0
                    if not started:
                        self.ridge.minimiser(self.coef)
                    if self.rank_weight > 0 and self.lists.n_pairs > 0:
                        self.run()
                    else:
                        Solver.run(self)
                    memcpy(&self.coef[0], &self.best_coef[0], size)
                    memcpy(&table[i, j, 0], &self.best_coef[0], size)
                    table[i, j, self.k] = self.objective
                    table[i, j, self.k + 1] = self.gap()
                    table[i, j, self.k + 2] = self.n_iter
                    started, self.warm, self.coarse = True, True, False
        return result

    cdef int run(self) except -1 nogil:
        self.ridge.minimiser(self.coef)
        self.ridge_value = self.ridge.value(self.coef, self.whitened)
        self.offer_point(0)
        self.bound = self.ridge_value - 0.5 * dot(&self.whitened[0], &self.whitened[0], self.k)
        return 0

    cdef bint rescore(self) except -1 nogil:
        """Bring E, u and the scores up to date with `coef`. False if they overflow."""
        cdef Py_ssize_t entry, n_rows = self.Phi.shape[0], n = self.lists.n_entries
        cdef bint in_range = True
        check_interrupt(&self.work, <double>self.k * (n_rows + self.k) + 100.0 * n)
        self.ridge_value = self.ridge.value(self.coef, self.whitened)
        if self.Phi.strides[1] == sizeof(double):
            times(&self.Phi[0, 0], n_rows, self.k, &self.coef[0], &self.per_row[0])
        else:
            memset(&self.per_row[0], 0, n_rows * sizeof(double))
            add_rows(&self.per_row[0], 1, &self.coef[0], &self.Phi[0, 0], self.k, n_rows)
        self.lists.gather(self.per_row, self.scores)
        # Only differences count, and a large common offset would cost digits in sums of scores.
        cdef double centre = typical(&self.scores[0], n)
        for entry in range(n):
            self.scores[entry] -= centre
            in_range &= fabs(self.scores[entry]) < 1e150
        return in_range and self.ridge_value < INFINITY

    cdef double rounding_floor(self) noexcept nogil:
        """The error to expect in a difference of scores, from a spread of the ranked rows."""
        cdef Py_ssize_t j, row, entry = 0, stride = 1 + self.lists.n_entries // 32
        cdef double size, largest = 0
        while entry < self.lists.n_entries:
            row, size = self.lists.rows[entry], 0
            for j in range(self.k):
                size += fabs(self.Phi[row, j] * self.coef[j])
            largest = max(largest, size)
            entry += stride
        return 2 * DBL_EPSILON * largest

    cdef void copy_row(self, Py_ssize_t entry, double* out) noexcept nogil:
        cdef Py_ssize_t j, row = self.lists.rows[entry]
        for j in range(self.k):
            out[j] = self.Phi[row, j]

    cdef void copy_difference(self, Py_ssize_t a, Py_ssize_t b, double* out) noexcept nogil:
        """The row of Ψ for entry a above entry b."""
        cdef Py_ssize_t j, upper = self.lists.rows[a], lower = self.lists.rows[b]
        for j in range(self.k):
            out[j] = self.Phi[upper, j] - self.Phi[lower, j]

    cdef void offer_point(self, double pair_loss) noexcept nogil:
        """Keep the current point if it is the best so far."""
        if self.ridge_value + pair_loss <= self.objective:
            self.objective = self.ridge_value + pair_loss
            memcpy(&self.best_coef[0], &self.coef[0], self.k * sizeof(double))

    cdef double offer_forces(self, double pair_term) noexcept nogil:
        """Raise the bound by the minorant with slope `force` and value `pair_term`.

        Sets `gradient` to u + R⁻ᵀΦᵀg, and returns half its squared norm.
        """
        cdef Py_ssize_t j, n_rows = self.Phi.shape[0]
        memset(&self.per_row[0], 0, n_rows * sizeof(double))
        self.lists.scatter(self.force, self.per_row)
        if self.Phi.strides[1] == sizeof(double):
            memset(&self.gradient[0], 0, self.k * sizeof(double))
            add_rows(&self.gradient[0], 1, &self.per_row[0], &self.Phi[0, 0], n_rows, self.k)
        else:
            times(&self.Phi[0, 0], self.k, n_rows, &self.per_row[0], &self.gradient[0])
        self.ridge.whiten(&self.gradient[0])
        for j in range(self.k):
            self.gradient[j] += self.whitened[j]
        cdef double residual = 0.5 * dot(&self.gradient[0], &self.gradient[0], self.k)
        # The three terms can be far larger than their sum, so allow for their rounding.
        cdef double bound = (self.ridge_value + pair_term - residual
                             - 4 * DBL_EPSILON * (self.ridge_value + fabs(pair_term)))
        if bound > self.bound:
            self.bound = bound
        return residual

    cdef double gap(self) noexcept nogil:
        """A bound above the objective means that accuracy was lost, so it counts as a gap too."""
        if self.objective == 0 or self.objective == INFINITY:
            return self.objective
        return fabs(self.objective - self.bound) / self.objective

    cdef bint finished(self) noexcept nogil:
        return self.gap() <= self.tol or self.n_iter >= self.max_iter
