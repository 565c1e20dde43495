from typing_extensions import disjoint_base

from rankqp._core.algorithm import Algorithm
from rankqp._core.iterate import Iterate

@disjoint_base
class ConstraintGeneration(Algorithm):
    def __init__(self, iterate: Iterate, every_pair: bool) -> None: ...
