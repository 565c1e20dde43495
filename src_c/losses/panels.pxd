from libc.stdint cimport int64_t

from rankqp._core.lists cimport Lists


cdef class Panels:
    cdef Lists lists
    cdef const double[:, :, :, ::1] tables

    # The list and the pass under way.
    cdef double origin, sign
    cdef Py_ssize_t n_panels
    cdef double[::1] moments

    # The chunk of entries under way.
    cdef unsigned int touched  # a bit for each panel
    cdef double[::1] x, basis, series, sums, ones
    cdef int64_t[::1] panel
    cdef double work

    cdef bint cover(self, const double* t, Py_ssize_t n) noexcept nogil
    cdef double sweep(self, const int64_t* blocks, Py_ssize_t n_blocks, const double* t,
                      bint upward, double* gradient, double* curvature) except? -1 nogil
    cdef void load(self, const double* t, Py_ssize_t n) noexcept nogil
    cdef void expand(self, int function, Py_ssize_t n) noexcept nogil
