from libc.stdint cimport int64_t

from rankqp._core.team cimport Team


cdef struct WeightedPairs:
    Py_ssize_t size
    const int64_t* upper  # rows
    const int64_t* lower
    const double* weight
    const double* target  # what each pair's difference of scores is regressed on


cdef class Design:
    cdef readonly Py_ssize_t n_rows
    cdef readonly int k
    cdef readonly int64_t n_stored
    cdef Team team

    cdef int times(self, const double* coef, double* per_row) except -1 nogil
    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil
    cdef double row_dot(self, Py_ssize_t row, const double* coef) except? -1 nogil
    cdef double row_magnitude(self, Py_ssize_t row, const double* coef) except? -1 nogil
    cdef int add_row(self, Py_ssize_t row, double scale, double* out) except -1 nogil
    cdef int copy_row(self, Py_ssize_t row, double* out) except -1 nogil
    cdef int add_moments(self, Py_ssize_t row, double weight, double* sums,
                         double* squares) except -1 nogil
    cdef double pair_time(self) noexcept nogil
    cdef int add_pairs(self, WeightedPairs pairs, bint is_alone, double* matrix,
                       double* vector) except -1 nogil
    cdef int add_normal_equations(self, WeightedPairs pairs, double* matrix,
                                  double* vector) except -1 nogil
