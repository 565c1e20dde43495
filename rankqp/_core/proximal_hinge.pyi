from typing_extensions import disjoint_base

from rankqp._core.hinge import HingeLoss

@disjoint_base
class ProximalHinge(HingeLoss): ...
