from libc.stdint cimport int64_t


cdef class Lists:
    cdef readonly const int64_t[::1] rows, below, bounds
    cdef readonly const double[::1] weight
    cdef readonly Py_ssize_t n_entries, n_lists, longest
    cdef readonly int64_t n_pairs
    cdef readonly double heaviest  # of the weights
    cdef readonly double total_weight  # Σ c_ab
    cdef readonly Py_ssize_t n_shards  # runs of whole lists, which threads can share

    cdef Py_ssize_t shard_start(self, Py_ssize_t shard) noexcept nogil
    cdef Py_ssize_t cut(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t length,
                        int64_t* blocks) noexcept nogil
    cdef void gather(self, const double[::1] per_row, double[::1] per_entry) noexcept nogil
    cdef void scatter(self, const double[::1] per_entry, double[::1] per_row) noexcept nogil
    cdef by_row(self, const double[::1] per_entry, Py_ssize_t n_rows)


cdef inline double typical(const double* values, Py_ssize_t n) noexcept nogil:
    """A value to centre on that one outlier cannot spoil: the median of three."""
    cdef double a = values[n // 4], b = values[n // 2], c = values[3 * n // 4]
    return max(min(a, b), min(max(a, b), c))
