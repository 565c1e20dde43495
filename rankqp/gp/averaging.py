"""Averages a posterior's links and settings into one predictive component."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import softmax

from rankqp.gp import nystrom
from rankqp.gp.component import Component
from rankqp.gp.curves import Curve
from rankqp.gp.evidence import Settings, Weighed, Weigher
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.inference import Posterior
from rankqp.gp.likelihoods import SIGNS
from rankqp.gp.trend import Rows
from rankqp.inputs.checks import Floats

VAGUE = 100.0  # the prior variance of the offset and of the index's slope, over the labels'


def average(posterior: Posterior, sample: Rows) -> Component:
    """The links are averaged first, so that the settings' predictions share a latent scale."""
    evidence, likelihood = posterior.weigher.evidence, posterior.weigher.likelihood
    settings, joint = evidence.settings(posterior.deviates), softmax(posterior.log_joint[0])
    by_link = joint.sum(axis=(0, 1))
    scales = np.sum(joint * posterior.scale[0], axis=(0, 1))
    weigher = Weigher(evidence, posterior.weigher.links.averaged(scales, by_link), likelihood)
    weighed, links = weigher(settings), weigher.links
    shares, unit = joint.sum(axis=2), 1 / weighed.scale[0, :, :, 0]  # [sign, setting]
    squares = np.sum(shares * unit**2, axis=0)
    offset, slopes, coef = _mean(weigher, settings, weighed, shares, unit)
    index = evidence.indices(links)[0]
    component = Component(
        evidence.discrepancy,
        evidence.rows.take(evidence.centres),
        Curve(links.latents, links.calibrations[0]),
        Curve(links.links[0], links.labels),
        offset,
        slopes,
        coef,
        amplitudes=squares @ settings.amplitudes,
        vague=VAGUE * weigher.linked.var() * np.array([1, 1 / (index.var() + 1 / VAGUE)]),
        reduction=np.zeros(0),
        own_noise=squares @ settings.noise,
        hidden_loading=squares @ settings.loading**2,
        typical_variance=0.0,
        extrapolation=PRIORS.extrapolation,
        dof=max(int(np.sum(likelihood.labels.side == 0)) - 1, 1),
    )
    component = component._replace(reduction=_reduction(component, weigher, weighed, shares))
    return component._replace(typical_variance=component.variance(sample).mean())


def _mean(
    weigher: Weigher, settings: Settings, weighed: Weighed, shares: Floats, unit: Floats
) -> tuple[float, Floats, Floats]:
    """The offset, the slopes of f(z) and f(g), and the discrepancy's coefficients."""
    evidence = weigher.evidence
    loadings = np.c_[settings.loading, 1 - settings.loading]
    slopes = (SIGNS @ (shares * unit))[:, None] * loadings
    moves = np.einsum("as,ask->sk", shares, weighed.forms.moves[:, :, 0])
    # Each setting's share of the residual t − h, as a combination of the weigher's columns.
    combinations = np.c_[shares.sum(axis=0), -slopes, moves]
    residuals = np.einsum("sdk,sk->sd", weighed.whitened, combinations)
    pulls = [
        lapack.dtrtrs(f, r, lower=1, trans=1)[0]
        for f, r in zip(weighed.factors, residuals, strict=True)
    ]
    by_part = (settings.amplitudes / evidence.noise(settings)[:, None]).T @ pulls
    parts = zip(evidence.whitenings, evidence.parts, by_part, strict=True)
    coef = np.array([whitening @ (pull @ part) for whitening, part, pull in parts])
    offset = weigher.means @ combinations.sum(axis=0) - np.vdot(evidence.cross_means, coef)
    return offset, slopes.sum(axis=0), coef


def _reduction(component: Component, weigher: Weigher, weighed: Weighed, shares: Floats) -> Floats:
    """A bound counts as a label with more noise: as much as gives its imputed variance."""
    evidence, special = weigher.evidence, weigher.likelihood.special
    cross = component.prior_covariance(evidence.rows, component.centres)
    noise = component.noise(evidence.rows) + component.amplitudes @ evidence.missed
    left = np.einsum("as,ask->k", shares, weighed.forms.undecided[:, :, 0])
    noise[special] /= np.maximum(1 - left, 1e-9)
    whitening = nystrom.whitening(cross[evidence.centres], redundant=1e-11)
    features = cross @ whitening / np.sqrt(noise)[:, None]
    return nystrom.reduction(whitening, nystrom.weight_covariance(features))
