"""A design matrix that is stored whole, by rows or by columns."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.dense cimport add_rows, add_scaled, dot
from rankqp._core.dense cimport times as multiply
from rankqp._core.design cimport Design, WeightedPairs
from rankqp._core.outer_products cimport OuterProducts
from rankqp._core.prefix_tree cimport prefetch


cdef extern from "tall.h" nogil:
    void tall_times(int level, int64_t quarter, int64_t k, const double* A, const double* x,
                    double* out)
    void tall_add_rows(int level, int64_t quarter, int64_t k, const double* A, const double* x,
                       double* out)

cdef enum:
    CACHED_CELLS = 2000000  # a larger matrix is read from main memory
    PAIRS_AHEAD = 4  # sampled rows are scattered, so they are fetched early
    CACHE_LINE = 8  # doubles


cdef class DenseDesign(Design):
    cdef const double[:, :] Phi
    cdef bint by_rows
    cdef Py_ssize_t n_tall  # the rows that tall.h multiplies; BLAS takes the rest
    cdef OuterProducts products

    def __init__(self, const double[:, :] Phi):
        """`Phi` is contiguous, in either order."""
        self.Phi, self.by_rows = Phi, Phi.strides[1] == sizeof(double) and (
            Phi.shape[0] == 1 or Phi.strides[0] == Phi.shape[1] * <Py_ssize_t>sizeof(double))
        self.n_rows, self.k, self.n_stored = Phi.shape[0], Phi.shape[1], Phi.shape[0] * Phi.shape[1]
        self.n_tall = (self.n_rows - 1) // 4 * 4 if self.n_stored > CACHED_CELLS else 0

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        if self.by_rows:
            tall_times(vector_level(), self.n_tall // 4, self.k, &self.Phi[0, 0], coef, per_row)
            multiply(&self.Phi[self.n_tall, 0], self.n_rows - self.n_tall, self.k, coef,
                     per_row + self.n_tall)
        else:
            memset(per_row, 0, self.n_rows * sizeof(double))
            add_rows(per_row, 1, coef, &self.Phi[0, 0], self.k, self.n_rows)
        return 0

    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil:
        if self.by_rows:
            memset(out, 0, self.k * sizeof(double))
            tall_add_rows(vector_level(), self.n_tall // 4, self.k, &self.Phi[0, 0], per_row, out)
            add_rows(out, 1, per_row + self.n_tall, &self.Phi[self.n_tall, 0],
                     self.n_rows - self.n_tall, self.k)
        else:
            multiply(&self.Phi[0, 0], self.k, self.n_rows, per_row, out)
        return 0

    cdef double row_dot(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        if self.by_rows:
            return dot(&self.Phi[row, 0], coef, self.k)
        for j in range(self.k):
            total += self.Phi[row, j] * coef[j]
        return total

    cdef double row_magnitude(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.k):
            total += fabs(self.Phi[row, j] * coef[j])
        return total

    cdef int add_row(self, Py_ssize_t row, double scale, double* out) except -1 nogil:
        cdef Py_ssize_t j
        if self.by_rows:
            add_scaled(out, scale, &self.Phi[row, 0], self.k)
        else:
            for j in range(self.k):
                out[j] += scale * self.Phi[row, j]
        return 0

    cdef int copy_row(self, Py_ssize_t row, double* out) except -1 nogil:
        if not self.by_rows:
            return Design.copy_row(self, row, out)
        memcpy(out, &self.Phi[row, 0], self.k * sizeof(double))
        return 0

    cdef int add_moments(self, Py_ssize_t row, double weight, double* sums,
                         double* squares) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.k):
            sums[j] += weight * self.Phi[row, j]
            squares[j] += weight * self.Phi[row, j] * self.Phi[row, j]
        return 0

    cdef int add_normal_equations(self, WeightedPairs pairs, double* matrix,
                                  double* vector) except -1 nogil:
        cdef Py_ssize_t pair, j
        cdef double root
        cdef double* z
        cdef const double* upper
        cdef const double* lower
        if self.products is None:
            with gil:
                self.products = OuterProducts(self.k)
        for pair in range(pairs.size):
            if self.by_rows and pair + PAIRS_AHEAD < pairs.size:
                for j in range(self.k // CACHE_LINE + 1):
                    prefetch(&self.Phi[pairs.upper[pair + PAIRS_AHEAD], 0] + j * CACHE_LINE)
                    prefetch(&self.Phi[pairs.lower[pair + PAIRS_AHEAD], 0] + j * CACHE_LINE)
            z, root = self.products.next_row(matrix), sqrt(pairs.weight[pair])
            upper, lower = &self.Phi[pairs.upper[pair], 0], &self.Phi[pairs.lower[pair], 0]
            for j in range(self.k if self.by_rows else 0):
                z[j] = root * (upper[j] - lower[j])
            for j in range(0 if self.by_rows else self.k):
                z[j] = root * (upper[j * self.n_rows] - lower[j * self.n_rows])
            add_scaled(vector, root * pairs.target[pair], z, self.k)
        return self.products.flush(matrix)
