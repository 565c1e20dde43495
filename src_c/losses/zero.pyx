"""No pair term, which leaves ridge regression."""

from libc.string cimport memset

from rankqp._core.design cimport Design
from rankqp._core.loss cimport LossValue


cdef class ZeroLoss(Loss):
    cdef double mass(self) noexcept nogil:
        return 0

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        memset(&gradient[0], 0, self.lists.n_entries * sizeof(double))
        out[0] = LossValue(0, 0, 0, 0)
        return 0

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        return 0
