from rankqp._core.lists cimport Lists
from rankqp._core.panels cimport Panels


cdef class LogisticSweep:
    cdef Lists lists
    cdef Panels panels
    cdef double[::1] t  # per entry: its score in margins, centred within its list

    cdef double evaluate(self, const double[::1] scores, double margin, double scale,
                         double* force, double* curvature) except? -1 nogil
    cdef double within(self, Py_ssize_t start, Py_ssize_t stop, double* force,
                       double* curvature) noexcept nogil
