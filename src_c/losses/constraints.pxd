from libc.stdint cimport int64_t

from rankqp._core.zero cimport ZeroLoss


cdef class Constraints(ZeroLoss):
    cdef double[::1] shortfall  # per entry: how far the highest score below it is above its own
    cdef int64_t[::1] rival  # the entry with that score

    cdef double find_violations(self, const double[::1] scores) noexcept nogil
