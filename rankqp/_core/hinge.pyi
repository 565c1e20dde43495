from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp._core.loss import Loss
from rankqp.inputs.cells import Floats

@disjoint_base
class HingeLoss(Loss): ...

def hinge_loss(
    lists: Lists, scores: Floats, margin: float, scale: float
) -> tuple[float, Floats]: ...
