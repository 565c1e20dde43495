"""Ids, read without rounding. To make room for a gap, NumPy would turn integers into floats."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import frames
from rankqp.inputs.cells import is_missing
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

        if series.dtype == nw.Struct:
            fields = (series.struct.field(each.name).to_native() for each in series.dtype.fields)
            return np.stack(list(map(_objects, fields)), axis=1)
        if _is_beyond_numpy(series):
            return np.fromiter(series.to_list(), object, len(series))
    cells = np.asarray(values)
    return cells.astype(object) if cells.dtype.kind == "T" else cells  # such text may have gaps


def _is_beyond_numpy(series: Any) -> bool:
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    # A dictionary may hold its null among its values, and a list too, where no count sees it.
    if dtype in (nw.Categorical, nw.Int128, nw.UInt128):
        return True
    if dtype == nw.List:
        return dtype.inner.is_integer()
    return (dtype.is_integer() or dtype == nw.Enum) and series.null_count() > 0


def picked_rows(given: Any, name: str) -> NDArray[Any]:
    """A mask or row numbers, which NumPy would read through a gap."""
    cells = exact_cells(given)
    rows = np.asarray(cells.tolist()) if cells.dtype == object else cells
    if rows.dtype.kind not in "biu" and any(gaps := list(map(is_missing, rows.ravel()))):
        raise ValueError(f"{name} is missing at position {gaps.index(True)}")
    return rows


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
