from typing_extensions import disjoint_base

from rankqp._core.loss import Loss

@disjoint_base
class HingeLoss(Loss): ...
