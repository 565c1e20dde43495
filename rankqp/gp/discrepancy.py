"""The discrepancy: how the labels depart from a source's index (Kennedy and O'Hagan, 2001)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.kernels import Kernel, Separation
from rankqp.gp.points import Points
from rankqp.gp.trend import Rows, Trend
from rankqp.inputs.checks import Floats

# The priors of the parts' variances. The last part, the trend's own uncertainty, has none.
AMPLITUDES = (
    PRIORS.prior_kernel,
    PRIORS.label_kernel,
    PRIORS.replicates,
    PRIORS.trend_kernel,
    PRIORS.curvature,
)
CURVATURE_WIDTH = 1.3  # in units of the latent score


class Discrepancy(NamedTuple):
    """A sum of processes: over the features, with four kernels; over the latent score; and the
    trend's error. Results have one part to each entry of their first axis."""

    kernels: tuple[Kernel, ...]
    trend: Trend
    trend_factor: float
    latent_range: Floats  # of the labels. Beyond it the curvature holds, and does not fade

    @classmethod
    def of(cls, sample: Points, label_kernel: Kernel, trend: Trend, labelled: Rows) -> Discrepancy:
        """Each kernel is scaled to vary by 1 over a sample of the rows."""
        separation = Separation(sample, sample)

        def factor(kernel: Kernel) -> float:
            return 1 / (1.001 * kernel.variance - kernel(separation).mean() or 1.0)

        kernels = Kernel.typical(sample), label_kernel, Kernel.replicates(sample)
        sizes = (1, 1, 1) if len(trend.centres) else (*PRIORS.alone, 1)
        scaled = (k.scaled(size * factor(k)) for k, size in zip(kernels, sizes, strict=True))
        return cls(tuple(scaled), trend, factor(trend.kernel), np.quantile(labelled.latent, [0, 1]))

    def between(self, a: Rows, b: Rows) -> list[Floats]:
        parts, inherited = self._stationary(a, b)
        return [*parts, self.trend.covariance(a, b, inherited, np.eye(len(b.gain)))]

    def times(self, a: Rows, b: Rows, coef: Floats) -> Floats:
        """Σ between(a, b) @ coef over the parts, without forming the trend's."""
        parts, inherited = self._stationary(a, b)
        own = self.trend.covariance(a, b, inherited, coef[-1:].T)[:, 0]
        return own + sum(part @ each for part, each in zip(parts, coef[:-1], strict=True))

    def variances(self, rows: Rows) -> Floats:
        fixed = [kernel.variance for kernel in self.kernels]
        fixed += [self.trend_factor * self.trend.kernel.variance, 1.0]
        return np.vstack([np.outer(fixed, np.ones(len(rows.gain))), self.trend.variance(rows)])

    def _stationary(self, a: Rows, b: Rows) -> tuple[list[Floats], Floats]:
        """All parts but the last, and the trend's kernel as it is."""
        separation = Separation(a.points, b.points)
        inherited = self.trend.kernel(separation)
        gaps = np.subtract.outer(*(rows.latent.clip(*self.latent_range) for rows in (a, b)))
        curvature = np.exp(-0.5 * (gaps / CURVATURE_WIDTH) ** 2)
        parts = [kernel(separation) for kernel in self.kernels]
        return [*parts, self.trend_factor * inherited, curvature], inherited
