"""Tables as users hold them, read a block of rows at a time."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp._core.scan import first_out_of_range, is_small_and_clean
from rankqp.inputs import frames
from rankqp.inputs.cells import LARGEST, Floats, Origin, finite
from rankqp.inputs.series import DTYPE_KINDS, Column, Kind, as_series

ALL_ROWS = slice(0, None)
BLOCK_CELLS = 2**20  # 8 MiB of floats
BLOCK_ROWS = 2**16


class Table(ABC):
    """An argument with rows and columns. Nothing is converted until a block of it is asked for."""

    fewest_block_rows = 1

    def __init__(self, data: Any, argument: str, names: list[str]) -> None:
        self.data, self.argument, self.names = data, argument, names
        self.n_rows, self.n_columns = data.shape

    @property
    @abstractmethod
    def is_numeric(self) -> bool:
        """Whether the dtypes alone show that every column holds numbers."""

    @abstractmethod
    def column(self, j: int, rows: slice = ALL_ROWS) -> Column: ...

    @abstractmethod
    def _numeric_block(self, rows: slice, allow_nan: bool) -> Any: ...

    def numbers(self, rows: slice = ALL_ROWS, *, allow_nan: bool = False) -> Any:
        """Finite floats: a contiguous array, or a canonical CSR array if the table is sparse."""
        if self.is_numeric:
            return self._numeric_block(rows, allow_nan)
        return self.floats(dict.fromkeys(range(self.n_columns), "number"), rows, allow_nan)

    def dense(self, rows: slice = ALL_ROWS, *, allow_nan: bool = False) -> Floats:
        return self.numbers(rows, allow_nan=allow_nan)

    def singles_or_doubles(self) -> NDArray[Any]:
        """As `dense`, but an array of float32 stays one."""
        return self.dense()

    def floats(self, kinds: Mapping[int, Kind], rows: slice, allow_nan: bool) -> Floats:
        """Some columns, each read as a number, a date or a duration."""
        block = np.empty((len(range(self.n_rows)[rows]), len(kinds)), order="F")
        for place, (j, kind) in enumerate(kinds.items()):
            column = self.column(j, rows)
            if kind == "number" and column.has_text():
                self.column(j).refuse_text()  # the cell to blame may lie in a later block
            block[:, place] = column.floats(kind)
        return finite(block, self.origin(rows, list(kinds)), allow_nan)

    def blocks(self, cells_per_row: int | None = None) -> Iterator[slice]:
        """Successive rows, few enough to convert at once. An empty table has one block."""
        fitting = BLOCK_CELLS // max(1, self.n_columns if cells_per_row is None else cells_per_row)
        size = min(max(fitting, self.fewest_block_rows), BLOCK_ROWS)
        return (slice(start, start + size) for start in range(0, max(1, self.n_rows), size))

    def origin(self, rows: slice, columns: Sequence[int] | None = None) -> Origin:
        labels: Sequence[str | int] = self.names or range(self.n_columns)
        if columns is not None:
            labels = [labels[j] for j in columns]
        return Origin(self.argument, rows.start, labels)

    def require_cells(self) -> None:
        for length, noun in ((self.n_rows, "sample"), (self.n_columns, "feature")):
            if not length:  # in scikit-learn's words
                raise ValueError(
                    f"{self.argument} has 0 {noun}(s) (shape={(self.n_rows, self.n_columns)}) "
                    "while a minimum of 1 is required."
                )

    def require_columns(self, names: Sequence[str], n_columns: int) -> None:
        """Refuse columns other than the fitted ones. An array is taken by position."""
        frames.same_names(self.names, self.argument, list(names))
        if self.n_columns != n_columns:
            raise ValueError(
                f"{self.argument} has {self.n_columns} features, but rankqp is expecting "
                f"{n_columns} features as input, as in fit"
            )


class ArrayTable(Table):
    @property
    def is_numeric(self) -> bool:
        return DTYPE_KINDS.get(self.data.dtype.kind) == "number"

    def column(self, j: int, rows: slice = ALL_ROWS) -> Column:
        cells = self.data[rows, j]
        is_typed = cells.dtype.kind in DTYPE_KINDS
        return Column(cells if is_typed else cells.astype(object), self.origin(rows, [j]))

    def _numeric_block(self, rows: slice, allow_nan: bool) -> Floats:
        return finite(self.data[rows], self.origin(rows), allow_nan)

    def singles_or_doubles(self) -> NDArray[Any]:
        if is_small_and_clean(self.data, 2, LARGEST, False):
            return self.data
        if self.data.dtype != np.float32:
            return self.dense()
        for rows in self.blocks():
            if not np.isfinite(self.data[rows]).all():
                self.dense(rows)  # which names the cell
        is_readable = self.data.flags.forc and self.data.flags.aligned
        return self.data if is_readable else self.data.copy()


class MadeTable(ArrayTable):
    """A contiguous float64 array that the package itself has made, and knows to be in range."""

    def _numeric_block(self, rows: slice, allow_nan: bool) -> Floats:
        return self.data[rows]


class SparseTable(Table):
    is_numeric = True

    def column(self, j: int, rows: slice = ALL_ROWS) -> Column:
        return Column(self.data[rows, [j]].toarray()[:, 0], self.origin(rows, [j]))

    def dense(self, rows: slice = ALL_ROWS, *, allow_nan: bool = False) -> Floats:
        return self.numbers(rows, allow_nan=allow_nan).toarray()

    def _numeric_block(self, rows: slice, allow_nan: bool) -> Any:
        block = self.data[rows].astype(np.float64)  # a copy, so the user's matrix stays as it is
        block.sum_duplicates()
        block.eliminate_zeros()
        if (entry := first_out_of_range(block.data, LARGEST, allow_nan)) >= 0:
            row = np.searchsorted(block.indptr, entry, side="right") - 1
            raise self.origin(rows).out_of_range(block.data[entry], row, block.indices[entry])
        return block


class FrameTable(Table):
    """A frame that narwhals reads."""

    fewest_block_rows = 4096  # each column of each block has a fixed cost

    @cached_property
    def is_numeric(self) -> bool:
        import narwhals.stable.v2 as nw

        # Float64 holds any mixture of these. polars would make some others Int128 or objects.
        plain = (nw.Float64, nw.Float32, nw.Boolean, nw.Int64, nw.Int32, nw.Int16, nw.Int8)
        unsigned = (nw.UInt32, nw.UInt16, nw.UInt8)
        return all(isinstance(dtype, plain + unsigned) for dtype in self.data.schema.values())

    @cached_property
    def _series(self) -> list[Any]:
        return list(self.data.iter_columns())

    def column(self, j: int, rows: slice = ALL_ROWS) -> Column:
        return Column.of(self._series[j][rows], self.origin(rows, [j]))

    def _numeric_block(self, rows: slice, allow_nan: bool) -> Floats:
        return finite(self.data[rows].to_numpy(), self.origin(rows), allow_nan)


class PandasTable(FrameTable):
    """pandas allows repeated names, which narwhals does not, and converts whole blocks faster."""

    @cached_property
    def is_numeric(self) -> bool:
        return all(DTYPE_KINDS.get(dtype.kind) == "number" for dtype in set(self.data.dtypes))

    @cached_property
    def _series(self) -> list[Any]:
        import narwhals.stable.v2 as nw

        return [nw.from_native(series, series_only=True) for _, series in self.data.items()]

    def _numeric_block(self, rows: slice, allow_nan: bool) -> Floats:
        block = self.data.iloc[rows].astype(np.float64).to_numpy()
        return finite(block, self.origin(rows), allow_nan)


def open_table(values: Any, argument: str = "X") -> Table:
    """An array, nested lists, a sparse matrix, or a pandas, polars or Arrow frame."""
    if type(values) is np.ndarray and values.ndim == 2 and values.dtype.kind == "f":
        return ArrayTable(values, argument, [])
    if isinstance(values, Table):
        return values
    names = frames.column_names(values)
    if (pandas := sys.modules.get("pandas")) and isinstance(values, pandas.DataFrame):
        return PandasTable(values, argument, names)
    if names and (frame := _as_frame(values)) is not None:
        return FrameTable(frame, argument, names)
    if is_sparse(values) and not hasattr(values, "tocsr"):  # not one of SciPy's
        values = values.toarray()
    if is_sparse(values) and values.ndim == 2:
        from scipy.sparse import csr_array

        _refuse_complex(values.dtype, argument)
        return SparseTable(csr_array(values), argument, [])
    return ArrayTable(regular_array(values, argument, 2), argument, names)


def open_column(values: Any, argument: str) -> Column:
    """A vector, a series, or a table with one column."""
    if len(frames.column_names(values)) == 1:
        return open_table(values, argument).column(0)
    if (series := as_series(values)) is not None:
        return Column.of(series, Origin(argument))
    if is_sparse(values) and values.shape[1:] in ((), (1,)):
        values = values.toarray()
    cells = regular_array(values, argument, 1)
    is_typed = cells.dtype.kind in DTYPE_KINDS
    return Column(cells if is_typed else cells.astype(object), Origin(argument))


def is_sparse(values: Any) -> bool:
    return hasattr(values, "toarray")


def regular_array(values: Any, argument: str, ndim: int) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        is_numeric = DTYPE_KINDS.get(values.dtype.kind) == "number"
        values = np.ma.filled(values.astype(float if is_numeric else object), np.nan)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{argument} is not a regular array: {error}") from None
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # NumPy made text of the numbers beside the text
    if ndim == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != ndim:
        whole = "Pass an array or frame, collected if it is lazy"
        remedy = "Reshape your data to one row per item" if array.ndim else whole
        hint = f". {remedy}" if ndim == 2 else ""
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise ValueError(f"{argument} must be {ndim}-dimensional, but {found}{hint}")
    _refuse_complex(array.dtype, argument)
    return array


def _refuse_complex(dtype: np.dtype[Any], argument: str) -> None:
    if dtype.kind in "cV":
        note = ". Complex data not supported" if dtype.kind == "c" else ""
        raise ValueError(f"{argument} must hold real numbers, not {dtype}{note}")


def _as_frame(values: Any) -> Any:
    import narwhals.stable.v2 as nw

    if (arrow := sys.modules.get("pyarrow")) and isinstance(values, arrow.RecordBatch):
        values = arrow.table(values)
    frame = nw.from_native(values, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None
