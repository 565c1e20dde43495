"""Increasing piecewise-linear functions of one variable."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats, Indices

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

    def with_secant_ends(self, reach: float) -> Curve:
        """Continued by its slope over the last `reach` of x, which is steadier than one piece's."""
        x, y = self
        ends = x[[0, -1]]
        outer = 2 * y[[0, -1]] - self(ends + np.array([reach, -reach]))
        return Curve(np.r_[ends[0] - reach, x, ends[1] + reach], np.r_[outer[0], y, outer[1]])


def evenly_spaced(increasing: Floats, count: int) -> Indices:
    """Where up to `count` of the values are, from the first to the last in about equal steps."""
    if len(increasing) <= count:
        return np.arange(len(increasing))
    wanted = np.linspace(increasing[0], increasing[-1], count)
    # Off one half, so that rounding does not decide between two symmetric places.
    places = np.interp(wanted, increasing, np.arange(len(increasing))) + 0.499
    return np.unique(places.astype(np.int64))
