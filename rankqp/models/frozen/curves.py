"""Version 2's increasing piecewise-linear functions."""

from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(11)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


class Curve(NamedTuple):
    """Through the knots (x, y), and on in straight lines."""

    x: Floats
    y: Floats

    def __call__(self, at: Floats) -> Floats:
        x, y = self
        first, last = (y[1] - y[0]) / (x[1] - x[0]), (y[-1] - y[-2]) / (x[-1] - x[-2])
        beyond = first * np.minimum(at - x[0], 0) + last * np.maximum(at - x[-1], 0)
        return np.interp(at, x, y) + beyond

    def at_nodes(self, mean: Floats, variance: Floats) -> Floats:
        """[row, node]: a normal variable's image, for Gauss–Hermite quadrature with WEIGHTS."""
        return self(mean[:, None] + np.sqrt(variance)[:, None] * NODES)

    def expected(self, mean: Floats, variance: Floats) -> Floats:
        return self.at_nodes(mean, variance) @ WEIGHTS
