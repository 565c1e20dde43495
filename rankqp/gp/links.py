"""Candidate links from y to the latent scale, as in a warped process (Snelson and others, 2004)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri
from scipy.stats import rankdata

from rankqp.gp.comparisons import normal_scores
from rankqp.gp.curves import Curve, evenly_spaced
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.likelihoods import Labels
from rankqp.gp.points import median_deviation
from rankqp.inputs.checks import Floats

MAX_KNOTS = 64
NEAR_TIE = 1e-9  # of the range: closer labels share a knot
PIECES = (3, 5, 8, 13, 21)


class Links(NamedTuple):
    """Each link, and the calibration of the latent score that goes with it, as values at knots."""

    labels: Floats  # the links' knots
    links: Floats  # [candidate, knot]
    latents: Floats  # the calibrations' knots
    calibrations: Floats  # [candidate, knot]
    log_prior: Floats

    @classmethod
    def of(cls, labels: Labels) -> Links:
        _, y, side, supported = labels
        order = np.lexsort((side, y))
        ordered, side = y[order], side[order]
        x = ordered - np.median(ordered)
        x /= max(median_deviation(x), NEAR_TIE * np.ptp(x))
        is_knot = np.diff(x, prepend=-np.inf) > NEAR_TIE * np.ptp(x)
        distinct, tier = np.flatnonzero(is_knot), np.cumsum(is_knot) - 1
        # A tie has its middle rank. Bounds lie beyond their limit, so they count to that side.
        ranks = (
            rankdata(tier) - np.bincount(tier, side)[tier] * (1 - 1 / np.bincount(tier)[tier]) / 2
        )
        scores = ndtri((ranks - 3 / 8) / (len(y) + 1 / 4))
        knots = distinct[evenly_spaced(scores[distinct], MAX_KNOTS)]
        family = _family(x[knots], scores[knots], len(y), bool(np.any(supported)))
        log_odds, links = map(np.array, zip(*family, strict=True))
        # The offset has a flat prior, which favours no link only if all have one scale.
        bulk = np.array([np.interp(np.quantile(x, [0.1, 0.9]), x[knots], link) for link in links])
        links /= np.maximum(np.ptp(bulk, axis=1), 1e-3 * np.ptp(links, axis=1))[:, None]
        line = np.array([-1.0, 1.0])
        straight = np.tile(line, (len(links), 1))
        return cls(
            *_continued(ordered[knots], links, len(y)),
            line,
            straight,
            log_odds - logsumexp(log_odds),
        )

    def with_spacing(self, estimate: Curve) -> Links:
        """Also with the index link(estimate), for an estimate in the units of y.

        Transforming both sides (Carroll and Ruppert, 1984) lets a link even out the noise without
        bending a relation that is straight.
        """
        linked = np.array([Curve(self.labels, link)(estimate.y) for link in self.links])
        spread = [Curve(estimate.x, row)(normal_scores(np.arange(200.0))).std() for row in linked]
        shares = np.log([[1 - PRIORS.spacing_counts], [PRIORS.spacing_counts]])
        return Links(
            self.labels,
            np.vstack([self.links, self.links]),
            estimate.x,
            np.vstack([np.tile(estimate.x, (len(linked), 1)), linked / np.c_[spread]]),
            (shares + self.log_prior).ravel(),
        )

    def averaged(self, link_weights: Floats, weights: Floats) -> Links:
        link, calibration = link_weights @ self.links, weights @ self.calibrations
        return Links(self.labels, link[None], self.latents, calibration[None], np.zeros(1))

    def applied(self, y: Floats) -> Floats:
        """[label, candidate]."""
        return np.transpose([Curve(self.labels, link)(y) for link in self.links])

    def log_slopes(self, y: Floats) -> Floats:
        """[label, candidate]: the Jacobian. At a knot it is the mean of those on either side."""
        logs = np.log(np.diff(self.links) / np.diff(self.labels)).T
        sides = (np.searchsorted(self.labels, y, side) - 1 for side in ("left", "right"))
        return np.mean([logs[piece.clip(1, len(logs) - 2)] for piece in sides], axis=0)

    def calibrated(self, latent: Floats, variance: Floats) -> Floats:
        """[row, candidate]: the expected calibration of an uncertain latent score."""
        curves = (Curve(self.latents, values) for values in self.calibrations)
        return np.transpose([curve.expected(latent, variance) for curve in curves])


def _continued(y: Floats, links: Floats, n_labels: int) -> tuple[Floats, Floats]:
    """With a knot beyond each end. Few labels fix an end's slope, and a flat one would send
    predictions far off, so it is drawn towards the link's mean slope."""
    span = y[-1] - y[0]
    rises = (np.diff(links) / (np.diff(y) / span))[:, [0, -1]]
    rises *= np.maximum(np.ptp(links, axis=1)[:, None] / rises, 1) ** (
        PRIORS.caution / (PRIORS.caution + n_labels)
    )
    ends = links[:, [0, -1]] + rises * [-1, 1]
    return np.r_[y[0] - span, y, y[-1] + span], np.c_[ends[:, 0], links, ends[:, 1]]


def _family(
    x: Floats, scores: Floats, n_labels: int, is_supported: bool
) -> Iterator[tuple[float, Floats]]:
    """(log prior odds, values at x).

    After the straight line come Johnson's (1949) three kinds of curve, each from mild to strong.
    The last are lines through the labels' normal scores, with more pieces for more labels.
    """
    above, below = x - x[0], x[-1] - x
    yield 0.0, x
    for margin in (3, 1, 0.3, 0.1, 0.03, 0.01):
        yield PRIORS.right_skew, np.log1p(above / (margin * (0.05 + abs(x[0]))))
        yield PRIORS.left_skew, -np.log1p(below / (margin * (0.05 + abs(x[-1]))))
    for width in (1.5, 0.6):
        yield PRIORS.heavy_tails, np.arcsinh(x / width)
    for margin in (0.1, 0.01, 0.001):
        yield PRIORS.bounded, np.log((above + margin * above[-1]) / (below + margin * above[-1]))
    inner = np.interp(scores[[0, -1]] + [0.5, -0.5], scores, x)
    for reach in (0.5, 1.5):  # each bound about as far out as the last labels are from each other
        low, high = reach * np.abs(inner - x[[0, -1]]) + NEAR_TIE * above[-1]
        yield PRIORS.bounded + PRIORS.free_form, np.log((above + low) / (below + high))
    decay = 1 if is_supported else PRIORS.gap_decay
    for most in (1.5, 4):  # straight, but for a gap that is far wider than its ranks suggest
        excess = np.maximum(np.diff(x) - np.maximum(most * np.diff(scores), 0.5), 0)
        shrunk = np.append(0, np.cumsum(np.diff(x) - excess + 1e-6 * excess))
        yield PRIORS.far_label - decay * np.log1p(excess.sum()), shrunk - np.interp(0, x, shrunk)
    for pieces in PIECES:
        if pieces <= 1.3 * np.sqrt(n_labels):
            at = evenly_spaced(scores, pieces + 1)
            yield PRIORS.free_form + pieces * PRIORS.per_piece, np.interp(x, x[at], scores[at])
