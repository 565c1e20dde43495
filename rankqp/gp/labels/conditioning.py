"""From a candidate to a component of the posterior, given every label."""

from typing import NamedTuple

import numpy as np

from rankqp.gp.component import STEPS, Component, Remainders, index_terms
from rankqp.gp.curves import Curve
from rankqp.gp.labels.evidence import Evidence
from rankqp.gp.labels.inference import ROUNDS, TOLERANCE, Candidate, Conditional, observe
from rankqp.gp.labels.likelihood import DISTRUSTED
from rankqp.gp.labels.model import Observed
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.gp.sources.trend import Trend
from rankqp.inputs.cells import Mask
from rankqp.inputs.checks import Floats, Indices


class Conditioned(NamedTuple):
    component: Component
    remainders: Remainders
    distrust: Floats  # each label's probability of being wild


def condition(evidence: Evidence, candidate: Candidate, sample: Indices) -> Conditioned:
    """The `sample` of the table's rows joins the centres, so that unmeasured rows correlate."""
    index, model, estimate, at, sites, _ = candidate
    priors, links = evidence.priors, evidence.links
    observed = observe(evidence, slice(None), index, model, estimate)
    # A label tells the less about the variances, the more its known error swamps them.
    known = observed.linked(at)[2] * ~observed.is_unknown
    told = (sites.trust / (1 + known / (at.error + at.remainder)))[evidence.distinct]
    n, n_items = told.sum(), told.mean() * len(np.unique(observed.item[evidence.distinct]))
    # Where bounds lie past the last measurement, that is no end, and the link just goes on.
    side = observed.labels.side
    past = [np.sum(sites.trust[(side == end) & (end * observed.x >= 0)]) for end in (-1, 1)]
    link = links.curve(at.slopes, priors.caution / (priors.caution + n) / np.add(1, past))
    inverse_link = Curve(link.y, links.middle + links.unit * link.x)
    calibration = observed.calibration.curve(link, links.curve(at.slopes, 0.0))
    centres = evidence.space.points.take(np.r_[evidence.centres, sample])
    calibrated = calibration.expected(*observed.score.both())
    observed.linearise(observed.x / (1 + observed.error**2), observed.error)
    for _ in range(ROUNDS):
        given = Conditional(observed, at, centres, calibrated)
        sites = given.settled(sites, evidence.wild)
        if given.move_pivots(sites, link) < TOLERANCE:
            break
    is_measured, is_distrusted = observed.labels.side == 0, 1 - sites.trust > DISTRUSTED
    is_record = _records(evidence, candidate) & is_distrusted & is_measured
    is_precise = ~observed.is_unknown & ~is_distrusted & is_measured
    sites = sites._replace(extra=(1 + sites.extra) * evidence.copies - 1)
    fit = given.regress(sites, 1.0 * (is_record | is_precise))

    # Most probable values leave out their own doubt.
    doubt, item_doubt = (1 + priors.doubt / max(count - 1, 0.5) for count in (n, n_items))
    dof = max(n - 1, 4.0)
    rounding = np.mean((observed.rounding * np.median(at.slopes)) ** 2)
    error = doubt * (at.error * observed.is_unknown.mean() + rounding)
    n_terms, coef, factor = len(model.mean), fit.mean.copy(), np.sqrt(doubt) * fit.factor
    gain, features = fit.items.gain, fit.items.features
    level, noise = observed.by_item(given.linked), error * dof / (dof - 2)
    remainders = Remainders(
        np.unique(observed.labels.item),
        gain * (fit.items.value - dot(features, coef)),
        -gain[:, None] * dot(features, factor),
        fit.items.variance,
        1 - gain,
        (observed.by_item(is_precise) > 0) * _unbiasing(inverse_link, level, noise),
    )
    coef[:n_terms] = model.mean + at.root @ coef[:n_terms]
    factor[:n_terms] = dot(at.root, factor[:n_terms])
    loading = _loading(observed, calibration, index.trend, coef[:n_terms], factor[:n_terms])
    hidden = model.unscored * doubt * model.hidden + (1 - model.unscored) * loading
    hidden *= np.array([model.has_remainder, not model.has_remainder])
    component = Component(
        index.pool,
        index.trend,
        calibration,
        STEPS,
        given.basis,
        coef,
        factor,
        remainder=np.array([item_doubt * at.remainder, hidden[0]]),
        noise=np.array([error, hidden[1]]),
        inverse_link=inverse_link,
        extrapolation=priors.extrapolation,
        remoteness=priors.remoteness * min((np.diff(link.y) / np.diff(link.x))[[0, -1]]),
        dof=dof,
        revealed=0.0,
    )
    return Conditioned(component, remainders, (1 - sites.trust) * ~is_record)


def _loading(
    observed: Observed, calibration: Curve, trend: Trend, coef: Floats, factor: Floats
) -> float:
    """The mean square slope of the linked label in an unscored row's latent score."""
    score, slopes = observed.score, np.zeros((2, len(coef)))
    for step in (-0.5, 0.5):
        for k in (0, 1):  # the residual moves z alone, and the trend's error moves g too
            z = score.mean + step
            terms = index_terms(z, calibration(np.r_[z, score.trend + k * step]), STEPS)
            slopes[k] += 2 * step * terms.mean(axis=0)
    squares = dot(slopes, coef) ** 2 + squared_norms(dot(slopes, factor))
    return float(np.average(squares, weights=[trend.residual + 1e-100, trend.error]))


def _records(evidence: Evidence, candidate: Candidate) -> Mask:
    """Whether a label, if it is far out, is more likely a true record than a slip.

    An order cannot say how far out its first rows are. The chance of a record falls as the fourth
    power of the row's place, and exponentially with the distance.
    """
    scores, labels = candidate.followed.scores, evidence.labels
    level, x = candidate.model.sign * scores.mean, evidence.links.standardised(labels.y)
    ordered, own = np.sort(level[scores.precision > 0]), level[labels.rows]
    above = len(ordered) - np.searchsorted(ordered, own)
    place = np.maximum(np.where(x > 0, above, np.searchsorted(ordered, own, "right")), 1)
    chance, distance = evidence.priors.record
    log_record = np.log(chance / distance) - 4 * np.log(place) - np.abs(x) / distance
    return (log_record > evidence.wild) & (scores.precision[labels.rows] > 0)


def _unbiasing(inverse_link: Curve, level: Floats, variance: float) -> Floats:
    """The shift after which noise of this variance leaves the mean of y where it was."""
    grid = np.unique(np.add.outer(inverse_link.x, np.sqrt(variance) * np.linspace(-3, 3, 25)))
    means = inverse_link.expected(grid, np.full(len(grid), variance))
    return np.interp(inverse_link(level), means, grid) - level
