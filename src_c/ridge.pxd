cdef class Ridge:
    cdef int k, n_rows, stride
    cdef double[::1] labelled, factor, spare, workspace

    cdef void absorb(self, double* columns, int n_rows) noexcept nogil
    cdef void set_alpha(self, double alpha) noexcept nogil
    cdef void minimiser(self, double[::1] coef) noexcept nogil
    cdef double value(self, const double[::1] coef, double[::1] whitened) noexcept nogil
    cdef void whiten(self, double* rows, int n_rows) noexcept nogil
    cdef void unwhiten(self, double* step) noexcept nogil
    cdef void descent_in_w(self, const double[::1] gradient, double[::1] out) noexcept nogil
    cdef double trace(self) noexcept nogil
