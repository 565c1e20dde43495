"""A design matrix in compressed rows. Indices may be unsorted or repeated: repeats add up."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from rankqp._core.design cimport Design, WeightedPairs
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.team cimport Team, add_up, count_parts, for_each, part_start

ctypedef fused Cell:
    double
    float


cdef class SparseDesign(Design):
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] columns
    cdef const double[::1] values
    cdef bint binary  # every stored value is 1, so the products need not read them
    cdef Py_ssize_t n_parts, n_sums  # of Φw, and of Φᵀv, where each costs a vector of its own

    # The product under way.
    cdef const double* factor
    cdef double* result

    def __init__(self, const int64_t[::1] starts, const int32_t[::1] columns,
                 const double[::1] values, int k, Team team=None):
        """The caller has checked that the indices are in range."""
        cdef Py_ssize_t i = 0
        self.starts, self.columns, self.values = starts, columns, values
        self.n_rows, self.k, self.n_stored = starts.shape[0] - 1, k, starts[starts.shape[0] - 1]
        self.team, self.n_parts = team, count_parts(self.n_stored)
        self.n_sums = count_parts(self.n_stored, self.n_stored / (16.0 * k))
        with nogil:
            while i < self.n_stored and values[i] == 1:
                i += 1
        self.binary = i == self.n_stored

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        self.factor, self.result = coef, per_row
        return for_each(self.team, dot_some_rows, <void*>self, self.n_parts)

    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil:
        memset(out, 0, self.k * sizeof(double))
        self.factor = per_row
        return add_up(self.team, sum_some_rows, <void*>self, self.n_sums, out, self.k)

    cdef int dot_part(self, Py_ssize_t part) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(part_start(self.n_rows, part, self.n_parts),
                         part_start(self.n_rows, part + 1, self.n_parts)):
            self.result[row] = SparseDesign.row_dot(self, row, self.factor)
        return 0

    cdef int sum_part(self, Py_ssize_t part, double* total) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(part_start(self.n_rows, part, self.n_sums),
                         part_start(self.n_rows, part + 1, self.n_sums)):
            if self.factor[row] != 0:
                SparseDesign.add_row(self, row, self.factor[row], total)
        return 0

    cdef double row_dot(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t i = self.starts[row], stop = self.starts[row + 1]
        cdef double even = 0, odd = 0  # two chains of additions run side by side
        if self.binary:
            while i + 4 <= stop:
                even += coef[self.columns[i]] + coef[self.columns[i + 2]]
                odd += coef[self.columns[i + 1]] + coef[self.columns[i + 3]]
                i += 4
            while i < stop:
                even += coef[self.columns[i]]
                i += 1
            return even + odd
        while i + 2 <= stop:
            even += self.values[i] * coef[self.columns[i]]
            odd += self.values[i + 1] * coef[self.columns[i + 1]]
            i += 2
        return even + odd + (self.values[i] * coef[self.columns[i]] if i < stop else 0)

    cdef double row_magnitude(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.starts[row], self.starts[row + 1]):
            total += fabs(self.values[i] * coef[self.columns[i]])
        return total

    cdef int add_row(self, Py_ssize_t row, double scale, double* out) except -1 nogil:
        cdef Py_ssize_t i
        if self.binary:
            for i in range(self.starts[row], self.starts[row + 1]):
                out[self.columns[i]] += scale
        else:
            for i in range(self.starts[row], self.starts[row + 1]):
                out[self.columns[i]] += scale * self.values[i]
        return 0

    cdef int add_moments(self, Py_ssize_t row, double weight, double* sums,
                         double* squares) except -1 nogil:
        cdef Py_ssize_t i
        cdef double value
        for i in range(self.starts[row], self.starts[row + 1]):
            value = 1 if self.binary else self.values[i]
            sums[self.columns[i]] += weight * value
            squares[self.columns[i]] += weight * value * value
        return 0

    cdef double pair_time(self) noexcept nogil:
        return 20 + 2 * (2.0 * self.n_stored / self.n_rows) ** 2

    cdef int add_pairs(self, WeightedPairs pairs, bint is_alone, double* matrix,
                       double* vector) except -1 nogil:
        cdef Py_ssize_t pair, i, j, n_nonzero, k = self.k
        cdef double[::1] z, nonzero
        cdef int64_t[::1] place
        cdef double scaled, work = 0
        with gil:
            z, nonzero, place = np.zeros(k), np.empty(k), np.empty(k, np.int64)
        for pair in range(pairs.size):
            # Subtracting first keeps the digits of a column that the two rows nearly share.
            SparseDesign.add_row(self, pairs.upper[pair], 1, &z[0])
            SparseDesign.add_row(self, pairs.lower[pair], -1, &z[0])
            n_nonzero = self.drain(pairs.upper[pair], &z[0], &place[0], &nonzero[0], 0)
            n_nonzero = self.drain(pairs.lower[pair], &z[0], &place[0], &nonzero[0], n_nonzero)
            for i in range(n_nonzero):
                scaled = pairs.weight[pair] * nonzero[i]
                vector[place[i]] += scaled * pairs.target[pair]
                for j in range(i + 1):
                    matrix[max(place[i], place[j]) * k + min(place[i], place[j])] += (
                        scaled * nonzero[j])
            check_interrupt(&work, 20 + 4.0 * n_nonzero * n_nonzero)
        return 0

    cdef Py_ssize_t drain(self, Py_ssize_t row, double* z, int64_t* place, double* nonzero,
                          Py_ssize_t n) noexcept nogil:
        """Move z's nonzeros in this row's columns to a list of length n. Returns its new length."""
        cdef Py_ssize_t i, column
        for i in range(self.starts[row], self.starts[row + 1]):
            column = self.columns[i]
            if z[column] != 0:
                place[n], nonzero[n], z[column] = column, z[column], 0
                n += 1
        return n


cdef int dot_some_rows(void* design, Py_ssize_t part, double* total) except -1 nogil:
    return (<SparseDesign>design).dot_part(part)


cdef int sum_some_rows(void* design, Py_ssize_t part, double* total) except -1 nogil:
    return (<SparseDesign>design).sum_part(part, total)


def compressed_rows(const Cell[:, :] Phi, Py_ssize_t most):
    """(values, columns, starts) of a dense matrix, or None if it has over `most` nonzeros."""
    cdef Py_ssize_t row, j, n = 0, room = most + Phi.shape[1] + 1
    arrays = np.empty(room), np.empty(room, np.int32), np.zeros(Phi.shape[0] + 1, np.int64)
    cdef double[::1] values = arrays[0]
    cdef int32_t[::1] columns = arrays[1]
    cdef int64_t[::1] starts = arrays[2]
    with nogil:
        for row in range(Phi.shape[0]):
            for j in range(Phi.shape[1]):
                values[n], columns[n] = Phi[row, j], j
                n += Phi[row, j] != 0
            starts[row + 1] = n
            if n > most:
                break
    return None if n > most else (arrays[0][:n], arrays[1][:n], arrays[2])


def used_columns(const int64_t[::1] starts, const int32_t[::1] columns, Py_ssize_t k):
    """A mask of the columns with a stored value, or None if an index is out of range."""
    used = np.zeros(k, np.uint8)
    cdef unsigned char[::1] mask = used
    cdef Py_ssize_t i, n_rows = starts.shape[0] - 1
    cdef bint valid = starts[0] == 0 and starts[n_rows] == columns.shape[0]
    with nogil:
        for i in range(n_rows):
            valid &= starts[i] <= starts[i + 1]
        for i in range(columns.shape[0]):
            if not 0 <= columns[i] < k:
                valid = False
                break
            mask[columns[i]] = 1
    return used.view(bool) if valid else None
