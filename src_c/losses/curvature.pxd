from rankqp._core.cells cimport Cells
from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists


cdef class Curvature:
    cdef Design design
    cdef Lists lists
    cdef Cells cells
    cdef int k, length, n_buffered
    cdef double[::1] centre, count, sums  # per cell
    cdef double[::1] curve, row, common, left, right
    cdef Py_ssize_t first_cell, n_near
    cdef double work

    cdef int add_hessian(self, const double[::1] t, double scale, double* hessian) except -1 nogil
    cdef int group(self, const double* t, Py_ssize_t n) except -1 nogil
    cdef double weigh(self, double t, double cost, Py_ssize_t cell) noexcept nogil
    cdef int fetch(self, Py_ssize_t entry) except -1 nogil
    cdef void flush(self, double* hessian) noexcept nogil
