from typing_extensions import disjoint_base

from rankqp._core.network_objective import NetworkObjective
from rankqp.inputs.cells import Floats

@disjoint_base
class NetworkDescent:
    parameters: Floats
    value: float
    n_iter: int
    def __init__(self, objective: NetworkObjective, start: Floats) -> None: ...
    def run(self, tol: float, max_iter: int) -> bool: ...
