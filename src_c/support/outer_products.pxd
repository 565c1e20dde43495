cdef class OuterProducts:
    cdef int k, n_waiting
    cdef double[::1] rows
    cdef double work

    cdef double* next_row(self, double* matrix) except NULL nogil
    cdef int flush(self, double* matrix) except -1 nogil
