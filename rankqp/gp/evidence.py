"""The marginal likelihood of the labels, for many settings and links at once. The model is

    s · link(y) = ± (c · f(z) + (1 − c) · f(g)) + discrepancy + offset + noise,

where f is a calibration and c the residual loading. One factorisation serves all of a setting's
links. Its size is that of the discrepancy's features, if they are fewer than the labels.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr

from rankqp.gp import nystrom
from rankqp.gp.discrepancy import AMPLITUDES, Discrepancy
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.likelihoods import SIGNS, Forms, Likelihood
from rankqp.gp.links import Links
from rankqp.gp.trend import Rows
from rankqp.inputs.checks import Floats, Indices

N_DEVIATES = 3 + len(AMPLITUDES)
JITTER = 1e-7


class Settings(NamedTuple):
    """Values of the hyperparameters, one setting to a row."""

    noise: Floats
    loading: Floats
    amplitudes: Floats  # of the discrepancy's parts

    @classmethod
    def at(cls, deviates: Floats, residual: float) -> Settings:
        """Variances are relative to the index's, which lacks 1 − c² of the trend's residual."""
        shared, noise, loading, *own = deviates.T
        loading = np.clip(PRIORS.loading[0] + PRIORS.loading[1] * loading, 0, 1)
        size = PRIORS.unexplained.vanishing(shared) * (1 - (1 - loading**2) * min(residual, 0.9))
        parts = [size * prior.vanishing(each) for prior, each in zip(AMPLITUDES, own, strict=True)]
        parts[-1] /= np.maximum(size, 1)  # a weak index is no reason to think it more bent
        return cls(
            size * PRIORS.noise.vanishing(noise) + JITTER,
            loading,
            np.column_stack([*parts, np.ones(len(deviates))]),
        )


class Weighed(NamedTuple):
    log_joint: Floats  # [case, sign, setting, link], without the settings' prior
    scale: Floats  # the same: s
    forms: Forms
    factors: list[Floats]
    whitened: Floats  # [setting, direction, column]: the columns, within the features' span


class Evidence:
    """The labelled rows' features, centred to remove the offset, and rotated into their span."""

    def __init__(self, discrepancy: Discrepancy, rows: Rows, centres: Indices) -> None:
        self.discrepancy, self.rows, self.centres = discrepancy, rows, centres
        crosses = discrepancy.between(rows, rows.take(centres))
        self.whitenings = [nystrom.whitening(cross[centres]) for cross in crosses]
        features = [a @ b for a, b in zip(crosses, self.whitenings, strict=True)]
        captured = np.array([np.vdot(part, part) / len(part) for part in features])
        self.missed = np.maximum(discrepancy.variances(rows).mean(axis=1) - captured, 0)
        self.hidden = discrepancy.trend.hidden(rows)
        self.cross_means = np.array([cross.mean(axis=0) for cross in crosses])
        stacked = np.hstack(features)
        self.basis, rotated = qr(stacked - stacked.mean(axis=0), mode="economic", overwrite_a=True)
        self.parts = np.split(rotated, np.cumsum([w.shape[1] for w in self.whitenings])[:-1], 1)
        self.grams = np.array([part @ part.T for part in self.parts])

    def settings(self, deviates: Floats) -> Settings:
        return Settings.at(deviates, self.discrepancy.trend.residual)

    def noise(self, settings: Settings) -> Floats:
        """With what the scores hide, and what the centres miss, at their means over the labels."""
        hidden = settings.loading**2 * self.hidden.mean()
        return settings.noise + hidden + settings.amplitudes @ self.missed

    def indices(self, links: Links) -> tuple[Floats, Floats]:
        """f(z) and f(g), as [label, link]."""
        whole = np.full(len(self.hidden), self.discrepancy.trend.residual)
        return links.calibrated(self.rows.latent, self.hidden), links.calibrated(
            self.rows.trend, whole
        )

    def factors(self, settings: Settings) -> list[Floats]:
        """The Cholesky factor of each setting's covariance, over its noise."""
        ratios = settings.amplitudes / self.noise(settings)[:, None]
        matrices = np.tensordot(ratios, self.grams, 1)
        matrices += np.eye(matrices.shape[1])
        return [lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)[0] for matrix in matrices]

    def held_out_residuals(self, y: Floats) -> Floats:
        """Standardised, from a straight line in the latent score, at the typical setting."""
        (factor,) = self.factors(self.settings(np.zeros((1, N_DEVIATES))))
        inside = lapack.dtrtrs(factor, self.basis.T, lower=1)[0]
        columns = np.c_[y - y.mean(), self.rows.latent - self.rows.latent.mean()]
        pulls = columns - self.basis @ (columns.T @ self.basis).T + inside.T @ (inside @ columns)
        slope = (pulls[:, 1] @ columns[:, 0]) / (pulls[:, 1] @ columns[:, 1] + JITTER)
        precision = 1 - np.sum(self.basis**2, axis=1) + np.sum(inside**2, axis=0) - 1 / len(y)
        return pulls @ [1, -slope] / np.sqrt(np.maximum(precision, JITTER))


class Weigher:
    """The evidence as a function of the settings."""

    def __init__(self, evidence: Evidence, links: Links, likelihood: Likelihood) -> None:
        self.evidence, self.links, self.likelihood = evidence, links, likelihood
        y = likelihood.labels.y
        self.linked, self.log_slopes = links.applied(y), links.log_slopes(y)
        indicators = np.equal.outer(np.arange(len(y)), likelihood.special)
        columns = np.hstack([self.linked, *evidence.indices(links), indicators])
        self.means = columns.mean(axis=0)
        columns -= self.means
        self.inside = np.asfortranarray(evidence.basis.T @ columns)
        outside = columns - evidence.basis @ self.inside  # there, all is noise
        self.outside = np.linalg.qr(outside, "r") if len(self.inside) < len(y) else outside[:0]

    def __call__(self, settings: Settings) -> Weighed:
        factors, noise = self.evidence.factors(settings), self.evidence.noise(settings)
        inside = np.array([lapack.dtrtrs(each, self.inside, lower=1)[0] for each in factors])
        whitened = np.hstack([inside, np.tile(self.outside, (len(noise), 1, 1))])
        whitened /= np.sqrt(noise)[:, None, None]
        n_links, c = len(self.links.links), settings.loading[:, None, None]
        t, by_latent, by_trend, indicators = np.split(whitened, n_links * np.arange(1, 4), axis=2)
        h = c * by_latent + (1 - c) * by_trend
        forms = self.likelihood.forms(t, h, indicators, self.log_slopes)
        log_det = 2 * np.log([each.diagonal() for each in factors]).sum(axis=1)
        log_det += (len(self.linked) - 1) * np.log(noise)
        by_sign = np.log(np.where(SIGNS > 0, 1 - PRIORS.reversed, PRIORS.reversed))
        log_prior = by_sign[:, None, None] + self.links.log_prior
        return Weighed(
            forms.log_evidence() - log_det[:, None] / 2 + log_prior,
            forms.scale(),
            forms,
            factors,
            inside,
        )
