"""A Gaussian radial basis function network."""

from dataclasses import dataclass
from functools import cached_property

from numpy.typing import ArrayLike

from rankqp._core.gaussian import Gaussians
from rankqp._core.team import Team
from rankqp.inputs.checks import Floats
from rankqp.models.base import array
from rankqp.models.scaled import ScaledModel


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RBFModel(ScaledModel):
    """f = intercept + Σ_c coef_c · exp(−‖z − center_c‖² / width_c²), in the units of y."""

    kind = "rbf"

    centers: Floats = array("centers", "features")
    widths: Floats = array("centers")
    coef: Floats = array("centers")
    intercept: Floats = array()

    @cached_property
    def _gaussians(self) -> Gaussians:
        return Gaussians(self.centers, self.widths, self.shift, self.factor)

    def predict(self, X: ArrayLike) -> Floats:
        """One prediction for each row of X, without holding a rows × centres matrix."""
        return self._predict(X, None)

    def _predict(self, X: ArrayLike, team: Team | None) -> Floats:
        return self._by_blocks(
            X, lambda rows: self._gaussians.predict(rows, self.coef, self.intercept, team)
        )


def predict_on(team: Team | None, model: RBFModel, X: ArrayLike) -> Floats:
    return model._predict(X, team)
