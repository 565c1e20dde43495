"""A fitted model, which is a mixture of components, and its latent view of some rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import vstack

from rankqp.gp.component import Component, Latent, Remainders
from rankqp.gp.process.points import Points
from rankqp.gp.process.scaling import Scaling
from rankqp.gp.sources.scores import Scale, Scores
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells


class Predictor(NamedTuple):
    scaling: Scaling
    scales: dict[int, Scale]  # of the sources whose scores a new row can bring, by their numbers
    weights: Floats
    components: tuple[Component, ...]
    limits: Floats  # (low, high); equal if the labels were
    error: float  # the root mean square of the known errors, which is added after the link
    room: float = 3.0  # within so many of those errors of a limit, the error shrinks

    def view(self, cells: Cells, given: Mapping[int, Floats], noise: bool) -> LatentView:
        """Of new rows, with their own scores from some of the sources."""
        n_sources = len(self.components[0].pool.weights)
        read = [self.scales[k].read(given[k]) if k in given else None for k in range(n_sources)]
        scores = [component.pool(read, cells.n_rows) for component in self.components]
        points, outside = self.scaling.levelled(self.scaling.points(cells))
        return LatentView(self, points, outside, scores, None, None, noise)


class LatentView(NamedTuple):
    """Some rows, as each component sees them."""

    predictor: Predictor
    points: Points
    outside: Floats  # from 0 to 1: how far past the fitted rows each lies
    scores: list[Scores]
    item: Indices | None  # None for new rows, each of which is an item of its own
    remainders: list[Remainders] | None
    noise: bool  # whether it is of new measurements, or of the true values

    @property
    def n_rows(self) -> int:
        return self.points.n_rows

    def take(self, rows: Any) -> LatentView:
        item = None if self.item is None else self.item[rows]
        scores = [each.take(rows) for each in self.scores]
        points, outside = self.points.take(rows), self.outside[rows]
        return self._replace(points=points, outside=outside, scores=scores, item=item)

    @classmethod
    def joined(cls, parts: list[LatentView]) -> LatentView:
        """Successive blocks of new rows as one."""
        numbers, *sparse = zip(*(part.points for part in parts), strict=True)
        points = Points(np.vstack(numbers), *(vstack(each, format="csr") for each in sparse))
        by_component = zip(*(part.scores for part in parts), strict=True)
        scores = [Scores(*map(np.concatenate, zip(*own, strict=True))) for own in by_component]
        outside = np.concatenate([part.outside for part in parts])
        return parts[0]._replace(points=points, outside=outside, scores=scores)

    def latent(self, k: int) -> Latent:
        """For component k. It holds rows × centres, so take a block of a long table first."""
        component = self.predictor.components[k]
        found = component.latent(self.points, self.scores[k], are_new=self.item is None)
        found.own[:] += (component.remoteness * self.outside) ** 2
        if self.item is not None and self.remainders is not None:
            items, mean, factor, variance, left, bias = self.remainders[k]
            at = np.searchsorted(items, self.item).clip(max=len(items) - 1)
            rows = np.flatnonzero(items[at] == self.item)
            found.mean[rows] += mean[at[rows]] + self.noise * bias[at[rows]]
            found.factor[rows, :-1] += factor[at[rows]]
            found.factor[rows, -1] *= left[at[rows]]  # its own label is no extrapolation
            found.own[rows] = variance[at[rows]]
        return found if self.noise else found._replace(noise=0 * found.noise)
