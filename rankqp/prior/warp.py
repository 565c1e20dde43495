"""Mild Yeo–Johnson warps, which let skewed labels match a ranking's symmetric scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rankqp.inputs.checks import Floats
from rankqp.scaling import mean_and_spread

POWERS = np.linspace(0.25, 1.75, 13)  # 1 is no warp; 0 and 2 are logarithms, whose inverses explode
POWER_SPREAD = 0.28  # of the prior: a few labels often look skewed by chance
KNOTS = np.sinh(np.linspace(-2.5, 2.5, 201))  # out to six deviations, and densest in the middle
FAR = 1e5  # steps: far enough for any interval, and near enough to interpolate without rounding


@dataclass(frozen=True, eq=False)
class Warps:
    """The labels under each power."""

    mean: float
    spread: float
    targets: Floats  # labels × powers, centred
    offsets: Floats  # what centring took away
    log_weight: Floats  # per power: the log prior plus the log Jacobian

    @classmethod
    def of(cls, labels: Floats) -> "Warps":
        mean, spread = map(float, mean_and_spread(labels))
        standard = (labels - mean) / spread
        warped = yeo_johnson(standard[:, None], POWERS)
        jacobian = (POWERS - 1) * (np.sign(standard) @ np.log1p(np.abs(standard)))
        prior = -0.5 * ((POWERS - 1) / POWER_SPREAD) ** 2
        offsets = warped.mean(axis=0)
        return cls(mean, spread, warped - offsets, offsets, prior + jacobian)

    def standard(self, y: Floats) -> Floats:
        return (y - self.mean) / self.spread

    def warped(self, y: Floats) -> Floats:
        """Values × powers, not centred."""
        return yeo_johnson(self.standard(y)[:, None], POWERS)

    def link(self, power: int, blur: float) -> dict[str, Floats]:
        """Tables from a latent value to y, and to the mean of y under noise of size `blur`.

        They go on in straight lines beyond the labels and six standard deviations.
        """
        knots = KNOTS * max(1, np.abs(self.targets[:, power]).max() / KNOTS[-1])
        noise = ndtri((np.arange(15) + 0.5) / 15)
        latent = self.offsets[power] + knots[:, None] + blur * noise / noise.std()
        values = inverse_yeo_johnson(latent, POWERS[power])
        tables = {"quantile_at": values[:, len(noise) // 2], "mean_at": values.mean(axis=1)}
        return {"knots": _extended(knots)} | {
            name: self.mean + self.spread * _extended(table) for name, table in tables.items()
        }


def yeo_johnson(y: Floats, power: Floats | float) -> Floats:
    exponent = np.where(y >= 0, power, 2 - power)
    return np.sign(y) * ((1 + np.abs(y)) ** exponent - 1) / exponent


def inverse_yeo_johnson(t: Floats, power: float) -> Floats:
    exponent = np.where(t >= 0, power, 2 - power)
    return np.sign(t) * ((1 + exponent * np.abs(t)) ** (1 / exponent) - 1)


def _extended(table: Floats) -> Floats:
    low, high = table[0] - FAR * (table[1] - table[0]), table[-1] + FAR * (table[-1] - table[-2])
    return np.r_[low, table, high]
