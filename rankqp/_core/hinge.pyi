from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp._core.loss import Loss
from rankqp._core.team import Team

@disjoint_base
class HingeLoss(Loss):
    def __init__(self, lists: Lists, margin: float, team: Team | None = None) -> None: ...
