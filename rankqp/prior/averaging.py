"""Averages the accounts, by their posterior probabilities, into one model."""

from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior.accounts import Account, Posterior
from rankqp.prior.kernels import Space
from rankqp.prior.labels import Labels
from rankqp.prior.numerics import log_sum
from rankqp.prior.trust import Hypothesis

# Every component costs time at each prediction, so the unlikely ones are left out.
NEGLIGIBLE = 0.02  # as a ratio to the best account's probability
MAX_COMPONENTS = 16


class Component(NamedTuple):
    weight: float
    hypothesis: Hypothesis
    account: Account
    posterior: Posterior


def average(hypotheses: list[Hypothesis]) -> tuple[list[Component], int]:
    """The likely accounts at one warp, and that warp.

    Sharing the warp nearest to the posterior mean gives all the accounts one latent scale.
    """
    pairs = [(hypothesis, account) for hypothesis in hypotheses for account in hypothesis.accounts]
    logs = np.array([h.log_prior + a.by_warp() for h, a in pairs])
    warp = round(np.exp(logs - log_sum(logs)).sum(axis=0) @ np.arange(logs.shape[1]))
    weights = np.exp(logs[:, warp] - logs[:, warp].max())
    kept = [k for k in np.argsort(-weights)[:MAX_COMPONENTS] if weights[k] > NEGLIGIBLE]
    weights /= weights[kept].sum()
    chosen = ((weights[k], *pairs[k]) for k in kept)
    return [Component(weight, h, a, a.posterior(warp)) for weight, h, a in chosen], warp


def mixture(
    space: Space, labels: Labels, components: list[Component], warp: int, feature_names: list[str]
) -> MixtureModel:
    weights = np.array([component.weight for component in components])
    noise = np.array([component.posterior.noise for component in components]) + labels.scatter[warp]
    bases = [component.account.basis for component in components]
    rows = np.unique(np.concatenate([basis.centers for basis in bases]))
    rows = rows[np.argsort(space.key[rows], kind="stable")]
    coefs, covariances = zip(*(_on_terms(space, part) for part in components), strict=True)
    return MixtureModel(
        feature_names=np.array(feature_names, dtype=str),
        shift=space.shift,
        factor=space.factor,
        centers=space.scaled(rows),
        weights=weights,
        stretch=np.array([basis.stretch for basis in bases]),
        uses=np.array([np.isin(rows, basis.centers) for basis in bases]),
        coef=np.concatenate(coefs),
        covariance=np.concatenate(covariances, axis=None),
        noise=noise,
        degrees_of_freedom=np.array(len(labels.rows) - 1),
        provenance={},
        metadata={},
        **labels.warps.link(warp, np.sqrt(weights @ noise)),
    )


def constant(value: float, n_features: int, feature_names: list[str]) -> MixtureModel:
    """Equal labels show no scale, so the model is that value with no spread."""
    row = np.zeros(n_features)
    return MixtureModel(
        feature_names=np.array(feature_names, dtype=str),
        shift=row,
        factor=row,
        centers=row[None],
        weights=np.ones(1),
        stretch=row[None],
        uses=np.ones((1, 1)),
        coef=np.zeros(2),
        covariance=np.zeros(4),
        noise=np.zeros(1),
        degrees_of_freedom=np.ones(()),
        knots=np.zeros(1),
        quantile_at=np.full(1, value),
        mean_at=np.full(1, value),
    )


def _on_terms(space: Space, component: Component) -> tuple[Floats, Floats]:
    """The posterior's mean and covariance on the model's terms: 1, then Gaussians in key order."""
    basis, posterior = component.account.basis, component.posterior
    whitening = basis.whitening[np.argsort(space.key[basis.centers])]
    centred = np.vstack([-component.account.feature_mean, whitening])
    covariance = centred @ posterior.covariance @ centred.T
    # Away from the centres the basis lacks some of the prior's variance: amplitude² − ‖φ‖².
    covariance[0, 0] += posterior.unseen * basis.amplitude**2
    covariance[1:, 1:] -= posterior.unseen * whitening @ whitening.T
    return centred @ posterior.coef, covariance
