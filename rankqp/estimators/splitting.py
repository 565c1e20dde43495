"""Cross-validation when most rows have no label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from rankqp.inputs import checks
from rankqp.inputs.checks import Indices


class LabelledKFold(BaseCrossValidator):
    """Tests on a share of the labelled rows, and trains on all the other rows.

    The labelled rows are dealt to the folds in order of their labels, so each fold spans the range
    and, unless labels tie, the order of the rows does not matter. A test row also leaves the
    ranking, so the score is that of predicting a new row.
    """

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = checks.count(n_splits, "n_splits", least=2)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Indices, Indices]]:
        """(training rows, test rows) for each fold. X may be None."""
        if y is None:
            raise ValueError("LabelledKFold needs y, to see which rows are labelled")
        yield from super().split(y if X is None else X, y, groups)

    def _iter_test_indices(self, X: Any, y: Any, groups: Any = None) -> Iterator[Indices]:
        y = checks.reals(y, "y", allow_nan=True)
        labelled = np.argsort(y, kind="stable")[: np.count_nonzero(~np.isnan(y))]
        if len(labelled) < self.n_splits:
            raise ValueError(
                f"{self.n_splits} folds need at least {self.n_splits} labelled rows, but y has "
                f"{len(labelled)} samples with a label"
            )
        return (labelled[fold :: self.n_splits] for fold in range(self.n_splits))
