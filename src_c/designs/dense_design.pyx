"""A design matrix that is stored whole, by rows or by columns, as doubles or floats.

Its *lines* are its rows or its columns, whichever are contiguous.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.dense cimport add_rows, add_scaled, dot
from rankqp._core.dense cimport times as multiply
from rankqp._core.design cimport Design, WeightedPairs
from rankqp._core.outer_products cimport OuterProducts
from rankqp._core.prefix_tree cimport prefetch
from rankqp._core.team cimport Team, add_up, count_parts, for_each, part_start


cdef extern from "tall.h" nogil:
    void times_double(int level, int64_t n, int64_t k, int64_t stride, const double* A,
                      const double* x, double* out)
    void times_float(int level, int64_t n, int64_t k, int64_t stride, const float* A,
                     const double* x, double* out)
    void add_rows_double(int level, int64_t n, int64_t k, int64_t stride, const double* A,
                         const double* x, double* out)
    void add_rows_float(int level, int64_t n, int64_t k, int64_t stride, const float* A,
                        const double* x, double* out)

cdef enum:
    PAIRS_AHEAD = 4  # sampled rows are scattered, so they are fetched early
    CACHE_LINE = 64  # bytes

cdef double CELL_TIME = 0.4  # nanoseconds, from main memory


cdef class DenseDesign(Design):
    cdef const double[:, :] doubles
    cdef const float[:, :] floats
    cdef const char* cells
    cdef bint is_single, by_rows
    cdef bint suits_blas  # it holds doubles, and fits in the cache
    cdef Py_ssize_t n_lines, length, row_step, column_step, n_parts
    cdef OuterProducts products

    # The product under way.
    cdef const double* factor
    cdef double* result

    def __init__(self, Phi, Team team=None):
        """`Phi` is contiguous, in either order."""
        self.n_rows, self.k = Phi.shape
        self.team, self.n_stored, self.is_single = team, self.n_rows * self.k, Phi.itemsize == 4
        if self.is_single:
            self.floats = Phi
            self.cells = <const char*>&self.floats[0, 0]
        else:
            self.doubles = Phi
            self.cells = <const char*>&self.doubles[0, 0]
        self.by_rows = Phi.flags.c_contiguous
        self.n_lines, self.length = self.n_rows, self.k
        self.row_step, self.column_step = self.k, 1
        if not self.by_rows:
            self.n_lines, self.length = self.k, self.n_rows
            self.row_step, self.column_step = 1, self.n_rows
        self.n_parts = count_parts(CELL_TIME * self.n_stored)
        self.suits_blas = self.n_parts == 1 and not self.is_single

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        return self.dot_lines(coef, per_row) if self.by_rows else self.sum_lines(coef, per_row)

    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil:
        return self.sum_lines(per_row, out) if self.by_rows else self.dot_lines(per_row, out)

    cdef int dot_lines(self, const double* x, double* out) except -1 nogil:
        """out = each line · x."""
        if self.suits_blas:
            multiply(<const double*>self.cells, self.n_lines, self.length, x, out)
            return 0
        self.factor, self.result = x, out
        return for_each(self.team, dot_some_lines, <void*>self, self.n_parts)

    cdef int sum_lines(self, const double* x, double* out) except -1 nogil:
        """out = Σ x · line."""
        memset(out, 0, self.length * sizeof(double))
        if self.suits_blas:
            add_rows(out, 1, x, <const double*>self.cells, self.n_lines, self.length)
            return 0
        self.factor, self.result = x, out
        if self.length > self.n_lines:
            return for_each(self.team, sum_a_stretch, <void*>self, self.n_parts)
        return add_up(self.team, sum_some_lines, <void*>self, self.n_parts, out, self.length)

    cdef void dot_block(self, Py_ssize_t first, Py_ssize_t n, const double* x,
                        double* out) noexcept nogil:
        cdef Py_ssize_t length = self.length
        if self.is_single:
            times_float(vector_level(), n, length, length,
                        <const float*>self.cells + first * length, x, out)
        else:
            times_double(vector_level(), n, length, length,
                         <const double*>self.cells + first * length, x, out)

    cdef void add_block(self, Py_ssize_t first_cell, Py_ssize_t n, Py_ssize_t width,
                        const double* x, double* out) noexcept nogil:
        if self.is_single:
            add_rows_float(vector_level(), n, width, self.length,
                           <const float*>self.cells + first_cell, x, out)
        else:
            add_rows_double(vector_level(), n, width, self.length,
                            <const double*>self.cells + first_cell, x, out)

    cdef inline double cell(self, Py_ssize_t row, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t place = row * self.row_step + j * self.column_step
        if self.is_single:
            return (<const float*>self.cells)[place]
        return (<const double*>self.cells)[place]

    cdef double row_dot(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        if not self.by_rows:
            for j in range(self.k):
                total += self.cell(row, j) * coef[j]
        elif self.is_single:
            self.dot_block(row, 1, coef, &total)
        else:
            total = dot(&self.doubles[row, 0], coef, self.k)
        return total

    cdef double row_magnitude(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.k):
            total += fabs(self.cell(row, j) * coef[j])
        return total

    cdef int add_row(self, Py_ssize_t row, double scale, double* out) except -1 nogil:
        cdef Py_ssize_t j
        if not self.by_rows:
            for j in range(self.k):
                out[j] += scale * self.cell(row, j)
        elif self.is_single:
            self.add_block(row * self.k, 1, self.k, &scale, out)
        else:
            add_scaled(out, scale, &self.doubles[row, 0], self.k)
        return 0

    cdef int copy_row(self, Py_ssize_t row, double* out) except -1 nogil:
        if self.is_single or not self.by_rows:
            return Design.copy_row(self, row, out)
        memcpy(out, &self.doubles[row, 0], self.k * sizeof(double))
        return 0

    cdef int add_moments(self, Py_ssize_t row, double weight, double* sums,
                         double* squares) except -1 nogil:
        cdef Py_ssize_t j
        cdef double value
        for j in range(self.k):
            value = self.cell(row, j)
            sums[j] += weight * value
            squares[j] += weight * value * value
        return 0

    cdef double pair_time(self) noexcept nogil:
        return self.k * (5 + self.k / 30.0)

    cdef int add_pairs(self, WeightedPairs pairs, bint is_alone, double* matrix,
                       double* vector) except -1 nogil:
        if is_alone and self.products is not None:
            return self.add_squares(self.products, pairs, matrix, vector)
        return self.add_afresh(pairs, is_alone, matrix, vector)

    cdef int add_afresh(self, WeightedPairs pairs, bint is_alone, double* matrix,
                        double* vector) except -1 with gil:
        cdef OuterProducts products = OuterProducts(self.k)
        if is_alone:
            self.products = products
        with nogil:
            return self.add_squares(products, pairs, matrix, vector)

    cdef int add_squares(self, OuterProducts products, WeightedPairs pairs, double* matrix,
                         double* vector) except -1 nogil:
        cdef Py_ssize_t pair, ahead, j, row_bytes = self.k * (4 if self.is_single else 8)
        cdef double root
        cdef double* z
        for pair in range(pairs.size):
            ahead = pair + PAIRS_AHEAD
            if self.by_rows and ahead < pairs.size:
                for j in range(row_bytes // CACHE_LINE + 1):
                    prefetch(self.cells + pairs.upper[ahead] * row_bytes + j * CACHE_LINE)
                    prefetch(self.cells + pairs.lower[ahead] * row_bytes + j * CACHE_LINE)
            z, root = products.next_row(matrix), sqrt(pairs.weight[pair])
            for j in range(self.k):
                z[j] = root * (self.cell(pairs.upper[pair], j) - self.cell(pairs.lower[pair], j))
            add_scaled(vector, root * pairs.target[pair], z, self.k)
        return products.flush(matrix)

    cdef int dot_part(self, Py_ssize_t part) except -1 nogil:
        cdef Py_ssize_t first = part_start(self.n_lines, part, self.n_parts)
        self.dot_block(first, part_start(self.n_lines, part + 1, self.n_parts) - first,
                       self.factor, self.result + first)
        return 0

    cdef int sum_part(self, Py_ssize_t part, double* total) except -1 nogil:
        cdef Py_ssize_t first = part_start(self.n_lines, part, self.n_parts)
        self.add_block(first * self.length,
                       part_start(self.n_lines, part + 1, self.n_parts) - first, self.length,
                       self.factor + first, total)
        return 0

    cdef int sum_stretch(self, Py_ssize_t part) except -1 nogil:
        cdef Py_ssize_t first = part_start(self.length, part, self.n_parts)
        self.add_block(first, self.n_lines, part_start(self.length, part + 1, self.n_parts) - first,
                       self.factor, self.result + first)
        return 0


cdef int dot_some_lines(void* design, Py_ssize_t part, double* total) except -1 nogil:
    return (<DenseDesign>design).dot_part(part)


cdef int sum_some_lines(void* design, Py_ssize_t part, double* total) except -1 nogil:
    return (<DenseDesign>design).sum_part(part, total)


cdef int sum_a_stretch(void* design, Py_ssize_t part, double* total) except -1 nogil:
    return (<DenseDesign>design).sum_stretch(part)
