"""Reads Φ, dense or sparse, and says what the routes need to know of each kind."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rankqp._core.dense_design import DenseDesign
from rankqp._core.design import Design
from rankqp._core.rotation import Rotation
from rankqp._core.scan import first_out_of_range
from rankqp._core.sparse_design import SparseDesign, compressed_rows, used_columns
from rankqp._core.team import Team
from rankqp.inputs.cells import LARGEST, Floats, Indices
from rankqp.inputs.tables import SparseTable, Table
from rankqp.solvers.row_span import GramBasis

MOSTLY_ZERO = 0.1  # up to this share of nonzeros, compressing a dense Φ pays for itself
SMALL = 2**16  # cells, in a matrix that is not worth compressing
PROBED_ROWS = 32


class DenseMatrix(NamedTuple):
    """A contiguous array of float64 or float32. Times are in operations of a matrix product."""

    data: Any

    @property
    def product_time(self) -> float:
        """Of Φw and Φᵀv."""
        return 20 * self.data.size

    @property
    def rotation_time(self) -> float:
        return 2 * self.data.size * len(self.data)

    @property
    def fewest_hinge_steps(self) -> int:
        """Without a factor. Dense columns are seldom well enough conditioned for fewer."""
        return 300

    def compiled(self, team: Team | None) -> Design:
        return DenseDesign(self.data, team)

    def rows(self, rows: Indices) -> "DenseMatrix":
        is_by_rows = self.data.flags.c_contiguous
        return DenseMatrix(self.data.take(rows, axis=0) if is_by_rows else self.data[rows])

    def row_span(self) -> Rotation:
        return Rotation(self.data)


class SparseMatrix(NamedTuple):
    """A CSR array of float64."""

    data: Any

    @property
    def product_time(self) -> float:
        return 40 * self.data.size

    @property
    def rotation_time(self) -> float:
        return 0

    @property
    def fewest_hinge_steps(self) -> int:
        return 0

    def compiled(self, team: Team | None) -> Design:
        values = np.ascontiguousarray(self.data.data)
        return SparseDesign(*_indices(self.data), values, self.data.shape[1], team)

    def rows(self, rows: Indices) -> "SparseMatrix":
        return SparseMatrix(self.data[rows])

    def row_span(self) -> GramBasis:
        return GramBasis(self.data)


Matrix: TypeAlias = DenseMatrix | SparseMatrix


def read_design(table: Table) -> tuple[Matrix, Indices | slice]:
    """A checked matrix, and which of the table's columns it has. An empty column's weight is 0."""
    if isinstance(table, SparseTable):
        return _without_empty_columns(table)
    Phi = table.singles_or_doubles()
    return DenseMatrix(Phi) if Phi.size <= SMALL else _compressed_if_mostly_zero(Phi), slice(None)


def _indices(Phi: Any) -> tuple[Indices, Any]:
    return np.ascontiguousarray(Phi.indptr, np.int64), np.ascontiguousarray(Phi.indices, np.int32)


def _without_empty_columns(table: SparseTable) -> tuple[Matrix, Indices | slice]:
    Phi = table.data
    if (used := used_columns(*_indices(Phi), table.n_columns)) is None:
        raise ValueError("Phi is a damaged sparse matrix: its indices are out of range")
    is_clean = Phi.dtype == np.float64 and Phi.data.flags.c_contiguous
    if not is_clean or first_out_of_range(Phi.data, LARGEST, False) >= 0:
        Phi = table.numbers()  # converts a copy, or names the bad cell
    used[0] = True  # so that a matrix of zeros keeps a column
    if used.all():
        return SparseMatrix(Phi), slice(None)
    kept = np.flatnonzero(used)
    renumbered = (np.cumsum(used, dtype=np.int32) - 1)[Phi.indices]
    return _csr(Phi.data, renumbered, Phi.indptr, len(kept)), kept


def _compressed_if_mostly_zero(Phi: Floats) -> Matrix:
    probe = Phi[:: 1 + len(Phi) // PROBED_ROWS]
    if np.count_nonzero(probe) > MOSTLY_ZERO * probe.size:
        return DenseMatrix(Phi)
    parts = compressed_rows(Phi, int(MOSTLY_ZERO * Phi.size))
    return DenseMatrix(Phi) if parts is None else _csr(*parts, Phi.shape[1])


def _csr(values: Floats, columns: Any, starts: Any, n_columns: int) -> Matrix:
    from scipy.sparse import csr_array

    if starts[-1] < 2**31:  # or SciPy would widen the columns' indices to match
        starts = starts.astype(np.int32, copy=False)
    return SparseMatrix(csr_array((values, columns, starts), shape=(len(starts) - 1, n_columns)))
