from libc.stdint cimport int64_t

from rankqp._core.lists cimport Lists
from rankqp._core.pool cimport Pool
from rankqp._core.ridge cimport Ridge


cdef class Solver:
    # The problem.
    cdef const double[:, :] Phi
    cdef Lists lists
    cdef Ridge ridge
    cdef int k
    cdef double margin, rank_weight, tol
    cdef int64_t max_iter

    # The current point.
    cdef double[::1] coef, whitened, gradient
    cdef double[::1] scores, force  # per entry
    cdef double ridge_value
    cdef bint warm  # the start is the optimum of a neighbour on the grid
    cdef bint coarse  # the start is the optimum for a sample of the pairs

    # The certificate.
    cdef double[::1] best_coef
    cdef double objective, bound
    cdef int64_t n_iter

    cdef Pool pool
    cdef double[::1] per_row
    cdef double work

    cdef int run(self) except -1 nogil
    cdef bint rescore(self) except -1 nogil
    cdef double rounding_floor(self) noexcept nogil
    cdef void copy_row(self, Py_ssize_t entry, double* out) noexcept nogil
    cdef void copy_difference(self, Py_ssize_t a, Py_ssize_t b, double* out) noexcept nogil
    cdef void offer_point(self, double pair_loss) noexcept nogil
    cdef double offer_forces(self, double pair_term) noexcept nogil
    cdef double gap(self) noexcept nogil
    cdef bint finished(self) noexcept nogil
