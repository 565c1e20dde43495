"""Estimates for the table's own rows, which have a place in the ranking as well as features."""

from dataclasses import dataclass

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior.accounts import residuals
from rankqp.prior.averaging import Component
from rankqp.prior.kernels import Space

SLOPE_ERROR = 0.5  # of the map from places to values, which is known only at the labels


@dataclass(frozen=True, eq=False)
class Transduction:
    """The model at the table's rows, with carry · r added to each ranked row's latent value."""

    model: MixtureModel
    X: Floats  # kept because variances cost far more than means, and are seldom asked for
    from_features: Floats  # the model's latent mean
    correction: Floats
    variance_change: Floats
    noise_share: Floats  # of the model's noise: a row's place accounts for the rest

    def estimates(self) -> Floats:
        return self.model._expected(self.from_features + self.correction, self.noise_share)

    def interval(self, coverage: float) -> tuple[Floats, Floats]:
        reach = self.model._reach(coverage)
        mean, variance = self.model._latent_moments(self.X)
        variance = np.maximum(variance + self.variance_change, 0)
        return self.model._interval(mean + self.correction, variance, reach)


def transduce(
    space: Space, model: MixtureModel, components: list[Component], targets: Floats
) -> Transduction:
    """`targets` are the labels on the model's latent scale."""
    correction, squared, noise_change = np.zeros((3, len(space.X)))
    for weight, hypothesis, account, posterior in components:
        if hypothesis.scores and account.trend:
            rows, r = hypothesis.scores.rows, residuals(space, hypothesis.scores, account.trend)
            correction[rows] += weight * posterior.carry * r
            squared[rows] += weight * (posterior.carry**2 + posterior.carry_variance) * r**2
            noise_change[rows] += weight * (posterior.ranked_noise - posterior.noise)
    change = noise_change + squared - correction**2
    share = 1 + noise_change / (model.weights @ model.noise or 1.0)
    mean = model._latent_mean(space.X)
    # As a row's place takes over from the noise, the error in reading that place is what is left.
    change += np.clip(1 - share, 0, 1) * (SLOPE_ERROR * _gap(mean + correction, targets)) ** 2
    return Transduction(model, space.X.copy(), mean, correction, change, share)


def _gap(values: Floats, known: Floats) -> Floats:
    """Each value's signed distance from the nearest known one."""
    known = np.sort(known)
    return values - known[np.searchsorted((known[:-1] + known[1:]) / 2, values)]
