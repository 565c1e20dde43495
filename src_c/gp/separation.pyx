"""Sums of the columns' separations δ between two sets of points, or of 1 / (1 + δ).

Only models from version 2 files use them.
"""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level


cdef extern from "separation.h" nogil:
    void over_columns(int level, const double* x, const double* others, int64_t d, int64_t m,
                      const double* cap, const double* weight, bint as_effect, double* out)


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
