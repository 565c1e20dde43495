"""A small sample of a large ranking. Its optimum is a start that saves most full-size steps."""

import numpy as np

from rankqp._core.lists import Lists
from rankqp.inputs.checks import Indices
from rankqp.ranking.tiers import TieredLists

STRIDE = 8
MIN_ENTRIES = 16_000
LONG = 16 * STRIDE


def thinned(lists: Lists) -> tuple[Indices, Lists] | None:
    """(rows, lists over those rows) with about the same loss, or None if it would not help.

    It keeps every STRIDE-th entry of a long list, and every STRIDE-th short list.
    """
    if lists.n_entries < MIN_ENTRIES:
        return None
    full = TieredLists(np.asarray(lists.rows), np.asarray(lists.below), np.asarray(lists.bounds))
    weight = np.asarray(lists.weight)
    share = weight * full.n_below
    if share.sum() < MIN_ENTRIES / 64 * share.max():  # a few entries carry the loss
        return None
    list_id, is_long = full.list_id, full.per_entry(full.sizes >= LONG)
    kept = np.flatnonzero(np.where(is_long, np.arange(len(list_id)), list_id) % STRIDE == 0)
    sample = TieredLists.from_sorted(kept, list_id[kept], full.below[kept])
    kept = sample.rows
    if not 0 < len(kept) < lists.n_entries / 2:
        return None
    inflated = weight[kept] * np.where(is_long[kept], STRIDE**2, STRIDE)
    rows, renumbered = np.unique(full.rows[kept], return_inverse=True)
    return rows, Lists(renumbered.astype(np.int64), sample.below, sample.bounds, inflated)
