from libc.stdint cimport int64_t

from rankqp._core.lists cimport Lists
from rankqp._core.sorting cimport Sorter


cdef class Exponentials:
    cdef Lists lists
    cdef Sorter sorter
    cdef const double[:, ::1] series
    cdef double[::1] items, trees
    cdef int64_t[::1] block_of

    cdef double add(self, const int64_t* blocks, Py_ssize_t n_blocks, const double* t,
                    double* gradient, double* curvature) noexcept nogil
