"""Sorts a table's columns into numbers, categories and fingerprints, once, at fit."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from rankqp._core.scan import Tally, compress_rows
from rankqp.inputs.categories import UnknownTally, levels_of
from rankqp.inputs.cells import Floats, Indices, Mask
from rankqp.inputs.series import Kind
from rankqp.inputs.tables import ALL_ROWS, ArrayTable, Table, is_sparse, open_table

SPARSE_SHARE = 0.9  # a column is bit-like if more of its cells than this, gaps aside, are zeros


class Cells(NamedTuple):
    """Some rows of a table, by kind of column. Columns that were constant at fit are left out."""

    numbers: Floats  # NaN for a gap; times in seconds. It may share memory with the user's X
    categories: Indices  # a gap has a code of its own; −1 is a category not seen at fit
    fingerprints: Any  # a canonical float64 CSR array, with NaN stored for a gap; or None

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
    n_features: int
    kinds: dict[int, Kind]  # by position in X, of the columns that are not plain numbers
    levels: dict[int, tuple[str | None, ...]]  # of each category that varies; None is a gap
    number_columns: Indices  # positions in X
    fingerprint_columns: Indices

    @classmethod
    def of(cls, X: Any, used: Mask | None = None) -> "Columns":
        """Fix the kinds from the used rows. They depend on the values, not on what holds them."""
        if X is None:
            return cls((), 0, {}, {}, np.zeros(0, np.int64), np.zeros(0, np.int64))
        table = open_table(X)
        table.require_cells()
        used = np.ones(table.n_rows, dtype=bool) if used is None else used
        kinds: dict[int, Kind] = {}
        levels = {}
        for j in () if table.is_numeric else range(table.n_columns):
            column = table.column(j)
            if (kind := column._replace(cells=column.cells[used]).kind()) != "number":
                kinds[j] = kind
            if kind == "category" and len(found := levels_of(column, used)) > 1:
                levels[j] = found
        numbers, bits = _NumericColumns(table.n_columns, kinds).split(table, used)
        return cls(tuple(table.names), table.n_columns, kinds, levels, numbers, bits)

    def read(self, X: Any, n_rows: int = 0) -> Cells:
        """All rows at once. `n_rows` serves only when X is None."""
        table = self._opened(X, n_rows)
        is_floats = isinstance(table.data, np.ndarray) and table.data.dtype == np.float64
        if not len(self.fingerprint_columns) or is_sparse(table.data) or is_floats:
            return self._cells(table, ALL_ROWS, {})
        from scipy.sparse import vstack

        # As floats, all the bits at once could take many times the memory of X.
        numbers, categories, fingerprints = zip(*self._blocks(table, {}), strict=True)
        return Cells(np.vstack(numbers), np.vstack(categories), vstack(fingerprints, format="csr"))

    def blocks(self, X: Any, n_rows: int = 0) -> Iterator[Cells]:
        """Successive blocks of rows, at least one, in memory that does not grow with X.

        They are new rows, so it ends by warning of categories that seem not to be the fitted ones.
        """
        unknown: dict[int, UnknownTally] = {}
        yield from self._blocks(table := self._opened(X, n_rows), unknown)
        for j, tally in unknown.items():
            tally.warn(table.origin(ALL_ROWS, [j]), table.n_rows)

    def _blocks(self, table: Table, unknown: dict[int, UnknownTally]) -> Iterator[Cells]:
        per_row = max(_stored_per_row(table), len(self.number_columns))  # numbers are made dense
        return (self._cells(table, rows, unknown) for rows in table.blocks(per_row))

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
                "n_features": self.n_features,
                "kinds": list(self.kinds.items()),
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
                saved["n_features"],
                dict(saved["kinds"]),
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
            return positions == sorted(set(positions)) and all(
                type(j) is int and 0 <= j < self.n_features and self.kinds.get(j, "number") in kinds
                for j in positions
            )

        return (
            type(self.n_features) is int
            and 0 <= self.n_features <= sys.maxsize
            and len(self.names) in (0, self.n_features)
            and all(isinstance(name, str) for name in self.names)
            and lie_among(list(self.kinds), "category", "date", "duration")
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
        return _NumericColumns(self.n_features, self.kinds)

    @cached_property
    def _codes(self) -> dict[int, dict[str | None, int]]:
        return {j: {name: k for k, name in enumerate(names)} for j, names in self.levels.items()}

    def _cells(self, table: Table, rows: slice, unknown: dict[int, UnknownTally]) -> Cells:
        block = self._numeric.read(table, rows)
        numbers = _select(block, self._numeric.places(self.number_columns))
        categories = np.empty((block.shape[0], len(self.levels)), dtype=np.int64)
        for place, (j, codes) in enumerate(self._codes.items()):
            names = table.column(j, rows).names()
            categories[:, place] = found = list(map(codes.get, names, repeat(-1)))
            if -1 in found:
                unknown.setdefault(j, UnknownTally(codes)).add(names)
        return Cells(
            numbers.toarray() if is_sparse(numbers) else numbers,
            categories,
            self._fingerprints(block) if len(self.fingerprint_columns) else None,
        )

    def _fingerprints(self, block: Any) -> Any:
        from scipy.sparse import csr_array

        places = self._numeric.places(self.fingerprint_columns)
        if is_sparse(block):
            return _select(block, places)
        return csr_array(compress_rows(block, places), shape=(len(block), len(places)))


class _NumericColumns:
    """The columns that are not categories, read side by side as floats."""

    def __init__(self, n_features: int, kinds: dict[int, Kind]) -> None:
        self.n_features, self.kinds = n_features, kinds
        self.categories = np.array([j for j in kinds if kinds[j] == "category"], np.int64)

    def places(self, positions: Indices) -> Indices:
        """Where some of X's columns are in what `read` returns."""
        return positions - np.searchsorted(self.categories, positions)

    def read(self, table: Table, rows: slice) -> Any:
        if not self.kinds:
            return table.numbers(rows, allow_nan=True)
        return table.floats(self._every_kind, rows, allow_nan=True)

    def split(self, table: Table, used: Mask) -> tuple[Indices, Indices]:
        """The positions of the numbers and of the bit-like columns that vary. A gap is a value."""
        if is_sparse(table.data) and table.data.nnz < table.n_columns:
            positions = np.unique(table.data.indices).astype(np.int64)  # the others are all zeros
        else:
            positions = np.delete(np.arange(self.n_features, dtype=np.int64), self.categories)
        tally, places = Tally(len(positions)), self.places(positions)
        for rows in table.blocks(_stored_per_row(table)):
            block = _select(self.read(table, rows), places)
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
        is_bit = is_binary | (zeros > SPARSE_SHARE * (n_rows - tally.gaps))
        is_bit &= ~np.isin(positions, list(self.kinds))  # a time is never a bit
        return positions[varies & ~is_bit], positions[varies & is_bit]

    @cached_property
    def _every_kind(self) -> dict[int, Kind]:
        every = ((j, self.kinds.get(j, "number")) for j in range(self.n_features))
        return {j: kind for j, kind in every if kind != "category"}


def _select(block: Any, places: Indices) -> Any:
    """block[:, places], for increasing places. A canonical CSR array stays canonical."""
    if len(places) == block.shape[1]:
        return block
    if not is_sparse(block) or block.shape[1] <= block.nnz:
        return block[:, places]
    # SciPy's indexing allocates for every column, and here there are fewer entries.
    found = np.searchsorted(places, block.indices)
    kept = np.flatnonzero(np.append(places, -1)[found] == block.indices)
    parts = block.data[kept], found[kept], np.searchsorted(kept, block.indptr)
    return type(block)(parts, shape=(block.shape[0], len(places)))


def _stored_per_row(table: Table) -> int:
    return table.data.nnz // max(1, table.n_rows) if is_sparse(table.data) else table.n_columns
