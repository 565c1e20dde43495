"""Single cells: which are missing, which are numbers, and how messages name them."""

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rankqp._core.scan import first_out_of_range

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

LARGEST = 1e100  # leaves room to square a value and sum the squares


class Origin(NamedTuple):
    """Where a block of cells lies in the argument that the user passed."""

    argument: str
    first_row: int = 0
    columns: Sequence[str | int] = ()  # their names, or else their numbers; none for a vector

    def position(self, row: Any, column: Any = 0) -> str:
        in_column = f", column {self.columns[column]!r}" if self.columns else ""
        return f"row {self.first_row + row}{in_column}"

    def out_of_range(self, value: float, *index: Any) -> ValueError:
        return ValueError(
            f"{self.argument} has {'NaN' if math.isnan(value) else value} at "
            f"{self.position(*index)}; values must be finite and at most {LARGEST:g} in size"
        )


def finite(values: NDArray[Any], origin: Origin, allow_nan: bool) -> Floats:
    """A float64 array, contiguous in either order; the input itself if it is one already."""
    if values.dtype != np.float64 or not (values.flags.forc and values.flags.aligned):
        values = np.array(values, dtype=np.float64, order="C")
    if first_out_of_range(values.ravel("K"), LARGEST, allow_nan) >= 0:
        flat = first_out_of_range(values.ravel(), LARGEST, allow_nan)
        index = np.unravel_index(flat, values.shape)
        raise origin.out_of_range(values[index], *index)
    return values


def is_missing(cell: object) -> bool:
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    differs = cell != cell  # NaN and NaT; an array in a cell gives an array
    return differs is True or differs is np.True_


def reads_as_number(cell: Any) -> bool:
    """Whether it is a finite number, or text such as "2.5"."""
    try:
        return math.isfinite(float(cell))
    except (TypeError, ValueError, OverflowError):
        return False


def category_name(cell: Any) -> str | None:
    """The same text whichever library holds the cell, so 2 and 2.0 agree. None for a gap."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if is_missing(cell):
        return None
    is_whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return str(int(cell)) if is_whole else str(cell)
