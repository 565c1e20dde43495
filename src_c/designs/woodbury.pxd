from libc.stdint cimport int64_t

from rankqp._core.design cimport Design


cdef class Woodbury:
    cdef Design design
    cdef const int64_t[::1] rows
    cdef const double[::1] roots  # a factor on each row
    cdef int n_rows
    cdef double[::1] inverse_diagonal, cholesky, weights, scratch
    cdef double work

    cdef int factorise(self) except -1 nogil
    cdef void solve_weights(self) noexcept nogil
    cdef int subtract_rows(self, double* x) except -1 nogil
    cdef int solve(self, double* x) except -1 nogil
