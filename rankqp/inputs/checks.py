"""Turns users' arguments into clean arrays and numbers, or says what is wrong with them."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rankqp._core.scan import first_out_of_range

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]

LARGEST = 1e100  # leaves room to square a value and sum the squares
MEMORY_LIMIT = 2**31  # bytes, for anything stored pair by pair


def _is_missing(value: object) -> bool:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is pandas_missing or value != value


def _is_polars(value: object) -> bool:
    return type(value).__module__.startswith("polars")


def _position(index: tuple[Any, ...]) -> str:
    return ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))


def _convert_objects(array: NDArray[Any], name: str) -> Floats:
    converted = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        try:
            if isinstance(value, str | bytes):  # digits may be an id as well as a quantity
                raise ValueError(f"{value!r} is text")
            converted[index] = np.nan if _is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name} must hold numbers; at {_position(index)}: {error}") from None
    return converted


def numbers(values: Any, name: str, ndim: int = 1) -> NDArray[Any]:
    """A numeric array with NaN for what is missing. Integers stay integers, and so distinct."""
    if type(values) is np.ndarray and values.dtype.kind == "f" and values.ndim == ndim:
        return values
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    if hasattr(values, "toarray"):
        within_memory(
            8 * math.prod(values.shape), f"making {name} dense", "Pass fewer rows at once."
        )
        values = values.toarray()
    for column, dtype in getattr(values, "schema", {}).items() if _is_polars(values) else ():
        if dtype.is_temporal():  # polars would give a count of whichever unit it holds
            raise ValueError(f"{name} must hold numbers, but the column {column!r} is {dtype}")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array: {error}") from None
    if ndim == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != ndim:
        hint = ". Reshape your data to one row per item" if ndim == 2 else ""
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise ValueError(f"{name} must be {ndim}-dimensional, but {found}{hint}")
    if array.dtype.kind in "OUS":
        return _convert_objects(array.astype(object), name)
    if array.dtype.kind not in "fiub":
        note = ". Complex data not supported" if array.dtype.kind == "c" else ""
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}{note}")
    return array


def reals(values: Any, name: str, ndim: int = 1, *, allow_nan: bool = False) -> Floats:
    """A finite float64 array, contiguous in either order; the input itself if it is one already."""
    array = numbers(values, name, ndim)
    if array.dtype != np.float64 or not (array.flags.forc and array.flags.aligned):
        array = np.array(array, dtype=np.float64, order="C")
    if first_out_of_range(array.ravel("K"), LARGEST, allow_nan) >= 0:
        flat = first_out_of_range(array.ravel(), LARGEST, allow_nan)
        index = np.unravel_index(flat, array.shape)
        value = "NaN" if np.isnan(array[index]) else array[index]
        raise ValueError(
            f"{name} has {value} at {_position(index)}; "
            f"values must be finite and at most {LARGEST:g} in size"
        )
    return array


def labels(y: Any, n_rows: int, table: str) -> Floats:
    """Targets for the rows of a table, NaN where unmeasured."""
    y = reals(y, "y", allow_nan=True)
    same_length("y", len(y), table, n_rows)
    if not n_rows or (math.isnan(y[0]) and np.isnan(y).all()):
        raise ValueError("y has no labels: at least one row needs a measured value")
    return y


def group_numbers(group: Any, used: NDArray[np.bool_], beside: str) -> Indices:
    """0, 1, … for the groups of the used rows, in the order of the groups' names."""
    names = np.fromiter(group, object) if isinstance(group, list | tuple) else np.asarray(group)
    if names.shape[1:] == (1,):
        names = names[:, 0]
    if names.ndim != 1:
        raise ValueError(f"group must have one name per row, but has shape {names.shape}")
    same_length("group", len(names), beside, len(used))
    missing = np.vectorize(_is_missing, [bool])(names) if names.dtype == object else names != names
    if (at_fault := np.flatnonzero(missing & used)).size:
        raise ValueError(f"group is missing at row {at_fault[0]}")
    if names.dtype != object:
        return np.unique(names[used], return_inverse=True)[1].astype(np.int64, copy=False)
    return _object_numbers(names[used].tolist())


def _object_numbers(names: list[Any]) -> Indices:
    """Any hashable value is a name. Those that have no order of their own go by their repr."""
    try:
        distinct = set(names)
    except TypeError as error:
        raise ValueError(f"group must have one name per row: {error}") from None
    if len({isinstance(name, str) for name in distinct}) > 1:
        raise ValueError(
            "group mixes text with other names, so 1 and '1' could be one group or two"
        )
    is_ordered = all(isinstance(name, str | Real) for name in distinct)
    number = {name: i for i, name in enumerate(sorted(distinct, key=None if is_ordered else repr))}
    return np.array([number[name] for name in names], dtype=np.int64)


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
