"""Minimises E(w) + Σ cost · (margin − lead)₊, with cost = rank_weight · c / margin, in the dual.

Each pair has a multiplier from 0 to its cost. Those of a working set are optimised, and the rest
are held at a bound. The gap is always that of the whole problem.
"""

import numpy as np

from libc.string cimport memcpy, memset

from rankqp._core.algorithm cimport COLD, Algorithm, Start
from rankqp._core.aggregates cimport Aggregate
from rankqp._core.dense cimport dot
from rankqp._core.hinge_sweep cimport HingeSums

cdef enum:
    MAX_REFINEMENTS = 4

cdef double MOST_AGGREGATES = 0.5  # aggregates for each pair, up to which they are worth listing
cdef double TIGHTNESS = 1 / 32.0  # a cluster's range of scores, in widths of the Huber zone
cdef double SHORT = 0.999  # a lead, in margins
cdef double NARROWING = 4  # of a radius that holds too many kinks


cdef class HingeDual:
    """List some pairs, and then `optimise`."""

    def __init__(self, Iterate iterate):
        self.iterate, self.loss, self.working = iterate, iterate.loss, WorkingSet(iterate)
        self.held_slope = iterate.pool.reals(iterate.lists.n_entries)
        self.aggregates, self.keys = Aggregates(self.loss.sweep), None

    cdef int list_every_pair(self, bint warm) except -1 nogil:
        """If `warm`, the multipliers stay as they are, and those at their cost follow it.

        Failing those, a pair that the start leaves well short of the margin begins at its cost.
        """
        cdef Py_ssize_t i, a, b, stop, pair = 0
        cdef double cost, short = SHORT * self.loss.margin
        cdef const double* scores = &self.iterate.scores[0]
        cdef bint from_scores = warm and not self.holds_every_pair
        if not (warm and self.holds_every_pair):
            self.working.add_every_pair()
            self.holds_every_pair, self.held_mass, self.aggregates.size = True, 0, 0
            memset(&self.held_slope[0], 0, self.loss.lists.n_entries * sizeof(double))
        for i in range(self.loss.lists.n_lists):
            stop = self.loss.lists.bounds[i + 1]
            for a in range(self.loss.lists.bounds[i], stop):
                cost = self.loss.weight / self.loss.margin * self.loss.lists.weight[a]
                for b in range(self.loss.lists.below[a], stop):
                    if (scores[a] - scores[b] < short if from_scores
                            else self.working.theta[pair] >= min(cost, self.working.bound[pair])):
                        self.working.theta[pair] = cost
                    self.working.bound[pair] = cost
                    pair += 1
        return self.working.whiten()

    cdef Py_ssize_t n_listed(self) noexcept nogil:
        return self.working.n_pairs

    cdef double aggregation_error(self) noexcept nogil:
        """The widest range of slacks that one listed pair stands for."""
        return self.aggregates.slack_range

    cdef bint has_kinks(self, double n, double distinct) noexcept nogil:
        """Whether the zone of the loss's last sweep has n kinks, at least `distinct` apart."""
        return self.loss.sums().n_zone >= n and n <= self.loss.sweep.n_zone_unsorted + (
            self.aggregates.count(distinct, <Py_ssize_t>n + 1))

    cdef bint can_list(self, Py_ssize_t limit) except -1 nogil:
        """Whether the zone of the last sweep has at most `limit` kinks. An aggregate is one."""
        cdef HingeSums sums = self.loss.sums()
        self.aggregates.size = 0
        self.lists_aggregates = False
        if sums.n_zone <= min(limit, 4 * self.iterate.k):  # too few to be worth aggregating
            return True
        cdef Py_ssize_t room = limit - <Py_ssize_t>min(self.loss.sweep.n_zone_unsorted, limit)
        cdef double n_sorted = sums.n_zone - self.loss.sweep.n_zone_unsorted
        room = min(room, <Py_ssize_t>(MOST_AGGREGATES * n_sorted))
        cdef double tolerance = TIGHTNESS * self.loss.smoothing
        if self.aggregates.count(tolerance, room) < room:
            self.lists_aggregates = self.aggregates.find(self.row_keys(), tolerance, room)
        return self.lists_aggregates or sums.n_zone <= limit

    cdef const double* row_keys(self) except NULL nogil:
        """Per entry: its score under fixed, irregular weights, scaled like the true scores."""
        if self.keys is None:
            with gil:
                self.keys = random_scores(self.iterate)
        return &self.keys[0]

    cdef double list_zone(self, double radius, Py_ssize_t limit) except -1 nogil:
        """The kinks within `radius`, with the smoothed loss's multipliers; or within less, if those
        are over `limit`. The Huber zone itself must have passed `can_list`.

        Returns the radius used.
        """
        cdef double width = self.loss.smoothing, margin = self.loss.margin
        cdef double scale = self.loss.weight / margin
        cdef Py_ssize_t i
        cdef const Aggregate* aggregate
        while radius > width or self.loss.sweep.width != width:
            self.loss.sweep.evaluate(self.iterate.scores, margin, radius, scale, self.held_slope)
            if self.can_list(limit) or radius == width:
                break
            radius = max(width, radius / NARROWING)
        if self.lists_aggregates:
            self.aggregates.weigh()
            self.loss.zone.collect_unsorted(self.iterate.scores)
        else:
            self.aggregates.size = 0
            self.loss.zone.collect(self.iterate.scores, <Py_ssize_t>self.loss.sums().n_zone)
        self.working.reset(self.aggregates.size + self.loss.zone.size)
        for i in range(self.aggregates.size):
            aggregate = &self.aggregates.aggregates[i]
            self.add_smoothed(aggregate.upper.typical, aggregate.lower.typical, aggregate.cost)
        for i in range(self.loss.zone.size):
            self.add_smoothed(self.loss.zone.upper[i], self.loss.zone.lower[i],
                              self.loss.zone.cost[i])
        self.loss.sweep.evaluate(self.iterate.scores, margin - radius, 0, scale, self.held_slope)
        self.holds_every_pair, self.held_mass = False, self.loss.sums().mass
        self.working.whiten()
        return radius

    cdef void add_smoothed(self, Py_ssize_t a, Py_ssize_t b, double cost) noexcept nogil:
        cdef double slack = self.loss.margin - (self.iterate.scores[a] - self.iterate.scores[b])
        self.working.add(a, b, cost, cost * min(max(0.5 + 0.5 * slack / self.loss.smoothing, 0), 1))

    cdef int optimise(self) except -1 nogil:
        """Optimise the listed multipliers, refining while that can close the gap."""
        cdef double floor, unseen, gap
        cdef double hidden = self.aggregation_error() * self.aggregate_mass()  # of the loss
        self.limited_by_aggregation = False
        self.record_multipliers()
        for _ in range(MAX_REFINEMENTS):
            # Aim just past the kink, so that rounding cannot put a pair on its costly side.
            floor = self.iterate.rounding_floor()
            if not self.working.advance(self.loss.margin + 2 * floor, floor):
                break
            unseen = self.iterate.evaluate_exactly() - self.visible_loss()
            self.record_multipliers()
            gap = self.iterate.certificate.gap()
            if self.iterate.termination.is_met(gap):
                break
            # Either a held pair has crossed the kink, or an aggregate has spread across it.
            if unseen > 0.5 * self.iterate.allowed_gap() and not self.holds_every_pair:
                self.limited_by_aggregation = unseen <= hidden
                break
            if gap * self.iterate.certificate.objective <= hidden:
                self.limited_by_aggregation = True
                break
        return 0

    cdef double held_term(self) noexcept nogil:
        """Σ cost · slack over the pairs held at their cost."""
        return (self.loss.margin * self.held_mass
                + dot(&self.held_slope[0], &self.iterate.scores[0], self.loss.lists.n_entries))

    cdef int record_multipliers(self) except -1 nogil:
        cdef double* slope = &self.iterate.slope[0]
        cdef Py_ssize_t i, n = self.loss.lists.n_entries
        cdef double mass = self.held_mass
        memcpy(slope, &self.held_slope[0], n * sizeof(double))
        for i in range(self.aggregates.size):
            if self.working.theta[i] > 0:
                mass += self.aggregates.spread(
                    &self.aggregates.aggregates[i],
                    self.working.theta[i] / self.working.bound[i], slope)
        cdef double minorant = self.loss.margin * mass + dot(slope, &self.iterate.scores[0], n)
        return self.iterate.record_minorant(
            minorant + self.working.add_slope(self.loss.margin, slope, self.aggregates.size))

    cdef double aggregate_mass(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.aggregates.size):
            total += self.working.bound[i]
        return total

    cdef double visible_loss(self) noexcept nogil:
        """The loss, if every held pair is still on its own side of the kink."""
        cdef Py_ssize_t pair, a, b
        cdef const double* scores = &self.iterate.scores[0]
        cdef double total = self.held_term()
        for pair in range(self.working.n_pairs):
            a = self.working.entry[self.working.upper[pair]]
            b = self.working.entry[self.working.lower[pair]]
            total += self.working.bound[pair] * max(self.loss.margin - (scores[a] - scores[b]), 0)
        return total


cdef random_scores(Iterate iterate):
    scores = np.empty(iterate.lists.n_entries)
    cdef double[::1] direction = np.sin(np.arange(1.0, iterate.k + 1) ** 2), per_entry = scores
    cdef double[::1] per_row = np.empty(iterate.design.n_rows)
    with nogil:
        iterate.ridge.to_step(&direction[0])
        iterate.design.times(&direction[0], &per_row[0])
        iterate.lists.gather(per_row, per_entry)
    return scores * ((iterate.score_spread() + iterate.loss.margin) / (scores.std() or 1))


cdef class AllPairsHinge(Algorithm):
    """Algorithm 1 of Qu, Dai and Hu, over every pair."""

    cdef HingeDual dual

    def __init__(self, Iterate iterate):
        Algorithm.__init__(self, iterate)
        self.dual = HingeDual(iterate)

    def multipliers(self):
        return self.dual.working.every_multiplier()

    cdef int run(self, Start start) except -1 nogil:
        if start != COLD:
            self.iterate.evaluate_exactly()
        self.dual.list_every_pair(start != COLD)
        return self.dual.optimise()
