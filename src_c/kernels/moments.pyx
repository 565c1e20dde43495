"""Each column's mean and spread, in passes over the rows that make no temporary array."""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt

cdef enum:
    BLOCK = 256  # rows that stay in cache while each column is read


cdef struct Moments:
    # Of (value − origin) · factor, over the values for which that is within ±limit.
    double origin, factor, limit
    double count, total, squares, low, high


def means_and_spreads(const double[:, :] X):
    """A spread that is only rounding, as in 0.3 and 0.1 + 0.2, is zero."""
    result = np.empty((2, X.shape[1]))
    cdef double[:, ::1] out = result
    cdef Moments[::1] columns = moments_for(X)
    cdef Moments* m
    cdef Py_ssize_t j
    cdef double size
    with nogil:
        for j in range(X.shape[1]):
            restart(&columns[j], 0, 1, INFINITY)
        accumulate(X, columns)
        for j in range(X.shape[1]):  # relative to the values' size, squares cannot underflow
            m = &columns[j]
            size = max(fabs(m.low), fabs(m.high))
            restart(m, min(max(m.total / m.count, m.low), m.high), 1 / size if size > 1e-290 else 0,
                    INFINITY)
        accumulate(X, columns)
        for j in range(X.shape[1]):
            m = &columns[j]
            size = 1 / m.factor if m.factor else 0
            out[0, j] = m.origin + size * m.total / m.count
            out[1, j] = size * spread_of(m) if m.high - m.low > 4 * DBL_EPSILON else 0
    return result[0], result[1]


def trimmed_spreads(const double[:, :] X, const double[::1] shift, const double[::1] factor,
                    double limit):
    """The spread of z = (x − shift) · factor where |z| ≤ limit; zero if those are all equal."""
    result = np.empty(X.shape[1])
    cdef double[::1] out = result
    cdef Moments[::1] columns = moments_for(X)
    cdef Py_ssize_t j
    with nogil:
        for j in range(X.shape[1]):
            restart(&columns[j], shift[j], factor[j], limit)
        accumulate(X, columns)
        for j in range(X.shape[1]):
            out[j] = spread_of(&columns[j]) if columns[j].high > columns[j].low else 0
    return result


def standardised(const double[:, :] X, const double[::1] shift, const double[::1] factor):
    """(X − shift) · factor, row by row in memory."""
    if not X.shape[1] == shift.shape[0] == factor.shape[0]:
        raise ValueError(f"X has {X.shape[1]} features, but shift has {shift.shape[0]}")
    result = np.empty((X.shape[0], X.shape[1]))
    cdef double[:, ::1] Z = result
    cdef Py_ssize_t row, j
    with nogil:
        for row in range(X.shape[0]):
            for j in range(X.shape[1]):
                Z[row, j] = (X[row, j] - shift[j]) * factor[j]
    return result


MOMENTS = np.dtype(
    [(name, float) for name in "origin factor limit count total squares low high".split()]
)


cdef moments_for(const double[:, :] X):
    return np.empty(X.shape[1], MOMENTS)


cdef inline void restart(Moments* m, double origin, double factor, double limit) noexcept nogil:
    m[0] = Moments(origin, factor, limit, 0, 0, 0, INFINITY, -INFINITY)


cdef inline double spread_of(const Moments* m) noexcept nogil:
    return sqrt(max(0, m.squares / m.count - (m.total / m.count) ** 2))


cdef void accumulate(const double[:, :] X, Moments[::1] columns) noexcept nogil:
    cdef Py_ssize_t j, row, first = 0
    cdef Moments m
    cdef double z
    while first < X.shape[0]:
        for j in range(X.shape[1]):
            m = columns[j]
            for row in range(first, min(first + BLOCK, X.shape[0])):
                z = (X[row, j] - m.origin) * m.factor
                if fabs(z) <= m.limit:
                    m.count, m.total, m.squares = m.count + 1, m.total + z, m.squares + z * z
                    m.low, m.high = min(m.low, z), max(m.high, z)
            columns[j] = m
        first += BLOCK
