"""Restates a source's comparisons in the form that scores are best read from."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rankqp.ranking.tiers import TieredLists

HEAVY = 0.9  # the quantile at which pairs' weights are capped
SLIGHT = 0.02  # of that cap: a lighter pair adds rows, and so apparent evidence, but no information


def tidied(lists: TieredLists) -> TieredLists:
    if order := implied_order(lists):  # first, since leaving out a light pair would cut a chain
        return order
    if lists.pair_weight is None:
        return lists
    lists = _distinct_pairs(lists)
    return implied_order(lists) or lists  # a slight contradiction may have gone


def implied_order(lists: TieredLists) -> TieredLists | None:
    """One list for each linked set of rows, if no comparison is contradicted or left open.

    Windows on one order, or a chain of neighbours, say as much as the order itself. Least squares
    would not see that, because each of their lists spans so little of the range.
    """
    rows, node = np.unique(lists.rows, return_inverse=True)
    if len(rows) == len(node):
        return None
    entry = np.flatnonzero(np.diff(lists.list_id) == 0)
    upper, lower, tied = node[entry], node[entry + 1], lists.below[entry] > entry + 1
    # A tie is an edge both ways, so the tiers are the strong components.
    edges = np.r_[upper, lower[tied]], np.r_[lower, upper[tied]]
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), (len(rows), len(rows))).tocsr()
    n_lists, list_id = connected_components(graph, connection="weak")
    n_tiers, tier = connected_components(graph, connection="strong")
    # SciPy numbers strong components from the bottom up. The checks below do not rely on that.
    level = np.unique(list_id.astype(np.int64) * n_tiers - tier, return_inverse=True)[1]
    top, step = level[upper[~tied]], (level[lower] - level[upper])[~tied]
    if step.min() < 1 or len(np.unique(top[step == 1])) < n_tiers - n_lists:
        return None
    order = np.argsort(level, kind="stable")
    return TieredLists.from_sorted(rows[order], list_id[order], level[order])


def _distinct_pairs(lists: TieredLists) -> TieredLists:
    """Copies of a pair become its weight, and the weights average 1.

    However sure a comparison is, it is one comparison, so a few must not drown all the others. A
    couple of rows counts by the root of its capped weight, which its two directions share.
    """
    assert lists.pair_weight is not None
    if (lists.sizes != 2).any():  # slicing with a repeated row widens a pair's tiers
        weight = np.sqrt(np.minimum(lists.pair_weight, _cap(lists.pair_weight)))
        return replace(lists, pair_weight=weight / weight.mean())
    base = lists.rows.max() + 1
    codes, pair = np.unique(lists.rows[::2] * base + lists.rows[1::2], return_inverse=True)
    weight, ends = np.bincount(pair, lists.pair_weight), np.column_stack(np.divmod(codes, base))
    couple = np.unique(np.sort(ends) @ [base, 1], return_inverse=True)[1]
    both_ways = np.bincount(couple, weight)
    cap = _cap(both_ways)
    share, strength = weight / both_ways[couple], np.minimum(both_ways, cap)[couple] / cap
    kept = share * strength >= SLIGHT
    rows, weight = ends[kept].ravel(), (share * np.sqrt(strength))[kept]
    entry = np.arange(len(rows))
    return TieredLists.from_sorted(rows, entry // 2, entry, weight / weight.mean())


def _cap(weights: NDArray[Any]) -> float:
    return float(np.quantile(weights, HEAVY, method="higher"))
