"""Adds Σ z zᵀ to the lower triangle of a matrix, a block of rows z at a time."""

import numpy as np

from scipy.linalg.cython_blas cimport dsyrk

from rankqp._core.interrupt cimport check_interrupt

cdef enum:
    BLOCK = 256


cdef class OuterProducts:
    """Fill each `next_row`, and `flush` after the last."""

    def __init__(self, int k):
        self.k = k
        self.rows = np.empty(BLOCK * <Py_ssize_t>k)

    cdef double* next_row(self, double* matrix) except NULL nogil:
        if self.n_waiting == BLOCK:
            self.flush(matrix)
        self.n_waiting += 1
        return &self.rows[<Py_ssize_t>(self.n_waiting - 1) * self.k]

    cdef int flush(self, double* matrix) except -1 nogil:
        cdef double one = 1
        cdef int n = self.n_waiting
        self.n_waiting = 0
        dsyrk("U", "N", &self.k, &n, &one, &self.rows[0], &self.k, &one, matrix, &self.k)
        return check_interrupt(&self.work, <double>n * self.k * (self.k + 20))
