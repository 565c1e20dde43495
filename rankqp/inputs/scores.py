"""Scores, which are numbers or ordered grades such as low, mid and high."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks
from rankqp.inputs.cells import Floats, category_name
from rankqp.inputs.ids import exact_cells
from rankqp.inputs.series import as_series
from rankqp.inputs.tables import open_column


def grades_of(values: Any) -> tuple[str, ...] | None:
    """The names, lowest first, of an ordered pandas or Arrow categorical or of a polars Enum."""
    if (series := as_series(values)) is None:
        return None
    import narwhals.stable.v2 as nw

    if series.dtype == nw.Enum:
        categories = series.dtype.categories
    elif series.dtype == nw.Categorical and _is_ordered_in_arrow(series):
        categories = _fullest_dictionary(series)
    else:
        return None
    return tuple(name for name in map(category_name, categories) if name is not None)


def _is_ordered_in_arrow(series: Any) -> bool:
    """narwhals calls the other libraries' ordered categoricals Enum, but not Arrow's."""
    native = series.to_native()
    if series.implementation.is_pyarrow():
        return bool(native.type.ordered)
    return hasattr(native.dtype, "pyarrow_dtype") and native.dtype.pyarrow_dtype.ordered


def _fullest_dictionary(series: Any) -> list[Any]:
    """Each chunk has its own. Arrow would merge them in order of appearance."""
    native = series.to_native()
    chunks = (
        native if series.implementation.is_pyarrow() else native.array.__arrow_array__()
    ).chunks
    orders = [chunk.dictionary.to_pylist() for chunk in chunks]
    fullest: list[Any] = max(orders, key=len, default=[])
    for order in orders:
        if order != [grade for grade in fullest if grade in order]:
            raise ValueError(
                f"the grades' chunks have the orders {fullest} and {order}, which do not make one. "
                "Give every chunk the same dictionary"
            )
    return fullest


def _unrounded(values: Any, rounded: NDArray[Any]) -> NDArray[Any]:
    """Large integers that became floats for the sake of a gap, in the widest float there is."""
    present = rounded == rounded
    if rounded.dtype != np.float64 or present.all() or not (np.abs(rounded) >= 2**53).any():
        return rounded
    widest = rounded.astype(np.longdouble)
    widest[present] = exact_cells(values).ravel()[present]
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
