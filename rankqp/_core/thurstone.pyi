from typing_extensions import disjoint_base

from rankqp.inputs.checks import Floats, Indices

@disjoint_base
class Comparisons:
    def __init__(
        self,
        rows: Indices,
        bounds: Indices,
        weight: Floats,
        upper: Indices,
        lower: Indices,
        edge_bounds: Indices,
        n_rows: int,
        first_draw: int,
        margin: float,
    ) -> None: ...
    def moments(self) -> tuple[Floats, Floats]: ...
    def move(self, offset: Floats, scale: float) -> None: ...
    def propagate(self, reliability: Floats, n_sweeps: int, tolerance: float) -> None: ...
    def held_out_likelihoods(self, judge: Indices, n_judges: int, rho: Floats) -> Floats: ...
    def judge_likelihoods(
        self, score: Floats, below: Indices, judge: Indices, n_judges: int, rho: Floats
    ) -> Floats: ...
