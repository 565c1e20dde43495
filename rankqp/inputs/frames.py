"""What frames add to arrays: names for the rows and columns, which must agree."""

import sys
from itertools import combinations
from typing import Any

import numpy as np

from rankqp.caller import warn_caller
from rankqp.exceptions import RowOrderWarning


def row_names(value: Any) -> Any:
    """A pandas object's index, or the one that a Ranking was made with, or None."""
    return value.index if hasattr(value, "iloc") else getattr(value, "__row_names__", None)


def same_row_order(**arguments: Any) -> None:
    """Refuse arguments that name the same rows in different orders: either could be meant.

    The index that a Ranking's ids came with is only a hint, since it may have been reset.
    """
    if "pandas" not in sys.modules:
        return
    named = {}
    for key, value in arguments.items():
        if type(value) is not np.ndarray and (rows := row_names(value)) is not None:
            named[key] = rows
    if not named:
        return
    for first, second in combinations(named, 2):
        if is_reordered(named[first], named[second]):
            raise ValueError(
                f"{second} and {first} have the same index in different orders. Rows are matched "
                f"by position: put them in one order, as with .loc[{first}.index] if no name "
                "repeats, or pass plain arrays if their positions do match"
            )
    for key, value in arguments.items():
        if (index := getattr(value, "__item_index__", None)) is None:
            continue
        if other := next((name for name in named if is_reordered(index, named[name])), None):
            warn_caller(
                f"{key} was made from ids whose index is that of {other} in another order, as if "
                "the table had been sorted since. Rows are matched by position: make the ranking "
                "after sorting, or give its items as a list if their positions do match.",
                RowOrderWarning,
            )


def same_order_as(tables: Any, **arguments: Any) -> None:
    """The same, against the `row_names` of arguments that were given earlier."""
    for key, value in arguments.items():
        if any(is_reordered(row_names(value), rows) for rows in tables):
            raise ValueError(
                f"{key} has the table's index in another order. Rows are matched by "
                "position: put it in the order that the model saw"
            )


def is_reordered(rows: Any, other: Any) -> bool:
    """Whether two results of `row_names` have the same names in different orders."""
    if rows is None or other is None:
        return False
    rows, other = map(sys.modules["pandas"].Index, (rows, other))
    if len(rows) != len(other) or rows.equals(other) or not rows.isin(other).all():
        return False
    ours, theirs = np.sort(rows.append(other).factorize()[0].reshape(2, -1))
    return np.array_equal(ours, theirs)  # stacked frames repeat some names of a fresh index


def item_index(items: Any) -> Any:
    """The index of a pandas column of ids, or the ids if they are an index, or None."""
    pandas = sys.modules.get("pandas")
    return items if pandas and isinstance(items, pandas.Index) else row_names(items)


def column_names(table: Any) -> list[str]:
    """A frame's column labels as text. An array has none, and nor has a series."""
    if isinstance(table, np.ndarray) or len(getattr(table, "shape", ())) != 2:
        return []
    is_arrow = hasattr(type(table), "column_names")  # whose `columns` are the data
    return list(map(str, table.column_names if is_arrow else getattr(table, "columns", ())))


def same_names(names: list[str], argument: str, fitted: list[str]) -> None:
    """Refuse a frame whose columns are not the fitted ones. An array is taken by position."""
    if not names or not fitted or names == fitted:
        return
    faults = [
        f"{fault} {', '.join(map(repr, columns[:5]))}"
        for fault, columns in (
            ("missing:", sorted(set(fitted) - set(names))),
            ("unseen:", sorted(set(names) - set(fitted))),
        )
        if columns
    ] or [
        f"column {i} is {name!r}, but was {old!r}"
        for i, (name, old) in enumerate(zip(names, fitted, strict=False))
        if name != old
    ]
    detail = "; ".join(faults[:2]) or "a name is repeated"
    raise ValueError(
        f"{argument} must have the feature names seen in fit, in the same order ({detail})"
    )
