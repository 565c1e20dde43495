"""Turns a ranking of any kind into one number per row.

The pairs of a list are far from independent, and a row in fifty pairs is still one row. Evidence
is therefore counted in rows: each has one score, known up to an offset that its group shares.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtri

from rankqp._checks import Floats, Indices
from rankqp._tiers import TieredLists, run_bounds
from rankqp.prior import copies
from rankqp.prior.kernels import Space
from rankqp.prior.tidying import tidied

SHRINKAGE = 1.0  # the noise of one place in one list, relative to the variance of the scores
POOL_SHRINKAGE = 0.05  # of the least precision: small, as each source is shrunk already
MAX_CG_STEPS = 2000  # a chain of n neighbours takes about n/2, and anything better linked far fewer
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

    def without_copies(self, space: Space) -> Scores:
        """One row for each item, if rows with equal features are copies."""
        if (found := copies.items_of(space, self.rows)) is None:
            return self
        example, item = found
        merged = _reconciled(item, self.value, self.group, self.weight, 1e-3 * self.weight.min())
        departures = self.value - self.centred(merged.value[item])
        if not (merged.dof and copies.agree(self.value, departures, len(example))):
            return self
        order, weight = np.argsort(example), merged.weight / np.bincount(item)
        rows = self.rows[example[order]]
        return Scores(rows, merged.value[order], merged.group[order], weight[order]).standardised()


def normal_scores(lists: TieredLists) -> Floats:
    """Per entry: the normal quantile of its place in its list, averaged over its tier."""
    from_top = np.arange(len(lists.rows)) - lists.per_entry(lists.bounds[:-1])
    score = -ndtri((from_top + 0.5) / lists.per_entry(lists.sizes))
    tiers = run_bounds(lists.below)
    return np.repeat(np.add.reduceat(score, tiers[:-1]) / np.diff(tiers), np.diff(tiers))


def from_lists(lists: TieredLists) -> Scores:
    """The scores of one source, which must have a pair."""
    lists = tidied(lists)
    weight = lists.per_entry(
        np.ones(len(lists.sizes)) if lists.pair_weight is None else lists.pair_weight
    )
    scores = _reconciled(lists.rows, normal_scores(lists), lists.list_id, weight, SHRINKAGE)
    # A row's own departure from f does not average out, however often the row is compared.
    return replace(
        scores,
        weight=scores.weight / (scores.weight + SHRINKAGE),
        lists=replace(lists, rows=np.searchsorted(scores.rows, lists.rows)),
    ).standardised()


def pooled(sources: list[Scores], signs: Floats, precisions: Floats) -> Scores:
    """One set of scores from several. A sign of −1 turns a source over."""
    offsets = np.cumsum([0] + [source.group.max() + 1 for source in sources])
    return _reconciled(
        np.concatenate([source.rows for source in sources]),
        np.concatenate([s.value * sign for s, sign in zip(sources, signs, strict=True)]),
        np.concatenate([s.group + offset for s, offset in zip(sources, offsets, strict=False)]),
        np.concatenate([s.weight * p for s, p in zip(sources, precisions, strict=True)]),
        shrinkage=POOL_SHRINKAGE * precisions.min(),
    ).standardised()


def _spread(items: Indices, count: int) -> Indices:
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def _reconciled(
    entry_row: Indices, value: Floats, list_id: Indices, weight: Floats, shrinkage: float
) -> Scores:
    """Least squares for one score per row, from entries that see it up to their list's offset."""
    rows, position = np.unique(entry_row, return_inverse=True)
    if len(rows) == len(entry_row):  # no row is in two lists
        order = np.argsort(position)
        return Scores(rows, value[order], list_id[order], weight[order])

    membership = sparse.csr_array((weight, (position, list_id)))
    by_list = membership.T.tocsr()
    degree, list_weight = np.bincount(position, weight), np.bincount(list_id, weight)
    net = np.bincount(position, weight * value)
    # Where wins and losses cancel far more than by chance, as in a chain of neighbours, the order
    # lies in the long paths, and shrinkage would cut them.
    if net @ net < 0.5 * np.sum((weight * value) ** 2):
        shrinkage *= 1e-6
    n, diagonal = len(rows), degree + shrinkage
    laplacian = LinearOperator(
        (n, n), lambda u: diagonal * u - membership @ (by_list @ u / list_weight), dtype=float
    )
    jacobi = sparse.diags_array(1 / diagonal)
    score = cg(laplacian, net, rtol=1e-10, maxiter=MAX_CG_STEPS, M=jacobi)[0]

    nodes = n + len(list_weight)
    graph = sparse.coo_array((np.ones(len(position)), (position, n + list_id)), (nodes, nodes))
    group = connected_components(graph, directed=False)[1][:n]
    return Scores(rows, score, group.astype(np.int64), degree.astype(float))
