from typing_extensions import disjoint_base

from rankqp._core.solver import Solver

@disjoint_base
class Logistic(Solver): ...

class GradientDescent(Logistic): ...
