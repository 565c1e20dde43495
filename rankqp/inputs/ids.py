"""Ids, read without rounding. To make room for a gap, NumPy would turn integers into floats."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import frames
from rankqp.inputs.series import as_series


def exact_cells(values: Any) -> NDArray[Any]:
    """An array that has objects, with None for a gap, wherever a dtype would lose something."""
    if isinstance(values, list | tuple):
        return np.fromiter(values, object, len(values))
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    if frames.column_names(values):
        return np.stack([exact_cells(each).astype(object) for each in columns_of(values)], axis=1)
    if np.ndim(values) == 1 and (series := as_series(values)) is not None:
        missing = series.is_null()
        if missing.any():
            cells = np.full(len(series), None)
            cells[~missing.to_numpy()] = np.asarray(series.filter(~missing).to_native())
            return cells
    return np.asarray(values)


def columns_of(table: Any) -> list[Any]:
    """Each in its own type."""
    if (pandas := sys.modules.get("pandas")) and isinstance(table, pandas.DataFrame):
        return [column for _, column in table.items()]
    if names := frames.column_names(table):
        return [table[name] for name in names]
    return list(exact_cells(table).T)
