from typing_extensions import disjoint_base

from rankqp._core.team import Team
from rankqp.inputs.checks import Floats

@disjoint_base
class Gaussians:
    def __init__(
        self,
        centres: Floats,
        widths: Floats | float,
        shift: Floats | float = 0.0,
        factor: Floats | float = 1.0,
    ) -> None: ...
    def design(self, X: Floats, team: Team | None = None) -> Floats: ...
    def predict(
        self, X: Floats, coef: Floats, intercept: Floats | float = 0.0, team: Team | None = None
    ) -> Floats: ...
