from libc.stdint cimport int64_t, uint64_t

from rankqp._core.hinge_sweep cimport HingeSweep


cdef class HuberZone:
    cdef HingeSweep sweep
    cdef Py_ssize_t size, capacity
    cdef int64_t[::1] upper, lower  # entries
    cdef double[::1] cost

    # The sample under way.
    cdef double threshold, until_next
    cdef uint64_t random
    cdef int64_t[::1] heads, tails

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil
    cdef int collect_unsorted(self, const double[::1] scores) except -1 nogil
    cdef int collect(self, const double[::1] scores, Py_ssize_t limit) except -1 nogil
    cdef double threshold_for(self, Py_ssize_t limit) noexcept nogil
    cdef Py_ssize_t n_picks(self, double weight, double zone_size, double* stride) noexcept nogil
    cdef double offset(self) noexcept nogil
    cdef void keep(self, Py_ssize_t a, Py_ssize_t b, double stride) noexcept nogil
    cdef void within_block(self, Py_ssize_t start, Py_ssize_t stop,
                           const double[::1] scores) noexcept nogil
    cdef void between_blocks(self, Py_ssize_t list_index) noexcept nogil
