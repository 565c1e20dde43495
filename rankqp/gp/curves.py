"""Increasing piecewise-linear functions of one variable."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rankqp._core.quadrature import image_moments
from rankqp.inputs.checks import Floats, Indices

NODES = np.linspace(-4.5, 4.5, 37)  # normal scores, for expectations by the trapezium rule


def node_weights(nodes: Floats) -> Floats:
    density = np.exp(-(nodes**2) / 2)
    return density / density.sum()


class Curve(NamedTuple):
    """Through the knots (x, y), and on in straight lines."""

    x: Floats
    y: Floats

    def __call__(self, at: Floats) -> Floats:
        x, y = self
        first, last = (y[1] - y[0]) / (x[1] - x[0]), (y[-1] - y[-2]) / (x[-1] - x[-2])
        beyond = first * np.minimum(at - x[0], 0) + last * np.maximum(at - x[-1], 0)
        return np.interp(at, x, y) + beyond

    def inverse(self) -> Curve:
        return Curve(self.y, self.x)

    def expected(self, mean: Floats, variance: Floats, nodes: Floats = NODES) -> Floats:
        """The mean of a normal variable's image."""
        rule = nodes, node_weights(nodes), np.zeros(len(mean))
        return image_moments(*self, mean, np.sqrt(variance), *rule, -np.inf, np.inf)[0]


def evenly_spaced(increasing: Floats, count: int) -> Indices:
    """Where up to `count` of the values are, from the first to the last in about equal steps."""
    if len(increasing) <= count:
        return np.arange(len(increasing))
    wanted = np.linspace(increasing[0], increasing[-1], count)
    # Off one half, so that rounding does not decide between two symmetric places.
    places = np.interp(wanted, increasing, np.arange(len(increasing))) + 0.499
    return np.unique(places.astype(np.int64))
