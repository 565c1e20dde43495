"""One hidden layer of logistic units, f = Σ_j coef_j · σ(z · W_j + bias_j), and its gradient.

The *parameters* are one matrix with a column per unit: the rows of W, then bias, then coef.
Rows of data go through in blocks that stay in cache.
"""

import numpy as np

from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dgemm

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt


cdef extern from "units.h" nogil:
    void activate(int level, int64_t n, double* hidden, const double* bias, const double* coef,
                  double* out)
    void propagate(int level, int64_t n, double slope, double* hidden, const double* coef,
                   double* bias_gradient, double* coef_gradient)

cdef enum:
    BLOCK = 128


def forward(const double[:, ::1] Z, const double[:, ::1] parameters, double[:, ::1] hidden=None):
    """f for each row of Z. The units' values are left in `hidden`, if it is given."""
    result = np.empty(Z.shape[0])
    cdef double[::1] f = result
    cdef int n, d = Z.shape[1], h = parameters.shape[1]
    cdef bint keep = hidden is not None
    cdef double[:, ::1] store = hidden if keep else np.empty((min(BLOCK, Z.shape[0]), h))
    cdef Py_ssize_t row, first = 0
    cdef double one = 1, zero = 0, work = 0
    cdef double* block
    with nogil:
        while first < Z.shape[0]:
            n, block = min(BLOCK, Z.shape[0] - first), &store[first if keep else 0, 0]
            dgemm("N", "N", &h, &n, &d, &one, <double*>&parameters[0, 0], &h,
                  <double*>&Z[first, 0], &d, &zero, block, &h)
            for row in range(n):
                activate(vector_level(), h, block + row * h, &parameters[d, 0],
                         &parameters[d + 1, 0], &f[first + row])
            first += n
            check_interrupt(&work, <double>n * h * (d + 10))
    return result


def backward(const double[:, ::1] Z, const double[:, ::1] parameters, double[:, ::1] hidden,
             const double[::1] slope):
    """A loss's gradient in the parameters, given its `slope` in each f. Overwrites `hidden`."""
    result = np.zeros((parameters.shape[0], parameters.shape[1]))
    cdef double[:, ::1] gradient = result
    cdef int n, d = Z.shape[1], h = parameters.shape[1]
    cdef Py_ssize_t row, first = 0
    cdef double one = 1, work = 0
    with nogil:
        while first < Z.shape[0]:
            n = min(BLOCK, Z.shape[0] - first)
            for row in range(first, first + n):
                propagate(vector_level(), h, slope[row], &hidden[row, 0], &parameters[d + 1, 0],
                          &gradient[d, 0], &gradient[d + 1, 0])
            dgemm("N", "T", &h, &d, &n, &one, &hidden[first, 0], &h, <double*>&Z[first, 0], &d,
                  &one, &gradient[0, 0], &h)
            first += n
            check_interrupt(&work, <double>n * h * (d + 10))
    return result
