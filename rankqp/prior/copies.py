"""Finds rows that repeat one item, as from a join, a bootstrap or technical replicates.

Copies share the item's departure from any smooth function. Counted as independent rows, their
agreement would pass for proof that there is no noise, and the fit would interpolate. That is right
only for discrete features, whose values new rows will share.
"""

import numpy as np

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior.kernels import Space
from rankqp.prior.reconciling import reconciled
from rankqp.prior.scores import Scores

CLOSE = 0.1  # of the variance: rows that differ by more than this show the noise themselves
FEWEST_ITEMS = 5  # distinct rows in a table that is not a design
CROWDED = 0.25  # the share of the possible rows that the items must fill to count as discrete


def items_of(space: Space, rows: Indices) -> tuple[Indices, Indices] | None:
    """(a position for each distinct row, each position's item), if equal rows may be copies."""
    _, example, item = np.unique(space.key[rows], return_index=True, return_inverse=True)
    if not 1 < len(example) < len(rows):
        return None
    # A design has few levels in the whole table, or more rows at a typical level than levels.
    if len(np.unique(space.key)) < max(FEWEST_ITEMS, np.median(np.bincount(item))):
        return None
    return None if _crowded(space.X, rows[example]) else (example, item)


def agree(values: Floats, departures: Floats, n_items: int) -> bool:
    """Whether rows lie so close to their item's mean that they are copies."""
    return bool(departures @ departures / (len(values) - n_items) < CLOSE * values.var())


def merged(scores: Scores, space: Space) -> Scores:
    """One score for each item, if rows with equal features are copies."""
    if (found := items_of(space, scores.rows)) is None:
        return scores
    example, item = found
    items = reconciled(item, scores.value, scores.group, scores.weight, 1e-3 * scores.weight.min())
    departures = scores.value - scores.centred(items.value[item])
    if not (items.dof and agree(scores.value, departures, len(example))):
        return scores
    order, weight = np.argsort(example), items.weight / np.bincount(item)
    rows = scores.rows[example[order]]
    return Scores(rows, items.value[order], items.group[order], weight[order]).standardised()


def _crowded(X: Floats, distinct: Indices) -> bool:
    """Whether a row with each feature drawn on its own would often equal one of these."""
    n = len(distinct)
    matches = float(n)
    for column in X.T:
        counts = np.unique(column[distinct], return_counts=True)[1]
        matches *= float(counts @ (counts - 1)) / (n * (n - 1))
        if matches < CROWDED:
            return False
    return True
