from typing import Any

from typing_extensions import disjoint_base

from rankqp._core.design import Design
from rankqp._core.team import Team
from rankqp.inputs.cells import Floats, Indices, Mask

@disjoint_base
class SparseDesign(Design):
    def __init__(
        self, starts: Indices, columns: Any, values: Floats, k: int, team: Team | None = None
    ) -> None: ...

def compressed_rows(Phi: Floats, most: int) -> tuple[Floats, Any, Indices] | None: ...
def used_columns(starts: Indices, columns: Any, k: int) -> Mask | None: ...
