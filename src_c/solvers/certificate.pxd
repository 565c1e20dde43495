cdef class Certificate:
    cdef double objective, bound
    cdef double uncertainty  # of their difference
    cdef bint exact  # `objective` is J(coef) itself, and not a smoothed value above it
    cdef double[::1] coef

    # The minorant behind `bound`, if it is to be checked against another design.
    cdef bint keeps_minorant
    cdef double minorant
    cdef double[::1] scores, slope

    cdef void reset(self) noexcept nogil
    cdef void record_primal(self, double objective, const double* coef, bint exact) noexcept nogil
    cdef void record_relaxed(self, double objective, const double* coef) noexcept nogil
    cdef void replace_primal(self, double objective, const double* coef, bint exact) noexcept nogil
    cdef bint record_dual(self, double bound) noexcept nogil
    cdef void keep_minorant(self, double value, const double* scores,
                            const double* slope) noexcept nogil
    cdef best_coef(self)
    cdef double gap(self) noexcept nogil
