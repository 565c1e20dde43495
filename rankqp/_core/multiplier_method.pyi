from typing_extensions import disjoint_base

from rankqp._core.algorithm import Algorithm

@disjoint_base
class MultiplierMethod(Algorithm): ...
