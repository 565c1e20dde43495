"""What is known of each label beside its value: its error, its item, and the scale's limits."""

from numbers import Real
from typing import Any

import numpy as np

from rankqp.inputs import checks
from rankqp.inputs.cells import LARGEST, Floats, Indices

UNLIMITED = np.array([-1.0, 1.0]) * np.finfo(float).max  # a model file holds no infinity


def read_limits(limits: Any, y: Floats, side: Any) -> Floats:
    """(low, high). `side` is as from `read_relation`."""
    if limits is None:
        return UNLIMITED
    ends = list(limits) if isinstance(limits, tuple | list | np.ndarray) else []
    if len(ends) != 2 or not all(end is None or isinstance(end, Real) for end in ends):
        raise ValueError(f"limits must be (low, high), each a number or None, not {limits!r}")
    found = np.where([end is None for end in ends], UNLIMITED, np.array(ends, float))
    low, high = found = found.clip(*UNLIMITED)
    if not low < high:
        raise ValueError(f"limits must have its low end below its high end, not {limits!r}")
    # A bound such as "< 200" on a scale that ends at 100 is true, and says nothing.
    if (outside := np.flatnonzero((y < low) & (side <= 0) | (y > high) & (side >= 0))).size:
        row = outside[0]
        raise ValueError(f"y has {y[row]:g} at row {row}, which is outside the limits {limits!r}")
    return found


def read_errors(error: Any, y: Floats) -> Floats:
    """Each row's standard error, NaN where it is unknown or the row has no label."""
    errors = checks.per_row(np.nan if error is None else error, "error", "y", len(y))
    errors = np.where(np.isnan(y), np.nan, errors)
    if (wrong := np.flatnonzero((errors < 0) | (errors > LARGEST))).size:
        raise ValueError(
            f"error has {errors[wrong[0]]:g} at row {wrong[0]}, but a standard error is from 0 to "
            f"{LARGEST:g}, or NaN if it is unknown"
        )
    return errors


def read_items(item: Any, y: Floats, is_exact: Any) -> Indices:
    """A number for each row's item."""
    if item is None:
        return np.arange(len(y))
    number, exact = checks.groups_or_singles(item, len(y), "item"), np.flatnonzero(is_exact)
    _, first, place = np.unique(number[exact], return_index=True, return_inverse=True)
    if (unequal := np.flatnonzero(y[exact] != y[exact[first[place]]])).size:
        a, b = exact[first[place[unequal[0]]]], exact[unequal[0]]
        raise ValueError(
            f"rows {a} and {b} are one item, and have an error of 0, but their labels differ: "
            f"{y[a]:g} and {y[b]:g}"
        )
    return number
