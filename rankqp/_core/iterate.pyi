from typing_extensions import disjoint_base

from rankqp._core.design import Design
from rankqp._core.loss import Loss
from rankqp._core.ridge import Ridge
from rankqp._core.termination import Termination
from rankqp.inputs.cells import Floats

@disjoint_base
class Iterate:
    ridge: Ridge
    def __init__(
        self, design: Design, ridge: Ridge, loss: Loss, termination: Termination
    ) -> None: ...
    def keep_minorant(self) -> None: ...
    def objective_at(self, coef: Floats, alpha: float, rank_weight: float) -> float: ...
    def recertified(self, other: Iterate, coef: Floats) -> tuple[Floats, float, float]: ...
