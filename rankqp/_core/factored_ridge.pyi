from typing_extensions import disjoint_base

from rankqp._core.design import Design
from rankqp._core.ridge import Ridge
from rankqp.inputs.cells import Floats

@disjoint_base
class FactoredRidge(Ridge):
    def __init__(self, design: Design, y: Floats, root_weight: Floats | None = None) -> None: ...
