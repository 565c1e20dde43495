"""Makes tiered lists from one score per row."""

from typing import Any

import numpy as np

from rankqp.inputs import checks, frames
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
    ranked = values == values
    rows = np.flatnonzero(ranked)
    key = values[rows]
    if not reverse:  # ~ reverses integers of any sign and width without overflow
        key = -key if key.dtype.kind == "f" else ~key
    if group is None:
        list_id, order = np.zeros(len(rows), dtype=np.int64), np.argsort(key, kind="stable")
    else:
        list_id = checks.group_numbers(group, ranked, name)
        order = np.lexsort((key, list_id))
    lists = TieredLists.from_sorted(rows[order], list_id[order], key[order])
    row_names = frames.row_names(scores)
    return Sources(len(values), {LONE_SOURCE: lists}, row_names, {LONE_SOURCE: reading})
