from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from rankqp.inputs.checks import Floats, Indices

@disjoint_base
class Lists:
    rows: ArrayLike
    below: ArrayLike
    bounds: ArrayLike
    weight: ArrayLike
    n_entries: int
    n_pairs: int
    total_weight: float
    def __init__(self, rows: Indices, below: Indices, bounds: Indices, weight: Floats) -> None: ...
    def shard(self, shard: int) -> Lists: ...
    def pairs(self) -> tuple[Indices, Indices, Floats]: ...
    def degrees(self, n_rows: int) -> Floats: ...
    def pair_matrix(self, Phi: Floats) -> Floats: ...
