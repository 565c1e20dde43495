from typing_extensions import disjoint_base

from rankqp._core.loss import Loss
from rankqp.inputs.cells import Floats

@disjoint_base
class NetworkObjective:
    penalty: float
    def __init__(
        self, Z: Floats, n_units: int, loss: Loss, labels: Floats, label_weight: float
    ) -> None: ...
    def at(self, parameters: Floats) -> tuple[float, Floats]: ...
