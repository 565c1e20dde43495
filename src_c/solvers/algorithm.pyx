"""What every algorithm shares: its count of steps, its starts, and the walk over a grid."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memset

from rankqp._core.iterate cimport Iterate


cdef class Algorithm:
    """Abstract. A subclass's `run` moves the iterate until `finished`, or until it is stuck."""

    def __init__(self, Iterate iterate, int64_t max_iter):
        self.iterate, self.certificate, self.max_iter = iterate, iterate.certificate, max_iter
        self.first_start = WARM

    cdef int run(self, Start start) except -1 nogil:
        raise NotImplementedError

    cdef bint finished(self) noexcept nogil:
        return self.certificate.gap() <= self.certificate.tol or self.n_iter >= self.max_iter

    def learn_from(self, Algorithm sampled):
        """Note that the start comes from this algorithm, which was run on a sample."""
        self.first_start = SAMPLED

    def multipliers(self):
        """Θ in pair order, from an algorithm that holds one for every pair; otherwise None."""

    def solve(self, double alpha, double rank_weight, const double[::1] start=None):
        """(coef, objective, gap, steps)."""
        cdef Start kind = COLD if start is None else self.first_start
        cdef const double* guess = NULL
        if start is not None:
            guess = &start[0]
        with nogil:
            self.iterate.ridge.set_alpha(alpha)
            self.iterate.loss.weight = rank_weight
            self.solve_one(kind, guess)
        return (self.certificate.best_coef(), self.certificate.objective, self.certificate.gap(),
                self.n_iter)

    def solve_grid(self, const double[::1] alphas, const double[::1] rank_weights,
                   const double[::1] start=None):
        """The same, each indexed by alpha and rank_weight.

        Each alpha is factorised once, and each solve starts from its neighbour on the grid.
        """
        shape = alphas.shape[0], rank_weights.shape[0]
        results = np.empty((*shape, self.iterate.k)), *np.empty((3, *shape))
        cdef double[:, :, ::1] coef = results[0]
        cdef double[:, ::1] objective = results[1], gap = results[2], n_iter = results[3]
        cdef Py_ssize_t i, j, step, last = rank_weights.shape[0] - 1
        cdef Start kind = COLD if start is None else self.first_start
        cdef const double* guess = NULL
        if start is not None:
            guess = &start[0]
        with nogil:
            for i in range(alphas.shape[0]):
                self.iterate.ridge.set_alpha(alphas[i])
                for step in range(last + 1):
                    j = last - step if i % 2 else step
                    self.iterate.loss.weight = rank_weights[j]
                    self.solve_one(kind, guess)
                    memcpy(&coef[i, j, 0], &self.certificate.coef[0],
                           self.iterate.k * sizeof(double))
                    objective[i, j] = self.certificate.objective
                    gap[i, j], n_iter[i, j] = self.certificate.gap(), self.n_iter
                    kind, guess = WARM, &coef[i, j, 0]
        return results

    cdef int solve_one(self, Start start, const double* coef) except -1 nogil:
        self.certificate.reset()
        self.n_iter = 0
        if self.iterate.loss.weight == 0 or self.iterate.lists.n_pairs == 0:
            if fit_labels_alone(self.iterate) <= self.certificate.tol:
                return 0
        if start != COLD and not self.is_constrained and self.iterate.place(coef):
            self.run(start)
        # A start that led nowhere is dropped, so it is never worse than having none.
        if not self.finished() and self.iterate.start_cold():
            self.run(COLD)
        if not self.certificate.exact:  # the best point has only been valued with smoothing
            if memcmp(&self.iterate.coef[0], &self.certificate.coef[0],
                      self.iterate.k * sizeof(double)):
                self.iterate.place(&self.certificate.coef[0])
            self.certificate.replace_primal(
                self.iterate.ridge_value + self.iterate.evaluate_exactly(), &self.iterate.coef[0],
                True)
        # A fit that fell short may have been stopped by rounding, which then blurs its bounds too.
        if (self.certificate.tol < self.certificate.gap() < INFINITY and not self.is_constrained
                and self.iterate.place(&self.certificate.coef[0])):
            self.certificate.uncertainty = self.iterate.uncertainty()
        return 0


cdef double fit_labels_alone(Iterate iterate) except? -1 nogil:
    """Try the ridge's own solution, for a loss that is zero. Returns the gap."""
    iterate.start_cold()
    iterate.certificate.record_primal(iterate.ridge_value, &iterate.coef[0], True)
    memset(&iterate.slope[0], 0, iterate.lists.n_entries * sizeof(double))
    iterate.record_minorant(0)
    return iterate.certificate.gap()
