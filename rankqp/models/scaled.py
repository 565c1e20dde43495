"""Models whose features are all numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankqp._core.scan import is_small_and_clean
from rankqp.inputs.cells import LARGEST, Floats
from rankqp.inputs.tables import open_table
from rankqp.models.base import Model, array


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ScaledModel(Model):
    """It sees a row x as z = (x − shift) · factor."""

    shift: Floats = array("features")
    factor: Floats = array("features")

    @property
    def n_features_in_(self) -> int:
        return len(self.shift)

    def _by_blocks(self, X: Any, function: Callable[[Floats], Floats]) -> Floats:
        """Apply a function to X's rows, of which only a block is converted to floats at a time."""
        if is_small_and_clean(X, 2, LARGEST, False) and X.shape[1] == len(self.shift):
            return function(X)
        table = open_table(X)
        table.require_columns(self.feature_names.tolist(), self.n_features_in_)
        results = [function(table.dense(rows)) for rows in table.blocks()]
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-1)
