cdef class Ridge:
    cdef double work
    cdef int k, n_rows, stride
    cdef double[::1] labelled, factor, spare, workspace

    cdef int absorb(self, double* columns, int n_rows) except -1 nogil
    cdef int set_alpha(self, double alpha) except -1 nogil
    cdef void minimiser(self, double[::1] coef) noexcept nogil
    cdef double value(self, const double[::1] coef, double[::1] whitened) noexcept nogil
    cdef void whiten(self, double* x) noexcept nogil
    cdef int whiten_rows(self, double* rows, Py_ssize_t n_rows) except -1 nogil
    cdef void unwhiten(self, double* step) noexcept nogil
    cdef void descent_in_w(self, const double[::1] gradient, double[::1] out) noexcept nogil
    cdef double trace(self) noexcept nogil
