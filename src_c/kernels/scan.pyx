"""Single passes over a table, with no temporary array."""

import numpy as np

from cpython.buffer cimport (
    PyBUF_STRIDES, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer)
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level


cdef extern from "scan.h" nogil:
    void sum_of_magnitudes(int level, const double* values, int64_t n, double* total)

cdef enum:
    STRETCH = 1024
    SHORT = 4096  # values: not worth handing over the GIL

cdef object ARRAY = np.ndarray, FLOAT = np.dtype(float)


def first_out_of_range(const double[::1] values, double limit, bint allow_nan):
    """The index of the first value beyond ±limit, or of a NaN unless those are allowed; or −1."""
    cdef Py_ssize_t found
    if values.shape[0] < SHORT:
        return scan(&values[0], values.shape[0], limit, allow_nan) if values.shape[0] else -1
    with nogil:
        found = scan(&values[0], values.shape[0], limit, allow_nan)
    return found


def is_small_and_clean(values, int ndim, double limit, bint allow_nan):
    """Whether it is a short, contiguous float64 array with nothing out of range.

    Such input needs no reading, which would take longer than the arithmetic on it.
    """
    cdef Py_buffer view
    if type(values) is not ARRAY or values.dtype is not FLOAT:
        return False
    PyObject_GetBuffer(values, &view, PyBUF_STRIDES)
    cdef Py_ssize_t n = view.len // sizeof(double)
    cdef bint is_clean = (
        view.ndim == ndim and n < SHORT and <size_t>view.buf % sizeof(double) == 0
        and PyBuffer_IsContiguous(&view, b"A") and scan(<double*>view.buf, n, limit, allow_nan) < 0)
    PyBuffer_Release(&view)
    return is_clean


cdef Py_ssize_t scan(const double* values, Py_ssize_t n, double limit,
                     bint allow_nan) noexcept nogil:
    cdef Py_ssize_t i, stop, start = 0
    cdef double total
    while start < n:
        stop = min(start + STRETCH, n)
        sum_of_magnitudes(vector_level(), values + start, stop - start, &total)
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
