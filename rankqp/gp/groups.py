"""The distribution of some groups' means, from joint draws of their rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from rankqp.gp.mixture import Mixture
from rankqp.inputs.checks import Floats, Indices

N_DRAWS = (200, 2000)  # behind the summaries: fewer for very many groups,
MOST_VALUES = 10**7  # so as to hold no more than this many


class GroupMeans:
    """It answers the same questions as a `Mixture`."""

    labels = None

    def __init__(self, rows: Mixture | GroupMeans, group: Indices) -> None:
        """A row with a value in `rows.labels` counts as that value."""
        self.rows, sizes = rows, np.bincount(group)
        labels = np.full(len(group), np.nan) if rows.labels is None else rows.labels
        self.n_rows, shares = len(sizes), np.isnan(labels) / sizes[group]
        self.known = np.bincount(group, np.nan_to_num(labels) / sizes[group], self.n_rows)
        self.average = csc_array((shares, (group, np.arange(len(group)))), (len(sizes), len(group)))
        self.limits: Floats = rows.limits

    @cached_property
    def fixed_draws(self) -> Floats:
        """Sorted within each group, and shifted to the exact mean."""
        n = int(np.clip(MOST_VALUES // max(self.n_rows, 1), *N_DRAWS))
        draws = np.sort(self.sample(n, np.random.default_rng(0)), axis=0)
        return (draws + (self.mean() - draws.mean(axis=0))).clip(*self.limits)

    def mean(self) -> Floats:
        return (self.known + self.average @ self.rows.mean()).clip(*self.limits)

    def std(self) -> Floats:
        departures = self.fixed_draws - self.fixed_draws[len(self.fixed_draws) // 2]
        return departures.std(axis=0)

    def cdf(self, value: Floats) -> Floats:
        return np.mean(self.fixed_draws <= value, axis=0)

    def quantile(self, q: Floats) -> Floats:
        place = np.ceil(q * len(self.fixed_draws)).astype(np.int64) - 1
        return self.fixed_draws[place, np.arange(self.n_rows)]

    def draws(self, n: int, rng: np.random.Generator) -> Iterator[tuple[Any, Floats]]:
        yield np.arange(self.n_rows), self.sample(n, rng)

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        total = np.tile(self.known[:, None], n)
        for rows, values in self.rows.draws(n, rng):
            part = self.average[:, rows]
            touched = np.unique(part.indices)
            total[touched] += part[touched] @ values.T
        return total.T.clip(*self.limits)
