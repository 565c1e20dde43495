"""Ids, read without rounding. To make room for a gap, NumPy would turn integers into floats."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import frames
from rankqp.inputs.series import as_series


def exact_cells(values: Any) -> NDArray[Any]:
    """An array that has objects, wherever a dtype would lose something."""
    if isinstance(values, list | tuple):
        return np.fromiter(values, object, len(values))
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind in "mM":
            return values.filled(values.dtype.type("NaT"))
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    if frames.column_names(values):
        return np.stack([_objects(column) for column in columns_of(values)], axis=1)
    if len(getattr(values, "shape", "1")) == 1 and (series := as_series(values)) is not None:
        import narwhals.stable.v2 as nw

        # A dictionary may hold its null among its values, where no count sees it.
        is_exact = series.dtype.is_integer() or series.dtype == nw.Enum
        if series.dtype == nw.Categorical or (is_exact and series.null_count()):
            return np.fromiter(series.to_list(), object, len(series))
    return np.asarray(values)


def _objects(column: Any) -> NDArray[Any]:
    """A cast would turn times in nanoseconds into integers."""
    cells = exact_cells(column)
    if cells.dtype.kind in "mM":
        return np.fromiter(as_series(column).to_list(), object, len(cells))
    return cells.astype(object)


def columns_of(table: Any) -> list[Any]:
    """Each in its own type."""
    if (pandas := sys.modules.get("pandas")) and isinstance(table, pandas.DataFrame):
        return [column for _, column in table.items()]
    if names := frames.column_names(table):
        return [table[name] for name in names]
    return list(exact_cells(table).T)
