from rankqp._core.iterate cimport Iterate


cdef class InverseHessian:
    cdef Iterate iterate
    cdef int k, capacity, n_secants, newest
    cdef double[::1] steps, changes  # a row for each secant
    cdef double[::1] curvatures, shares

    cdef int update(self) except -1 nogil
    cdef int solve_model(self, double* x) except -1 nogil
    cdef int solve(self, double* x) except -1 nogil
    cdef int observe(self, double length, const double* direction,
                     const double* earlier_gradient) except -1 nogil
    cdef void forget(self) noexcept nogil
