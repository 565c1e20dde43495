from libc.stdint cimport int64_t

from rankqp._core.huber_zone cimport HuberZone
from rankqp._core.design cimport WeightedPairs
from rankqp._core.hinge_sweep cimport HingeSums, HingeSweep
from rankqp._core.loss cimport Loss, LossValue


cdef class HingeLoss(Loss):
    cdef HingeSweep sweep
    cdef HuberZone zone
    cdef Py_ssize_t sample_size  # of the pairs that stand for the zone in the Hessian
    cdef double[::1] width_derivative  # −width · ∂gradient/∂width, from the same sample
    cdef Py_ssize_t capacity
    cdef int64_t[::1] upper, lower
    cdef double[::1] curvature, slack

    cdef int smoothed(self, const double[::1] scores, double kink, double width,
                      double[::1] gradient, LossValue* out) except -1 nogil
    cdef HingeSums sums(self) noexcept nogil
    cdef int sample(self, const double[::1] scores, WeightedPairs* pairs) except -1 nogil
