"""A radix argsort that runs without the GIL, at any length, in time linear in it."""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from rankqp._core.team cimport count_parts, for_each, part_start

cdef enum:
    FEW = 24  # insertion sort wins up to here
    MAX_BITS = 11  # so that the buckets' write positions stay in cache

cdef double ITEM_TIME = 15  # nanoseconds


cdef struct Buckets:
    Keyed* items
    Keyed* spare
    Py_ssize_t n_buckets, n_parts
    Py_ssize_t[(1 << MAX_BITS) + 1] ends


cdef class Sorter:
    def __init__(self, Py_ssize_t capacity, Pool pool):
        self.items = pool.indices(4 * capacity + 4)
        self.spare = self.items[2 * capacity + 2:]

    cdef void* scratch(self) noexcept nogil:
        """Room for 32 bytes an item, to borrow between sorts."""
        return &self.items[0]

    cdef const Keyed* sort(self, const double* values, Py_ssize_t n) noexcept nogil:
        """Ascending and stable. The result lasts until the next call."""
        cdef Buckets buckets
        buckets.items, buckets.spare = <Keyed*>&self.items[0], <Keyed*>&self.spare[0]
        deal_by_value(values, n, &buckets)
        sort_buckets(&buckets, 0, buckets.n_buckets, 0)
        return buckets.items

    cdef const Keyed* sort_on(self, Team team, const double* values,
                              Py_ssize_t n) except NULL nogil:
        """The same, with the buckets shared among threads."""
        cdef Buckets buckets
        buckets.n_parts = count_parts(ITEM_TIME * n)
        if team is None or buckets.n_parts == 1:
            return self.sort(values, n)
        buckets.items, buckets.spare = <Keyed*>&self.items[0], <Keyed*>&self.spare[0]
        deal_by_value(values, n, &buckets)
        for_each(team, sort_some_buckets, &buckets, buckets.n_parts)
        return buckets.items

    cdef void argsort(self, const double* values, Py_ssize_t n, int64_t* order) noexcept nogil:
        cdef const Keyed* items = self.sort(values, n)
        cdef Py_ssize_t i
        for i in range(n):
            order[i] = items[i].index


cdef inline uint64_t ordered_bits(double value) noexcept nogil:
    """An integer that sorts as the value does."""
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    value += 0.0  # −0 becomes +0
    memcpy(&bits, &value, 8)
    return bits ^ (-(bits >> 63) | sign)


cdef void deal_by_value(const double* values, Py_ssize_t n, Buckets* buckets) noexcept nogil:
    """The first pass cuts the values' range evenly. Leading bits would only sort by exponent."""
    cdef Py_ssize_t* ends = buckets.ends
    cdef Keyed* items = buckets.items
    cdef Py_ssize_t i, bucket, n_buckets = min(n + 1, 1 << MAX_BITS)
    cdef double low = INFINITY, high = -INFINITY
    for i in range(n):
        low, high = min(low, values[i]), max(high, values[i])
    cdef double scale = (n_buckets - 1) / max(high - low, 1e-300)

    memset(ends, 0, (n_buckets + 1) * sizeof(Py_ssize_t))
    for i in range(n):
        ends[bucket_of(values[i], low, scale) + 1] += 1
    for bucket in range(n_buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(n):
        bucket = bucket_of(values[i], low, scale)
        items[ends[bucket]] = Keyed(ordered_bits(values[i]), i)
        ends[bucket] += 1
    buckets.n_buckets = n_buckets


cdef void sort_buckets(Buckets* buckets, Py_ssize_t first, Py_ssize_t stop,
                       Py_ssize_t first_item) noexcept nogil:
    cdef Py_ssize_t bucket, start = first_item
    for bucket in range(first, stop):
        distribute(buckets.items + start, buckets.spare + first_item, buckets.ends[bucket] - start)
        start = buckets.ends[bucket]
    insertion_sort(buckets.items + first_item, start - first_item)


cdef int sort_some_buckets(void* context, Py_ssize_t part, double* total) except -1 nogil:
    cdef Buckets* buckets = <Buckets*>context
    cdef Py_ssize_t first = part_start(buckets.n_buckets, part, buckets.n_parts)
    sort_buckets(buckets, first, part_start(buckets.n_buckets, part + 1, buckets.n_parts),
                 buckets.ends[first - 1] if first else 0)
    return 0


cdef inline Py_ssize_t bucket_of(double value, double low, double scale) noexcept nogil:
    cdef double place = (value - low) * scale
    return <Py_ssize_t>place if place > 0 else 0  # an infinite range gives NaN, and one bucket


cdef void distribute(Keyed* items, Keyed* spare, Py_ssize_t n) noexcept nogil:
    """Sort, but for runs of at most FEW items, by the leading bits in which the keys differ."""
    if n <= FEW:
        return
    cdef Py_ssize_t[(1 << MAX_BITS) + 1] ends
    cdef Py_ssize_t i, bucket, start = 0
    cdef uint64_t low = items[0].key, high = low
    cdef int shift = 0
    for i in range(n):
        low, high = min(low, items[i].key), max(high, items[i].key)
    if low == high:
        return
    while (high - low) >> shift >= <uint64_t>min(2 * n, 1 << MAX_BITS):
        shift += 1
    cdef Py_ssize_t n_buckets = ((high - low) >> shift) + 1

    memset(ends, 0, (n_buckets + 1) * sizeof(Py_ssize_t))
    for i in range(n):
        ends[((items[i].key - low) >> shift) + 1] += 1
    for bucket in range(n_buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(n):
        bucket = (items[i].key - low) >> shift
        spare[ends[bucket]] = items[i]
        ends[bucket] += 1
    memcpy(items, spare, n * sizeof(Keyed))
    for bucket in range(n_buckets):
        if ends[bucket] - start > FEW:
            distribute(items + start, spare, ends[bucket] - start)
        start = ends[bucket]


cdef void insertion_sort(Keyed* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Keyed moving
    for i in range(1, n):
        moving, j = items[i], i
        while j > 0 and items[j - 1].key > moving.key:
            items[j] = items[j - 1]
            j -= 1
        items[j] = moving
