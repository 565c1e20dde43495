"""A ranking as one number per row.

The pairs of a list are far from independent, and a row in fifty pairs is still one row. Evidence
is therefore counted in rows: each has one score, known up to an offset that its group shares.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking.tiers import TieredLists, run_bounds

SMALL_GROUP = 64  # a sample from within a smaller group would keep few comparisons
RARE = 0.1  # if fewer rows than this lie outside one vast tier, they get this share of a sample


@dataclass(frozen=True, eq=False)
class Scores:
    """Noisy views of a function: value = f(row) − its group's mean + noise / √weight."""

    rows: Indices  # increasing
    value: Floats
    group: Indices  # 0, 1, …; rows that no chain of comparisons joins are in different groups
    weight: Floats
    lists: TieredLists | None = None  # the comparisons behind them, over positions in `rows`

    @property
    def dof(self) -> int:
        """How many independent numbers they hold."""
        return len(self.rows) - int(self.group.max()) - 1

    @cached_property
    def _averaging(self) -> sparse.csr_array:
        share = self.weight / np.bincount(self.group, self.weight)[self.group]
        return sparse.csr_array((share, (self.group, np.arange(len(share)))))

    def centred(self, values: Floats) -> Floats:
        """Values (one or several per row) less their group's weighted mean."""
        means = self._averaging @ values
        return values - (means if len(means) == 1 else means[self.group])

    def places(self) -> Floats:
        """Per row: the share of its group that lies below it, counting ties as half."""
        level = self.value.round(9)
        order = np.lexsort((level, self.group))
        ties, sizes = run_bounds(self.group[order], level[order]), np.bincount(self.group)
        middle = np.empty(len(order))
        middle[order] = np.repeat((ties[:-1] + ties[1:]) / 2, np.diff(ties))
        return (middle - (np.cumsum(sizes) - sizes)[self.group]) / sizes[self.group]

    def standardised(self) -> Scores:
        scores = replace(self, weight=self.weight / self.weight.mean())
        value = scores.centred(scores.value)
        spread = np.sqrt(scores.weight @ value**2 / scores.dof)
        return replace(scores, value=value / spread if spread > 1e-9 else 0 * value)

    def comparisons(self) -> TieredLists:
        """The original lists if they are known, and otherwise each group's order."""
        if self.lists is not None:
            return self.lists
        level = self.value.round(9)
        order = np.lexsort((-level, self.group))
        return TieredLists.from_sorted(order, self.group[order], level[order])

    def thinned(self, size: int, key: Floats) -> Scores:
        """About `size` rows, spread evenly along a per-row key. Small groups stay whole."""
        n = len(self.rows)
        if n <= size:
            return self
        is_small = np.bincount(self.group)[self.group] <= SMALL_GROUP
        unit = np.unique(np.where(is_small, self.group, n + np.arange(n)), return_inverse=True)[1]
        order = np.lexsort((np.bincount(unit, self.value), np.bincount(unit, key[self.rows])))
        picked = _spread(order, len(order) * size // n)
        level = self.value.round(9)
        tier = np.unique(self.group + 1j * level, return_inverse=True)[1]
        stands_out = 2 * np.bincount(tier)[tier] <= np.bincount(self.group)[self.group]
        if stands_out.mean() < RARE:
            rare = order[np.isin(order, unit[stands_out])]
            picked = np.r_[picked, _spread(rare, int(RARE * len(picked)))]
        kept = np.flatnonzero(np.isin(unit, picked))
        group = np.unique(self.group[kept], return_inverse=True)[1]
        if group.max() + 1 > 0.75 * len(kept):  # mostly lone rows, which compare with nothing
            return self
        return Scores(self.rows[kept], self.value[kept], group, self.weight[kept]).standardised()


def _spread(items: Indices, count: int) -> Indices:
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]
