"""The moments of a random variable after an increasing piecewise-linear curve."""

import numpy as np

from libc.math cimport fabs, sqrt


def image_moments(const double[:] x, const double[:] y, const double[:] mean,
                  const double[:] scale, const double[::1] nodes, const double[::1] weights,
                  const double[:] shift, double low, double high):
    """For each row, the mean and the standard deviation of clip(curve(v) + shift), where
    v = mean + scale · node.

    The curve goes through the knots (x, y), and on in straight lines. The nodes increase, so one
    walk along the knots serves them all.
    """
    cdef Py_ssize_t row, k, piece, n_nodes = nodes.shape[0], last = x.shape[0] - 2
    if (last < 0 or y.shape[0] != x.shape[0]
            or not scale.shape[0] == shift.shape[0] == mean.shape[0]
            or not 0 < n_nodes == weights.shape[0]):
        raise ValueError("the knots, rows and nodes do not fit each other")
    result = np.empty((2, mean.shape[0]))
    cdef double[:, ::1] out = result
    cdef double[::1] slope = np.diff(y) / np.diff(x), image = np.empty(n_nodes)
    cdef double at, middle, total, squares, unit
    with nogil:
        for row in range(mean.shape[0]):
            piece = piece_of(x, mean[row] + scale[row] * nodes[0])
            for k in range(n_nodes):
                at = mean[row] + scale[row] * nodes[k]
                while piece < last and at > x[piece + 1]:
                    piece += 1
                at = y[piece] + slope[piece] * (at - x[piece]) + shift[row]
                image[k] = min(max(at, low), high)
            middle, total, squares = image[n_nodes // 2], 0, 0
            unit = 1 / max(fabs(image[n_nodes - 1] - image[0]), 1e-300)  # no square overflows
            for k in range(n_nodes):
                at = (image[k] - middle) * unit
                total += weights[k] * at
                squares += weights[k] * at * at
            out[0, row] = min(max(middle + total / unit, low), high)
            out[1, row] = sqrt(max(squares - total * total, 0)) / unit
    return result


cdef inline Py_ssize_t piece_of(const double[:] x, double at) noexcept nogil:
    cdef Py_ssize_t middle, first = 0, last = x.shape[0] - 2
    while first < last:
        middle = (first + last + 1) // 2
        if at >= x[middle]:
            first = middle
        else:
            last = middle - 1
    return first
