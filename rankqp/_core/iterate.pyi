from typing_extensions import disjoint_base

from rankqp._core.design import Design
from rankqp._core.loss import Loss
from rankqp._core.ridge import Ridge
from rankqp.inputs.cells import Floats

@disjoint_base
class Iterate:
    ridge: Ridge
    def __init__(self, design: Design, ridge: Ridge, loss: Loss, tol: float) -> None: ...
    def keep_minorant(self) -> None: ...
    def recertified(self, other: Iterate, coef: Floats) -> tuple[float, float]: ...
