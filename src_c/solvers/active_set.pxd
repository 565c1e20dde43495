from libc.stdint cimport int64_t

from rankqp._core.factor cimport Factor
from rankqp._core.termination cimport Termination


cdef class ActiveSet:
    # The problem. A pair joins two items, and an item has a whitened row and a base score.
    cdef int k
    cdef Py_ssize_t n_items, n_pairs
    cdef double[::1] Z, base, length
    cdef int64_t[::1] upper, lower
    cdef double[::1] bound
    cdef double margin

    # The state.
    cdef double[::1] theta, u
    cdef int64_t[::1] free
    cdef Factor factor

    cdef double[::1] scores, violation, z, response
    cdef Termination termination

    cdef int optimise(self, double tolerance, int64_t budget) except -1 nogil
    cdef double price(self) noexcept nogil
    cdef void restore_margins(self) noexcept nogil
    cdef double slack_of(self, Py_ssize_t pair) noexcept nogil
    cdef int64_t move(self, Py_ssize_t pair, double slack) noexcept nogil
    cdef void release(self, Py_ssize_t index) noexcept nogil
