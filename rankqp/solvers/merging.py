"""A ranking of few distinct rows, as weighted pairs among those rows.

Equal rows always have equal scores, so their pairs reach the hinge's kink together: a million
items with three binary features put 10¹⁰ pairs on it. Merged, they are 64 pairs at most.
"""

import math

import numpy as np

from rankqp._core.distinct import kinds_of_rows
from rankqp._core.lists import Lists
from rankqp.inputs.checks import Floats

MIN_PAIRS = 5000  # fewer are soon listed, and are merged then


def merged(Phi: Floats, lists: Lists) -> Lists:
    """Lists with the same loss: the given ones, unless merging makes them much smaller."""
    if lists.n_pairs < MIN_PAIRS:
        return lists
    most_kinds = min(max(512, math.isqrt(lists.n_entries // 2)), math.isqrt(lists.n_pairs // 8))
    if (found := kinds_of_rows(Phi, lists.rows, most_kinds)) is None:
        return lists
    kind, example = found
    weight = lists.weight_between(kind, len(example))
    pairs = np.argwhere(weight)  # a kind above itself stays, as a constant part of the loss
    entries = np.arange(pairs.size + 1, dtype=np.int64)
    return Lists(
        example[pairs.ravel()], entries[1:], entries[::2].copy(), weight[weight > 0].repeat(2)
    )
