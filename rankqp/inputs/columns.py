"""Sorts a table's columns into numbers, categories and fingerprints, once, at fit."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, get_args

import numpy as np

from rankqp._core.scan import Tally, compress_rows, first_out_of_range
from rankqp.caller import warn_caller
from rankqp.exceptions import DistinctTextWarning
from rankqp.inputs.cells import LARGEST, Floats, Indices, Mask, reads_as_number
from rankqp.inputs.series import Column, Kind
from rankqp.inputs.tables import ALL_ROWS, ArrayTable, Table, is_sparse, open_table

MOST_FLAGS = 64  # more bit-like columns than this are a fingerprint
SPARSE_SHARE = 0.9  # a column with more zeros than this is bit-like, whatever else it holds
DISTINCT_SHARE, DISTINCT_LEAST = 0.9, 10  # text is taken for ids from this share of this many cells


class Cells(NamedTuple):
    """Some rows of a table, by kind of column. Columns that were constant at fit are left out."""

    numbers: Floats  # NaN for a gap; times in seconds. It may share memory with the user's X
    categories: Indices  # a gap has a code of its own; −1 is a category not seen at fit
    fingerprints: Any  # a canonical float64 CSR array, or None

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    def take(self, rows: Any) -> "Cells":
        """The rows that a slice, a mask or an index array picks."""
        fingerprints = None if self.fingerprints is None else self.fingerprints[rows]
        return Cells(self.numbers[rows], self.categories[rows], fingerprints)


@dataclass(frozen=True, eq=False)
class Columns:
    """How each column of X is read. Wherever X is taken, so is the result of `open_table`."""

    names: tuple[str, ...]  # empty for an array
    kinds: tuple[Kind, ...]
    levels: dict[int, tuple[str | None, ...]]  # of each category that varies; None is a gap
    number_columns: Indices  # positions in X
    fingerprint_columns: Indices

    @classmethod
    def of(cls, X: Any, used: Mask | None = None) -> "Columns":
        """Fix the kinds from the used rows. They depend on the values, not on what holds them."""
        if X is None:
            return cls((), (), {}, np.zeros(0, np.int64), np.zeros(0, np.int64))
        table = open_table(X)
        table.require_cells()
        used = np.ones(table.n_rows, dtype=bool) if used is None else used
        kinds: list[Kind] = ["number"] * table.n_columns
        levels = {}
        for j in () if table.is_numeric else range(table.n_columns):
            column = table.column(j)
            kinds[j] = column._replace(cells=column.cells[used]).kind()
            if kinds[j] == "category" and len(found := _levels(column, used)) > 1:
                levels[j] = found
        numeric = _NumericColumns(tuple(kinds))
        return cls(tuple(table.names), tuple(kinds), levels, *numeric.split(table, used))

    @property
    def n_features(self) -> int:
        return len(self.kinds)

    def read(self, X: Any, n_rows: int = 0) -> Cells:
        """All rows at once. `n_rows` serves only when X is None."""
        table = self._opened(X, n_rows)
        if not len(self.fingerprint_columns) or is_sparse(table.data):
            return self._cells(table, ALL_ROWS)
        from scipy.sparse import vstack

        numbers, categories, fingerprints = zip(*self.blocks(table), strict=True)
        return Cells(np.vstack(numbers), np.vstack(categories), vstack(fingerprints, format="csr"))

    def blocks(self, X: Any, n_rows: int = 0) -> Iterator[Cells]:
        """Successive blocks of rows, at least one, in memory that does not grow with X."""
        table = self._opened(X, n_rows)
        return (self._cells(table, rows) for rows in table.blocks(_stored_per_row(table)))

    def blank(self) -> Cells:
        """One row of zeros."""
        from scipy.sparse import csr_array

        bits = (
            csr_array((1, len(self.fingerprint_columns))) if len(self.fingerprint_columns) else None
        )
        return Cells(
            np.zeros((1, len(self.number_columns))), np.zeros((1, len(self.levels)), np.int64), bits
        )

    def to_json(self) -> str:
        return json.dumps(
            {
                "names": self.names,
                "kinds": self.kinds,
                "levels": list(self.levels.items()),
                "number_columns": self.number_columns.tolist(),
                "fingerprint_columns": self.fingerprint_columns.tolist(),
            },
            separators=(",", ":"),
        )

    @classmethod
    def from_json(cls, text: str) -> "Columns":
        """What `to_json` wrote. Anything else raises a ValueError."""
        try:
            saved = json.loads(text)
            columns = cls(
                tuple(saved["names"]),
                tuple(saved["kinds"]),
                {j: tuple(levels) for j, levels in saved["levels"]},
                np.array(saved["number_columns"], dtype=np.int64),
                np.array(saved["fingerprint_columns"], dtype=np.int64),
            )
            if columns._is_consistent() and json.loads(columns.to_json()) == saved:
                return columns
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            pass
        raise ValueError("the description of the columns is not valid")

    def _is_consistent(self) -> bool:
        def lie_among(positions: list[Any], *kinds: Kind) -> bool:
            allowed = {j for j, kind in enumerate(self.kinds) if kind in kinds}
            is_increasing = positions == sorted(set(positions))
            return is_increasing and all(type(j) is int and j in allowed for j in positions)

        return (
            len(self.names) in (0, self.n_features)
            and all(isinstance(name, str) for name in self.names)
            and set(self.kinds) <= set(get_args(Kind))
            and lie_among(list(self.levels), "category")
            and lie_among(self.number_columns.tolist(), "number", "date", "duration")
            and lie_among(self.fingerprint_columns.tolist(), "number")
            and not np.isin(self.number_columns, self.fingerprint_columns).any()
            and all(
                len(set(levels)) == len(levels) and all(isinstance(n, str | None) for n in levels)
                for levels in self.levels.values()
            )
        )

    def _opened(self, X: Any, n_rows: int) -> Table:
        if X is None and self.n_features:
            raise ValueError(f"X is None, but had {self.n_features} features in fit")
        table = ArrayTable(np.zeros((n_rows, 0)), "X", []) if X is None else open_table(X)
        table.require_columns(self.names, self.n_features)
        return table

    @cached_property
    def _numeric(self) -> "_NumericColumns":
        return _NumericColumns(self.kinds)

    @cached_property
    def _codes(self) -> dict[int, dict[str | None, int]]:
        return {j: {name: k for k, name in enumerate(names)} for j, names in self.levels.items()}

    def _cells(self, table: Table, rows: slice) -> Cells:
        block = self._numeric.read(table, rows)
        numbers = block
        if len(self.number_columns) < block.shape[1]:
            numbers = block[:, self._numeric.places(self.number_columns)]
        categories = np.empty((block.shape[0], len(self.levels)), dtype=np.int64)
        for place, (j, codes) in enumerate(self._codes.items()):
            categories[:, place] = list(map(codes.get, table.column(j, rows).names(), repeat(-1)))
        return Cells(
            numbers.toarray() if is_sparse(numbers) else numbers,
            categories,
            self._fingerprints(block, table, rows) if len(self.fingerprint_columns) else None,
        )

    def _fingerprints(self, block: Any, table: Table, rows: slice) -> Any:
        from scipy.sparse import csr_array

        places = self._numeric.places(self.fingerprint_columns)
        if is_sparse(block):
            bits = block[:, places] if len(places) < block.shape[1] else block
            bits.sort_indices()
        else:
            bits = csr_array(compress_rows(block, places), shape=(len(block), len(places)))
        if (gap := first_out_of_range(bits.data, LARGEST, False)) >= 0:
            row = np.searchsorted(bits.indptr, gap, side="right") - 1
            where = table.origin(rows).position(row, self.fingerprint_columns[bits.indices[gap]])
            raise ValueError(f"X has NaN at {where}, which is part of a fingerprint")
        return bits


class _NumericColumns:
    """The columns that are not categories, read side by side as floats."""

    def __init__(self, kinds: tuple[Kind, ...]) -> None:
        self.kinds = {j: kind for j, kind in enumerate(kinds) if kind != "category"}
        self.positions = np.fromiter(self.kinds, np.int64, len(self.kinds))
        self.is_number = np.array([kind == "number" for kind in self.kinds.values()], dtype=bool)
        self.is_whole_table = self.is_number.sum() == len(kinds)

    def places(self, positions: Indices) -> Indices:
        return np.searchsorted(self.positions, positions).astype(np.int64, copy=False)

    def read(self, table: Table, rows: slice) -> Any:
        if self.is_whole_table:
            return table.numbers(rows, allow_nan=True)
        return table.floats(self.kinds, rows, allow_nan=True)

    def split(self, table: Table, used: Mask) -> tuple[Indices, Indices]:
        """The positions of the numbers that vary, and of the fingerprint's columns."""
        tally = Tally(len(self.positions))
        for rows in table.blocks(_stored_per_row(table)):
            block = self.read(table, rows)
            block = block if used[rows].all() else block[used[rows]]
            if is_sparse(block):
                tally.add_entries(block.indices.astype(np.int64), block.data)
            else:
                tally.add_rows(block)
        n_rows = np.count_nonzero(used)
        zeros = n_rows - tally.nonzeros - tally.gaps
        varies = (tally.low < tally.high) | (
            np.maximum(np.maximum(zeros, tally.gaps), tally.nonzeros) < n_rows
        )
        is_binary = (tally.low == 1) & (tally.high == 1)
        is_bit = self.is_number & (tally.gaps == 0) & (is_binary | (zeros > SPARSE_SHARE * n_rows))
        is_bit &= np.count_nonzero(is_bit & varies) > MOST_FLAGS
        return self.positions[varies & ~is_bit], self.positions[is_bit]


def _stored_per_row(table: Table) -> int:
    return table.data.nnz // max(1, table.n_rows) if is_sparse(table.data) else table.n_columns


def _levels(column: Column, used: Mask) -> tuple[str | None, ...]:
    """A category's names in order, then None if it has a gap. Plain text must be fit to be one."""
    counts = Counter(column._replace(cells=column.cells[used]).names())
    names = sorted(name for name in counts if name is not None)
    n_cells = counts.total() - counts[None]
    if not column.is_categorical:
        if 2 * sum(counts[name] for name in names if reads_as_number(name)) > n_cells:
            column.refuse_text(
                ". Most of the column reads as numbers. If they are quantities, convert them, "
                "with NaN for a gap. A categorical dtype of strings marks them as a category"
            )
        if n_cells >= DISTINCT_LEAST and len(names) >= DISTINCT_SHARE * n_cells:
            warn_caller(
                f"X's column {column.origin.columns[0]!r} has {len(names):,} distinct values in "
                f"{n_cells:,} cells of text, so as a category it says almost nothing. If it is an "
                "id, drop it. If it holds dates or molecules, convert it.",
                DistinctTextWarning,
            )
    return (*names, None) if counts[None] else tuple(names)
