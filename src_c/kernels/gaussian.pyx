"""Gaussian basis functions φ_c(x) = exp(−‖z − c‖² / width_c²), with z = (x − shift) · factor."""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt


cdef extern from "gaussian.h" nogil:
    enum: GROUP
    void exponents(int level, const double* x, int64_t n_features, int64_t n_groups,
                   const double* centres, const double* gamma, double* out)
    void exponentiate(int level, double* values, int64_t n)
    void weighted_sum(int level, const double* values, const double* weight, int64_t n,
                      double* total)

cdef enum:
    BLOCK = 1024  # values of Φ that are made at a time, and stay in the nearest cache


cdef class Gaussians:
    """Centres packed for the vector kernel. Read-only once made, so threads can share it."""

    cdef const double[:, :, ::1] centres
    cdef const double[::1] gamma, shift, factor
    cdef Py_ssize_t n_centres, n_features, n_groups, width, block_rows

    def __init__(self, centres, widths, shift=0.0, factor=1.0):
        self.n_centres, self.n_features = centres.shape
        if not (self.n_centres and self.n_features):
            raise ValueError(f"the centres are empty: their shape is {centres.shape}")
        self.n_groups = (self.n_centres + GROUP - 1) // GROUP
        self.width = self.n_centres + 1
        self.block_rows = max(1, BLOCK // self.width)
        padded = np.zeros((self.n_groups * GROUP, self.n_features))
        gamma = np.ones(len(padded))  # 0 would make NaN of a distance that overflows
        padded[:self.n_centres], gamma[:self.n_centres] = centres, 1 / np.square(widths)
        self.centres = padded.reshape(self.n_groups, GROUP, -1).transpose(0, 2, 1).copy()
        self.gamma = gamma
        self.shift = np.full(self.n_features, shift, float)
        self.factor = np.full(self.n_features, factor, float)

    def design(self, const double[:, :] X):
        """Φ: a column of ones, then one for each centre."""
        result = np.empty((X.shape[0], self.width))
        cdef double[:, ::1] Phi = result
        cdef double[::1] scratch = self.scratch_for(X, 0)
        cdef Py_ssize_t n_rows, first = 0
        cdef double work = 0
        with nogil:
            while first < X.shape[0]:
                n_rows = self.fill(X, first, &scratch[0], &work)
                memcpy(&Phi[first, 0], &scratch[self.n_features],
                       n_rows * self.width * sizeof(double))
                first += n_rows
        return result

    def predict(self, const double[:, :] X, const double[::1] coef, double intercept=0):
        """intercept + Σ coef_c · φ_c, a block of rows at a time, without holding Φ."""
        if coef.shape[0] != self.n_centres:
            raise ValueError(f"{coef.shape[0]} coefficients do not fit {self.n_centres} centres")
        result = np.empty(X.shape[0])
        cdef Py_ssize_t row, n_rows, first = 0, n_padded = self.n_groups * GROUP
        cdef double[::1] out = result, scratch = self.scratch_for(X, n_padded)
        cdef double* weights = &scratch[0]  # padded with zeros, like the centres
        cdef double* block = weights + n_padded + self.n_features
        cdef double work = 0
        memcpy(weights, &coef[0], self.n_centres * sizeof(double))
        with nogil:
            while first < X.shape[0]:
                n_rows = self.fill(X, first, weights + n_padded, &work)
                for row in range(n_rows):
                    weighted_sum(vector_level(), block + row * self.width + 1, weights, n_padded,
                                 &out[first + row])
                    out[first + row] += intercept
                first += n_rows
        return result

    cdef scratch_for(self, const double[:, :] X, Py_ssize_t extra):
        """Zeros: `extra` of them, and what `fill` needs."""
        if X.shape[1] != self.n_features:
            raise ValueError(f"X has {X.shape[1]} features, but the centres have {self.n_features}")
        cdef Py_ssize_t n_values = min(self.block_rows, X.shape[0]) * self.width
        return np.zeros(extra + self.n_features + n_values + 2 * GROUP)

    cdef Py_ssize_t fill(self, const double[:, :] X, Py_ssize_t first, double* z,
                         double* work) except -1 nogil:
        """Write a block of Φ's rows after z, the room for one scaled row, and say how many.

        Each row overwrites the padding of the one before, which is thus never exponentiated.
        """
        cdef Py_ssize_t row, j, n_rows = min(self.block_rows, X.shape[0] - first)
        cdef double* block = z + self.n_features
        for row in range(n_rows):
            for j in range(self.n_features):
                z[j] = (X[first + row, j] - self.shift[j]) * self.factor[j]
            block[row * self.width] = 0
            exponents(vector_level(), z, self.n_features, self.n_groups, &self.centres[0, 0, 0],
                      &self.gamma[0], block + row * self.width + 1)
        cdef Py_ssize_t written = (n_rows - 1) * self.width + 1 + self.n_groups * GROUP
        exponentiate(vector_level(), block, (written + GROUP - 1) // GROUP * GROUP)
        check_interrupt(work, n_rows * self.n_groups * (self.n_features + 10.0))
        return n_rows
