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
from rankqp._core.sorting cimport value_of
from rankqp._core.team cimport add_up, count_parts, for_each, part_start

cdef enum:
    BLOCK = 48  # entries


cdef extern from "hinge.h" nogil:
    void hinge_within_blocks(int level, int64_t n_blocks, const int64_t* blocks,
                             const int64_t* below, const double* weight, double scale,
                             const double* scores, double margin, double width, double* gradient,
                             double* zone_size, HingeSums* sums)

cdef double ENTRY_TIME = 25  # nanoseconds, within its block or to be placed

PLACED = np.dtype([("score", float), ("weight", float), ("zone_size", float),
                   ("entry", np.int32), ("block", np.int32)])


cdef class HingeSweep:
    def __init__(self, Lists lists, Pool pool, Team team=None):
        self.lists, self.team, self.zone_size = lists, team, pool.reals(lists.n_entries)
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
        self.trees = pool.reals(tree_room(lists.longest))
        if lists.n_shards > 1:
            self.spaces = [(Sorter(lists.longest, pool), pool.reals(tree_room(lists.longest)))
                           for _ in range(lists.n_shards)]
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

    cdef int evaluate(self, const double[::1] scores, double margin, double width, double scale,
                      double[::1] gradient) except -1 nogil:
        """Fill `gradient`, `sums` and the zone's sizes, given a score per entry."""
        cdef Py_ssize_t shard
        cdef ShardSums* found
        cdef Job job
        self.margin, self.width, self.scale, self.extent = margin, width, scale, 0
        self.sums = HingeSums(0, 0, 0, 0)
        if self.n_blocks == 0:
            return 0
        job.sweep, job.scores, job.gradient = <void*>self, &scores[0], &gradient[0]
        job.n_parts = count_parts(ENTRY_TIME * self.lists.n_entries)
        add_up(self.team, add_within_blocks, &job, job.n_parts, <double*>&self.sums, 4)
        self.n_zone_unsorted = self.sums.n_zone
        if self.n_blocks == self.lists.n_lists:
            return 0
        if self.lists.n_shards == 1:
            self.sweep_shard(&job, 0, self.sorter, &self.trees[0], self.team)
        else:
            for_each(self.team, sweep_own_shard, &job, self.lists.n_shards)
        for shard in range(self.lists.n_shards):
            found = &job.shards[shard]
            self.sums.mass += scale * found.between.mass
            self.sums.excess += scale * found.between.excess
            self.sums.n_zone += found.between.n_zone
            self.sums.zone_mass += scale * found.between.zone_mass
            self.n_zone_unsorted -= found.n_zone_within
            self.extent = max(self.extent, found.extent)
        return 0

    cdef bint is_sorted(self, Py_ssize_t i) noexcept nogil:
        """Whether list i is long, and so has several blocks."""
        return self.lists.bounds[i + 1] - self.lists.bounds[i] >= LONG_LIST

    cdef int within_blocks(self, Job* job, Py_ssize_t part, HingeSums* sums) except -1 nogil:
        cdef Py_ssize_t first = part_start(self.n_blocks, part, job.n_parts)
        cdef Py_ssize_t last = part_start(self.n_blocks, part + 1, job.n_parts)
        memset(job.gradient + self.blocks[first], 0,
               (self.blocks[last] - self.blocks[first]) * sizeof(double))
        hinge_within_blocks(vector_level(), last - first, &self.blocks[first], &self.lists.below[0],
                            &self.lists.weight[0], self.scale, job.scores, self.margin, self.width,
                            job.gradient, &self.zone_size[0], sums)
        return 0

    cdef int sweep_shard(self, Job* job, Py_ssize_t shard, Sorter sorter, double* trees,
                         Team team) except -1 nogil:
        cdef Py_ssize_t i, a
        cdef ShardSums total = ShardSums(HingeSums(0, 0, 0, 0), 0, 0)
        cdef ListJob one
        one.sweep, one.trees = <void*>self, trees
        for i in range(self.lists.shard_start(shard), self.lists.shard_start(shard + 1)):
            if not self.is_sorted(i):
                continue
            one.index, one.start = i, self.lists.bounds[i]
            one.n = self.lists.bounds[i + 1] - one.start
            one.n_parts = count_parts(ENTRY_TIME * one.n)
            one.scores, one.gradient = job.scores + one.start, job.gradient + one.start
            one.uppers = <Running*>sorter.scratch()
            one.lowers = one.uppers + one.n
            for a in range(one.start, one.start + one.n):
                total.n_zone_within += self.zone_size[a]
            self.sort(&one, sorter, team)
            if team is None or one.n_parts == 1:
                self.between_blocks(&one, True, True)
            else:
                for_each(team, sweep_half, &one, 2)
            for_each(team, scatter_some, &one, one.n_parts)
            total.between.mass += one.upper_sums.mass
            total.between.excess += max(one.upper_sums.excess + one.lower_excess, 0)
            total.between.n_zone += one.upper_sums.n_zone
            total.between.zone_mass += one.upper_sums.zone_mass
            total.extent = max(total.extent, one.extent)
        job.shards[shard] = total
        return 0

    cdef int sort(self, ListJob* job, Sorter sorter, Team team) except -1 nogil:
        """Fill one list's part of `placed`, unless these are the scores that it already has."""
        cdef Placed* placed = &self.placed[job.start]
        cdef Py_ssize_t i = 0
        if placed[0].entry >= 0:
            while i < job.n and placed[i].score == job.scores[placed[i].entry]:
                i += 1
            if i == job.n:
                return 0
        job.ordered = sorter.sort_on(team, job.scores, job.n)
        return for_each(team, place_some, job, job.n_parts)

    cdef int place(self, ListJob* job, Py_ssize_t part) except -1 nogil:
        cdef Py_ssize_t i, entry
        for i in range(part_start(job.n, part, job.n_parts),
                       part_start(job.n, part + 1, job.n_parts)):
            entry = job.ordered[i].index
            self.placed[job.start + i] = Placed(
                value_of(job.ordered[i].key), self.lists.weight[job.start + entry], 0, entry,
                self.block_of[job.start + entry])
        return 0

    cdef int scatter(self, ListJob* job, Py_ssize_t part) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(part_start(job.n, part, job.n_parts),
                       part_start(job.n, part + 1, job.n_parts)):
            job.gradient[self.placed[job.start + i].entry] += self.scale * (
                job.uppers[i].gradient + job.lowers[i].gradient)
        return 0

    cdef int between_blocks(self, ListJob* job, bint as_upper, bint as_lower) except -1 nogil:
        """Sweep up the scores, with three trees of running sums over the blocks.

        One holds the entries passed, and gives each entry's share as the upper one of its pairs.
        The others hold the entries whose zones have opened, and those whose zones have closed, and
        give its share as the lower one. The two halves write nothing in common, so they may run
        together or side by side.

        A share of θ is a small difference over a small width, so scores enter the sums relative to
        an origin, which moves up whenever no zone is open.
        """
        cdef Py_ssize_t n = job.n, stop = job.start + n
        cdef const int64_t* block_ends = &self.blocks[self.first_block[job.index] + 1]
        cdef Py_ssize_t last = self.first_block[job.index + 1] - self.first_block[job.index] - 1
        cdef Py_ssize_t i, size = tree_doubles(last), n_opened = 0, n_closed = 0
        cdef Sum* passed = aligned(job.trees)
        cdef Sum* opened = passed + size // 2
        cdef Sum* closed = passed + size
        cdef Placed* placed = &self.placed[job.start]
        cdef Running* uppers = job.uppers
        cdef Running* lowers = job.lowers
        cdef Placed* a
        cdef Running* state
        cdef Sum below, full, reached
        cdef HingeSums sums = HingeSums(0, 0, 0, 0)
        cdef double outer = self.margin + self.width, inner = self.margin - self.width
        cdef double score, edge, n_full, shares, origin = 0, extent = 0, lower_excess = 0
        cdef double centre = placed[n // 2].score, ramp = 0.5 / self.width if self.width > 0 else 0
        cdef bint smoothed = self.width > 0
        cdef int level = vector_level()
        if as_upper:
            memset(passed, 0, size * sizeof(double))
        if as_lower:
            memset(opened, 0, 2 * size * sizeof(double))
        for i in range(n + 1):
            score = placed[i].score if i < n else INFINITY
            if smoothed and i < n:
                if n_opened == 0 or placed[n_opened - 1].score - inner < score:
                    origin = score
                extent = max(extent, score - origin)
            while smoothed and n_opened < n and placed[n_opened].score - outer < score:
                a = &placed[n_opened]
                edge = max((a.score - outer) - origin, -4 * self.width) if i < n else 0
                if as_upper:  # until the zone closes, `gradient` holds Σ_passed (f_b − edge)
                    below = before(passed, last, last - a.block)
                    a.zone_size = below.weight
                    uppers[n_opened] = Running(below.moment - below.weight * edge, edge)
                if as_lower:
                    lowers[n_opened].edge = edge
                    insert_at_level(level, opened, last, a.block, a.weight, edge)
                n_opened += 1
            while n_closed < n and placed[n_closed].score - inner < score:
                a = &placed[n_closed]
                if as_upper:
                    below, state = before(passed, last, last - a.block), &uppers[n_closed]
                    shares = n_full = (stop - block_ends[a.block]) - below.weight
                    a.zone_size = below.weight - a.zone_size if smoothed else 0
                    if a.zone_size > 0:
                        shares += ramp * ((below.moment - below.weight * state.edge)
                                          - state.gradient)
                    state.gradient = -a.weight * shares
                    sums.mass += a.weight * shares
                    sums.excess -= a.weight * n_full * ((a.score - centre) - inner)
                    sums.n_zone += a.zone_size
                    sums.zone_mass += a.weight * a.zone_size
                if as_lower:
                    insert_at_level(level, closed, last, a.block, a.weight,
                                    lowers[n_closed].edge if smoothed else 0)
                n_closed += 1
            if i == n:
                break
            if as_lower:
                full = before(closed, last, placed[i].block)
                lowers[i].gradient = full.weight
                lower_excess += full.weight * (score - centre)
                if n_opened > n_closed:
                    reached = before(opened, last, placed[i].block)
                    lowers[i].gradient += ramp * ((reached.weight - full.weight) * (score - origin)
                                                  - (reached.moment - full.moment))
            if as_upper:
                insert_at_level(level, passed, last, last - placed[i].block, 1, score - origin)
        if as_upper:
            job.upper_sums, job.extent = sums, extent
        if as_lower:
            job.lower_excess = lower_excess
        return 0


cdef Py_ssize_t tree_room(Py_ssize_t longest):
    return 3 * tree_doubles(2 * longest // BLOCK + 2) + 8


cdef int add_within_blocks(void* job, Py_ssize_t part, double* total) except -1 nogil:
    return (<HingeSweep>(<Job*>job).sweep).within_blocks(<Job*>job, part, <HingeSums*>total)


cdef int sweep_own_shard(void* job, Py_ssize_t shard, double* total) except -1 with gil:
    cdef HingeSweep sweep = <HingeSweep>(<Job*>job).sweep
    cdef Sorter sorter = sweep.spaces[shard][0]
    cdef double[::1] trees = sweep.spaces[shard][1]
    with nogil:
        return sweep.sweep_shard(<Job*>job, shard, sorter, &trees[0], None)


cdef int place_some(void* job, Py_ssize_t part, double* total) except -1 nogil:
    return (<HingeSweep>(<ListJob*>job).sweep).place(<ListJob*>job, part)


cdef int sweep_half(void* job, Py_ssize_t half, double* total) except -1 nogil:
    return (<HingeSweep>(<ListJob*>job).sweep).between_blocks(<ListJob*>job, half == 0, half == 1)


cdef int scatter_some(void* job, Py_ssize_t part, double* total) except -1 nogil:
    return (<HingeSweep>(<ListJob*>job).sweep).scatter(<ListJob*>job, part)
