from rankqp._core.factored_ridge cimport FactoredRidge
from rankqp._core.inverse_hessian cimport InverseHessian


cdef class CholeskyHessian(InverseHessian):
    cdef FactoredRidge ridge
    cdef double memory  # how much of the last Hessian `update` adds to the new one
    cdef double[::1] hessian, earlier, cholesky

    cdef int whiten(self) except -1 nogil
