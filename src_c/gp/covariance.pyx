"""The loops of the Gaussian process's kernel, and of its gradient. See gp/process/kernel.py."""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level


cdef extern from "covariance.h" nogil:
    void block_row(int level, double* line, double* distance, const double* product, double own,
                   const double* others, double ratio, int64_t m)
    void cauchy_row(int level, double* total, double* distance, double variance, int64_t m)
    void slope_row(int level, const double* slope, const double* cauchy, double variance,
                   double ratio, int64_t m, double* out, double* sum)


def add_block(double[:, ::1] lines, double[:, ::1] distances, const double[:, ::1] products,
              const double[::1] squares, const double[::1] other_squares, double ratio):
    """Adds one block's line and its squared distances, given its inner products."""
    cdef Py_ssize_t a, n = squares.shape[0], m = other_squares.shape[0]
    if not (lines.shape[0] == distances.shape[0] == products.shape[0] == n
            and lines.shape[1] == distances.shape[1] == products.shape[1] == m):
        raise ValueError("the matrices differ in shape")
    with nogil:
        for a in range(n if m else 0):
            block_row(vector_level(), &lines[a, 0], &distances[a, 0], &products[a, 0], squares[a],
                      &other_squares[0], ratio, m)


def add_cauchy(double[:, ::1] total, double[:, ::1] distances, double variance):
    """Turns each squared distance d into 1 / (1 + d), and adds that times the variance."""
    cdef Py_ssize_t size = total.shape[0] * total.shape[1]
    if distances.shape[0] * distances.shape[1] != size:
        raise ValueError("the matrices differ in shape")
    if size:
        with nogil:
            cauchy_row(vector_level(), &total[0, 0], &distances[0, 0], variance, size)


def distance_slope(const double[:, ::1] slope, const double[:, ::1] cauchy, double variance,
                   double ratio):
    """M such that xᵀMx is the derivative of Σ slope · kernel in the weight of the column x."""
    cdef Py_ssize_t a, n = slope.shape[0]
    if not slope.shape[1] == cauchy.shape[0] == cauchy.shape[1] == n:
        raise ValueError("the matrices must be square, and of one size")
    result = np.empty((n, n))
    cdef double[:, ::1] out = result
    cdef double total
    with nogil:
        for a in range(n):
            slope_row(vector_level(), &slope[a, 0], &cauchy[a, 0], variance, ratio, n, &out[a, 0],
                      &total)
            out[a, a] -= total
    return result


def cost_slope(double[:, ::1] inverse, const double[::1] pull):
    """Turns the upper triangle of C⁻¹ into the whole of (C⁻¹ − pull · pullᵀ) / 2."""
    cdef Py_ssize_t a, b, tile, n = pull.shape[0]
    if not inverse.shape[0] == inverse.shape[1] == n:
        raise ValueError("the matrix does not fit the vector")
    with nogil:
        for a in range(n):
            for b in range(a, n):
                inverse[a, b] = 0.5 * (inverse[a, b] - pull[a] * pull[b])
        for tile in range(0, n, 8):  # a cache line of columns at a time
            for b in range(tile + 1, n):
                for a in range(tile, min(tile + 8, b)):
                    inverse[b, a] = inverse[a, b]


def sparse_products(rows, by_column, const double[::1] weight):
    """rows @ diag(weight) @ by_columnᵀ as a dense matrix, for a CSR and a CSC array."""
    if not rows.shape[1] == by_column.shape[1] == weight.shape[0]:
        raise ValueError("the points and the weights differ in their number of columns")
    cdef const int64_t[::1] start = _wide(rows.indptr), column = _wide(rows.indices)
    cdef const int64_t[::1] other_start = _wide(by_column.indptr), other = _wide(by_column.indices)
    cdef const double[::1] value = rows.data, other_value = by_column.data
    result = np.zeros((rows.shape[0], by_column.shape[0]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t a, entry, k
    cdef double scaled
    with nogil:
        for a in range(out.shape[0]):
            for entry in range(start[a], start[a + 1]):
                scaled = value[entry] * weight[column[entry]]
                for k in range(other_start[column[entry]], other_start[column[entry] + 1]):
                    out[a, other[k]] += scaled * other_value[k]
    return result


def sparse_forms(by_column, const double[:, ::1] matrix):
    """xᵀ · matrix · x for each column x of a CSC array. The matrix is symmetric."""
    if not by_column.shape[0] == matrix.shape[0] == matrix.shape[1]:
        raise ValueError("the matrix does not fit the points")
    cdef const int64_t[::1] start = _wide(by_column.indptr), row = _wide(by_column.indices)
    cdef const double[::1] value = by_column.data
    result = np.zeros(by_column.shape[1])
    cdef double[::1] out = result
    cdef Py_ssize_t j, a, b
    cdef double total
    with nogil:
        for j in range(out.shape[0]):
            for a in range(start[j], start[j + 1]):
                total = 0.5 * matrix[row[a], row[a]] * value[a]
                for b in range(start[j], a):
                    total += matrix[row[a], row[b]] * value[b]
                out[j] += 2 * value[a] * total
    return result


cdef _wide(indices):
    return np.ascontiguousarray(indices, dtype=np.int64)
