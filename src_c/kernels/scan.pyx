"""Single passes over a table, with no temporary array."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level


cdef extern from "scan.h" nogil:
    void sum_of_magnitudes(int level, const double* values, int64_t n, double* total)

cdef enum:
    STRETCH = 1024


def first_out_of_range(const double[::1] values, double limit, bint allow_nan):
    """The index of the first value beyond ±limit, or of a NaN unless those are allowed; or −1."""
    cdef Py_ssize_t found
    if values.shape[0] < 4096:  # not worth handing over the GIL
        return scan(values, limit, allow_nan)
    with nogil:
        found = scan(values, limit, allow_nan)
    return found


cdef Py_ssize_t scan(const double[::1] values, double limit, bint allow_nan) noexcept nogil:
    cdef Py_ssize_t i, stop, start = 0
    cdef double total
    while start < values.shape[0]:
        stop = min(start + STRETCH, values.shape[0])
        sum_of_magnitudes(vector_level(), &values[start], stop - start, &total)
        if not total <= limit:
            for i in range(start, stop):
                if not fabs(values[i]) <= limit and (values[i] == values[i] or not allow_nan):
                    return i
        start = stop
    return -1


cdef class Tally:
    """Per column: the numbers of gaps and of nonzero values, and the range of the latter.

    Zeros are not counted, so a sparse table and its dense form have the same tally.
    """

    cdef readonly object gaps, nonzeros, low, high
    cdef double[::1] n_gaps, n_nonzeros, lowest, highest

    def __init__(self, Py_ssize_t n_columns):
        self.n_gaps = self.gaps = np.zeros(n_columns)
        self.n_nonzeros = self.nonzeros = np.zeros(n_columns)
        self.lowest = self.low = np.full(n_columns, INFINITY)
        self.highest = self.high = np.full(n_columns, -INFINITY)

    def add_rows(self, const double[:, :] X):
        cdef Py_ssize_t row, j
        if X.shape[1] != self.lowest.shape[0]:
            raise ValueError(f"X has {X.shape[1]} columns, not {self.lowest.shape[0]}")
        with nogil:
            for row in range(X.shape[0]):
                for j in range(X.shape[1]):
                    self.add(j, X[row, j])

    def add_entries(self, const int64_t[::1] columns, const double[::1] values):
        cdef Py_ssize_t i
        with nogil:
            for i in range(values.shape[0]):
                self.add(columns[i], values[i])

    cdef inline void add(self, Py_ssize_t j, double value) noexcept nogil:
        if value != value:
            self.n_gaps[j] += 1
        elif value != 0:
            self.n_nonzeros[j] += 1
            self.lowest[j] = min(self.lowest[j], value)
            self.highest[j] = max(self.highest[j], value)


def compress_rows(const double[:, :] X, const int64_t[::1] columns):
    """(data, indices, indptr) of X[:, columns] as a CSR array."""
    cdef Py_ssize_t row, j, n = 0
    cdef double value
    with nogil:
        for row in range(X.shape[0]):
            for j in range(columns.shape[0]):
                n += X[row, columns[j]] != 0
    # Every cell is written and only a nonzero one kept, which needs one spare place.
    parts = np.empty(n + 1), np.empty(n + 1, np.int64), np.zeros(X.shape[0] + 1, np.int64)
    cdef double[::1] data = parts[0]
    cdef int64_t[::1] indices = parts[1], indptr = parts[2]
    cdef Py_ssize_t kept = 0
    with nogil:
        for row in range(X.shape[0]):
            for j in range(columns.shape[0]):
                value = X[row, columns[j]]
                data[kept], indices[kept] = value, j
                kept += (value != 0) & (kept < n)
            indptr[row + 1] = kept
    return parts[0][:kept], parts[1][:kept], parts[2]
