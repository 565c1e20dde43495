"""What every algorithm shares: its starts, its reports, and the walk over a grid."""

from functools import partial

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memset

from rankqp._core.iterate cimport Iterate


cdef class Algorithm:
    """Abstract. A subclass's `run` moves the iterate until `finished`, or until it is stuck."""

    def __init__(self, Iterate iterate):
        self.iterate, self.certificate = iterate, iterate.certificate
        self.termination, self.first_start = iterate.termination, WARM

    cdef int run(self, Start start) except -1 nogil:
        raise NotImplementedError

    cdef bint finished(self) except -1 nogil:
        return self.termination.is_met(self.certificate.gap())

    def learn_from(self, Algorithm sampled):
        """Note that the start comes from this algorithm, which was run on a sample."""
        self.first_start = SAMPLED

    def multipliers(self):
        """Θ in pair order, from an algorithm that holds one for every pair; otherwise None."""

    def tell(self, report):
        has_point = self.certificate.objective < INFINITY
        report(self.certificate.best_coef() if has_point else None, self.certificate.bound,
               self.termination.n_iter)

    def solve(self, double alpha, double rank_weight, const double[::1] start=None, report=None):
        """(coef, objective, gap). `report` is told (best coef or None, bound, steps)."""
        cdef Start kind = COLD if start is None else self.first_start
        cdef const double* guess = NULL
        if start is not None:
            guess = &start[0]
        self.termination.watch(None if report is None else partial(self.tell, report))
        try:
            with nogil:
                self.iterate.ridge.set_alpha(alpha)
                self.iterate.loss.weight = rank_weight
                self.solve_one(kind, guess)
        finally:
            self.termination.watch(None)
        return self.certificate.best_coef(), self.certificate.objective, self.certificate.gap()

    def solve_grid(self, const double[::1] alphas, const double[::1] rank_weights,
                   const double[::1] start=None):
        """(coef, gap, status), each indexed by alpha and rank_weight.

        Each alpha is factorised once, and each solve starts from its neighbour on the grid.
        """
        shape = alphas.shape[0], rank_weights.shape[0]
        statuses = np.full(shape, "optimal", "U8")
        results = np.empty((*shape, self.iterate.k)), np.empty(shape), statuses
        cdef double[:, :, ::1] coef = results[0]
        cdef double[:, ::1] gap = results[1]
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
                    gap[i, j] = self.certificate.gap()
                    if not gap[i, j] <= self.termination.tol:
                        with gil:
                            statuses[i, j] = self.termination.status(gap[i, j])
                    kind, guess = WARM, &coef[i, j, 0]
        return results

    cdef int solve_one(self, Start start, const double* coef) except -1 nogil:
        cdef double tol = self.termination.tol
        self.certificate.reset()
        self.termination.restart()
        if self.iterate.loss.weight == 0 or self.iterate.lists.n_pairs == 0:
            if fit_labels_alone(self.iterate) <= tol:
                return self.iterate.allow_for_rounding()
        if start != COLD and not self.is_constrained and self.iterate.place(coef):
            self.run(start)
        # A start that led nowhere is dropped, so it is never worse than having none.
        if self.certificate.objective == INFINITY or not (
                self.certificate.gap() <= tol or self.termination.is_spent()):
            if self.iterate.start_cold():
                self.run(COLD)
        if not self.certificate.exact:  # the best point has only been valued with smoothing
            if memcmp(&self.iterate.coef[0], &self.certificate.coef[0],
                      self.iterate.k * sizeof(double)):
                self.iterate.place(&self.certificate.coef[0])
            self.certificate.replace_primal(
                self.iterate.ridge_value + self.iterate.evaluate_exactly(), &self.iterate.coef[0],
                True)
        return self.iterate.allow_for_rounding()


cdef double fit_labels_alone(Iterate iterate) except? -1 nogil:
    """Try the ridge's own solution, for a loss that is zero. Returns the gap."""
    iterate.start_cold()
    iterate.certificate.record_primal(iterate.ridge_value, &iterate.coef[0], True)
    memset(&iterate.slope[0], 0, iterate.lists.n_entries * sizeof(double))
    iterate.record_minorant(0)
    return iterate.certificate.gap()
