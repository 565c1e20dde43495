"""Which rows to measure next. A batch is built greedily, each pick in the light of the last."""

from collections.abc import Iterable

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from rankqp.decisions.beliefs import NEGLIGIBLE, Belief, scrambled
from rankqp.gp.mixture import Mixture
from rankqp.gp.predictor import LatentView
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.inputs.cells import Mask
from rankqp.inputs.checks import Floats, Indices

GOALS = ("largest", "smallest", "accuracy")
BEST_BATCHES = 2  # a hit is among so many batches' worth of the best free rows
SHORTLIST, REFERENCE_ROWS = 2000, 1000  # whose covariances are worked out
DISAPPOINTMENT = 0.3  # a pick is supposed to fall this many standard deviations short


def suggest(
    view: LatentView, free: Indices, pending: Indices, taken: Indices, n: int, goal: str
) -> Indices:
    """From the `free` rows. `taken` are the items that are already measured.

    An item is measured again only when no other is left.
    """
    item = np.arange(view.n_rows) if view.item is None else view.item
    is_repeat = np.isin(item[free], np.r_[taken, item[pending]])
    if goal == "accuracy":
        order = np.argsort(scrambled(view.take(free)), kind="stable")
    else:
        sign = 1.0 if goal == "largest" else -1.0
        location, scale = Mixture(view.take(free)).margins
        count = min(BEST_BATCHES * n, len(free) / 2)
        levels = np.array([_hit(sign * m, s, count) for m, s in zip(location, scale, strict=True)])
        chance = _log_chances(view, sign * location, scale, levels)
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


def suggest_new(
    views: Iterable[LatentView], is_free: Mask, pending: Indices, n: int, goal: str
) -> Indices:
    """From successive blocks of new rows, of which only the likeliest are ever held at once."""
    is_pending, start, size = np.zeros(len(is_free), dtype=bool), 0, 4 * SHORTLIST + 40 * n
    is_pending[pending] = True
    held: list[LatentView] = []
    rows, promise = pending[:0], np.zeros(0)
    for view in views:
        block = np.arange(start, start := start + view.n_rows)
        found = np.where(is_free[block], _promise(view, goal), -np.inf)
        promise = np.r_[promise, np.where(is_pending[block], np.inf, found)]
        best = np.sort(np.argsort(-promise, kind="stable")[: size + len(pending)])
        held = [LatentView.joined([*held, view]).take(best)]
        rows, promise = np.r_[rows, block][best], promise[best]
    free, under_way = np.flatnonzero(is_free[rows]), np.flatnonzero(is_pending[rows])
    return rows[suggest(held[0], free, under_way, free[:0], n, goal)]


def _promise(view: LatentView, goal: str) -> Floats:
    """An optimistic value for each row; or for accuracy, any that gives an even sample."""
    if goal == "accuracy":
        return scrambled(view)
    (location, scale), sign = Mixture(view).margins, 1.0 if goal == "largest" else -1.0
    hopes = zip(view.predictor.components, location + sign * 2 * scale, strict=True)
    values = [sign * component.inverse_link(hope) for component, hope in hopes]
    return np.average(values, axis=0, weights=view.predictor.weights)


def _hit(mean: Floats, scale: Floats, count: float) -> tuple[float, float]:
    """The level that so many rows are expected to be above, by bisection, and its softness.

    That is the spread of the best means. With a sharp level, a row that is sure to scrape past it
    would beat one that is very likely far above.
    """
    best = np.argsort(-(mean + 2 * scale))[: int(10 * (SHORTLIST + count))]
    mean, scale = mean[best], scale[best]
    low, high = np.min(mean - 9 * scale), np.max(mean + 9 * scale)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if ndtr((mean - middle) / scale).sum() > count else (low, middle)
    return low, float(np.sort(mean)[-int(count) - 1 :].std())


def _log_chances(view: LatentView, mean: Floats, scale: Floats, levels: Floats) -> Floats:
    """The log odds of a hit, from [component, row] margins. Odds keep sure rows apart."""
    z = (mean - levels[:, :1]) / np.hypot(scale, levels[:, 1:])
    weights = view.predictor.weights[:, None]
    return logsumexp(log_ndtr(z), axis=0, b=weights) - logsumexp(log_ndtr(-z), axis=0, b=weights)


def _likeliest_hits(
    view: LatentView, sign: float, levels: Floats, n_pending: int, n: int
) -> Indices:
    """Each pick is supposed to disappoint, which lowers the rows whose errors it shares."""
    beliefs = [Belief.of(view, k) for k in range(len(levels))]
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
    reference = view.take(np.argsort(scrambled(view), kind="stable")[:REFERENCE_ROWS]).latent(0)
    curve, spread = view.predictor.components[0].inverse_link, reference.scale() + NEGLIGIBLE
    slope = (curve(reference.mean + spread) - curve(reference.mean - spread)) / spread
    belief = Belief.of(view.take(rows), 0)
    picks: list[int] = []
    effect = dot(belief.factor, reference.factor.T) * (slope / (slope.max() or 1))
    for step in range(n_pending + n):
        variance = belief.variance()
        gain = squared_norms(effect) / variance
        gain[picks] = -1
        picks.append(pick := step if step < n_pending else int(np.argmax(gain)))
        effect -= np.outer(belief.observe(pick, 0.0), effect[pick] / np.sqrt(variance[pick]))
    return np.array(picks[n_pending:])
