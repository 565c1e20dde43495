"""Scratch vectors. Making an array costs a microsecond, which a small solve would feel."""

import numpy as np

from cpython cimport array

import array

cdef enum:
    BLOCK = 1024
    LONG = 4096

cdef array.array REALS = array.array("d"), INDICES = array.array("q")


cdef class Pool:
    """Hands out zeroed vectors, cutting the short ones from shared blocks.

    A vector has at least one element, so that its address can always be taken. Long ones come from
    NumPy, which asks for huge pages, and leaves them untouched until they are used.
    """

    cdef double[::1] reals(self, Py_ssize_t n):
        n = max(n, 1)
        if n > LONG:
            return np.zeros(n)
        if n > self.reals_left:
            self.reals_left = n + BLOCK
            self.real_block = array.clone(REALS, self.reals_left, True)
        self.reals_left -= n
        return self.real_block[self.reals_left:self.reals_left + n]

    cdef int64_t[::1] indices(self, Py_ssize_t n):
        n = max(n, 1)
        if n > LONG:
            return np.zeros(n, np.int64)
        if n > self.indices_left:
            self.indices_left = n + BLOCK
            self.index_block = array.clone(INDICES, self.indices_left, True)
        self.indices_left -= n
        return self.index_block[self.indices_left:self.indices_left + n]
