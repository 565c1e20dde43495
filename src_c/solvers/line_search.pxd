from rankqp._core.inverse_hessian cimport InverseHessian
from rankqp._core.iterate cimport Iterate


cdef class LineSearch:
    cdef Iterate iterate
    cdef InverseHessian hessian
    cdef int k
    cdef double[::1] direction, first_gradient  # in the ridge's coordinates
    cdef double[::1] origin, step  # in those of w

    cdef double least_value, least_excess
    cdef Py_ssize_t n_steps, last_progress

    cdef void reset_progress(self) noexcept nogil
    cdef bint is_stuck(self) noexcept nogil
    cdef double aim(self, const double* gradient) except? -1 nogil
    cdef int set_out(self) except -1 nogil
    cdef bint go(self, double length) except -1 nogil
    cdef double search(self) except -1 nogil
    cdef double bracket(self, double first) except -1 nogil
