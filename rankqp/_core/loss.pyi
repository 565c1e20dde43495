from typing import Any

from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp.inputs.cells import Floats

@disjoint_base
class Loss:
    lists: Lists
    weight: float
    def __init__(self, lists: Lists, margin: float) -> None: ...
    def total_weight(self) -> float: ...
    def at(self, row_scores: Floats, with_diagonal: bool = False) -> Any: ...
