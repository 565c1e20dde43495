"""Which rows to measure next. A batch is built greedily, each pick in the light of the last."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, logsumexp, ndtr

from rankqp.gp.kernels import Kernel, Separation
from rankqp.gp.predictor import Query
from rankqp.gp.scores import spread_over
from rankqp.inputs.checks import Floats, Indices

GOALS = ("largest", "smallest", "accuracy")
BEST_SHARE = 0.1  # a hit is a row among this share of the best
SHORTLIST, REFERENCE_ROWS = 2000, 1000  # whose variances are worked out
NEAR_PRECISION = 100.0  # rows within a tenth of a standard deviation stand for each other,
NEAR_PREDICTION = 0.15  # if their predictions agree within this share of their uncertainty


def suggest(fitted: Query, free: Indices, n: int, goal: str) -> Indices:
    if goal == "accuracy":
        return _most_informative(fitted, free, n)
    return _likeliest_hits(fitted, free, n, 1.0 if goal == "largest" else -1.0)


def _likeliest_hits(fitted: Query, free: Indices, n: int, sign: float) -> Indices:
    """By the chance of a hit, less near earlier picks (González and others, 2016)."""
    best_first = np.argsort(-sign * fitted.take(free).mean(), kind="stable")
    shortlist = free[best_first[: SHORTLIST + 2 * n]]
    reference, listed = _reference(fitted), fitted.take(shortlist)
    chances, standard = [np.full(len(shortlist), -np.inf)], np.zeros(len(shortlist))
    for k, member in enumerate(fitted.predictor.members):
        mean, deviation = reference.latent(k)
        threshold = _upper_quantile(sign * mean, deviation)
        mean, deviation = listed.latent(k)
        standard += member.weight * mean / np.median(deviation)
        chances.append(np.log(member.weight) + log_ndtr((sign * mean - threshold) / deviation))
    log_chance, points = np.maximum(logsumexp(chances, axis=0), -1e9), listed.points
    near = Kernel.replicates(points, NEAR_PRECISION)
    similarity, picks = np.zeros(len(shortlist)), []
    for _ in range(n):
        picks.append(int(np.argmax(log_chance + 2 * np.log(1 + 1e-6 - similarity))))
        log_chance[picks[-1]] = -np.inf
        # Rows with equal features are still different items if their scores set them apart.
        alike = np.exp(-0.5 * ((standard - standard[picks[-1]]) / NEAR_PREDICTION) ** 2)
        similarity = np.maximum(similarity, alike * near(Separation(points[picks[-1:]], points))[0])
    return shortlist[picks]


def _upper_quantile(mean: Floats, deviation: Floats) -> float:
    low, high = np.min(mean - 9 * deviation), np.max(mean + 9 * deviation)
    return brentq(lambda level: ndtr((mean - level) / deviation).mean() - BEST_SHARE, low, high)


def _most_informative(fitted: Query, free: Indices, n: int) -> Indices:
    """By the fall in the variance of y, summed over the table (Cohn, 1996)."""
    pool = fitted.take(free)
    shortlist = free[spread_over(pool.points, pool.scores, SHORTLIST + n)]
    if not fitted.predictor.members:
        return shortlist[(2 * np.arange(n) + 1) * len(shortlist) // (2 * n)]
    best = int(np.argmax([member.weight for member in fitted.predictor.members]))
    component, reference = fitted.predictor.members[best].component, _reference(fitted)
    rows, (mean, deviation) = fitted.take(shortlist).rows(best), reference.latent(best)
    slope = (
        component.inverse_link(mean + deviation) - component.inverse_link(mean - deviation)
    ) / deviation
    covariance_with = component.covariance(rows)
    effect = covariance_with(reference.rows(best)) * (slope / slope.max())
    variance, noise = component.variance(rows), component.noise(rows)
    updates = np.zeros((n, len(shortlist)))
    picks: list[int] = []
    for step in range(n):
        gain = np.einsum("ij,ij->i", effect, effect) / (np.maximum(variance, 0) + noise)
        gain[picks] = -1
        picks.append(pick := int(np.argmax(gain)))
        shared = covariance_with(rows.take([pick]))[:, 0] - updates[:step, pick] @ updates[:step]
        deviation = np.sqrt(max(variance[pick], 0) + noise[pick])
        updates[step] = shared / deviation
        effect -= np.outer(updates[step], effect[pick] / deviation)
        variance -= updates[step] ** 2
    return shortlist[picks]


def _reference(fitted: Query) -> Query:
    return fitted.take(spread_over(fitted.points, fitted.scores, REFERENCE_ROWS))
