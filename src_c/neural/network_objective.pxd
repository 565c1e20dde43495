from rankqp._core.loss cimport Loss
from rankqp._core.units cimport Units


cdef class NetworkObjective:
    cdef public double penalty
    cdef Units units
    cdef Loss loss
    cdef const double[::1] labels
    cdef double label_weight
    cdef Py_ssize_t size, n_labels
    cdef double[::1] f, slope  # per row
    cdef double[::1] scores, pulls  # per entry

    cdef double evaluate(self, const double* parameters, double* gradient) except? -1 nogil
    cdef double add_labels(self) noexcept nogil
