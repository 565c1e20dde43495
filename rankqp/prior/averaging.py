"""Averages the accounts into a model for new rows, and into estimates for the table's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankqp._checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior.accounts import Account, Labels, Posterior, residuals
from rankqp.prior.kernels import Space
from rankqp.prior.numerics import log_sum
from rankqp.prior.trust import Hypothesis

NEGLIGIBLE = 0.02  # as a ratio to the best account's probability
MAX_COMPONENTS = 16


@dataclass(frozen=True, eq=False)
class Transduction:
    """The model at the table's rows, corrected by each row's own place in the ranking."""

    model: MixtureModel
    X: Floats  # kept because variances cost far more than means, and are seldom asked for
    from_features: Floats  # the model's latent mean
    correction: Floats
    variance_change: Floats

    def estimates(self) -> Floats:
        return self.model._expected(self.from_features + self.correction)

    def interval(self, coverage: float) -> tuple[Floats, Floats]:
        reach = self.model._reach(coverage)
        mean, variance = self.model._latent_moments(self.X)
        variance = np.maximum(variance + self.variance_change, 0)
        return self.model._interval(mean + self.correction, variance, reach)


def average(
    space: Space, labels: Labels, hypotheses: list[Hypothesis], feature_names: list[str]
) -> tuple[MixtureModel, Transduction, Floats]:
    """The model, the transduction, and each hypothesis's weight in them."""
    owner = np.repeat(np.arange(len(hypotheses)), [len(h.accounts) for h in hypotheses])
    accounts = [account for hypothesis in hypotheses for account in hypothesis.accounts]
    logs = [a.log_joint + h.log_prior for h in hypotheses for a in h.accounts]
    top = max(log.max() for log in logs)
    by_warp = np.array([np.exp(log - top).sum(axis=(0, 1, 2)) for log in logs])
    # One warp, the nearest to the posterior mean, lets all the accounts share a latent scale.
    warp = round(np.average(np.arange(by_warp.shape[1]), weights=by_warp.sum(axis=0)))

    evidence = np.array([log_sum(log[..., warp]) for log in logs])
    weights = np.exp(evidence - evidence.max())
    kept = np.argsort(-weights)[:MAX_COMPONENTS]
    kept = kept[weights[kept] > NEGLIGIBLE]
    accounts, owner, weights = [accounts[k] for k in kept], owner[kept], weights[kept]
    weights /= weights.sum()
    posteriors = [account.posterior(warp) for account in accounts]

    rows = np.concatenate([account.basis.centers for account in accounts])
    rows = np.unique(rows)
    rows = rows[np.argsort(space.key[rows], kind="stable")]
    parts = [_component(space, *pair) for pair in zip(accounts, posteriors, strict=True)]
    noise = np.array([posterior.noise for posterior in posteriors])
    fields: dict[str, Any] = {
        "feature_names": feature_names,
        "shift": space.shift,
        "factor": space.factor,
        "centers": space.scaled(rows),
        "weights": weights,
        "stretch": [account.basis.stretch for account in accounts],
        "uses": [np.isin(rows, account.basis.centers) for account in accounts],
        "coef": np.concatenate([coef for coef, _ in parts]),
        "covariance": np.concatenate([covariance.ravel() for _, covariance in parts]),
        "noise": noise,
        "degrees_of_freedom": len(labels.rows) - 1,
        **labels.warps.link(warp, np.sqrt(weights @ noise)),
    }
    model = MixtureModel(**fields)

    correction, squared, noise_change = np.zeros((3, len(space.X)))
    for weight, h, account, posterior in zip(weights, owner, accounts, posteriors, strict=True):
        scores = hypotheses[h].scores
        if scores and account.trend:
            r = residuals(space, scores, account.trend)
            correction[scores.rows] += weight * posterior.carry * r
            squared[scores.rows] += weight * (posterior.carry**2 + posterior.carry_variance) * r**2
            noise_change[scores.rows] += weight * (posterior.ranked_noise - posterior.noise)
    change = noise_change + squared - correction**2
    transduction = Transduction(
        model, space.X.copy(), model._latent_mean(space.X), correction, change
    )
    return model, transduction, np.bincount(owner, weights, len(hypotheses))


def constant(
    X: Floats, value: float, feature_names: list[str]
) -> tuple[MixtureModel, Transduction]:
    """Equal labels show no scale, so the model is that value with no spread."""
    row, zeros = np.zeros(X.shape[1]), np.zeros(len(X))
    fields: dict[str, Any] = {
        "feature_names": feature_names,
        "shift": row,
        "factor": row,
        "centers": [row],
        "weights": [1],
        "stretch": [row],
        "uses": [[1]],
        "coef": np.zeros(2),
        "covariance": np.zeros(4),
        "noise": [0],
        "degrees_of_freedom": 1,
        "knots": [0],
        "quantile_at": [value],
        "mean_at": [value],
    }
    model = MixtureModel(**fields)
    return model, Transduction(model, X.copy(), zeros, zeros, zeros)


def _component(space: Space, account: Account, posterior: Posterior) -> tuple[Floats, Floats]:
    """The posterior's mean and covariance on the model's terms: 1, then Gaussians in key order."""
    basis = account.basis
    whitening = basis.whitening[np.argsort(space.key[basis.centers])]
    centred = np.vstack([-account.raw_mean @ basis.whitening, whitening])
    covariance = centred @ posterior.covariance @ centred.T
    # Away from the centres the basis lacks some of the prior's variance: amplitude² − ‖φ‖².
    covariance[0, 0] += posterior.unseen * basis.amplitude**2
    covariance[1:, 1:] -= posterior.unseen * whitening @ whitening.T
    return centred @ posterior.coef, covariance
