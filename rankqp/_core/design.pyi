from typing_extensions import disjoint_base

from rankqp.inputs.cells import Floats

@disjoint_base
class Design:
    n_rows: int
    k: int
    n_stored: int
    def scores(self, coef: Floats) -> Floats: ...
