"""Finds bad values in one pass, with no temporary array."""

from libc.math cimport fabs


def first_out_of_range(const double[::1] values, double limit, bint allow_nan):
    """The index of the first value beyond ±limit, or of a NaN unless those are allowed; or −1."""
    cdef Py_ssize_t found
    if values.shape[0] < 4096:  # not worth handing over the GIL
        return scan(values, limit, allow_nan)
    with nogil:
        found = scan(values, limit, allow_nan)
    return found


cdef Py_ssize_t scan(const double[::1] values, double limit, bint allow_nan) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        if not fabs(values[i]) <= limit and (values[i] == values[i] or not allow_nan):
            return i
    return -1
