from rankqp._core.pool cimport Pool


cdef class Secants:
    cdef int k, capacity, n_secants, newest
    cdef double[::1] steps, changes  # a row for each secant
    cdef double[::1] curvatures, shares

    cdef int solve_model(self, double* x) except -1 nogil
    cdef int solve(self, double* x) except -1 nogil
    cdef bint add(self, double length, const double* direction, const double* earlier_gradient,
                  const double* gradient) noexcept nogil
    cdef void forget(self) noexcept nogil
