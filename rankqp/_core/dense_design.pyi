from typing_extensions import disjoint_base

from rankqp._core.design import Design
from rankqp._core.team import Team
from rankqp.inputs.cells import Floats

@disjoint_base
class DenseDesign(Design):
    def __init__(self, Phi: Floats, team: Team | None = None) -> None: ...
