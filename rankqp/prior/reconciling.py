"""Turns comparisons of any kind, or several sources, into one score per row."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtri

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior.scores import Scores
from rankqp.prior.tidying import tidied
from rankqp.ranking.tiers import TieredLists, run_bounds

SHRINKAGE = 1.0  # the noise of one place in one list, relative to the variance of the scores
POOL_SHRINKAGE = 0.05  # of the least precision: small, as each source is shrunk already
MAX_CG_STEPS = 2000  # a chain of n neighbours takes about n/2, and anything better linked far fewer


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
    scores = reconciled(lists.rows, normal_scores(lists), lists.list_id, weight, SHRINKAGE)
    # A row's own departure from f does not average out, however often the row is compared.
    return replace(
        scores,
        weight=scores.weight / (scores.weight + SHRINKAGE),
        lists=replace(lists, rows=np.searchsorted(scores.rows, lists.rows)),
    ).standardised()


def pooled(sources: list[Scores], signs: Floats, precisions: Floats) -> Scores:
    """One set of scores from several. A sign of −1 turns a source over."""
    offsets = np.cumsum([0] + [source.group.max() + 1 for source in sources])
    return reconciled(
        np.concatenate([source.rows for source in sources]),
        np.concatenate([s.value * sign for s, sign in zip(sources, signs, strict=True)]),
        np.concatenate([s.group + offset for s, offset in zip(sources, offsets, strict=False)]),
        np.concatenate([s.weight * p for s, p in zip(sources, precisions, strict=True)]),
        shrinkage=POOL_SHRINKAGE * precisions.min(),
    ).standardised()


def reconciled(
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
