from libc.stdint cimport int64_t

from rankqp._core.hinge cimport HingeSweep


cdef class Band:
    cdef HingeSweep sweep
    cdef Py_ssize_t size, capacity
    cdef int64_t[::1] upper, lower  # entries
    cdef double[::1] cost
    cdef double threshold, until_next

    cdef int collect(self, const double[::1] scores, Py_ssize_t limit) except -1 nogil
    cdef double threshold_for(self, Py_ssize_t limit) noexcept nogil
    cdef double stride_of(self, Py_ssize_t a) noexcept nogil
    cdef void keep(self, Py_ssize_t a, Py_ssize_t b, double stride) noexcept nogil
    cdef void from_short(self, Py_ssize_t start, Py_ssize_t stop,
                         const double[::1] scores) noexcept nogil
    cdef void from_long(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
