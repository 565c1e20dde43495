from rankqp._core.cells cimport Cells
from rankqp._core.lists cimport Lists
from rankqp._core.solver cimport Solver


cdef class Curvature:
    cdef Lists lists
    cdef Cells cells
    cdef int k, length, n_buffered
    cdef double[::1] centre, count, sums  # per cell
    cdef double[::1] bend, row, common, left, right
    cdef Py_ssize_t first_cell, n_near
    cdef double work

    cdef int assemble(self, Solver solver, const double[::1] t, double scale,
                      double[::1] hessian) except -1 nogil
    cdef int group(self, const double* t, Py_ssize_t n) except -1 nogil
    cdef double weigh(self, double t, double cost, Py_ssize_t cell) noexcept nogil
    cdef void fetch(self, Solver solver, Py_ssize_t entry) noexcept nogil
    cdef void flush(self, double* hessian) noexcept nogil
