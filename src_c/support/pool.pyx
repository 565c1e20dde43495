"""Scratch vectors. Making an array costs a microsecond, which a small solve would feel."""

import numpy as np

cdef enum:
    BLOCK = 2048


cdef class Pool:
    """Hands out zeroed vectors, cutting the short ones from shared blocks.

    A vector has at least one element, so that its address can always be taken.
    """

    cdef double[::1] reals(self, Py_ssize_t n):
        n = max(n, 1)
        if n > self.reals_left:
            self.reals_left = max(n, BLOCK)
            self.real_block = np.zeros(self.reals_left)
        self.reals_left -= n
        return self.real_block[self.reals_left:self.reals_left + n]

    cdef int64_t[::1] indices(self, Py_ssize_t n):
        n = max(n, 1)
        if n > self.indices_left:
            self.indices_left = max(n, BLOCK)
            self.index_block = np.zeros(self.indices_left, np.int64)
        self.indices_left -= n
        return self.index_block[self.indices_left:self.indices_left + n]
