from rankqp._core.hinge cimport HingeLoss


cdef struct Blend:
    # Of several rounds, each weighted by 1 / width.
    double overshoot
    double value  # the smoothed hinge, at their mean scores


cdef class ProximalHinge(HingeLoss):
    cdef double overshoot  # how far past the kink this round aims
    cdef double precision  # Σ 1 / width over the finished rounds
    cdef Blend past, present  # the finished rounds, without and with the last evaluation
    cdef double[::1] past_scores, present_scores
    cdef double distance  # Σ width · Δθ² / cost in this round; 0 if lost in rounding

    cdef void restart(self) noexcept nogil
    cdef void forget(self) noexcept nogil
    cdef void finish_round(self) noexcept nogil
