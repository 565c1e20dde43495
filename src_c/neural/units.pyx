"""One hidden layer of logistic units, f = Σ_j coef_j · σ(z · W_j + bias_j), and its gradient.

The *parameters* are one matrix with a column per unit: the rows of W, then bias, then coef.
Rows of data go through in blocks that stay in cache.
"""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt


cdef extern from "thin_product.h" nogil:
    void add_product(int level, int tiles, int64_t n, int64_t depth, int64_t h, const double* A,
                     int64_t row_step, int64_t depth_step, const double* B, double* C)

cdef extern from "units.h" nogil:
    void activate(int level, int64_t n, int64_t h, double* hidden, const double* coef, double* f)
    void propagate(int level, int64_t n, int64_t h, const double* slope, double* hidden,
                   const double* coef, double* bias_gradient, double* coef_gradient)

cdef enum:
    BLOCK = 96


cdef class Units:
    """Over the rows of Z. `backward` needs the units' values on all of them to be kept."""

    def __init__(self, const double[:, ::1] Z, int n_units, bint keeps_all):
        self.Z, self.n_units, self.keeps_all = Z, n_units, keeps_all
        self.hidden = np.empty(n_units * (Z.shape[0] if keeps_all else min(BLOCK, Z.shape[0])))

    cdef int forward(self, const double* parameters, double* f) except -1 nogil:
        cdef Py_ssize_t i, n, first = 0, d = self.Z.shape[1], h = self.n_units
        cdef const double* bias = parameters + d * h
        cdef int level = vector_level()
        cdef double* block
        while first < self.Z.shape[0]:
            n = min(BLOCK, self.Z.shape[0] - first)
            block = &self.hidden[first * h if self.keeps_all else 0]
            for i in range(n):
                memcpy(block + i * h, bias, h * sizeof(double))
            add_product(level, level, n, d, h, &self.Z[first, 0], d, 1, parameters, block)
            activate(level, n, h, block, bias + h, f + first)
            first += n
            check_interrupt(&self.work, <double>n * h * (d + 10))
        return 0

    cdef int backward(self, const double* parameters, const double* slope,
                      double* gradient) except -1 nogil:
        """Add a loss's gradient, given its `slope` in each f of the last `forward`."""
        cdef Py_ssize_t n, first = 0, d = self.Z.shape[1], h = self.n_units
        cdef int level = vector_level()
        cdef double* block
        while first < self.Z.shape[0]:
            n, block = min(BLOCK, self.Z.shape[0] - first), &self.hidden[first * h]
            propagate(level, n, h, slope + first, block, parameters + (d + 1) * h,
                      gradient + d * h, gradient + (d + 1) * h)
            add_product(level, level, d, n, h, &self.Z[first, 0], 1, d, block, gradient)
            first += n
            check_interrupt(&self.work, <double>n * h * (d + 10))
        return 0


def forward(const double[:, ::1] Z, const double[:, ::1] parameters):
    """f for each row of Z."""
    result = np.empty(Z.shape[0])
    cdef double[::1] f = result
    cdef Units units = Units(Z, parameters.shape[1], False)
    if Z.shape[0]:
        with nogil:
            units.forward(&parameters[0, 0], &f[0])
    return result
