"""Which pairs to compare next: those whose outcome would most lower the doubt about the order."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import log_ndtr

from rankqp.decisions.beliefs import NEGLIGIBLE, Belief, scrambled
from rankqp.gp.mixture import Mixture
from rankqp.gp.predictor import LatentView
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.gp.process.points import even_sample
from rankqp.inputs.checks import Floats, Indices

SHORTLIST, REFERENCE_ROWS = 1000, 500
CANDIDATES = 10_000  # pairs, of rows that are near each other in the order
DIRECTIONS = 24  # of the shared doubt; the rest counts as each row's own


def suggest_pairs(view: LatentView, free: Indices, n: int, noise: float) -> Indices:
    """`noise` is the variance with which a comparison sees a row, over that of the rows.

    A comparison is worth the fall in the rows' variances that it brings (Cohn, 1996), each times
    the rate at which that row's variance puts pairs in the wrong order.
    """
    if n > (most := len(free) * (len(free) - 1) // 2):
        raise ValueError(f"n is {n}, but the {len(free)} rows to choose from make {most} pairs")
    mean, scale = Mixture(view).margins[:, 0]
    everyone = even_sample(mean, REFERENCE_ROWS)
    urgency = _urgency(mean, scale, everyone)
    by_need = np.lexsort((scrambled(view)[free], -(urgency * scale**4)[free]))
    rows = free[by_need[: SHORTLIST + 2 * n]]
    rows = rows[np.argsort(-mean[rows], kind="stable")]
    latent, reference = view.take(rows).latent(0), view.take(everyone).latent(0).factor
    reference *= np.sqrt(urgency[everyone] * view.n_rows / len(everyone))[:, None]
    worth, axes = (each[..., -DIRECTIONS:] for each in eigh(dot(reference.T, reference)))
    factor = dot(latent.factor, axes)
    own = np.maximum(latent.scale() ** 2 - squared_norms(factor), 0) + NEGLIGIBLE

    upper, lower = _neighbours(len(rows), max(CANDIDATES, 2 * n))
    lead, urgency = mean[rows[upper]] - mean[rows[lower]], urgency[rows]
    noise *= 2 * (mean.var() + np.mean(scale**2))
    belief, picks = Belief(lead, factor[upper] - factor[lower], 0 * lead), np.zeros(n, np.int64)
    for step in range(n):
        shared = squared_norms(belief.factor)
        variance = shared + own[upper] + own[lower] + noise
        z = lead / np.sqrt(variance)
        # The Fisher information of a probit outcome, as a share of a measurement's.
        told = np.exp(-(z**2) - log_ndtr(z) - log_ndtr(-z)) / (2 * np.pi)
        effect = dot(belief.factor**2, worth.clip(0))
        effect += sum(urgency[k] * own[k] * (own[k] + shared) for k in (upper, lower))
        gain = told * effect / variance
        gain[picks[:step]] = -1
        picks[step] = pick = int(np.argmax(gain))
        seen = variance[pick] / max(told[pick], NEGLIGIBLE)
        belief.rest[pick] = seen - shared[pick]
        belief.observe(pick, 0.0)
        both = [upper[pick], lower[pick]]
        own[both] *= 1 - own[both] / seen
    return rows[np.c_[upper[picks], lower[picks]]]


def _urgency(mean: Floats, scale: Floats, sample: Indices) -> Floats:
    """A row is out of order with about density · deviation others, whose slope in its variance is
    this."""
    spread = np.sqrt(mean.var() + np.mean(scale**2))
    density = np.exp(-(((mean - mean.mean()) / spread) ** 2) / 2)
    return density / np.hypot(scale, np.median(scale[sample]))


def _neighbours(n_rows: int, count: int) -> tuple[Indices, Indices]:
    """The pairs of places that are fewest apart: at least `count` of them, or all."""
    sizes = np.arange(n_rows - 1, 0, -1)
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), count) + 1]
    upper = np.concatenate([np.arange(size) for size in sizes])
    return upper, upper + np.repeat(n_rows - sizes, sizes)
