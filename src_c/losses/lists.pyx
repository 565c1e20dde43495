"""A ranking as the kernels read it, and the ways of spelling out its pairs."""

import numpy as np

from rankqp._core.dense cimport add_scaled


cdef class Lists:
    """Tiered lists end to end, as in `TieredLists`, with the weight of each entry's pairs."""

    def __init__(self, rows, below, bounds, weight):
        cdef Py_ssize_t i, a
        self.rows, self.below, self.bounds, self.weight = rows, below, bounds, weight
        self.n_entries, self.n_lists = len(rows), len(bounds) - 1
        for i in range(self.n_lists):
            self.longest = max(self.longest, self.bounds[i + 1] - self.bounds[i])
            for a in range(self.bounds[i], self.bounds[i + 1]):
                self.n_pairs += self.bounds[i + 1] - self.below[a]

    cdef Py_ssize_t tier_start(self, Py_ssize_t entry) noexcept nogil:
        while entry > 0 and self.below[entry - 1] == self.below[entry]:
            entry -= 1
        return entry

    cdef void gather(self, const double[::1] per_row, double[::1] per_entry) noexcept nogil:
        cdef Py_ssize_t entry
        for entry in range(self.n_entries):
            per_entry[entry] = per_row[self.rows[entry]]

    cdef void scatter(self, const double[::1] per_entry, double[::1] per_row) noexcept nogil:
        """Add each entry's value to its row."""
        cdef Py_ssize_t entry
        for entry in range(self.n_entries):
            per_row[self.rows[entry]] += per_entry[entry]

    cdef by_row(self, const double[::1] per_entry, Py_ssize_t n_rows):
        result = np.zeros(n_rows)
        self.scatter(per_entry, result)
        return result

    def pairs(self):
        """(upper rows, lower rows, weights), in pair order."""
        arrays = tuple(np.empty(self.n_pairs, dtype) for dtype in (np.int64, np.int64, float))
        cdef int64_t[::1] upper = arrays[0], lower = arrays[1]
        cdef double[::1] weight = arrays[2]
        cdef Py_ssize_t i, a, b, pair = 0
        with nogil:
            for i in range(self.n_lists):
                for a in range(self.bounds[i], self.bounds[i + 1]):
                    for b in range(self.below[a], self.bounds[i + 1]):
                        upper[pair], lower[pair] = self.rows[a], self.rows[b]
                        weight[pair] = self.weight[a]
                        pair += 1
        return arrays

    def weight_between(self, const int64_t[::1] kind, Py_ssize_t n_kinds):
        """[u, v]: the total weight of the pairs with an entry of kind u above one of kind v."""
        result = np.zeros((n_kinds, n_kinds))
        cdef double[:, ::1] total = result
        cdef double[::1] n_below = np.empty(n_kinds)
        cdef Py_ssize_t i, a, counted
        with nogil:
            for i in range(self.n_lists):
                n_below[:] = 0
                counted = self.bounds[i + 1]
                for a in range(self.bounds[i + 1] - 1, self.bounds[i] - 1, -1):
                    while counted > self.below[a]:
                        counted -= 1
                        n_below[kind[counted]] += 1
                    add_scaled(&total[kind[a], 0], self.weight[a], &n_below[0], n_kinds)
        return result

    def pair_matrix(self, const double[:, :] Phi):
        """Ψ: the row Φ_a − Φ_b for each pair, in pair order."""
        result = np.empty((self.n_pairs, Phi.shape[1]))
        cdef double[:, ::1] Psi = result
        cdef Py_ssize_t i, a, b, j, pair = 0
        with nogil:
            for i in range(self.n_lists):
                for a in range(self.bounds[i], self.bounds[i + 1]):
                    for b in range(self.below[a], self.bounds[i + 1]):
                        for j in range(Phi.shape[1]):
                            Psi[pair, j] = Phi[self.rows[a], j] - Phi[self.rows[b], j]
                        pair += 1
        return result
