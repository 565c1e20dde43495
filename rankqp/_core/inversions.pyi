from typing_extensions import disjoint_base

from rankqp.inputs.cells import Floats, Indices

@disjoint_base
class PairCounts:
    inverted: int
    tied_targets: int
    tied_scores: int
    tied_both: int
    def __init__(self, y: Floats, f: Floats, bounds: Indices) -> None: ...
    @property
    def misordered(self) -> float: ...
