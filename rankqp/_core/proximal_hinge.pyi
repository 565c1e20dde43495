from typing_extensions import disjoint_base

from rankqp._core.hinge import HingeLoss
from rankqp._core.lists import Lists
from rankqp._core.team import Team

@disjoint_base
class ProximalHinge(HingeLoss):
    def __init__(self, lists: Lists, margin: float, team: Team | None = None) -> None: ...
