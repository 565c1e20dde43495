"""Which rows to measure next. A batch is built greedily, each pick in the light of the last."""

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from rankqp.gp.component import Latent
from rankqp.gp.mixture import Mixture
from rankqp.gp.predictor import LatentView
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.gp.process.points import even_sample
from rankqp.inputs.checks import Floats, Indices

GOALS = ("largest", "smallest", "accuracy")
BEST_SHARE, BEST_BATCHES = 0.1, 3  # a hit is in this share of the table, and so many batches' worth
SHORTLIST, REFERENCE_ROWS = 2000, 1000  # whose covariances are worked out
DISAPPOINTMENT = 0.3  # a pick is supposed to fall this many standard deviations short
NEGLIGIBLE = 1e-12


class Belief:
    """A shortlist's latent values, as its rows are measured one by one."""

    def __init__(self, latent: Latent) -> None:
        self.mean, self.factor, self.own, self.noise = latent

    def variance(self) -> Floats:
        """Of a new measurement."""
        return squared_norms(self.factor) + self.own + self.noise + NEGLIGIBLE

    def observe(self, row: int, surprise: float) -> Floats:
        """The factor loses a direction (Potter's update), which is returned."""
        loading, rest = self.factor[row].copy(), self.own[row] + self.noise[row] + NEGLIGIBLE
        spread = np.sqrt(loading @ loading + rest)
        covariance = dot(self.factor, loading / spread)
        self.mean += surprise * covariance
        self.factor -= np.outer(covariance, loading / (spread + np.sqrt(rest)))
        return covariance


def suggest(
    view: LatentView, free: Indices, pending: Indices, taken: Indices, n: int, goal: str
) -> Indices:
    """From the `free` rows. `taken` are the items that are already measured.

    An item is measured again only when no other is left.
    """
    item = np.arange(view.n_rows) if view.item is None else view.item
    is_repeat = np.isin(item[free], np.r_[taken, item[pending]])
    if goal == "accuracy":
        order = np.argsort(_scrambled(view.take(free)), kind="stable")
    else:
        sign = 1.0 if goal == "largest" else -1.0
        location, scale = Mixture(view).margins
        levels = [_hit_level(sign * m, s, free, n) for m, s in zip(location, scale, strict=True)]
        chance = _log_chances(view, sign * location[:, free], scale[:, free], levels)
        order = np.argsort(-chance, kind="stable")
    is_first = np.zeros(len(free), bool)
    is_first[order[np.unique(item[free[order]], return_index=True)[1]]] = True
    order = order[np.argsort((is_repeat | ~is_first)[order], kind="stable")]
    n_fresh = np.count_nonzero(is_first & ~is_repeat)
    rows = np.r_[pending, free[order[: max(n, min(n_fresh, SHORTLIST + 2 * n))]]]
    if goal == "accuracy":
        picks = _most_informative(view, rows, len(pending), n)
    else:
        picks = _likeliest_hits(view.take(rows), sign, levels, len(pending), n)
    return rows[picks[np.argsort(picks >= len(pending) + n_fresh, kind="stable")]]


def _hit_level(mean: Floats, scale: Floats, free: Indices, n: int) -> float:
    """In a long table, all of the best tenth are sure to be in it, so the bar rises."""
    sample = even_sample(mean, 4 * REFERENCE_ROWS)
    of_table = _exceeded_by(mean[sample], scale[sample], BEST_SHARE * len(sample))
    best = free[np.argsort(-(mean + 2 * scale)[free])[: 20 * (SHORTLIST + n)]]
    return max(of_table, _exceeded_by(mean[best], scale[best], BEST_BATCHES * n))


def _exceeded_by(mean: Floats, scale: Floats, count: float) -> float:
    """The level that so many rows are expected to be above, by bisection."""
    low, high = np.min(mean - 9 * scale), np.max(mean + 9 * scale)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if ndtr((mean - middle) / scale).sum() > count else (low, middle)
    return low


def _log_chances(view: LatentView, mean: Floats, scale: Floats, levels: list[float]) -> Floats:
    """The log odds of a hit, from [component, row] margins. Odds keep sure rows apart."""
    z, weights = (mean - np.c_[levels]) / scale, view.predictor.weights[:, None]
    return logsumexp(log_ndtr(z), axis=0, b=weights) - logsumexp(log_ndtr(-z), axis=0, b=weights)


def _likeliest_hits(
    view: LatentView, sign: float, levels: list[float], n_pending: int, n: int
) -> Indices:
    """Each pick is supposed to disappoint, which lowers the rows whose errors it shares."""
    beliefs = [Belief(view.latent(k)) for k in range(len(levels))]
    picks: list[int] = []
    scale = np.sqrt([each.variance() for each in beliefs])
    for step in range(n_pending + n):
        chance = _log_chances(view, sign * np.array([each.mean for each in beliefs]), scale, levels)
        chance[picks] = -np.inf
        picks.append(step if step < n_pending else int(np.argmax(chance)))
        for belief in beliefs:
            belief.observe(picks[-1], -sign * DISAPPOINTMENT)
    return np.array(picks[n_pending:])


def _most_informative(view: LatentView, rows: Indices, n_pending: int, n: int) -> Indices:
    """By the fall in the variance of y, summed over the table (Cohn, 1996)."""
    reference = view.take(np.argsort(_scrambled(view), kind="stable")[:REFERENCE_ROWS]).latent(0)
    curve, spread = view.predictor.components[0].inverse_link, reference.scale() + NEGLIGIBLE
    slope = (curve(reference.mean + spread) - curve(reference.mean - spread)) / spread
    belief = Belief(view.take(rows).latent(0))
    picks: list[int] = []
    effect = dot(belief.factor, reference.factor.T) * (slope / (slope.max() or 1))
    for step in range(n_pending + n):
        variance = belief.variance()
        gain = squared_norms(effect) / variance
        gain[picks] = -1
        picks.append(pick := step if step < n_pending else int(np.argmax(gain)))
        effect -= np.outer(belief.observe(pick, 0.0), effect[pick] / np.sqrt(variance[pick]))
    return np.array(picks[n_pending:])


def _scrambled(view: LatentView) -> Floats:
    """Keys whose least k are an even sample of the rows, for any k and whatever their order."""
    keys = view.points.keys() + 1e-7 * view.scores[0].value
    return np.argsort(np.argsort(keys, kind="stable")) * (np.sqrt(5) - 1) / 2 % 1
