"""A design matrix that is stored whole, by rows or by columns."""

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from rankqp._core.dense cimport add_rows, add_scaled, dot
from rankqp._core.dense cimport times as multiply
from rankqp._core.design cimport Design, WeightedPairs
from rankqp._core.outer_products cimport OuterProducts
from rankqp._core.prefix_tree cimport prefetch

cdef enum:
    PAIRS_AHEAD = 4  # sampled rows are scattered, so they are fetched early
    CACHE_LINE = 8  # doubles


cdef class DenseDesign(Design):
    cdef const double[:, :] Phi
    cdef bint by_rows
    cdef OuterProducts products

    def __init__(self, const double[:, :] Phi):
        """`Phi` is contiguous, in either order."""
        self.Phi, self.by_rows = Phi, Phi.is_c_contig()
        self.n_rows, self.k, self.n_stored = Phi.shape[0], Phi.shape[1], Phi.shape[0] * Phi.shape[1]

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        if self.by_rows:
            multiply(&self.Phi[0, 0], self.n_rows, self.k, coef, per_row)
        else:
            memset(per_row, 0, self.n_rows * sizeof(double))
            add_rows(per_row, 1, coef, &self.Phi[0, 0], self.k, self.n_rows)
        return 0

    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil:
        if self.by_rows:
            memset(out, 0, self.k * sizeof(double))
            add_rows(out, 1, per_row, &self.Phi[0, 0], self.n_rows, self.k)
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
        if self.products is None:
            with gil:
                self.products = OuterProducts(self.k)
        for pair in range(pairs.size):
            if self.by_rows and pair + PAIRS_AHEAD < pairs.size:
                for j in range(self.k // CACHE_LINE + 1):
                    prefetch(&self.Phi[pairs.upper[pair + PAIRS_AHEAD], 0] + j * CACHE_LINE)
                    prefetch(&self.Phi[pairs.lower[pair + PAIRS_AHEAD], 0] + j * CACHE_LINE)
            z, root = self.products.next_row(matrix), sqrt(pairs.weight[pair])
            self.copy_row(pairs.upper[pair], z)
            self.add_row(pairs.lower[pair], -1, z)
            for j in range(self.k):
                z[j] *= root
            add_scaled(vector, root * pairs.target[pair], z, self.k)
        return self.products.flush(matrix)
