"""The labelled rows, as one basis sees them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior import copies
from rankqp.prior.kernels import Basis, Space
from rankqp.prior.numerics import gram_root
from rankqp.prior.scores import Scores
from rankqp.prior.warp import POWERS, Warps

BLOCK = 4096  # rows whose Gaussians are held at once


class Design(NamedTuple):
    """Centred columns. Many labels are replaced by a few rows with the same inner products."""

    n_labels: int
    feature_mean: Floats  # what centring took from φ
    features: Floats  # φ
    residual: Floats  # r
    targets: Floats  # t, with one column for each warp


class Labels(NamedTuple):
    """One label for each item: the mean of its copies, if it has any."""

    rows: Indices  # per item: one of its rows
    warps: Warps
    measured: Indices  # every labelled row
    item: Indices  # per labelled row
    scatter: Floats  # per warp: the variance that a single measurement has beyond its item's label

    @classmethod
    def of(cls, space: Space, measured: Indices, values: Floats) -> Labels:
        each = cls(measured, Warps.of(values), measured, np.arange(len(values)), 0 * POWERS)
        if (found := copies.items_of(space, measured)) is None:
            return each
        example, item = found
        counts, standard = np.bincount(item), each.warps.standard(values)
        means = np.bincount(item, standard) / counts
        if not copies.agree(standard, standard - means[item], len(counts)):
            return each
        warps = Warps.of(np.bincount(item, values) / counts)
        departures = warps.warped(values) - (warps.targets + warps.offsets)[item]
        within = np.sum(departures**2, axis=0) / (len(item) - len(counts))
        return cls(measured[example], warps, measured, item, within * np.mean(1 - 1 / counts))

    def as_scores(self) -> Scores:
        n, unwarped = len(self.rows), self.warps.targets[:, POWERS.searchsorted(1)]
        return Scores(self.rows, unwarped, np.zeros(n, dtype=np.int64), np.ones(n)).standardised()

    def design(self, space: Space, basis: Basis, residual: Floats) -> Design:
        columns, n = np.column_stack([residual, self.warps.targets]), len(self.rows)

        def block(start: int) -> Floats:
            rows = slice(start, start + BLOCK)
            return np.hstack([basis.raw(space.X[self.rows[rows]]), columns[rows]])

        table = block(0)
        mean = table.mean(axis=0)
        table -= mean
        if n > table.shape[1]:
            # Centring on the first block's mean leaves a drift too small to cancel digits.
            gram, drift = table.T @ table, np.zeros_like(mean)
            for start in range(BLOCK, n, BLOCK):
                table = block(start) - mean
                gram += table.T @ table
                drift += table.sum(axis=0) / n
            table, mean = gram_root(gram - n * np.outer(drift, drift)), mean + drift
        k, whitening = len(basis.centers), basis.whitening
        features = table[:, :k] @ whitening
        return Design(n, mean[:k] @ whitening, features, table[:, k], table[:, k + 1 :])
