from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp._core.loss import Loss

@disjoint_base
class ListwiseLoss(Loss):
    def __init__(self, lists: Lists, margin: float, uniform: bool) -> None: ...
