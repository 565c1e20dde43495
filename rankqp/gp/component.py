"""One candidate model's predictions: normal on the latent scale, and through a link to y."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rankqp.gp.curves import Curve
from rankqp.gp.discrepancy import Discrepancy
from rankqp.gp.trend import Rows
from rankqp.inputs.checks import Floats


class Component(NamedTuple):
    discrepancy: Discrepancy
    centres: Rows
    calibration: Curve
    inverse_link: Curve
    # The mean, averaged over the settings.
    offset: float
    slopes: Floats  # of f(z) and of f(g)
    coef: Floats  # [part, centre]
    # The variance, at the mean setting.
    amplitudes: Floats
    vague: Floats  # the prior variances of the offset and of the slope
    reduction: Floats
    own_noise: float
    hidden_loading: float  # the mean square of the multiple of r in a label
    typical_variance: float  # of the mean, over the fitted rows
    extrapolation: float  # the relative error of the link's slope past the labels
    dof: float

    def mean(self, rows: Rows) -> Floats:
        trend = self.discrepancy.trend
        by_trend = self.calibration.expected(rows.trend, np.full(len(rows.gain), trend.residual))
        departure = self.discrepancy.times(rows, self.centres, self.coef)
        return self.offset + self.slopes @ [self._index(rows), by_trend] + departure

    def noise(self, rows: Rows) -> Floats:
        """The variance of a new measurement about the model's function."""
        return self.own_noise + self.hidden_loading * self.discrepancy.trend.hidden(rows)

    def moments(self, rows: Rows) -> tuple[Floats, Floats]:
        """A new measurement's mean and variance. Past the labels, the link itself is in doubt."""
        mean, variance = self.mean(rows), self.variance(rows) + self.noise(rows)
        lowest, highest = self.inverse_link.x[[1, -2]]
        beyond = np.maximum(mean - highest, lowest - mean) + np.sqrt(variance)
        return mean, variance + (self.extrapolation * np.maximum(beyond, 0)) ** 2

    def variance(self, rows: Rows) -> Floats:
        """That of the function itself."""
        cross = self.prior_covariance(rows, self.centres)
        prior = self.amplitudes @ self.discrepancy.variances(rows)
        prior += self.vague[0] + self.vague[1] * self._index(rows) ** 2
        return np.maximum(prior - np.einsum("ij,ij->i", cross @ self.reduction, cross), 0)

    def covariance(self, a: Rows) -> Callable[[Rows], Floats]:
        """That of the function between these rows and any others."""
        left = self.prior_covariance(a, self.centres) @ self.reduction
        return lambda b: (
            self.prior_covariance(a, b) - left @ self.prior_covariance(b, self.centres).T
        )

    def prior_covariance(self, a: Rows, b: Rows) -> Floats:
        line = self.vague[0] + self.vague[1] * np.outer(self._index(a), self._index(b))
        return line + np.tensordot(self.amplitudes, self.discrepancy.between(a, b), 1)

    def _index(self, rows: Rows) -> Floats:
        return self.calibration.expected(rows.latent, self.discrepancy.trend.hidden(rows))
