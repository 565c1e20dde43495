"""The hinge loss and its gradient over all pairs, plain or smoothed.

A pair a above b has slack s = margin − (f_a − f_b) and cost = scale · c_ab. Its loss is
cost · s₊. Smoothing rounds the kink within the *Huber zone* −width < s ≤ width, so that the pair's
multiplier is θ = cost · clip((s + width) / (2 width), 0, 1). An entry's gradient is Σ θ over the
pairs that it is below, less Σ θ over those that it is above.

A long list is cut into *blocks*: a few whole tiers, or one large tier. Pairs within a block are
visited one by one, and those between blocks are summed in one sweep up the scores. A list of few
tiers has few blocks, and so costs little more than its sort.

Every routine places a pair by comparing f_b with f_a − (margin ± width), written just so.
They therefore agree to the last bit about which pairs are in the zone.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.pool cimport Pool
from rankqp._core.prefix_tree cimport Sum, aligned, before, insert_at_level, tree_doubles
from rankqp._core.sorting cimport Keyed, value_of

cdef enum:
    BLOCK = 48  # entries


cdef extern from "hinge.h" nogil:
    void hinge_within_blocks(int level, int64_t n_blocks, const int64_t* blocks,
                             const int64_t* below, const double* weight, double scale,
                             const double* scores, double margin, double width, double* gradient,
                             double* zone_size, HingeSums* sums)

cdef struct Running:
    # What the sweep holds for an entry.
    double gradient
    double edge  # the start of its zone, from the origin
    double depth  # Σ (f_b − edge) over the lower entries passed when its zone opened

PLACED = np.dtype([("score", float), ("weight", float), ("zone_size", float),
                   ("entry", np.int32), ("block", np.int32)])


cdef class HingeSweep:
    def __init__(self, Lists lists, Pool pool):
        self.lists, self.zone_size = lists, pool.reals(lists.n_entries)
        if lists.longest < LONG_LIST:
            self.n_blocks = lists.n_lists
            self.blocks = lists.bounds
            return
        if lists.longest >= 2**31:
            raise ValueError(f"a list of {lists.longest:,} items is over the limit of 2³¹ − 1")
        cdef int64_t[::1] blocks = pool.indices(2 * (lists.n_lists + lists.n_entries // BLOCK + 1))
        self.blocks = blocks
        self.first_block = pool.indices(lists.n_lists + 1)
        self.block_of = np.empty(lists.n_entries, np.int32)
        self.placed = np.zeros(lists.n_entries, PLACED)
        self.sorter = Sorter(lists.longest, pool)
        self.trees = pool.reals(3 * tree_doubles(2 * lists.longest // BLOCK + 2) + 8)
        with nogil:
            self.cut_into_blocks(&blocks[0])

    cdef void cut_into_blocks(self, int64_t* blocks) noexcept nogil:
        cdef Py_ssize_t i, a, block, start, stop
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            self.n_blocks += self.lists.cut(start, stop, BLOCK if self.is_sorted(i) else LONG_LIST,
                                            blocks + self.n_blocks)
            self.first_block[i + 1] = self.n_blocks
            for block in range(self.first_block[i], self.n_blocks):
                for a in range(blocks[block], blocks[block + 1]):
                    self.block_of[a] = block - self.first_block[i]
            self.placed[start].entry = -1  # not sorted yet

    cdef void evaluate(self, const double[::1] scores, double margin, double width, double scale,
                       double[::1] gradient) noexcept nogil:
        """Fill `gradient`, `sums` and the zone's sizes, given a score per entry."""
        cdef Py_ssize_t i, a, start
        self.margin, self.width, self.scale, self.extent = margin, width, scale, 0
        memset(&gradient[0], 0, self.lists.n_entries * sizeof(double))
        if self.n_blocks == 0:
            self.sums = HingeSums(0, 0, 0, 0)
            return
        hinge_within_blocks(vector_level(), self.n_blocks, &self.blocks[0], &self.lists.below[0],
                            &self.lists.weight[0], scale, &scores[0], margin, width, &gradient[0],
                            &self.zone_size[0], &self.sums)
        self.n_zone_unsorted = self.sums.n_zone
        for i in range(self.lists.n_lists if self.n_blocks > self.lists.n_lists else 0):
            if self.is_sorted(i):
                start = self.lists.bounds[i]
                for a in range(start, self.lists.bounds[i + 1]):
                    self.n_zone_unsorted -= self.zone_size[a]
                self.sort(start, self.lists.bounds[i + 1] - start, &scores[start])
                self.between_blocks(i, &gradient[start])

    cdef bint is_sorted(self, Py_ssize_t i) noexcept nogil:
        """Whether list i is long, and so has several blocks."""
        return self.lists.bounds[i + 1] - self.lists.bounds[i] >= LONG_LIST

    cdef void sort(self, Py_ssize_t start, Py_ssize_t n, const double* scores) noexcept nogil:
        """Fill one list's part of `placed`, unless these are the scores that it already has."""
        cdef Placed* placed = &self.placed[start]
        cdef Py_ssize_t entry, i = 0
        if placed[0].entry >= 0:
            while i < n and placed[i].score == scores[placed[i].entry]:
                i += 1
            if i == n:
                return
        cdef const Keyed* ordered = self.sorter.sort(scores, n)
        for i in range(n):
            entry = ordered[i].index
            placed[i] = Placed(value_of(ordered[i].key), self.lists.weight[start + entry], 0, entry,
                               self.block_of[start + entry])

    cdef void between_blocks(self, Py_ssize_t list_index, double* gradient) noexcept nogil:
        """Sweep up the scores, with three trees of running sums over the blocks.

        One holds the entries passed. The others hold the entries whose zones have opened, and
        those whose zones have closed. A share of θ is a small difference over a small width, so
        scores enter the sums relative to an origin, which moves up whenever no zone is open.
        """
        cdef Py_ssize_t start = self.lists.bounds[list_index]
        cdef Py_ssize_t stop = self.lists.bounds[list_index + 1], n = stop - start
        cdef const int64_t* block_ends = &self.blocks[self.first_block[list_index] + 1]
        cdef Py_ssize_t last = self.first_block[list_index + 1] - self.first_block[list_index] - 1
        cdef Py_ssize_t i, size = tree_doubles(last), n_opened = 0, n_closed = 0
        cdef Sum* passed = aligned(&self.trees[0])
        cdef Sum* opened = passed + size // 2
        cdef Sum* closed = passed + size
        cdef Placed* placed = &self.placed[start]
        cdef Running* running = <Running*>self.sorter.scratch()
        cdef Placed* a
        cdef Running* state
        cdef Sum below, full, reached
        cdef HingeSums sums = HingeSums(0, 0, 0, 0)
        cdef double outer = self.margin + self.width, inner = self.margin - self.width
        cdef double score, n_full, shares, origin = 0, extent = 0, centre = placed[n // 2].score
        cdef double ramp = 0.5 / self.width if self.width > 0 else 0
        cdef bint smoothed = self.width > 0
        cdef int level = vector_level()
        memset(passed, 0, 3 * size * sizeof(double))
        memset(running, 0, n * sizeof(Running))
        for i in range(n + 1):
            score = placed[i].score if i < n else INFINITY
            if smoothed and i < n:
                if n_opened == 0 or placed[n_opened - 1].score - inner < score:
                    origin = score
                extent = max(extent, score - origin)
            while smoothed and n_opened < n and placed[n_opened].score - outer < score:
                a, state = &placed[n_opened], &running[n_opened]
                state.edge = max((a.score - outer) - origin, -4 * self.width) if i < n else 0
                below = before(passed, last, last - a.block)
                a.zone_size, state.depth = below.weight, below.moment - below.weight * state.edge
                insert_at_level(level, opened, last, a.block, a.weight, state.edge)
                n_opened += 1
            while n_closed < n and placed[n_closed].score - inner < score:
                a, state = &placed[n_closed], &running[n_closed]
                below = before(passed, last, last - a.block)
                shares = n_full = (stop - block_ends[a.block]) - below.weight
                a.zone_size = below.weight - a.zone_size if smoothed else 0
                if a.zone_size > 0:
                    shares += ramp * ((below.moment - below.weight * state.edge) - state.depth)
                state.gradient -= a.weight * shares
                sums.mass += a.weight * shares
                sums.excess -= a.weight * n_full * ((a.score - centre) - inner)
                sums.n_zone += a.zone_size
                sums.zone_mass += a.weight * a.zone_size
                insert_at_level(level, closed, last, a.block, a.weight, state.edge)
                n_closed += 1
            if i == n:
                break
            full = before(closed, last, placed[i].block)
            running[i].gradient += full.weight
            sums.excess += full.weight * (score - centre)
            if n_opened > n_closed:
                reached = before(opened, last, placed[i].block)
                running[i].gradient += ramp * ((reached.weight - full.weight) * (score - origin)
                                               - (reached.moment - full.moment))
            insert_at_level(level, passed, last, last - placed[i].block, 1, score - origin)
        for i in range(n):
            gradient[placed[i].entry] += self.scale * running[i].gradient
        self.sums.mass += self.scale * sums.mass
        self.sums.excess += self.scale * max(sums.excess, 0)
        self.sums.n_zone += sums.n_zone
        self.sums.zone_mass += self.scale * sums.zone_mass
        self.extent = max(self.extent, extent)
