"""Gaussian basis functions φ_c(x) = exp(−‖z − c‖² / width_c²), with z = (x − shift) · factor."""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from rankqp._core.cpu cimport vector_level
from rankqp._core.interrupt cimport check_interrupt


cdef extern from "gaussian.h" nogil:
    enum: GROUP
    void gaussians(int level, const double* x, int64_t n_features, int64_t n_groups,
                   const double* centres, const double* gamma, double* out)
    void gaussian_sum(int level, const double* x, int64_t n_features, int64_t n_groups,
                      const double* centres, const double* gamma, const double* weight,
                      double* scratch, double* total)


cdef class Gaussians:
    """Centres packed for the vector kernel. Read-only once made, so threads can share it."""

    cdef const double[:, :, ::1] centres
    cdef const double[::1] gamma, shift, factor
    cdef Py_ssize_t n_centres, n_features, n_groups

    def __init__(self, centres, widths, shift=0.0, factor=1.0):
        self.n_centres, self.n_features = centres.shape
        if not (self.n_centres and self.n_features):
            raise ValueError(f"the centres are empty: their shape is {centres.shape}")
        self.n_groups = (self.n_centres + GROUP - 1) // GROUP
        padded = np.zeros((self.n_groups * GROUP, self.n_features))
        gamma = np.ones(len(padded))  # 0 would make NaN of a distance that overflows
        padded[:self.n_centres], gamma[:self.n_centres] = centres, 1 / np.square(widths)
        self.centres = padded.reshape(self.n_groups, GROUP, -1).transpose(0, 2, 1).copy()
        self.gamma = gamma
        self.shift = np.full(self.n_features, shift, float)
        self.factor = np.full(self.n_features, factor, float)

    def design(self, const double[:, :] X):
        """Φ: a column of ones, then one for each centre."""
        result = np.empty((X.shape[0], self.n_centres + 1))
        cdef double[:, ::1] Phi = result
        cdef double[::1] scratch = self.scratch_for(X)
        cdef double* z = &scratch[0]
        cdef double* values = z + self.n_features
        cdef Py_ssize_t row
        cdef double work = 0
        with nogil:
            for row in range(X.shape[0]):
                self.read(X, row, z, &work)
                gaussians(vector_level(), z, self.n_features, self.n_groups,
                          &self.centres[0, 0, 0], &self.gamma[0], values)
                Phi[row, 0] = 1
                memcpy(&Phi[row, 1], values, self.n_centres * sizeof(double))
        return result

    def predict(self, const double[:, :] X, const double[::1] coef, double intercept=0):
        """intercept + Σ coef_c · φ_c, one row at a time, without holding Φ."""
        if coef.shape[0] != self.n_centres:
            raise ValueError(f"{coef.shape[0]} coefficients do not fit {self.n_centres} centres")
        result = np.empty(X.shape[0])
        cdef double[::1] out = result, scratch = self.scratch_for(X)
        cdef double* z = &scratch[0]
        cdef double* values = z + self.n_features
        cdef double* weights = values + self.n_groups * GROUP
        cdef Py_ssize_t row
        cdef double work = 0
        memcpy(weights, &coef[0], self.n_centres * sizeof(double))
        with nogil:
            for row in range(X.shape[0]):
                self.read(X, row, z, &work)
                gaussian_sum(vector_level(), z, self.n_features, self.n_groups,
                             &self.centres[0, 0, 0], &self.gamma[0], weights, values, &out[row])
                out[row] += intercept
        return result

    cdef scratch_for(self, const double[:, :] X):
        """Zeros for one row, then for a value and a weight at each padded centre."""
        if X.shape[1] != self.n_features:
            raise ValueError(f"X has {X.shape[1]} features, but the centres have {self.n_features}")
        return np.zeros(self.n_features + 2 * self.n_groups * GROUP)

    cdef int read(self, const double[:, :] X, Py_ssize_t row, double* z,
                  double* work) except -1 nogil:
        """Scale one row into z, and count the work that it will take."""
        cdef Py_ssize_t j
        for j in range(self.n_features):
            z[j] = (X[row, j] - self.shift[j]) * self.factor[j]
        return check_interrupt(work, self.n_groups * (self.n_features + 10.0))
