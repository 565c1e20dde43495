"""Turns users' arguments into clean arrays and numbers, or says what is wrong with them."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from rankqp._core.scan import is_small_and_clean
from rankqp.inputs.cells import LARGEST, Mask, Origin, finite, is_missing
from rankqp.inputs.cells import Floats as Floats
from rankqp.inputs.cells import Indices as Indices
from rankqp.inputs.ids import columns_of, exact_cells
from rankqp.inputs.tables import SparseTable, open_column, open_table

P = ParamSpec("P")
T = TypeVar("T")

MEMORY_LIMIT = 2**31  # bytes, for anything stored pair by pair


def numbers(values: Any, name: str) -> NDArray[Any]:
    """A numeric vector with NaN for what is missing. Integers stay integers, and so distinct."""
    if type(values) is np.ndarray and values.dtype.kind == "f" and values.ndim == 1:
        return values
    column = open_column(values, name)
    return column.cells if column.cells.dtype.kind in "fiub" else column.floats()


def reals(values: Any, name: str, ndim: int = 1, *, allow_nan: bool = False) -> Floats:
    """A finite float64 array, contiguous in either order; the input itself if it is one already."""
    if is_small_and_clean(values, ndim, LARGEST, allow_nan):
        return values
    if ndim == 1:
        return finite(numbers(values, name), Origin(name), allow_nan)
    table = open_table(values, name)
    if isinstance(table, SparseTable):
        within_memory(
            8 * table.n_rows * table.n_columns, f"making {name} dense", "Pass fewer rows at once."
        )
    return table.dense(allow_nan=allow_nan)


def labels(y: Any, n_rows: int, table: str) -> Floats:
    """Targets for the rows of a table, NaN where unmeasured."""
    y = reals(y, "y", allow_nan=True)
    same_length("y", len(y), table, n_rows)
    if not n_rows or (math.isnan(y[0]) and np.isnan(y).all()):
        raise ValueError("y has no labels: at least one row needs a measured value")
    return y


def weighted_labels(y: Floats, sample_weight: Any, table: str) -> tuple[Floats, Floats | None]:
    """A label of weight 0 becomes NaN. An unmeasured row's weight is never read, and becomes 0."""
    if sample_weight is None:
        return y, None
    labelled = ~np.isnan(y)
    weight = np.where(labelled, per_row(sample_weight, "sample_weight", table, len(y)), 0)
    if (bad := np.flatnonzero(~((weight >= 0) & (weight <= LARGEST)))).size:
        raise ValueError(
            f"sample_weight has {weight[bad[0]]} at row {bad[0]}, but a label's weight must be "
            f"from 0 to {LARGEST:g}"
        )
    if labelled.any() and not weight.any():
        raise ValueError("sample_weight is zero for every label")
    return np.where(weight > 0, y, np.nan), weight


def group_numbers(group: Any, used: Mask, beside: str) -> Indices:
    """0, 1, … for the groups of the used rows, in the order of the groups' names."""
    names, missing = _group_names(group, "group")
    same_length("group", len(names), beside, len(used))
    if (at_fault := np.flatnonzero(missing & used)).size:
        raise ValueError(f"group is missing at row {at_fault[0]}")
    return _name_numbers(names[used])


def groups_and_ids(group: Any, n_rows: int, beside: str) -> tuple[Indices, NDArray[Any]]:
    """Each row's place among the sorted ids, and those."""
    number = group_numbers(group, np.ones(n_rows, dtype=bool), beside)
    return number, _group_names(group, "group")[0][np.unique(number, return_index=True)[1]]


def groups_or_singles(groups: Any, n_rows: int, name: str = "groups") -> Indices:
    """A number for each row's group. A row whose group is missing gets one of its own.

    Several columns name a group together. To keep rows together is safe, so 1, 1.0 and "1" are one.
    """
    if len(getattr(groups, "shape", ())) == 2:
        columns = np.array(
            [groups_or_singles(column, n_rows, name) for column in columns_of(groups)]
        )
        missing = columns >= n_rows
        columns[missing & ~missing.all(axis=0)] = -1  # the other columns still name a group
        return np.unique(columns, axis=1, return_inverse=True)[1].ravel()
    names, missing = _group_names(groups, name)
    same_length(name, len(names), "y", n_rows)
    if names.dtype == object and len({isinstance(each, str) for each in names[~missing]}) > 1:
        names = np.array([str(each).removesuffix(".0") for each in names])
    number = n_rows + np.arange(n_rows, dtype=np.int64)
    number[~missing] = _name_numbers(names[~missing])
    return number


def _group_names(group: Any, argument: str) -> tuple[NDArray[Any], Mask]:
    """A name for each row, and which of them are missing."""
    names = exact_cells(group)
    if names.shape[1:] == (1,):
        names = names[:, 0]
    if names.ndim != 1:
        raise ValueError(f"{argument} must have one name per row, but has shape {names.shape}")
    if names.dtype == object:
        return names, np.fromiter(map(is_missing, names), bool, len(names))
    return names, names != names


def _name_numbers(names: NDArray[Any]) -> Indices:
    if names.dtype == object:
        return _object_numbers(names.tolist())
    return np.unique(names, return_inverse=True)[1].astype(np.int64, copy=False)


def _object_numbers(names: list[Any]) -> Indices:
    """Any hashable value is a name."""
    try:
        distinct = set(names)
    except TypeError as error:
        raise ValueError(f"group must have one name per row: {error}") from None
    if len({isinstance(name, str) for name in distinct}) > 1:
        raise ValueError(
            "group mixes text with other names, so 1 and '1' could be one group or two"
        )
    return numbered(names, distinct)[0]


def numbered(names: list[Any], distinct: set[Any]) -> tuple[Indices, tuple[Any, ...]]:
    """Each name's place among the distinct ones, and those in order, by repr if they have none."""
    in_order = tuple(sorted(distinct, key=repr))
    with suppress(TypeError):
        in_order = tuple(sorted(in_order))
    place = {name: i for i, name in enumerate(in_order)}
    return np.fromiter(map(place.__getitem__, names), np.int64, len(names)), in_order


def same_length(name: str, length: int, other: str, other_length: int) -> None:
    if length != other_length:
        raise ValueError(f"{name} has {length} rows, but {other} has {other_length}")


def flag(value: Any, name: str) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (is_number and (1 / LARGEST <= float(value) <= LARGEST or (or_zero and value == 0))):
        allowed = "zero or a positive" if or_zero else "a positive"
        raise ValueError(
            f"{name} must be {allowed} number ({1 / LARGEST:g} to {LARGEST:g}), not {value!r}"
        )
    return float(value)


def share(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be between 0 and 1, as in 0.9, not {value!r}")
    return float(value)


def positives(values: Any, name: str, *, or_zero: bool = False) -> Floats:
    """One positive number, or a sequence of them."""
    listed = np.ravel(values).tolist()
    if not listed:
        raise ValueError(f"{name} is empty")
    return np.array([positive(value, name, or_zero=or_zero) for value in listed])


def generator(random_state: Any) -> "np.random.Generator":
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise ValueError(f"random_state cannot be {random_state!r}: {error}") from None


def count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def one_of(value: Any, name: str, options: Collection[str]) -> None:
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def within_memory(n_bytes: int, what: str, alternative: str) -> None:
    if n_bytes > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would take {n_bytes / 2**30:,.1f} GiB, over the limit of "
            f"{MEMORY_LIMIT // 2**30} GiB. {alternative}"
        )


def per_row(values: Any, name: str, beside: str, n_rows: int) -> Floats:
    """A number for each row, where one number serves them all."""
    if isinstance(values, Real) or getattr(values, "shape", None) == ():
        return np.full(n_rows, numbers([values], name)[0], dtype=float)
    found = np.asarray(numbers(values, name), dtype=float)
    same_length(name, len(found), beside, n_rows)
    return found


def ignoring_underflow(function: Callable[P, T]) -> Callable[P, T]:
    """A probability too small to hold is 0, whatever the caller has told NumPy."""

    @wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        with np.errstate(under="ignore"):
            return function(*args, **kwargs)

    return wrapped
