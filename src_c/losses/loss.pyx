"""The ranking's term of the objective, as a convex function of one score for each entry."""

from libc.math cimport sqrt

from rankqp._core.dense cimport dot


cdef class Loss:
    """Abstract. `weight` is rank_weight. An algorithm may round the loss off, by setting
    `smoothing` to a distance between scores; at 0 it is the true loss.

    The second derivatives are those at the scores last given to `evaluate`.
    """

    def __cinit__(self):
        self.weight, self.pool = 1, Pool.__new__(Pool)

    def __init__(self, Lists lists, double margin):
        self.lists, self.margin = lists, margin

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        raise NotImplementedError

    cdef int hessian_diagonal(self, const double[::1] scores, double[::1] out) except -1 nogil:
        raise NotImplementedError

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        """Add the Hessian with respect to w to a lower triangle. An approximation will do."""
        raise NotImplementedError

    cdef double mass(self) noexcept nogil:
        """Σ c_ab, or whatever else the loss is a weighted sum with. No term's slope exceeds 1."""
        return self.lists.total_weight

    def total_weight(self):
        return self.mass()

    cdef double rounding_error(self, const double[::1] scores, double[::1] scratch,
                               double floor) except? -1 nogil:
        """How far the loss may move, if each score is off by half of `floor`, independently."""
        cdef LossValue found
        self.evaluate(scores, scratch, &found)
        return 0.5 * floor * sqrt(dot(&scratch[0], &scratch[0], self.lists.n_entries))

    def at(self, const double[::1] row_scores, bint with_diagonal=False):
        """(value, gradient), and the Hessian's diagonal if asked, given a score for each row."""
        cdef Pool pool = self.pool
        cdef Py_ssize_t n = self.lists.n_entries, n_rows = row_scores.shape[0]
        cdef double[::1] scores = pool.reals(n), per_entry = pool.reals(n)
        cdef LossValue found
        with nogil:
            self.lists.gather(row_scores, scores)
            self.evaluate(scores, per_entry, &found)
        gradient = self.lists.by_row(per_entry, n_rows)
        if not with_diagonal:
            return found.value, gradient
        with nogil:
            self.hessian_diagonal(scores, per_entry)
        return found.value, gradient, self.lists.by_row(per_entry, n_rows)
