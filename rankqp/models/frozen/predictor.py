"""Version 2's components, averaged by their posterior probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rankqp.inputs.checks import Floats
from rankqp.inputs.columns import Cells
from rankqp.models.frozen.component import Component, Rows
from rankqp.models.frozen.curves import WEIGHTS
from rankqp.models.frozen.kernels import InputScaling
from rankqp.models.frozen.scores import Pool, Scale

BLOCK = 512  # rows whose kernel values stay in the cache


class Member(NamedTuple):
    weight: float
    pool: Pool
    component: Component


class Predictor(NamedTuple):
    scaling: InputScaling
    sources: tuple[str, ...]
    scales: dict[str, Scale]  # of the sources whose scores a new row can bring
    members: tuple[Member, ...]
    level: float  # added to every prediction: if the labels are all equal, it is all there is

    def queries(self, cells: Cells, given: Mapping[str, Floats]) -> Iterator[Query]:
        """Successive blocks of new rows, at least one, with their scores from some sources."""
        for start in range(0, max(cells.n_rows, 1), BLOCK):
            block = slice(start, start + BLOCK)
            points = self.scaling.points(cells.take(block))
            read = {name: self.scales[name].read(values[block]) for name, values in given.items()}
            parts = [
                (weight, part, part.discrepancy.trend.rows(points, pool(read, len(points))))
                for weight, pool, part in self.members
            ]
            yield Query(len(points), self.level, parts)


class Query(NamedTuple):
    """Some rows to predict, as each member sees them."""

    n_rows: int
    level: float
    parts: list[tuple[float, Component, Rows]]

    def mean(self) -> Floats:
        """The expected y. A row's own variance, which is slow, would hardly change it."""
        total = np.full(self.n_rows, self.level)
        for weight, component, rows in self.parts:
            variance = component.typical_variance + component.noise(rows)
            total += weight * component.inverse_link.expected(component.mean(rows), variance)
        return total

    def mean_and_std(self) -> tuple[Floats, Floats]:
        """The second is that of a new measurement."""
        mean, std = self.mean(), np.zeros(self.n_rows)
        for weight, component, rows in self.parts:
            inflation = component.dof / max(component.dof - 2, 0.5)  # the variance of Student's t
            latent, variance = component.moments(rows)
            errors = component.inverse_link.at_nodes(latent, inflation * variance) - mean[:, None]
            std = np.hypot.reduce(np.c_[std, errors * np.sqrt(weight * WEIGHTS)], axis=1)
        return mean, std

    def interval(self, coverage: float) -> tuple[Floats, Floats]:
        """The members' quantiles of Student's t, averaged (Vincent, 1912)."""
        ends = np.full((2, self.n_rows), self.level)
        for weight, component, rows in self.parts:
            quantile = stdtrit(component.dof, (1 - coverage) / 2) * np.array([[1], [-1]])
            latent, variance = component.moments(rows)
            ends += weight * component.inverse_link(latent + quantile * np.sqrt(variance))
        return ends[0], ends[1]
