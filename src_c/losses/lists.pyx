"""A ranking as the kernels read it, and the ways of spelling out its pairs."""

import numpy as np

from rankqp._core.team cimport MOST_PARTS, count_parts, part_start

cdef double ENTRY_TIME = 30  # nanoseconds, in the cheapest loss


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
                self.total_weight += (self.bounds[i + 1] - self.below[a]) * self.weight[a]
                self.heaviest = max(self.heaviest, self.weight[a])
        # No list is longer than a shard, so none of those is empty.
        self.n_shards = count_parts(ENTRY_TIME * self.n_entries,
                                    min(MOST_PARTS, self.n_entries // (self.longest + 1)))

    cdef Py_ssize_t shard_start(self, Py_ssize_t shard) noexcept nogil:
        """Its first list."""
        cdef Py_ssize_t entry = part_start(self.n_entries, shard, self.n_shards)
        cdef Py_ssize_t middle, low = 0, high = self.n_lists
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.bounds[middle] < entry else (low, middle)
        return low

    def shard(self, Py_ssize_t shard):
        """Its lists, over the same rows."""
        cdef Py_ssize_t first = self.shard_start(shard), last = self.shard_start(shard + 1)
        cdef Py_ssize_t start = self.bounds[first], stop = self.bounds[last]
        return Lists(self.rows[start:stop], np.subtract(self.below[start:stop], start),
                     np.subtract(self.bounds[first:last + 1], start), self.weight[start:stop])

    cdef Py_ssize_t cut(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t length,
                        int64_t* blocks) noexcept nogil:
        """Cut one list into *blocks*: whole tiers up to this length, or one larger tier.

        Writes their bounds, and returns their number, which is under 2 · entries / length + 2.
        """
        cdef Py_ssize_t end = start, n_blocks = 0
        blocks[0] = start
        while end < stop:
            end += length
            if end >= stop:
                end = stop
            elif self.below[blocks[n_blocks]] >= end:
                end = self.below[blocks[n_blocks]]
            else:
                while self.below[end - 1] > end:  # back to the start of a tier
                    end -= 1
            n_blocks += 1
            blocks[n_blocks] = end
        return n_blocks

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

    def degrees(self, Py_ssize_t n_rows):
        """Per row: the total weight of the pairs that it is in."""
        result = np.zeros(n_rows)
        cdef double[::1] degree = result
        cdef Py_ssize_t i, a, passed
        cdef double above
        with nogil:
            for i in range(self.n_lists):
                passed, above = self.bounds[i], 0
                for a in range(self.bounds[i], self.bounds[i + 1]):
                    while self.below[passed] <= a:
                        above += self.weight[passed]
                        passed += 1
                    degree[self.rows[a]] += (
                        above + self.weight[a] * (self.bounds[i + 1] - self.below[a]))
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
