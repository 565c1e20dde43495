"""Sums of the columns' separations δ between two sets of points, or of 1 / (1 + δ)."""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level


cdef extern from "separation.h" nogil:
    void over_columns(int level, const double* x, const double* others, int64_t d, int64_t m,
                      const double* cap, const double* weight, bint as_effect, double* out)
    void over_others(int level, const double* x, const double* others, int64_t d, int64_t m,
                     int64_t count, const double* cap, const double* factor, bint as_effect,
                     double* out)


def sum_over_columns(const double[:, ::1] points, const double[:, ::1] others_by_column,
                     const double[::1] cap, const double[::1] weight, bint as_effect):
    """[a, b]: Σ_j weight_j · term_j(a, b)."""
    cdef Py_ssize_t a, d = points.shape[1], m = others_by_column.shape[1]
    if not d == others_by_column.shape[0] == cap.shape[0] == weight.shape[0]:
        raise ValueError("the points, caps and weights differ in their number of columns")
    result = np.zeros((points.shape[0], m))
    cdef double[:, ::1] out = result
    with nogil:
        for a in range(points.shape[0] if d and m else 0):
            over_columns(vector_level(), &points[a, 0], &others_by_column[0, 0], d, m, &cap[0],
                         &weight[0], as_effect, &out[a, 0])
    return result


def sum_over_pairs(const double[:, ::1] points, const double[:, ::1] by_column,
                   const double[::1] cap, const double[:, ::1] factor, bint as_effect):
    """[j]: Σ_ab factor_ab · term_j(a, b) within one set. Only the lower triangle is read."""
    cdef Py_ssize_t a, n = points.shape[0], d = points.shape[1]
    if not (by_column.shape[0] == cap.shape[0] == d
            and by_column.shape[1] == factor.shape[0] == factor.shape[1] == n):
        raise ValueError("the points, caps and factors do not fit each other")
    result = np.zeros(d)
    cdef double[::1] out = result
    with nogil:
        for a in range(n if d else 0):
            over_others(vector_level(), &points[a, 0], &by_column[0, 0], d, n, a, &cap[0],
                        &factor[a, 0], as_effect, &out[0])
    return 2 * result + (np.trace(factor) if as_effect else 0)
