"""A working set of hard constraints that holds each pair's row of Ψ, and not its items' rows.

Two near copies have scores that agree in all but their last digits, and so do rows with a large
offset. Subtracting the rows first keeps those digits. A constraint means the same at any scale, so
short rows are then scaled up, or a tolerance that suits the others would swamp them.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from rankqp._core.dense cimport add_scaled, dot


cdef class DifferenceSet(WorkingSet):
    """Pair j is item j + 1 above item 0, whose row is zero. `entry` has two values a pair."""

    cdef int reset(self, Py_ssize_t capacity) except -1 nogil:
        self.n_pairs, self.n_items = 0, 1
        if capacity >= self.capacity:
            with gil:
                self.allocate(2 * capacity + 1, 2 * capacity + 2)
                self.entry = self.iterate.pool.indices(2 * self.capacity)
                self.differences = self.iterate.pool.reals(self.capacity * self.k)
        return 0

    cdef void add(self, Py_ssize_t a, Py_ssize_t b, double bound, double theta) noexcept nogil:
        cdef Py_ssize_t pair = self.n_pairs
        self.entry[2 * pair], self.entry[2 * pair + 1] = a, b
        self.upper[pair], self.lower[pair] = pair + 1, 0
        self.bound[pair], self.theta[pair] = bound, theta
        self.n_pairs, self.n_items = pair + 1, pair + 2

    cdef Py_ssize_t entry_of(self, Py_ssize_t pair, bint is_upper) noexcept nogil:
        return self.entry[2 * pair + (not is_upper)]

    cdef int whiten(self) except -1 nogil:
        cdef Py_ssize_t pair, j, k = self.k
        cdef double length, scale
        cdef double* raw = &self.differences[0]
        cdef double* whitened = &self.Z[k]
        self.factor.size = 0
        for pair in range(self.n_pairs):
            self.iterate.design.copy_row(self.iterate.lists.rows[self.entry[2 * pair]],
                                         raw + pair * k)
            self.iterate.design.add_row(self.iterate.lists.rows[self.entry[2 * pair + 1]], -1,
                                        raw + pair * k)
        memcpy(whitened, raw, self.n_pairs * k * sizeof(double))
        self.ridge.whiten_rows(whitened, self.n_pairs)
        for pair in range(self.n_pairs):
            length = sqrt(dot(whitened + pair * k, whitened + pair * k, k))
            scale = self.shortest / length if 0 < length < self.shortest else 1
            self.length[pair + 1] = scale * length
            for j in range(pair * k, (pair + 1) * k):
                raw[j], whitened[j] = scale * raw[j], scale * whitened[j]
        return 0

    cdef void fetch_scores(self) noexcept nogil:
        cdef Py_ssize_t pair
        for pair in range(self.n_pairs):
            self.base[pair + 1] = dot(&self.differences[pair * self.k], &self.iterate.coef[0],
                                      self.k)

    cdef int record_constraints(self) except -1 nogil:
        cdef Py_ssize_t pair, j
        cdef const double* row
        cdef double minorant = 0
        memset(&self.z[0], 0, self.k * sizeof(double))
        for pair in range(self.n_pairs):
            if self.theta[pair] > 0:
                row = &self.differences[pair * self.k]
                add_scaled(&self.z[0], -self.theta[pair], row, self.k)
                for j in range(self.k):
                    minorant -= self.theta[pair] * (
                        row[j] * self.iterate.coef[j]
                        + 0.5 * DBL_EPSILON * fabs(row[j] * self.iterate.coef[j]))
        self.ridge.whiten(&self.z[0])
        return self.iterate.record_linear_term(minorant, &self.z[0])
