"""Expectation propagation for Thurstone's model of tiered lists.

Each row has a score z ~ N(0, 1). Its entry in a list has the performance ρ · z + N(0, 1 − ρ²),
where ρ is the list's reliability, and the list shows the order of its performances. The messages
are those of TrueSkill (Herbrich, Minka and Graepel, 2006). A sweep costs O(entries).

In a list of two, the winner leads by more than a margin, and in a draw neither does. A draw's box
is replaced by the normal density of the same variance.
"""

import numpy as np

from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int64_t

from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.truncation cimport Truncated, above, log_normal_cdf


cdef struct Gaussian:  # natural parameters, in which products are sums
    double precision
    double shift  # precision × mean

cdef enum:
    SAMPLE = 8  # entries of a list by which its judge is assessed

GAUSSIAN = np.dtype([("precision", float), ("shift", float)])


cdef inline Gaussian plus(Gaussian a, double power, Gaussian b) noexcept nogil:
    return Gaussian(a.precision + power * b.precision, a.shift + power * b.shift)


cdef inline void replace(Gaussian* product, Gaussian* factor, Gaussian new) noexcept nogil:
    product[0] = plus(plus(product[0], -1, factor[0]), 1, new)
    factor[0] = new


cdef class Comparisons:
    """A *node* is an entry's performance or, after those, a cut point between two tiers.

    Edge k says that node upper[k] exceeds node lower[k]. List i has the entries
    bounds[i]:bounds[i + 1] and the edges edge_bounds[i]:edge_bounds[i + 1], and counts weight[i]
    times. From list `first_draw` on, an edge says that an entry is near its list's own cut point.
    """

    cdef const int64_t[::1] rows, bounds, upper, lower, edge_bounds
    cdef const double[::1] weight
    cdef Py_ssize_t first_draw
    cdef double margin
    cdef Gaussian[::1] score, node, to_score, to_node, to_upper, to_lower

    def __init__(self, rows, bounds, weight, upper, lower, edge_bounds, n_rows, first_draw, margin):
        self.first_draw, self.margin = first_draw, margin
        self.rows, self.bounds, self.weight = rows, bounds, weight
        self.upper, self.lower, self.edge_bounds = upper, lower, edge_bounds
        prior = np.array((1.0, 0.0), GAUSSIAN)
        self.score, self.to_node = np.full(n_rows, prior), np.full(len(rows), prior)
        self.node = np.full(max(upper.max(), lower.max()) + 1, prior)
        np.asarray(self.node)["precision"][lower[edge_bounds[first_draw]:]] = 1e-6  # at any level
        self.to_score = np.zeros(len(rows), GAUSSIAN)
        self.to_upper, self.to_lower = np.zeros((2, len(upper)), GAUSSIAN)

    def moments(self):
        """The posterior mean and variance of each row's score."""
        score = np.asarray(self.score)
        return score["shift"] / score["precision"], 1 / score["precision"]

    def move(self, const double[::1] offset, double scale):
        """Make the lists say of (z − offset) / scale what they now say of z."""
        cdef Py_ssize_t e
        cdef Gaussian old
        for e in range(self.rows.shape[0]):
            old = self.to_score[e]
            old.shift -= offset[self.rows[e]] * old.precision
            replace(&self.score[self.rows[e]], &self.to_score[e],
                    Gaussian(scale * scale * old.precision, scale * old.shift))

    def propagate(self, const double[::1] reliability, Py_ssize_t n_sweeps, double tolerance):
        """Sweep to and fro until no mean moves by more than the tolerance."""
        cdef Py_ssize_t sweep, step, i, n_lists = self.weight.shape[0]
        cdef double moved, work = 0
        with nogil:
            for sweep in range(n_sweeps):
                moved = 0
                for step in range(n_lists):
                    i = n_lists - 1 - step if sweep % 2 else step
                    moved = max(moved, self.update_list(i, reliability[i]))
                if moved < tolerance:
                    break
                check_interrupt(&work, 100.0 * self.rows.shape[0])

    cdef double update_list(self, Py_ssize_t i, double rho) noexcept nogil:
        """Power EP: a weight above 1 is that many copies, of which about half are renewed at once.

        To renew them all would let the two rows overshoot each other.
        """
        cdef double share = 1 / max(self.weight[i], 1), renewed = (1 + share) / 2
        cdef double power = renewed * self.weight[i]
        cdef double noise = 1 - rho * rho, precision, damping, before, moved = 0
        cdef Py_ssize_t e, k, first = self.edge_bounds[i], end = self.edge_bounds[i + 1]
        cdef Gaussian message
        cdef Gaussian* score
        for e in range(self.bounds[i], self.bounds[i + 1]):
            message = plus(self.score[self.rows[e]], -share, self.to_score[e])
            precision = 1 / (rho * rho / message.precision + noise)
            replace(&self.node[e], &self.to_node[e],
                    Gaussian(precision, precision * rho * message.shift / message.precision))
        for k in range(first, end):
            self.update_edge(i, k)
        for k in range(end - 2, first - 1, -1):
            self.update_edge(i, k)
        for e in range(self.bounds[i], self.bounds[i + 1]):
            message, score = plus(self.node[e], -1, self.to_node[e]), &self.score[self.rows[e]]
            damping = power * rho / (1 + noise * message.precision)
            message = Gaussian(damping * rho * message.precision, damping * message.shift)
            before = score.shift / score.precision
            replace(score, &self.to_score[e], plus(message, 1 - renewed, self.to_score[e]))
            moved = max(moved, fabs(score.shift / score.precision - before))
        return moved

    cdef void update_edge(self, Py_ssize_t i, Py_ssize_t k) noexcept nogil:
        cdef Gaussian high = plus(self.node[self.upper[k]], -1, self.to_upper[k])
        cdef Gaussian low = plus(self.node[self.lower[k]], -1, self.to_lower[k])
        cdef double high_variance = 1 / high.precision, low_variance = 1 / low.precision
        cdef double high_mean = high.shift * high_variance, low_mean = low.shift * low_variance
        cdef double variance = high_variance + low_variance, spread = sqrt(variance)
        cdef double slope, curvature
        cdef Truncated lead
        if i >= self.first_draw:
            self.update_draw(k, high, low)
            return
        lead = above((high_mean - low_mean - self.margin_of(i)) / spread)
        slope, curvature = lead.mean / spread, (1 - lead.variance) / variance
        cdef double gain = 1 / (1 - curvature * high_variance)
        replace(&self.node[self.upper[k]], &self.to_upper[k],
                Gaussian(gain * curvature, gain * (curvature * high_mean + slope)))
        gain = 1 / (1 - curvature * low_variance)
        replace(&self.node[self.lower[k]], &self.to_lower[k],
                Gaussian(gain * curvature, gain * (curvature * low_mean - slope)))

    cdef void update_draw(self, Py_ssize_t k, Gaussian entry, Gaussian cut) noexcept nogil:
        cdef double variance = self.margin * self.margin / 6
        cdef Gaussian nothing = Gaussian(0, 0)
        replace(&self.node[self.upper[k]], &self.to_upper[k],
                plus(nothing, 1 / (1 + variance * cut.precision), cut))
        replace(&self.node[self.lower[k]], &self.to_lower[k],
                plus(nothing, 1 / (1 + variance * entry.precision), entry))

    cdef inline double margin_of(self, Py_ssize_t i) noexcept nogil:
        return self.margin if self.bounds[i + 1] - self.bounds[i] == 2 else 0

    def held_out_likelihoods(self, const int64_t[::1] judge, Py_ssize_t n_judges,
                             const double[::1] rho):
        """[judge, ρ]: the log likelihood of each of that judge's pairs, given all the other votes.

        Every list must be a pair.
        """
        result = np.zeros((n_judges, rho.shape[0]))
        cdef double[:, ::1] total = result
        cdef Py_ssize_t i, g
        cdef double share, lead, doubt, variance
        cdef Gaussian high, low
        with nogil:
            for i in range(self.weight.shape[0]):
                share = 1 / max(self.weight[i], 1)
                high = plus(self.score[self.rows[2 * i]], -share, self.to_score[2 * i])
                low = plus(self.score[self.rows[2 * i + 1]], -share, self.to_score[2 * i + 1])
                lead = high.shift / high.precision - low.shift / low.precision
                doubt = 1 / high.precision + 1 / low.precision
                for g in range(rho.shape[0]):
                    variance = 2 + rho[g] * rho[g] * (doubt - 2)
                    if i < self.first_draw:
                        total[judge[i], g] += self.weight[i] * log_normal_cdf(
                            (rho[g] * lead - self.margin) / sqrt(variance))
                    else:
                        variance += self.margin * self.margin / 3
                        total[judge[i], g] -= 0.5 * self.weight[i] * (
                            (rho[g] * lead) ** 2 / variance + log(variance))
        return result

    def judge_likelihoods(self, const double[::1] score, const int64_t[::1] below,
                          const int64_t[::1] judge, Py_ssize_t n_judges, const double[::1] rho):
        """[judge, ρ]: the pairwise log likelihood of that judge's lists, given the rows' scores.

        A list of n entries counts as n − 1 pairs, and a long one is sampled evenly.
        """
        result = np.zeros((n_judges, rho.shape[0]))
        cdef double[:, ::1] total = result
        cdef double[::1] spread = np.sqrt(2 * (1 - np.square(rho)))
        cdef double[::1] blurred = np.hypot(spread, self.margin / sqrt(3))
        cdef Py_ssize_t i, n, m, a, b, upper, lower, g
        cdef double lead, weight
        with nogil:
            for i in range(self.weight.shape[0]):
                n = self.bounds[i + 1] - self.bounds[i]
                m = min(n, <Py_ssize_t>SAMPLE)
                weight = self.weight[i] * 2 * (n - 1) / (m * (m - 1))
                for a in range(m):
                    upper = self.bounds[i] + (2 * a + 1) * n // (2 * m)
                    for b in range(a + 1, m):
                        lower = self.bounds[i] + (2 * b + 1) * n // (2 * m)
                        lead = score[self.rows[upper]] - score[self.rows[lower]]
                        for g in range(rho.shape[0]):
                            if i >= self.first_draw:
                                total[judge[i], g] -= weight * (
                                    0.5 * (rho[g] * lead / blurred[g]) ** 2 + log(blurred[g]))
                            elif lower >= below[upper]:
                                total[judge[i], g] += weight * log_normal_cdf(
                                    (rho[g] * lead - self.margin_of(i)) / spread[g])
        return result
