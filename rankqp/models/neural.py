"""A network with one hidden layer of logistic units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.moments import standardised
from rankqp._core.units import forward
from rankqp.inputs.checks import Floats
from rankqp.models.base import array
from rankqp.models.scaled import ScaledModel


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NeuralModel(ScaledModel):
    """f = intercept + Σ_j coef_j · σ(z · weights_j + bias_j), in the units of y."""

    kind = "neural"

    weights: Floats = array("features", "units")
    bias: Floats = array("units")
    coef: Floats = array("units")
    intercept: Floats = array()

    @cached_property
    def _parameters(self) -> Floats:
        return np.vstack([self.weights, self.bias, self.coef])

    def predict(self, X: ArrayLike) -> Floats:
        """One score for each row of X."""
        return self._by_blocks(X, self._scores) + self.intercept

    def _scores(self, X: Floats) -> Floats:
        return forward(standardised(X, self.shift, self.factor), self._parameters)
