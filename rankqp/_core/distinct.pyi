from numpy.typing import ArrayLike

from rankqp.inputs.checks import Floats, Indices

def kinds_of_rows(Phi: Floats, rows: ArrayLike, most: int) -> tuple[Indices, Indices] | None: ...
