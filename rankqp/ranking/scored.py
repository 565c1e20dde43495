"""Makes tiered lists from one score per row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp._core.tiering import group_order, tier_by_key
from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Floats
from rankqp.inputs.scores import exact_scores, grades_of
from rankqp.ranking.sources import LONE_SOURCE, Reading, Sources
from rankqp.ranking.tiers import TieredLists


def read_scored(
    scores: Any, name: str, group: Any, reverse: bool, is_estimate: bool = False
) -> Sources:
    """One list for each group, from the largest score down, or with `reverse` the smallest up."""
    frames.same_row_order(**{name: scores, "group": group})
    grades = grades_of(scores)
    values = exact_scores(scores, name, grades)
    reading = Reading(np.array(values, float), reverse, is_estimate, group is not None, grades)
    if is_estimate:
        checks.reals(reading.values, name, allow_nan=True)
    keys = _sort_keys(values, reading.values)
    ranked = keys == keys
    rows = ranked.nonzero()[0].astype(np.int64, copy=False)
    if group is None:
        bounds = np.array([0, len(rows)], dtype=np.int64)
    else:
        number = checks.group_numbers(group, ranked, name)
        order, bounds = group_order(number, number.max(initial=-1) + 1)
        rows = rows[order]
    if group is not None or len(rows) < len(keys):
        keys = keys[rows]
    lists = TieredLists(*tier_by_key(keys if reverse else -keys, rows, bounds))
    row_names = frames.row_names(scores)
    return Sources(len(values), {LONE_SOURCE: lists}, row_names, {LONE_SOURCE: reading})


def sort_keys(scores: Any, name: str) -> Floats:
    """Floats in the scores' order, NaN where unscored."""
    values = exact_scores(scores, name, grades_of(scores))
    return _sort_keys(values, np.asarray(values, float))


def _sort_keys(values: NDArray[Any], rounded: Floats) -> Floats:
    """Floats in the values' order. Those that float64 could merge are replaced by their ranks."""
    is_large = values.dtype.kind in "iu" and np.abs(rounded).max(initial=0) >= 2**53
    if not (is_large or values.dtype.itemsize > 8):
        return rounded
    return np.where(values == values, np.unique(values, return_inverse=True)[1], np.nan)
