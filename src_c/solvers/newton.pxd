from rankqp._core.solver cimport Solver


cdef class Newton(Solver):
    cdef double value  # of the smooth objective at the current point
    cdef double residual  # ½‖gradient‖²
    cdef double[::1] hessian, cholesky, direction, origin, step

    cdef bint evaluate(self) except -1 nogil
    cdef int whiten_hessian(self) except -1 nogil
    cdef void factorise(self) noexcept nogil
    cdef double find_direction(self, const double* gradient) noexcept nogil
    cdef void set_out(self) noexcept nogil
    cdef bint go(self, double length) except -1 nogil
    cdef double line_search(self) except -1 nogil
    cdef double score_spread(self) noexcept nogil
