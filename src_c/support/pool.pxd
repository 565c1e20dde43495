from libc.stdint cimport int64_t


cdef class Pool:
    cdef double[::1] real_block
    cdef int64_t[::1] index_block
    cdef Py_ssize_t reals_left, indices_left

    cdef double[::1] reals(self, Py_ssize_t n)
    cdef int64_t[::1] indices(self, Py_ssize_t n)
