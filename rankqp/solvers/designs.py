"""Reads Φ, dense or sparse, and gives it to the compiled code."""

from typing import Any, TypeAlias

import numpy as np

from rankqp._core.dense_design import DenseDesign
from rankqp._core.design import Design
from rankqp._core.scan import first_out_of_range
from rankqp._core.sparse_design import SparseDesign, compressed_rows, used_columns
from rankqp.inputs.cells import LARGEST, Floats, Indices
from rankqp.inputs.tables import SparseTable, Table

Matrix: TypeAlias = Any  # a contiguous float64 array, or a float64 CSR array

MOSTLY_ZERO = 0.1  # up to this share of nonzeros, compressing a dense Φ pays for itself
SMALL = 2**16  # cells, in a matrix that is not worth compressing
PROBED_ROWS = 32


def read_design(table: Table) -> tuple[Matrix, Indices | slice]:
    """A checked matrix, and which of the table's columns it has. An empty column's weight is 0."""
    if isinstance(table, SparseTable):
        return _without_empty_columns(table)
    Phi = table.numbers()
    return Phi if Phi.size <= SMALL else _compressed_if_mostly_zero(Phi), slice(None)


def compiled(Phi: Matrix) -> Design:
    if isinstance(Phi, np.ndarray):
        return DenseDesign(Phi)
    return SparseDesign(*_indices(Phi), np.ascontiguousarray(Phi.data), Phi.shape[1])


def rows_of(Phi: Matrix, rows: Indices) -> Matrix:
    is_by_rows = isinstance(Phi, np.ndarray) and Phi.flags.c_contiguous
    return Phi.take(rows, axis=0) if is_by_rows else Phi[rows]


def _indices(Phi: Matrix) -> tuple[Indices, Any]:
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
        return Phi, slice(None)
    kept = np.flatnonzero(used)
    renumbered = (np.cumsum(used, dtype=np.int32) - 1)[Phi.indices]
    return _csr(Phi.data, renumbered, Phi.indptr, len(kept)), kept


def _compressed_if_mostly_zero(Phi: Floats) -> Matrix:
    probe = Phi[:: 1 + len(Phi) // PROBED_ROWS]
    if np.count_nonzero(probe) > MOSTLY_ZERO * probe.size:
        return Phi
    parts = compressed_rows(Phi, int(MOSTLY_ZERO * Phi.size))
    return Phi if parts is None else _csr(*parts, Phi.shape[1])


def _csr(values: Floats, columns: Any, starts: Any, n_columns: int) -> Matrix:
    from scipy.sparse import csr_array

    if starts[-1] < 2**31:  # or SciPy would widen the columns' indices to match
        starts = starts.astype(np.int32, copy=False)
    return csr_array((values, columns, starts), shape=(len(starts) - 1, n_columns))
