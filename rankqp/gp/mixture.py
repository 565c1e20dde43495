"""The distribution of y over some rows: its margins, and joint draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from rankqp._core.quadrature import image_moments
from rankqp.gp.component import Component
from rankqp.gp.curves import node_weights
from rankqp.gp.predictor import LatentView
from rankqp.gp.process.linalg import dot
from rankqp.gp.process.points import blocks
from rankqp.inputs.checks import Floats, Indices

MOST_STEPS, TOLERANCE = 60, 1e-11  # of the search for a quantile


class Mixture:
    def __init__(self, view: LatentView, labels: Floats | None = None) -> None:
        """`labels` are what the measured rows count as in a group's mean, and NaN elsewhere."""
        self.view, self.n_rows, self.labels = view, view.n_rows, labels
        _, _, self.weights, self.components, self.limits, error, _ = view.predictor
        self.error = error * view.noise

    @cached_property
    def margins(self) -> Floats:
        """[(location, scale), component, row], on the latent scales."""
        found = np.empty((2, len(self.weights), self.n_rows))
        for rows in blocks(self.n_rows):
            part = self.view.take(rows)
            for k in range(len(self.weights)):
                latent = part.latent(k)
                found[:, k, rows] = latent.mean, latent.scale().clip(min=1e-150)
        return found

    @cached_property
    def errors(self) -> Floats:
        """Each row's known error. Near a limit there is no room for much of one."""
        if not self.error:
            return np.zeros(self.n_rows)
        (low, high), middle = self.limits, self.components[0].inverse_link(self.margins[0, 0])
        room = np.minimum(middle - low, high - middle).clip(1e-9 * self.error, 1e9 * self.error)
        return self.error * np.tanh(room / (self.view.predictor.room * self.error))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation. Only a limit lets a known error move the mean."""
        (low, high), parts, shares = self.limits, [], []
        is_clipped = self.error and min(-low, high) < 1e300
        for weight, each, location, scale in self._parts():
            (x, y), nodes = each.inverse_link, each.student_nodes()
            weights, errors = node_weights(each.nodes), each.nodes if is_clipped else np.zeros(1)
            for shift in np.outer(errors, self.errors):
                parts += [image_moments(x, y, location, scale, nodes, weights, shift, low, high)]
            shares.append(weight * node_weights(errors))
        (means, spreads), weights = np.swapaxes(parts, 0, 1), np.concatenate(shares)[:, None]
        spreads = np.hypot(spreads, 0 if is_clipped else self.errors)
        mean = (means[0] + np.sum(weights * (means - means[0]), axis=0)).clip(low, high)
        return mean, np.hypot.reduce(np.sqrt(weights) * np.hypot(spreads, means - mean), axis=0)

    def mean(self) -> Floats:
        return self.moments[0].copy()

    def std(self) -> Floats:
        return self.moments[1].copy()

    def cdf(self, value: Floats) -> Floats:
        low, high = self.limits
        chance = self._unclipped_cdf(value.clip(-1e150, 1e150), np.arange(self.n_rows)).clip(0, 1)
        return np.where(value >= high, 1.0, chance * (value >= low))

    def quantile(self, q: Floats) -> Floats:
        """It lies among the components' own. A sum's lies between those of its terms, taken at
        half of each tail."""
        levels, level = np.unique(q, return_inverse=True)
        tails = [levels / 2, np.minimum(0.5 + levels / 2, 1 - 2**-53)] if self.error else [levels]
        ends = [
            each.inverse_link(location + scale * stdtrit(each.dof, p)[level])
            + self.errors * ndtri(p)[level]
            for _, each, location, scale in self._parts()
            for p in tails
        ]
        found = solve_each(self._unclipped_cdf, q, np.min(ends, axis=0), np.max(ends, axis=0))
        return found.clip(*self.limits)

    def draws(self, n: int, rng: np.random.Generator) -> Iterator[tuple[Any, Floats]]:
        """Block by block: the rows, and their [draw, row] values. An item's rows come together."""
        chosen = rng.choice(len(self.weights), n, p=self.weights)
        scales = [1 / np.sqrt(rng.chisquare(each.dof, n) / each.dof) for each in self.components]
        shared = rng.standard_normal((n, 1 + max(len(each.coef) for each in self.components)))
        item = np.arange(self.n_rows) if self.view.item is None else self.view.item
        order, last_item, last = np.argsort(item, kind="stable"), -1, np.zeros(n)
        for rows in (order[each] for each in blocks(self.n_rows) if self.n_rows):
            part, values = self.view.take(rows), np.empty((n, len(rows)))
            items, place = np.unique(item[rows], return_inverse=True)
            own = rng.standard_normal((n, len(items)))
            if items[0] == last_item:
                own[:, 0] = last
            last_item, last = items[-1], own[:, -1]
            for k in np.unique(chosen):
                latent, picked = part.latent(k), chosen == k
                value = dot(shared[picked, : latent.factor.shape[1]], latent.factor.T)
                value += own[picked][:, place] * np.sqrt(latent.own)
                value += rng.standard_normal(value.shape) * np.sqrt(latent.noise)
                value = latent.mean + scales[k][picked, None] * value
                values[picked] = self.components[k].inverse_link(value)
            if self.error:
                values += self.errors[rows] * rng.standard_normal(values.shape)
            yield rows, values.clip(*self.limits, out=values)

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        found = np.empty((n, self.n_rows))
        for rows, values in self.draws(n, rng):
            found[:, rows] = values
        return found

    def _parts(self) -> Iterator[tuple[float, Component, Floats, Floats]]:
        locations, scales = self.margins
        return zip(self.weights, self.components, locations, scales, strict=True)

    def _unclipped_cdf(self, value: Floats, rows: Indices) -> Floats:
        total = np.zeros(len(value))
        for (weight, each, location, scale), part in product(self._parts(), blocks(len(rows))):
            at = rows[part]
            total[part] += weight * each.cdf(value[part], location[at], scale[at], self.errors[at])
        return total


def solve_each(cdf: Callable[[Floats, Indices], Floats], q: Floats, a: Floats, b: Floats) -> Floats:
    """Where each row's cdf is q, between a and b, by the Illinois method. It overwrites those."""
    rows, (at_a, at_b) = np.flatnonzero(a < b), np.zeros((2, len(q)))
    at_a[rows], at_b[rows] = (cdf(end[rows], rows) - q[rows] for end in (a, b))
    b = np.where(at_a > 0, a, b)  # by rounding
    tolerance = TOLERANCE * np.minimum(q, 1 - q)
    for _ in range(MOST_STEPS):
        rows = rows[(at_a[rows] * at_b[rows] < 0) & (np.abs(at_b[rows]) > tolerance[rows])]
        if not len(rows):
            break
        new = b[rows] - (b[rows] - a[rows]) * (at_b[rows] / (at_b[rows] - at_a[rows]))
        at_new = cdf(new, rows) - q[rows]
        crossed = rows[at_new * at_b[rows] < 0]
        at_a[rows] /= 2
        a[crossed], at_a[crossed] = b[crossed], at_b[crossed]
        b[rows], at_b[rows] = new, at_new
    return b
