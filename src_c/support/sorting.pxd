from libc.stdint cimport int64_t, uint64_t

from rankqp._core.pool cimport Pool


cdef struct Keyed:
    uint64_t key
    int64_t index


cdef class Sorter:
    cdef int64_t[::1] items, spare

    cdef const Keyed* sort(self, const double* values, Py_ssize_t n) noexcept nogil
    cdef void argsort(self, const double* values, Py_ssize_t n, int64_t* order) noexcept nogil
