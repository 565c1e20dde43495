from libc.stdint cimport int64_t

from rankqp._core.sorting cimport Sorter


cdef class Cells:
    cdef Py_ssize_t size
    cdef double[::1] key  # per cell, ascending: it covers [key, key + 1) · width
    cdef int64_t[::1] of  # per score: its cell
    cdef int64_t[::1] spare
    cdef Sorter sorter

    cdef int assign(self, const double* scores, Py_ssize_t n, double width) except -1 nogil
