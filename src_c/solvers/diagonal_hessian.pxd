from rankqp._core.implicit_ridge cimport ImplicitRidge
from rankqp._core.inverse_hessian cimport InverseHessian
from rankqp._core.woodbury cimport Woodbury


cdef class DiagonalHessian(InverseHessian):
    cdef ImplicitRidge ridge
    cdef Woodbury woodbury
    cdef double[::1] variances  # per column: over the ranked rows, weighted by their degrees
    cdef double[::1] label_squares  # per column: over the labelled rows that are not factorised
    cdef double[::1] scratch
    cdef double curvature  # of the loss, for each unit of variance; 0 until the first update
    cdef double scale  # of the whole inverse

    cdef void reset(self) noexcept nogil
    cdef int set_curvature(self, double curvature) except -1 nogil
