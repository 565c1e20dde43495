from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp._core.loss import Loss
from rankqp.inputs.cells import Floats

@disjoint_base
class SquaredGaps(Loss):
    def __init__(self, lists: Lists, y: Floats) -> None: ...

@disjoint_base
class GammaGaps(Loss):
    def __init__(self, lists: Lists, y: Floats, gamma: float) -> None: ...
