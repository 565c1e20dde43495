"""Cuts the score axis into equal cells and numbers the occupied ones, so outliers cost nothing."""

from libc.math cimport floor
from libc.string cimport memset

from rankqp._core.pool cimport Pool


cdef class Cells:
    def __init__(self, Py_ssize_t capacity, Pool pool):
        self.key, self.of = pool.reals(capacity), pool.indices(capacity)
        self.spare = pool.indices(capacity)

    cdef int assign(self, const double* scores, Py_ssize_t n, double width) except -1 nogil:
        """`width` is a power of two, so that dividing by it is exact."""
        cdef Py_ssize_t i, span
        cdef double key, lowest = scores[0], highest = scores[0]
        for i in range(n):
            lowest, highest = min(lowest, scores[i]), max(highest, scores[i])
        lowest, highest = floor(lowest / width), floor(highest / width)
        self.size = 0
        if highest - lowest < n:  # few enough cells to tick off
            span = <Py_ssize_t>(highest - lowest) + 1
            memset(&self.spare[0], 0, span * sizeof(int64_t))
            for i in range(n):
                self.of[i] = <int64_t>(floor(scores[i] / width) - lowest)
                self.spare[self.of[i]] = 1
            for i in range(span):
                if self.spare[i]:
                    self.spare[i], self.key[self.size] = self.size, lowest + i
                    self.size += 1
            for i in range(n):
                self.of[i] = self.spare[self.of[i]]
            return 0

        if self.sorter is None:
            with gil:
                self.sorter = Sorter(self.key.shape[0], Pool())
        self.sorter.argsort(scores, n, &self.spare[0])
        for i in range(n):
            key = floor(scores[self.spare[i]] / width)
            if self.size == 0 or key > self.key[self.size - 1]:
                self.key[self.size] = key
                self.size += 1
            self.of[self.spare[i]] = self.size - 1
        return 0
