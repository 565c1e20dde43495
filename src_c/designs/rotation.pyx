"""Rotates a wide matrix's k columns into as many as it has rows: Φ = Rᵀ Qᵀ, with Q orthonormal.

Blocks of columns are folded into the triangle R one by one, which suits the cache and lets Ctrl-C
through. Q is kept as the Householder reflections that did so.
"""

import numpy as np

from scipy.linalg.cython_lapack cimport dtpmqrt, dtpqrt

from rankqp._core.interrupt cimport check_interrupt

cdef enum:
    PANEL = 32  # LAPACK's block size
    BLOCK = 512  # columns of Φ at a time


cdef class Rotation:
    cdef readonly object reduced  # Rᵀ
    cdef double[:, ::1] reflections, factors
    cdef double[::1] workspace
    cdef int n, k, panel, n_blocks

    def __init__(self, Phi):
        self.n, self.k = Phi.shape
        self.panel, self.n_blocks = min(PANEL, self.n), (self.k + BLOCK - 1) // BLOCK
        self.reduced = np.zeros((self.n, self.n))
        self.reflections = np.array(Phi, float, order="C")
        self.factors = np.empty((self.n_blocks, self.panel * self.n))
        self.workspace = np.empty(self.panel * self.n)
        cdef double[:, ::1] triangle = self.reduced
        cdef int block, size, none = 0, info
        cdef double work = 0
        with nogil:
            for block in range(self.n_blocks):
                size = min(BLOCK, self.k - block * BLOCK)
                dtpqrt(&size, &self.n, &none, &self.panel, &triangle[0, 0], &self.n,
                       &self.reflections[0, block * BLOCK], &self.k, &self.factors[block, 0],
                       &self.panel, &self.workspace[0], &info)
                check_interrupt(&work, <double>size * self.n * self.n)

    def lifted(self, reduced_coef):
        """Qv: the coefficients of Φ that give the same scores as v does for Rᵀ."""
        coef = np.zeros(self.k)
        self.reflect(np.array(reduced_coef), coef, transposed=False)
        return coef

    def lowered(self, coef):
        """Qᵀw."""
        reduced_coef = np.zeros(self.n)
        self.reflect(reduced_coef, np.array(coef), transposed=True)
        return reduced_coef

    cdef int reflect(self, double[::1] top, double[::1] bottom, bint transposed) except -1:
        """The reflections act on n values for the triangle's rows, above k for Φ's columns."""
        cdef int step, block, size, one = 1, none = 0, info
        cdef char how = b"T" if transposed else b"N"
        with nogil:
            for step in range(self.n_blocks):
                block = step if transposed else self.n_blocks - 1 - step
                size = min(BLOCK, self.k - block * BLOCK)
                dtpmqrt("L", &how, &size, &one, &self.n, &none, &self.panel,
                        &self.reflections[0, block * BLOCK], &self.k, &self.factors[block, 0],
                        &self.panel, &top[0], &self.n, &bottom[block * BLOCK], &size,
                        &self.workspace[0], &info)
        return 0
