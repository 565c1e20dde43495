from typing_extensions import disjoint_base

from rankqp.inputs.cells import Floats

@disjoint_base
class Rotation:
    reduced: Floats
    def __init__(self, Phi: Floats) -> None: ...
    def lifted(self, reduced_coef: Floats) -> Floats: ...
    def lowered(self, coef: Floats) -> Floats: ...
