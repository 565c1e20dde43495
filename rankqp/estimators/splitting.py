"""Cross-validation when most rows have no label."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from rankqp.caller import warn_caller
from rankqp.exceptions import FewGroupsWarning, RowOrderWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Floats, Indices


class LabelledKFold(BaseCrossValidator):
    """Tests on a share of the labelled rows, and trains on all the other rows.

    The labelled rows are dealt to the folds in order of their labels, so each fold spans the range
    and, unless labels tie, the order of the rows does not matter. A test row also leaves the
    ranking, so the score is that of predicting a new row.

    With `groups`, whole groups are dealt in order of their mean label, and a test group's
    unlabelled rows are not trained on either. A row whose group is missing stands alone.
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = checks.count(n_splits, "n_splits", least=2)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Indices, Indices]]:
        """(training rows, test rows) for each fold. X may be None."""
        if y is None:
            raise ValueError("LabelledKFold needs y, to see which rows are labelled")
        check_consistent_length(X, y, groups)
        if any(frames.is_reordered(*map(frames.row_names, (groups, rows))) for rows in (X, y)):
            warn_caller(
                "groups has the table's index in another order. Rows are matched by position: put "
                "them in one order, or pass a plain array if their positions do match.",
                RowOrderWarning,
            )
        y = checks.reals(y, "y", allow_nan=True)
        labelled = ~np.isnan(y)
        if labelled.sum() < self.n_splits:
            raise ValueError(
                f"{self.n_splits} folds need at least {self.n_splits} labelled rows, but y has "
                f"{labelled.sum()} samples with a label"
            )
        group = np.arange(len(y)) if groups is None else checks.groups_or_singles(groups, len(y))
        if (n_groups := len(np.unique(group[labelled]))) < self.n_splits:
            warn_caller(
                f"only {n_groups} of the groups have a label, too few for {self.n_splits} folds, "
                "so the folds ignore the groups. Use fewer folds to keep each group on one side.",
                FewGroupsWarning,
            )
            group = np.arange(len(y))
        fold_of_row = self._dealt(group[labelled], y[labelled], group.max() + 1)[group]
        for fold in range(self.n_splits):
            yield (
                np.flatnonzero(fold_of_row != fold),
                np.flatnonzero((fold_of_row == fold) & labelled),
            )

    def _dealt(self, group: Indices, labels: Floats, n_groups: int) -> Indices:
        """Each group's fold, or −1 if it has no label."""
        present, number = np.unique(group, return_inverse=True)
        order = np.argsort(np.bincount(number, labels) / np.bincount(number), kind="stable")
        folds = np.full(n_groups, -1, dtype=np.int64)
        folds[present[order]] = np.arange(len(present)) % self.n_splits
        return folds
