from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from rankqp._core.pool cimport Pool
from rankqp._core.team cimport Team


cdef struct Keyed:
    uint64_t key
    int64_t index


cdef class Sorter:
    cdef int64_t[::1] items, spare

    cdef void* scratch(self) noexcept nogil
    cdef const Keyed* sort(self, const double* values, Py_ssize_t n) noexcept nogil
    cdef const Keyed* sort_on(self, Team team, const double* values,
                              Py_ssize_t n) except NULL nogil
    cdef void argsort(self, const double* values, Py_ssize_t n, int64_t* order) noexcept nogil


cdef inline double value_of(uint64_t key) noexcept nogil:
    """The value that a key was made from."""
    cdef uint64_t sign = <uint64_t>1 << 63, bits = key ^ (((key >> 63) - 1) | sign)
    cdef double value
    memcpy(&value, &bits, 8)
    return value
