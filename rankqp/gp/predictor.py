"""A fitted model: components averaged by their posterior probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rankqp.gp.component import Component
from rankqp.gp.curves import WEIGHTS
from rankqp.gp.points import InputScaling, Points
from rankqp.gp.pooling import Pool
from rankqp.gp.scores import Scale, Scores
from rankqp.gp.trend import Rows
from rankqp.inputs.checks import Floats
from rankqp.inputs.columns import Cells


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

    def query(self, cells: Cells, given: Mapping[str, Floats]) -> Query:
        """For new rows, with their own scores from some of the sources."""
        read = {name: self.scales[name].read(values) for name, values in given.items()}
        scores = [member.pool(read, cells.n_rows) for member in self.members]
        return Query(self, self.scaling.points(cells), scores, are_new=True)


class Query(NamedTuple):
    """Some rows to predict, with each member's scores for them."""

    predictor: Predictor
    points: Points
    scores: list[Scores]
    are_new: bool

    def take(self, rows: np.ndarray) -> Query:
        return self._replace(points=self.points[rows], scores=[s.take(rows) for s in self.scores])

    def mean(self) -> Floats:
        """The expected y. A row's own variance, which is slow, would hardly change it."""
        total = np.full(len(self.points), self.predictor.level)
        for block, weight, component, rows in self._parts():
            variance = component.typical_variance + component.noise(rows)
            total[block] += weight * component.inverse_link.expected(component.mean(rows), variance)
        return total

    def mean_and_std(self) -> tuple[Floats, Floats]:
        """The second is that of a new measurement."""
        mean, std = self.mean(), np.zeros(len(self.points))
        for block, weight, component, rows in self._parts():
            inflation = component.dof / max(component.dof - 2, 0.5)  # the variance of Student's t
            latent, variance = component.moments(rows)
            errors = (
                component.inverse_link.at_nodes(latent, inflation * variance) - mean[block, None]
            )
            std[block] = np.hypot.reduce(
                np.c_[std[block], errors * np.sqrt(weight * WEIGHTS)], axis=1
            )
        return mean, std

    def interval(self, coverage: float) -> tuple[Floats, Floats]:
        """The members' quantiles of Student's t, averaged (Vincent, 1912)."""
        ends = np.full((2, len(self.points)), self.predictor.level)
        for block, weight, component, rows in self._parts():
            quantile = stdtrit(component.dof, (1 - coverage) / 2) * np.array([[1], [-1]])
            latent, variance = component.moments(rows)
            ends[:, block] += weight * component.inverse_link(latent + quantile * np.sqrt(variance))
        return ends[0], ends[1]

    def latent(self, member: int) -> tuple[Floats, Floats]:
        """A new measurement's mean and standard deviation, on one member's latent scale."""
        mean, variance = self.predictor.members[member].component.moments(self.rows(member))
        return mean, np.sqrt(variance)

    def rows(self, member: int, block: slice = slice(None)) -> Rows:
        trend = self.predictor.members[member].component.discrepancy.trend
        return trend.rows(self.points[block], self.scores[member].take(block), are_new=self.are_new)

    def _parts(self) -> Iterator[tuple[slice, float, Component, Rows]]:
        for block in self.points.blocks():
            for k, (weight, _, component) in enumerate(self.predictor.members):
                yield block, weight, component, self.rows(k, block)
