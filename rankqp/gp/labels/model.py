"""The labels' model for one index, and its marginal likelihood:

    link(y) = terms(z, g) @ coefficients + discrepancy(x) + the item's remainder + error.

The terms are an offset, the calibrated score f(z), its trend f(g), z itself, and smooth steps in z.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rankqp.gp.component import STEPS, index_terms
from rankqp.gp.labels.calibration import Calibration
from rankqp.gp.labels.evidence import Evidence
from rankqp.gp.labels.likelihood import Labels, Sites
from rankqp.gp.labels.link import SCALE_SPREAD
from rankqp.gp.process.kernel import Kernel
from rankqp.gp.process.linalg import dot
from rankqp.gp.process.points import Points
from rankqp.gp.process.tuning import gaussian_cost
from rankqp.gp.sources.index import Index
from rankqp.gp.sources.trend import LatentScore
from rankqp.inputs.checks import Floats, Indices

OFFSET_VARIANCE = 25.0
MOST_CURVATURE = 0.5  # of a step: with more, the steps could stand in for the index
LEAST_ERROR = 1e-8  # a variance: an exact label still has rounding
N_VARIANCES = 6  # the shared factor, the error, the remainder, and three of the terms'


class Hyperparameters(NamedTuple):
    slopes: Floats  # of the link's pieces
    kernel: Kernel
    error: float  # the variance of an unknown error
    remainder: float
    root: Floats  # the coefficients' prior covariance is root @ rootᵀ


class LabelModel:
    """Its deviates are those of the variances, the link and the kernel."""

    def __init__(self, evidence: Evidence, index: Index, sign: int, unscored: float) -> None:
        """`unscored` is the share of the trend's error that the labels' own scores leave open."""
        priors, kernels, links = evidence.priors, evidence.kernels, evidence.links
        self.kernels, self.links, self.sign = kernels, links, sign
        self.has_remainder = has_remainder = evidence.labels.has_remainder
        c, s = priors.loading, priors.spacing
        # The index, and the directions in which its make-up is in doubt, over (f(z), f(g), z).
        mix = np.array([s * c, s * (1 - c), sign * (1 - s)])
        self.directions = np.eye(4 + len(STEPS))
        self.directions[1:4, 1:4] = np.c_[priors.slope * mix, [1, -1, 0], [1, 0, -sign]]
        self.directions[:, 1:] *= abs(sign)
        self.mean = abs(sign) * np.r_[0, mix, 0 * STEPS]
        # The trend's error is smooth, so where the labels can see it, it joins the discrepancy.
        self.unscored = unscored
        seen, trend = unscored * index.trend.error, index.trend
        self.hidden = c**2 * (1 - seen / (trend.residual + trend.error + 1e-100))
        self.kernel_factor = 1 + priors.trend_error * seen if sign else priors.alone
        laws = [priors.unexplained, priors.noise, priors.noise]
        laws += [priors.loading_variance, priors.spacing_variance, priors.curvature]
        self.medians, self.spreads = np.transpose(laws)
        self.medians[1:3] *= [0.25, 1] if has_remainder else [1, 0]
        self.spreads[0] *= abs(sign)  # with no index, the link's scale does the same
        self.ends = np.cumsum([N_VARIANCES, links.design.shape[1]])
        n = np.sum(1 / (1 + evidence.wary.extra[evidence.tuned]))
        informed = np.r_[n / 6, n / 6, n / 6, 1, 1, 1] * self.spreads**2
        by_link = 2 * n * np.mean(links.design**2, axis=0)
        self.steps = np.r_[(1 + np.r_[informed, by_link]) ** -0.5, kernels.steps(n)]
        self.tails = np.repeat(np.c_[list(priors.tails)], len(self.steps), axis=1)
        self.tails[:, slice(*self.ends)] = priors.link_tails

    def at(self, deviates: Floats) -> Hyperparameters:
        own, link, kernel = np.split(deviates, self.ends)
        factor, error, remainder, loading, spacing, bend = self.medians * np.exp(self.spreads * own)
        bend /= 1 + bend / MOST_CURVATURE
        variances = np.r_[OFFSET_VARIANCE, 1, loading, spacing, np.full(len(STEPS), bend)]
        return Hyperparameters(
            np.exp((self.links.design @ link).clip(-80, 80)),
            self.kernels.at(kernel, factor * self.kernel_factor),
            factor * error,
            factor * remainder,
            self.directions * np.sqrt(variances),
        )


class Observed:
    """Some labels, as one model sees them."""

    def __init__(
        self,
        model: LabelModel,
        labels: Labels,
        points: Points,
        score: LatentScore,
        calibration: Calibration,
        rounding: Floats,
    ) -> None:
        self.model, self.labels, self.calibration, links = model, labels, calibration, model.links
        self.points, self.score = points, score
        self.x, self.rounding = links.standardised(labels.y), rounding * np.isnan(labels.error)
        self.is_unknown = np.isnan(labels.error)
        self.error = np.nan_to_num(labels.error / links.unit).clip(max=1e20)
        self.linearise(self.x, self.error)
        self.item = np.unique(labels.item, return_inverse=True)[1]
        self.is_alone = np.bincount(self.item)[self.item] == 1
        hidden = model.hidden * score.variance
        self.item_hidden = self.by_item(hidden) * model.has_remainder
        self.floor = LEAST_ERROR + hidden * (not model.has_remainder)

    def linearise(self, pivot: Floats, window: Floats) -> None:
        """A known error is added after the link. So that label goes through the link's tangent at
        its likely true value, which is `pivot` ± `window`."""
        self.pivot, links = pivot, self.model.links
        self.ramps, self.pieces = links.ramps(pivot), links.pieces(pivot, window + self.rounding)

    def by_item(self, values: Floats) -> Floats:
        return np.bincount(self.item, values) / np.bincount(self.item)

    def linked(self, at: Hyperparameters) -> tuple[Floats, Floats, Floats]:
        """link(y), its log slope, and the variance of the label's error on that scale."""
        # A rounded label takes the harmonic mean, or one steep side would let it fit any row.
        harmonic = -np.log(dot(self.pieces, 1 / at.slopes))
        log_slope = np.where(self.rounding > 0, harmonic, dot(self.pieces, np.log(at.slopes)))
        slope = np.exp(log_slope)
        error = at.error * self.is_unknown + ((self.error + self.rounding) * slope) ** 2
        return dot(self.ramps, at.slopes) + slope * (self.x - self.pivot), log_slope, error

    def noise(self, at: Hyperparameters, error: Floats) -> Floats:
        """What each label shares with no other."""
        return error + self.floor + self.is_alone * (at.remainder + self.item_hidden[self.item])

    def start(self, weight: Floats) -> Floats:
        """The priors' medians, and a straight link whose scale suits the index at these labels."""
        deviates = np.zeros(len(self.model.steps))
        both = np.array(
            [self.x, self.calibration.at(np.ones(self.ramps.shape[1]))[0][: len(weight)]]
        )
        labels, index = np.cov(both, aweights=weight, ddof=0).diagonal()
        ratio = (index * abs(self.model.sign) + (0.1 if self.model.sign else 2)) / (labels + 1e-2)
        deviates[N_VARIANCES] = np.log(ratio) / (2 * SCALE_SPREAD)
        return deviates

    def jacobian_weights(self, sites: Sites) -> Floats:
        """One label's worth is spent on the offset."""
        measured = sites.trust * (self.labels.side == 0)
        return measured * (1 - 1 / max(sites.trust.sum(), 1))

    def cost(self, deviates: Floats, sites: Sites) -> tuple[float, Floats]:
        """Of the sites, with the link's Jacobian, and its gradient in the deviates."""
        model, at = self.model, self.model.at(deviates)
        linked, log_slope, error = self.linked(at)
        calibrated, through_calibration = self.calibration.at(at.slopes)
        terms = index_terms(self.score.mean, calibrated, STEPS)
        features, jacobian = dot(terms, at.root), self.jacobian_weights(sites)
        covariance, through_kernel = model.kernels.gram(at.kernel)
        covariance += dot(features, features.T)
        noise = self.noise(at, error)
        shift, extra = sites.shift * np.sqrt(noise), sites.extra * noise
        covariance.flat[:: len(linked) + 1] += error + self.floor + extra
        pairs = self.pairs
        covariance[pairs] += at.remainder + self.item_hidden[self.item[pairs[0]]]
        total, slope, pull = gaussian_cost(covariance, linked + shift - terms @ model.mean)

        by_noise = (slope.diagonal() * extra + pull * shift / 2 + sites.power) / noise
        by_features, by_error = 2 * dot(slope, features), slope.diagonal() + by_noise
        by_calibration = dot(at.root[1:3], by_features.T) - np.outer(model.mean[1:3], pull)
        by_slopes = pull @ self.ramps + through_calibration(by_calibration.ravel())
        by_tangent = pull * np.exp(log_slope) * (self.x - self.pivot) - jacobian
        by_tangent += 2 * by_error * (error - at.error * self.is_unknown)
        by_harmonic = (by_tangent * (self.rounding > 0) * np.exp(log_slope)) @ self.pieces
        by_logs = (by_tangent * (self.rounding == 0)) @ self.pieces + by_harmonic / at.slopes
        by_logs += at.slopes * by_slopes
        by_kernel, by_factor = through_kernel(slope)
        by_term = np.sum(by_features * features, axis=0) / 2
        by_remainder = slope[pairs].sum() + by_noise @ self.is_alone
        noises = at.error * (by_error @ self.is_unknown), at.remainder * by_remainder
        by_bend = by_term[4:].sum() / (
            1 + model.medians[5] * np.exp(model.spreads[5] * deviates[5]) / MOST_CURVATURE
        )
        by_own = model.spreads * [by_factor + sum(noises), *noises, *by_term[2:4], by_bend]
        gradient = np.concatenate([by_own, by_logs @ model.links.design, by_kernel])
        return float(total - jacobian @ log_slope + sites.power @ np.log(noise)), gradient

    @cached_property
    def pairs(self) -> tuple[Indices, ...]:
        """Of labels that share an item, each with itself too."""
        return np.nonzero(self.item[:, None] == self.item)
