from libc.stdint cimport int64_t

from rankqp._core.cells cimport Cells
from rankqp._core.lists cimport Lists


cdef class Panels:
    cdef Lists lists
    cdef Cells cells
    cdef Py_ssize_t n_blocks
    cdef int64_t[::1] blocks  # their bounds, in entries
    cdef const double[:, :, :, ::1] tables
    cdef double[::1] moments, tree
    cdef int64_t[::1] slot_of  # per panel: its place in `series` plus one, or 0

    # The pass under way.
    cdef const double* t
    cdef Py_ssize_t start
    cdef double sign
    cdef bint far_field

    # The chunk of entries under way.
    cdef Py_ssize_t n_slots
    cdef double[::1] x, basis, series, sums, ones
    cdef int64_t[::1] panel, slot, touched
    cdef double work

    cdef int divide(self, Py_ssize_t start, Py_ssize_t stop, const double* t) except -1 nogil
    cdef double sweep(self, bint upward, double* force, double* curvature) except? -1 nogil
    cdef double key(self, Py_ssize_t panel) noexcept nogil
    cdef void load(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil
    cdef void expand(self, int function, Py_ssize_t n) noexcept nogil
    cdef void absorb(self, Py_ssize_t n, const double* weight) noexcept nogil
