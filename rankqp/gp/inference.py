"""The posterior over one candidate model's settings, signs and links, given the labels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from rankqp.gp import sampling
from rankqp.gp.comparisons import normal_scores
from rankqp.gp.curves import Curve
from rankqp.gp.discrepancy import Discrepancy
from rankqp.gp.evidence import N_DEVIATES, Evidence, Weigher
from rankqp.gp.likelihoods import Censored, Contaminated, Labels, Likelihood
from rankqp.gp.links import Links
from rankqp.gp.points import Points, median_deviation, robust_spread
from rankqp.gp.trend import Rows, Trend
from rankqp.gp.tuning import OFFSET_VARIANCE, tune
from rankqp.inputs.checks import Floats, Indices

MAX_CENTRES = 200  # labels that choose the settings, and carry the discrepancy's features
MANY_SETTINGS, FEW_SETTINGS = 96, 4  # that are kept for so many labels, and for more
SUSPECT, MOST_SUSPECTS = 5.0, 16  # labels this many deviations out are tried as wild,
MATERIAL = 1.5  # if they also miss by this many of the labels' own standard deviations


class Posterior(NamedTuple):
    weigher: Weigher
    deviates: Floats  # of the settings that were kept
    log_joint: Floats  # [case, sign, setting, link]. Its exponentials sum to the evidence
    scale: Floats  # the same: s
    log_weights: Floats  # what the settings add to it

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_joint[0]))

    @property
    def by_sign(self) -> Floats:
        return logsumexp(self.log_joint[0], axis=(1, 2))

    def wild(self) -> tuple[float, Indices]:
        """The log joint probability of the likeliest set of wild labels, and their rows."""
        by_case, likelihood = logsumexp(self.log_joint, axis=(1, 2, 3)), self.weigher.likelihood
        return by_case.max(), likelihood.labels.rows[likelihood.special[: by_case.argmax()]]

    def extended(self, rows: Rows, labels: Labels) -> Posterior:
        """To all the labels, if it has seen only some. The settings are weighed anew."""
        seen = self.weigher.likelihood.labels.rows
        if len(seen) == len(labels.rows):
            return self
        centres = np.searchsorted(labels.rows, seen)
        evidence = Evidence(self.weigher.evidence.discrepancy, rows, centres)
        weigher = Weigher(evidence, self.weigher.links, _likelihood(evidence, labels))
        log_joint, scale, *_ = weigher(evidence.settings(self.deviates))
        log_joint += self.log_weights[:, None]
        return Posterior(weigher, self.deviates, log_joint, scale, self.log_weights)


def infer(
    trend: Trend, estimate: Curve | None, sample: Points, rows: Rows, labels: Labels, links: Links
) -> Posterior:
    """From up to MAX_CENTRES labels. `estimate` is the source's own value for a latent score."""
    if estimate is not None:
        links = links.with_spacing(_in_units_of_y(estimate, trend, rows, labels))
    few = rows.points.sample(MAX_CENTRES, labels.y)
    rows, labels = rows.take(few), labels.take(few)
    line = OFFSET_VARIANCE + np.outer(rows.latent, rows.latent)
    label_kernel = tune(rows.points, normal_scores(labels.y), line)[0].kernel
    evidence = Evidence(
        Discrepancy.of(sample, label_kernel, trend, rows), rows, np.arange(len(few))
    )
    weigher, rounds = Weigher(evidence, links, _likelihood(evidence, labels)), []

    def log_evidence(deviates: Floats) -> Floats:
        rounds.append(weigher(evidence.settings(deviates))[:2])
        return logsumexp(rounds[-1][0], axis=(0, 1, 3))

    deviates, log_weights = sampling.sample(log_evidence, N_DEVIATES)
    log_joint, scale = np.concatenate(rounds, axis=3)
    by_setting = logsumexp(log_joint, axis=(0, 1, 3))
    size = MANY_SETTINGS if len(few) < MAX_CENTRES else FEW_SETTINGS
    kept, shares = sampling.resample(by_setting + log_weights, size)
    log_weights = np.log(shares) + logsumexp(by_setting + log_weights) - by_setting[kept]
    log_joint = log_joint[:, :, kept] + log_weights[:, None]
    return Posterior(weigher, deviates[kept], log_joint, scale[:, :, kept], log_weights)


def _in_units_of_y(estimate: Curve, trend: Trend, rows: Rows, labels: Labels) -> Curve:
    """An estimate's unit and offset are not known, so it takes the labels' mean and spread."""
    if len(np.unique(labels.y[labels.side == 0])) > 2:  # a bound would understate both
        rows, labels = rows.take(labels.side == 0), labels.take(labels.side == 0)
    own = estimate.expected(rows.latent, trend.hidden(rows))
    spread = np.hypot(own.std(), 1e-3 * np.ptp(estimate.y))  # the labelled rows' could all tie
    unit = np.abs(labels.y).max()
    slope = unit * (labels.y / unit).std() / spread
    return Curve(estimate.x, labels.y.mean() + slope * (estimate.y - own.mean()))


def _likelihood(evidence: Evidence, labels: Labels) -> Likelihood:
    if labels.side.any():
        return Censored(labels)
    y = labels.y - np.median(labels.y)
    y /= np.abs(y).max() or 1.0
    errors = y, evidence.held_out_residuals(y)
    size = np.max([np.abs(each) / (median_deviation(each) or 1.0) for each in errors], axis=0)
    size *= (np.abs(errors[1]) > MATERIAL * robust_spread(np.sort(y))) & ~labels.supported
    # Labels that mostly tie could be fitted perfectly by calling all the others wild.
    count = min(
        np.count_nonzero(size > SUSPECT), MOST_SUSPECTS, len(y) // 5, (len(np.unique(y)) - 1) // 3
    )
    return Contaminated(labels, np.argsort(-size)[:count])
