"""A version 2 model's columns."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from rankqp.inputs.columns import Cells, Columns
from rankqp.inputs.tables import open_table


class ListedColumns(Columns):
    """Its fingerprint may list columns that were constant at fit, and takes no gap."""

    @classmethod
    def from_version_2(cls, text: str) -> Columns:
        """It lists the kind of every column, where later versions give their number."""
        try:
            saved = json.loads(text)
        except ValueError:
            saved = None
        match saved:
            case {"kinds": list(kinds)} if "n_features" not in saved:
                others = [(j, kind) for j, kind in enumerate(kinds) if kind != "number"]
                saved |= {"n_features": len(kinds), "kinds": others}
                return cls.from_json(json.dumps(saved))
        raise ValueError("the description of the columns is not valid")

    def blocks(self, X: Any, n_rows: int = 0) -> Iterator[Cells]:
        start = 0
        for cells in super().blocks(X, n_rows):
            bits = cells.fingerprints
            if bits is not None and len(gaps := np.flatnonzero(np.isnan(bits.data))):
                row = np.searchsorted(bits.indptr, gaps[0], side="right") - 1
                column = self.fingerprint_columns[bits.indices[gaps[0]]]
                where = open_table(X).origin(slice(start, None)).position(row, column)
                raise ValueError(f"X has NaN at {where}, which is part of a fingerprint")
            start += cells.n_rows
            yield cells
