cdef class Factor:
    cdef int k, size
    cdef double[::1] Q, L, along, across, correction

    cdef double split(self, const double* z) noexcept nogil
    cdef void append(self, double length) noexcept nogil
    cdef void remove(self, Py_ssize_t index) noexcept nogil
