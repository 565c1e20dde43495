"""Reads the published data sets from a folder that the user names."""

from pathlib import Path

import numpy as np

from rankqp.inputs.checks import Floats

N_FEATURES = {"pollution": 15, "boston": 13, "california": 8}


def read(folder: Path, name: str) -> tuple[Floats, Floats]:
    """(X, y) from NAME.csv, which has a header row and the target last."""
    path, n_columns = folder / f"{name}.csv", N_FEATURES[name] + 1
    try:
        table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2, quotechar='"')
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error} See docs/papers.md.") from None
    if table.shape[1] != n_columns or not np.isfinite(table).all():
        raise SystemExit(f"{path} must have {n_columns} complete columns. See docs/papers.md.")
    return table[:, :-1], table[:, -1]
