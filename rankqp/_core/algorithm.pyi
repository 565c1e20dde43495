from typing import Any

from typing_extensions import disjoint_base

from rankqp._core.iterate import Iterate
from rankqp.inputs.cells import Floats

@disjoint_base
class Algorithm:
    iterate: Iterate
    def __init__(self, iterate: Iterate) -> None: ...
    def learn_from(self, sampled: Algorithm) -> None: ...
    def multipliers(self) -> Floats | None: ...
    def tell(self, report: Any) -> None: ...
    def solve(
        self, alpha: float, rank_weight: float, start: Floats | None = None, report: Any = None
    ) -> tuple[Floats, float, float]: ...
    def solve_grid(
        self, alphas: Floats, rank_weights: Floats, start: Floats | None = None
    ) -> tuple[Floats, Floats, Any]: ...
