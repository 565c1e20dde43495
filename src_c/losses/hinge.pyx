"""The hinge loss and its gradient over all pairs, plain or smoothed.

A pair a above b has slack s = margin − (f_a − f_b) and cost = scale · c_ab. Its loss is
cost · s₊. Smoothing rounds the kink within the *band* −width < s ≤ width, so that the pair pulls
with θ = cost · clip((s + width) / (2 width), 0, 1). The *force* on an entry is the gradient:
Σ θ over the pairs that it is below, less Σ θ over those that it is above.

Every routine places a pair by comparing f_b with f_a − (margin ± width), written just so.
They therefore agree to the last bit about which pairs are in the band.
"""

from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.pool cimport Pool
from rankqp._core.prefix_tree cimport (LOOK_AHEAD, Sum, before_and_between, clear, expect_insert,
                                       expect_query, insert, prefetch, tree_doubles)


cdef extern from "hinge.h" nogil:
    void hinge_all_pairs(int level, int64_t start, int64_t stop, const int64_t* below,
                         const double* weight, double scale, const double* scores, double margin,
                         double width, double* force, double* band_size, HingeSums* sums)


cdef class HingeSweep:
    """O(p²) and vectorised for a short list; one sort and two tree passes for a long one."""

    def __init__(self, Lists lists, Pool pool):
        self.lists = lists
        self.band_size = pool.reals(lists.n_entries)
        if lists.longest >= LONG_LIST:
            self.sorter = Sorter(lists.longest, pool)
            self.order = pool.indices(lists.n_entries)
            self.places = pool.indices(lists.n_entries * sizeof(Place) // 8)
            self.ascending = pool.reals(lists.longest)
            self.tree = pool.reals(tree_doubles(lists.longest))

    cdef void evaluate(self, const double[::1] scores, double margin, double width, double scale,
                       double[::1] force) noexcept nogil:
        """Fill `force`, `sums` and `band_size`, given a score per entry."""
        cdef Py_ssize_t i, start, stop
        cdef int level = vector_level()
        self.margin, self.width, self.scale = margin, width, scale
        self.sums = HingeSums(0, 0, 0, 0)
        memset(&force[0], 0, self.lists.n_entries * sizeof(double))
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            if stop - start < LONG_LIST:
                hinge_all_pairs(level, start, stop, &self.lists.below[0], &self.lists.weight[0],
                                scale, &scores[0], margin, width, &force[0], &self.band_size[0],
                                &self.sums)
            else:
                self.place(start, stop, scores)
                self.sweep_up(start, stop, scores, force)
                self.sweep_down(start, stop, scores, force)

    cdef void place(self, Py_ssize_t start, Py_ssize_t stop,
                    const double[::1] scores) noexcept nogil:
        """Sort one list, and find each entry's partners with four pointers that only advance."""
        cdef Py_ssize_t i, n = stop - start, low = 0, high = 0, full = 0, partial = 0
        cdef Place* places = <Place*>&self.places[0] + start
        cdef double* f = &self.ascending[0]
        cdef double outer = self.margin + self.width, inner = self.margin - self.width
        self.sorter.argsort(&scores[start], n, &self.order[start])
        for i in range(n):
            f[i] = scores[start + self.order[start + i]]
        for i in range(n):
            while low < n and f[low] <= f[i] - outer:
                low += 1
            while high < n and f[high] <= f[i] - inner:
                high += 1
            while full < n and f[i] > f[full] - inner:
                full += 1
            while partial < n and f[i] > f[partial] - outer:
                partial += 1
            prefetch(places + self.order[start + min(i + LOOK_AHEAD, n - 1)])
            places[self.order[start + i]] = Place(n - 1 - i, n - high, n - low, full, partial)

    cdef void sweep_up(self, Py_ssize_t start, Py_ssize_t stop, const double[::1] scores,
                       double[::1] force) noexcept nogil:
        """Each entry as the upper one, against a tree of the tiers below it."""
        cdef Py_ssize_t a, n = stop - start, tier_start, tier_stop = stop
        cdef Place* places = <Place*>&self.places[0]
        cdef Sum* tree = <Sum*>&self.tree[0]
        cdef Place* coming
        cdef Sum full, band
        cdef double cost, pull, f, centre = self.ascending[n // 2]
        clear(tree, n)
        while tier_stop > start:
            tier_start = self.lists.tier_start(tier_stop - 1)
            for a in range(tier_start, tier_stop):
                coming = &places[max(a - LOOK_AHEAD, start)]
                expect_query(tree, n, coming.band_start)
                expect_query(tree, n, coming.band_stop)
                expect_insert(tree, n, coming.position)
                full = before_and_between(tree, n, places[a].band_start, places[a].band_stop, &band)
                cost, f = self.scale * self.lists.weight[a], scores[a] - centre
                pull = full.weight + ramp(
                    band.moment - band.weight * (f - (self.margin + self.width)),
                    band.weight, self.width)
                force[a] = -cost * pull
                self.band_size[a] = band.weight
                self.sums.mass += cost * pull
                self.sums.excess += cost * max(
                    0, full.moment - full.weight * (f - (self.margin - self.width)))
                self.sums.n_band += band.weight
                self.sums.band_mass += cost * band.weight
            for a in range(tier_start, tier_stop):
                insert(tree, n, places[a].position, 1, scores[a] - centre)
            tier_stop = tier_start

    cdef void sweep_down(self, Py_ssize_t start, Py_ssize_t stop, const double[::1] scores,
                         double[::1] force) noexcept nogil:
        """Each entry as the lower one, against a tree of the costs of the tiers above it."""
        cdef Py_ssize_t b, n = stop - start, tier_start = start, tier_stop
        cdef Place* places = <Place*>&self.places[0]
        cdef Sum* tree = <Sum*>&self.tree[0]
        cdef Place* coming
        cdef Sum full, band
        cdef double centre = self.ascending[n // 2]
        clear(tree, n)
        while tier_start < stop:
            tier_stop = self.lists.below[tier_start]
            for b in range(tier_start, tier_stop):
                coming = &places[min(b + LOOK_AHEAD, stop - 1)]
                expect_query(tree, n, coming.upper_start)
                expect_query(tree, n, coming.upper_stop)
                expect_insert(tree, n, n - 1 - coming.position)
                full = before_and_between(
                    tree, n, places[b].upper_start, places[b].upper_stop, &band)
                force[b] += full.weight + ramp(
                    band.weight * (scores[b] - centre + self.margin + self.width) - band.moment,
                    band.weight, self.width)
            for b in range(tier_start, tier_stop):
                insert(tree, n, n - 1 - places[b].position, self.scale * self.lists.weight[b],
                       scores[b] - centre)
            tier_start = tier_stop


cdef inline double ramp(double depth, double weight, double width) noexcept nogil:
    """Σ weight · (s + width) / (2 width) over a band, kept in range against rounding."""
    return min(max(depth / (2 * width), 0), weight) if weight > 0 else 0


def hinge_loss(Lists lists, const double[::1] scores, double margin, double scale):
    """scale · Σ c (margin − lead)₊ and its gradient, given a score per row. A kink has slope 0."""
    cdef Pool pool = Pool()
    cdef HingeSweep sweep = HingeSweep(lists, pool)
    cdef double[::1] listed = pool.reals(lists.n_entries), force = pool.reals(lists.n_entries)
    with nogil:
        lists.gather(scores, listed)
        sweep.evaluate(listed, margin, 0, scale, force)
    return sweep.sums.excess, lists.by_row(force, scores.shape[0])
