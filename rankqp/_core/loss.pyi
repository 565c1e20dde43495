from typing import Any

from typing_extensions import disjoint_base

from rankqp._core.lists import Lists
from rankqp.inputs.cells import Floats

@disjoint_base
class Loss:
    lists: Lists
    def __init__(self, lists: Lists, margin: float) -> None: ...
    def at(self, row_scores: Floats, with_diagonal: bool = False) -> Any: ...
