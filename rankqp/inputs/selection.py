"""The rows that a user lets a decision choose from."""

from typing import Any

import numpy as np

from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Indices, Mask
from rankqp.inputs.ids import picked_rows


def read_rows(given: Any, name: str, n_rows: int, tables: Any) -> Mask:
    """From a mask or row numbers. `tables` are the `row_names` that a mask must agree with."""
    chosen = picked_rows(sorted(given) if isinstance(given, set | frozenset) else given, name)
    if chosen.ndim == 1 and chosen.dtype == bool:
        checks.same_length(name, len(chosen), "the table", n_rows)
        frames.same_order_as(tables, **{name: given})
        return chosen.copy()
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be a mask or row numbers, not {chosen.dtype} of shape {chosen.shape}"
        )
    if len(chosen) == n_rows > 2 and np.isin(chosen, (0, 1)).all():
        raise ValueError(f"{name} has a 0 or 1 for each row: if it is a mask, make its dtype bool")
    if (outside := chosen[(chosen < 0) | (chosen >= n_rows)]).size:
        raise ValueError(
            f"{name} has {outside[0]}, which is not a row number from 0 to {n_rows - 1}"
        )
    return np.bincount(chosen.astype(np.int64), minlength=n_rows) > 0


def free_and_pending(
    n: int, among: Any, pending: Any, is_measured: Mask, tables: Any
) -> tuple[Mask, Indices]:
    """Which rows a batch of n may have, and the unmeasured rows that are under way."""
    is_free = ~is_measured
    is_pending = is_free & read_rows(
        [] if pending is None else pending, "pending", len(is_free), tables
    )
    is_free &= ~is_pending
    if among is not None:
        is_free &= read_rows(among, "among", len(is_free), tables)
    if n > is_free.sum():
        state = "unmeasured and not pending" if is_pending.any() else "unmeasured"
        where = "" if among is None else " among those given"
        raise ValueError(f"n is {n}, but only {is_free.sum()} rows are {state}{where}")
    return is_free, np.flatnonzero(is_pending)
