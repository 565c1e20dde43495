from rankqp._core.iterate cimport Iterate
from rankqp._core.secants cimport Secants


cdef class InverseHessian(Secants):
    cdef Iterate iterate

    cdef int update(self) except -1 nogil
    cdef int observe(self, double length, const double* direction,
                     const double* earlier_gradient) except -1 nogil
