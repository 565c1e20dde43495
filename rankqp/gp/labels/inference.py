"""Fits the labels' model for one index: the hyperparameters and the sites in turn."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from rankqp.gp.component import STEPS, index_terms
from rankqp.gp.curves import Curve
from rankqp.gp.labels.calibration import Calibration, in_units_of
from rankqp.gp.labels.evidence import Evidence
from rankqp.gp.labels.likelihood import DISTRUSTED, Sites, log_clustering, tilted
from rankqp.gp.labels.model import Hyperparameters, LabelModel, Observed
from rankqp.gp.process.linalg import dot
from rankqp.gp.process.points import Points, even_sample
from rankqp.gp.process.regression import Basis, Regression, regress
from rankqp.gp.process.tuning import most_probable
from rankqp.gp.sources.index import Index
from rankqp.inputs.checks import Floats, Indices

NEGLIGIBLE = 0.01  # of the noise's variance: what the centres may leave of the kernel
ROUNDS, SWEEPS, TOLERANCE = 10, 4, 0.1
CALLS = 30
TYPICAL_ROWS = 256


class Conditional:
    """The regression of some labels on a finite basis, at given hyperparameters."""

    def __init__(
        self, observed: Observed, at: Hyperparameters, centres: Points, index: Floats
    ) -> None:
        """`index` is f(z) at the labels, followed by f(g)."""
        self.observed, terms = observed, index_terms(observed.score.mean, index, STEPS)
        self.basis = Basis.among(at.kernel, centres, NEGLIGIBLE * (at.error + at.remainder))
        features, missed = self.basis(observed.points)
        self.features = np.hstack([dot(terms, at.root), features])
        self.linked, log_slope, error = observed.linked(at)
        self.value = self.linked - dot(terms, observed.model.mean)
        self.log_slope = log_slope * (observed.labels.side == 0)
        self.error, self.noise = error + observed.floor, observed.noise(at, error)
        self.remainder = at.remainder + observed.item_hidden + observed.by_item(missed)

    def regress(self, sites: Sites, is_real: Floats | float = 0.0) -> Regression:
        """Where `is_real`, a site's extra variance is its item's, and not its measurement's."""
        extra, item = sites.extra * self.noise, self.observed.item
        value = self.value + sites.shift * np.sqrt(self.noise)
        remainder = self.remainder + self.observed.by_item(extra * is_real)
        return regress(self.features, value, self.error + extra * (1 - is_real), item, remainder)

    def renewed(self, sites: Sites, wild: Floats) -> tuple[Sites, float]:
        """Also the labels' log probability, less what `Observed.cost` makes of the old sites."""
        fit, side = self.regress(sites), self.observed.labels.side
        residual, variance = self.value - fit.cavity_mean, fit.cavity_variance + self.error
        renewed, log_chance = tilted(residual, variance, self.noise, side, wild - self.log_slope)
        residual += sites.shift * np.sqrt(self.noise)
        variance += sites.extra * self.noise
        log_chance += (residual**2 / variance + np.log(2 * np.pi * variance)) / 2
        log_chance += (1 - sites.trust) * self.log_slope + sites.power * np.log(self.noise)
        return renewed, float(log_chance.sum())

    def move_pivots(self, sites: Sites, link: Curve) -> float:
        """To where the labels with known errors probably lie. It returns the greatest move."""
        observed = self.observed
        if not observed.error.any():
            return 0.0
        fit, before = self.regress(sites), observed.pivot
        doubt = self.error / (self.error + fit.cavity_variance)
        middle = self.linked - doubt * (self.value - fit.cavity_mean)
        steps = np.sqrt(doubt * fit.cavity_variance) * np.c_[[-1, 0, 1]]
        low, pivot, high = np.where(observed.error > 0, link.inverse()(middle + steps), observed.x)
        observed.linearise(pivot, (high - low) / 2)
        return float(np.max(np.abs(pivot - before) / (1 + observed.error)))

    def settled(self, sites: Sites, wild: Floats) -> Sites:
        for _ in range(SWEEPS):
            sites, before = self.renewed(sites, wild)[0], sites
            if sites.distance(before) < TOLERANCE:
                break
        return sites


class Candidate(NamedTuple):
    """The hypothesis that the labels follow an index, one way up, at its most probable."""

    followed: Index
    model: LabelModel
    estimate: Curve | None  # the source's own, in standardised y
    at: Hyperparameters
    sites: Sites  # of every label
    log_evidence: float


def infer(evidence: Evidence, index: Index, sign: int) -> Candidate:
    """`sign` is 1 or −1 for the way up that the index is read, and 0 for the labels alone.

    Fits that first distrust some labels, and that first believe them, can end far apart.
    """
    tuned = evidence.labels.rows[evidence.tuned]
    unscored = np.mean(1 / (1 + index.trend.residual * index.scores.precision[tuned]) ** 2)
    model, wary = LabelModel(evidence, index, sign, float(unscored)), evidence.wary
    plain = Sites(*np.where(evidence.labels.side != 0, wary, [[0], [0], [0], [1]]))
    tried = plain, wary, _suspicious(evidence, index, model)
    starts = {(1 - start.trust > DISTRUSTED).tobytes(): start for start in tried}
    fits = (_inferred(evidence, index, model, start) for start in starts.values())
    return max(fits, key=lambda fit: fit.log_evidence)


def observe(
    evidence: Evidence,
    which: Indices | slice,
    index: Index,
    model: LabelModel,
    estimate: Curve | None,
) -> Observed:
    labels, points = evidence.labels.take(which), evidence.space.points
    score = index.read(points, labels.rows)
    calibration = Calibration.straight(score, model.sign)
    if estimate is not None:
        scored = index.scores.mean[index.scores.precision > 0]
        typical = scored[even_sample(scored, TYPICAL_ROWS)]
        calibration = Calibration.of(estimate, typical, evidence.links, score)
    return Observed(
        model, labels, points.take(labels.rows), score, calibration, evidence.rounding[which]
    )


def _begun(
    evidence: Evidence, index: Index, model: LabelModel, sites: Sites
) -> tuple[Curve | None, Floats, Conditional]:
    """The source's estimate in units of y, the first deviates, and the regression at those."""
    labels, links, estimate = evidence.labels.take(evidence.tuned), evidence.links, index.estimate
    error = np.nan_to_num(labels.error / links.unit).clip(max=1e20)
    weight = sites.trust * (labels.side == 0) / (1 + 4 * error**2) ** 2 + 1e-100
    if estimate is not None:
        score = index.read(evidence.space.points, labels.rows)
        estimate = in_units_of(links.standardised(labels.y), weight, estimate, score, model.sign)
    observed = observe(evidence, evidence.tuned, index, model, estimate)
    at = model.at(deviates := observed.start(weight))
    given = Conditional(observed, at, observed.points, observed.calibration.at(at.slopes)[0])
    given.move_pivots(sites, links.curve(at.slopes, 0.0))  # the link is straight: any pivot will do
    return estimate, deviates, given


def _suspicious(evidence: Evidence, index: Index, model: LabelModel) -> Sites:
    """Wary also of labels far from what the others predict, which a link could bend to absorb."""
    tuned, sites = evidence.tuned, np.array(evidence.wary)
    given = _begun(evidence, index, model, evidence.wary.take(tuned))[2]
    residual = given.value - given.regress(evidence.wary.take(tuned)).cavity_mean
    residual -= np.median(residual)
    known = given.error * ~given.observed.is_unknown
    variance = (2 * np.median(np.abs(residual))) ** 2 + known + 1e-12
    side, wild = given.observed.labels.side, evidence.wild[tuned] - given.log_slope
    found = tilted(residual, variance, variance, side, wild)[0]
    is_far = (1 - found.trust > DISTRUSTED) & (side == 0)
    sites[:, tuned[is_far]] = found.take(is_far)
    return Sites(*sites)


def _inferred(evidence: Evidence, index: Index, model: LabelModel, start: Sites) -> Candidate:
    sites, wild = start.take(evidence.tuned), evidence.wild[evidence.tuned]
    estimate, deviates, given = _begun(evidence, index, model, sites)
    observed = given.observed
    if (is_bound := observed.labels.side != 0).any():  # so far they know nothing of their rows
        sites = Sites(*np.where(is_bound, given.settled(sites, wild), sites))
    for repeat in range(ROUNDS):
        cost, earlier = partial(observed.cost, sites=sites), deviates
        deviates, least = most_probable(cost, deviates, model.tails, model.steps, CALLS)
        at = model.at(deviates)
        given = Conditional(observed, at, observed.points, observed.calibration.at(at.slopes)[0])
        (sites, correction), before = given.renewed(sites, wild), sites
        moved = given.move_pivots(sites, evidence.links.curve(at.slopes, 0.0))
        crept = np.abs(deviates - earlier).max() / 4 if repeat else 0  # as they do beside bounds
        if max(sites.distance(before), moved, crept) < TOLERANCE:
            break
        sites = given.settled(sites, wild)
    correction += log_clustering(np.sum(1 - sites.trust), len(wild), evidence.priors)
    everywhere = np.array(start)
    everywhere[:, evidence.tuned] = sites
    sites = Sites(*everywhere[:, evidence.original])
    return Candidate(index, model, estimate, at, sites, correction - least)
