cdef class Units:
    cdef const double[:, ::1] Z
    cdef int n_units
    cdef bint keeps_all
    cdef double[::1] hidden
    cdef double work

    cdef int forward(self, const double* parameters, double* f) except -1 nogil
    cdef int backward(self, const double* parameters, const double* slope,
                      double* gradient) except -1 nogil
