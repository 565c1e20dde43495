"""Zhang and Cao's two trainable losses, with gradients, and with no loop over pairs."""

import numpy as np

from rankqp._core.hinge import hinge_loss
from rankqp._core.lists import Lists
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Ranking, sources_of
from rankqp.ranking.tiers import run_bounds


class PairLosses:
    """Each loss is a mean over all pairs within groups. Pairs with equal y add nothing to it."""

    def __init__(self, y: Floats, group: Indices | None) -> None:
        group_sizes = np.array([len(y)]) if group is None else np.bincount(group)
        self.n_pairs = int(np.sum(group_sizes * (group_sizes - 1) // 2))
        (self.tiers,) = sources_of(Ranking.from_scores(y, group=group)).lists.values()
        self.y, self.tier_bounds = y, run_bounds(self.tiers.below)
        self.lists = Lists(
            self.tiers.rows, self.tiers.below, self.tiers.bounds, np.ones(len(self.tiers.rows))
        )
        self.group_size = self.tiers.per_entry(self.tiers.sizes)
        tier_sizes = np.diff(self.tier_bounds)
        self.n_partners = self.group_size - np.repeat(tier_sizes, tier_sizes)
        self.middle = self.tiers.per_entry(
            self.tiers.rows[self.tiers.bounds[:-1] + self.tiers.sizes // 2]
        )

    def squared(self, f: Floats) -> tuple[float, Floats]:
        """With e = y − f, a pair's loss is (e − e′)². In a group of m, whose tier t has m_t items,

            Σ (e − e′)² = Σ_items (m − m_t)(e − ē_t)² + m (ē_t − ē)².

        No term is negative, so nothing cancels.
        """
        rows = self.tiers.rows
        error = (self.y[rows] - self.y[self.middle]) - (f[rows] - f[self.middle])
        tier_mean = _run_means(error, self.tier_bounds)
        within, between = error - tier_mean, tier_mean - _run_means(error, self.tiers.bounds)
        pull_within, pull_between = self.n_partners * within, self.group_size * between
        gradient = np.zeros(len(f))
        gradient[rows] = (pull_within + pull_between) * (-2 / self.n_pairs)
        return float(np.sum(pull_within * within + pull_between * between)) / self.n_pairs, gradient

    def gamma(self, f: Floats, gamma: float) -> tuple[float, Floats]:
        """With v = f / gamma − y, a pair with y > y′ loses (v′ − v)₊ − (f′ − f)₊ / gamma.

        Both terms are hinges of margin zero. Their difference is not convex.
        """
        rising, rising_gradient = hinge_loss(self.lists, f / gamma - self.y, 0, 1 / self.n_pairs)
        clipped, clipped_gradient = hinge_loss(self.lists, f / gamma, 0, 1 / self.n_pairs)
        return rising - clipped, (rising_gradient - clipped_gradient) / gamma


def _run_means(values: Floats, bounds: Indices) -> Floats:
    sizes = np.diff(bounds)
    return np.repeat(np.add.reduceat(values, bounds[:-1]) / sizes, sizes)
