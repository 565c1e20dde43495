from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp.inputs.checks import Floats

@disjoint_base
class Solver:
    def __init__(
        self,
        Phi: Floats,
        y: Floats | Solver,
        lists: Lists,
        margin: float,
        tol: float,
        max_iter: int,
    ) -> None: ...
    def start_from(self, sampled: Solver) -> None: ...
    def multipliers(self) -> Floats | None: ...
    def solve(
        self, alphas: Floats, rank_weights: Floats, start: Floats | None = None
    ) -> Floats: ...
