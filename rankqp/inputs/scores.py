"""Scores, which are numbers or ordered grades such as low, mid and high."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Floats, category_name
from rankqp.inputs.ids import columns_of, exact_cells
from rankqp.inputs.series import as_series
from rankqp.inputs.tables import is_sparse, open_column


def grades_of(values: Any) -> tuple[str, ...] | None:
    """The names, lowest first, of an ordered pandas or Arrow categorical or of a polars Enum."""
    if len(frames.column_names(values)) == 1:
        (values,) = columns_of(values)
    if (series := as_series(values)) is None:
        return None
    import narwhals.stable.v2 as nw

    if series.dtype == nw.Enum:
        categories = series.dtype.categories
    elif series.dtype == nw.Categorical and _is_ordered_in_arrow(series):
        categories = _merged_dictionary(series)
    else:
        return None
    return tuple(name for name in map(category_name, categories) if name is not None)


def _is_ordered_in_arrow(series: Any) -> bool:
    """narwhals calls the other libraries' ordered categoricals Enum, but not Arrow's."""
    native = series.to_native()
    if series.implementation.is_pyarrow():
        return bool(native.type.ordered)
    return hasattr(native.dtype, "pyarrow_dtype") and native.dtype.pyarrow_dtype.ordered


def _merged_dictionary(series: Any) -> list[Any]:
    """Each chunk has its own. Arrow would merge them in order of appearance."""
    native = series.to_native()
    chunks = (
        native if series.implementation.is_pyarrow() else native.array.__arrow_array__()
    ).chunks
    orders = dict.fromkeys(tuple(chunk.dictionary.drop_null().to_pylist()) for chunk in chunks)
    steps = {step for order in orders for step in pairwise(order)}
    sorter = TopologicalSorter(dict.fromkeys(chain(*orders), ()))
    for lower, higher in steps:
        sorter.add(higher, lower)
    with suppress(CycleError):
        merged = list(sorter.static_order())
        if steps.issuperset(pairwise(merged)):  # or two neighbours could change places
            return merged
    raise ValueError(
        f"the grades' chunks have the orders {' and '.join(str(list(each)) for each in orders)}, "
        "which do not make one. Give every chunk the same dictionary"
    )


def _unrounded(values: Any, rounded: NDArray[Any]) -> NDArray[Any]:
    """Large integers that became floats, as beside a gap, in the widest float there is."""
    if rounded is values or rounded.dtype != np.float64 or is_sparse(values):
        return rounded
    if not (is_large := np.isfinite(rounded) & (np.abs(rounded) >= 2**53)).any():
        return rounded
    widest = rounded.astype(np.longdouble)
    widest[is_large] = np.array(exact_cells(values).tolist(), object).ravel()[is_large]
    return widest


def exact_scores(values: Any, name: str, grades: tuple[str, ...] | None) -> NDArray[Any]:
    """As `read_scores`, but integers stay integers, and so distinct."""
    if grades is None:
        return _unrounded(values, checks.numbers(values, name))
    column = open_column(values, name)
    places: dict[str | None, float] = {grade: place for place, grade in enumerate(grades)}
    places[None] = np.nan
    names = column.names()
    try:
        return np.fromiter(map(places.__getitem__, names), float, len(names))
    except KeyError as error:
        (unknown,) = error.args
        raise ValueError(
            f"{name} has {unknown!r} at row {names.index(unknown)}, which is not among the grades "
            f"{', '.join(map(repr, grades))}"
        ) from None


def read_scores(values: Any, name: str, grades: tuple[str, ...] | None) -> Floats:
    """A new array of scores, NaN where unscored. A grade is its place among `grades`, by name."""
    return np.array(exact_scores(values, name, grades), dtype=np.float64)
