"""Which labels are only bounds, as an assay's ">10" is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks
from rankqp.inputs.cells import Floats
from rankqp.inputs.tables import open_column

SIDES = {None: 0, "": 0, "=": 0, ">": 1, ">=": 1, "<": -1, "<=": -1}


def read_relation(relation: Any, y: Floats) -> NDArray[np.int8]:
    """Per row: +1 where y is a lower bound, −1 where it is an upper bound, and otherwise 0."""
    if relation is None:
        return np.zeros(len(y), dtype=np.int8)
    signs = [name and name.strip() for name in open_column(relation, "relation").names()]
    checks.same_length("relation", len(signs), "y", len(y))
    if unknown := set(signs) - SIDES.keys():
        row = min(map(signs.index, unknown))
        raise ValueError(
            f"relation has {signs[row]!r} at row {row}, but must hold '=', '<', '<=', '>' or '>='"
        )
    sides = np.fromiter(map(SIDES.__getitem__, signs), np.int8, len(signs))
    if (unlabelled := np.flatnonzero((sides != 0) & np.isnan(y))).size:
        row = unlabelled[0]
        raise ValueError(
            f"relation has {signs[row]!r} at row {row}, where y is missing: a bound needs its value"
        )
    return sides
