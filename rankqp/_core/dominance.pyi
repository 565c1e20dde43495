from typing_extensions import disjoint_base

from rankqp.inputs.checks import Floats, Indices

@disjoint_base
class Dominance:
    order: Indices
    count: Floats
    excess: float
    def __init__(self, x: Floats, z: Floats, bounds: Indices, tie: float) -> None: ...
