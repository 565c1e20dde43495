from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists
from rankqp._core.pool cimport Pool


cdef struct LossValue:
    double value  # of the smoothed loss
    double upper  # at least the true loss
    double minorant  # the value here of a linear function below the true loss, with this gradient
    double rounding  # the error to expect in `minorant`


cdef class Loss:
    cdef readonly Lists lists
    cdef Pool pool
    cdef public double weight
    cdef double margin, smoothing

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil
    cdef double mass(self) noexcept nogil
    cdef double rounding_error(self, const double[::1] scores, double[::1] scratch,
                               double floor) except? -1 nogil
    cdef int hessian_diagonal(self, const double[::1] scores, double[::1] out) except -1 nogil
    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil
