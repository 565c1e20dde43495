"""What batches of measurements and of comparisons share."""

import numpy as np

from rankqp.gp.predictor import LatentView
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.inputs.checks import Floats

NEGLIGIBLE = 1e-12


class Belief:
    """Some latent values, mean + factor @ w + N(0, rest), as they are observed one by one."""

    def __init__(self, mean: Floats, factor: Floats, rest: Floats) -> None:
        self.mean, self.factor, self.rest = mean, factor, rest + NEGLIGIBLE

    @classmethod
    def of(cls, view: LatentView, component: int) -> "Belief":
        mean, factor, own, noise = view.latent(component)
        return cls(mean, factor, own + noise)

    def variance(self) -> Floats:
        return squared_norms(self.factor) + self.rest

    def observe(self, row: int, surprise: float) -> Floats:
        """So many deviations from its mean. The factor loses a direction, which is returned."""
        loading, rest = self.factor[row].copy(), self.rest[row]
        spread = np.sqrt(loading @ loading + rest)
        covariance = dot(self.factor, loading / spread)
        self.mean = self.mean + surprise * covariance
        self.factor -= np.outer(covariance, loading / (spread + np.sqrt(rest)))  # Potter's update
        return covariance


def scrambled(view: LatentView) -> Floats:
    """Keys whose least k are an even sample of the rows, for any k and whatever their order."""
    keys = view.points.keys() + 1e-7 * view.scores[0].value
    return np.argsort(np.argsort(keys, kind="stable")) * (np.sqrt(5) - 1) / 2 % 1
