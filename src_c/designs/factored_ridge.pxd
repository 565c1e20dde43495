from rankqp._core.ridge cimport Ridge


cdef class FactoredRidge(Ridge):
    cdef int n_rows, stride
    cdef double[::1] labelled, factor, spare, workspace
    cdef double work

    cdef int absorb(self, double* columns, int n_rows) except -1 nogil
    cdef void times_factor(self, const double* coef, double* out) noexcept nogil
    cdef void whiten(self, double* x) noexcept nogil
    cdef int whiten_rows(self, double* rows, Py_ssize_t n_rows) except -1 nogil
