"""Exact scores for a predicted order, in O(m log m) for m items. Row order never matters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.dominance import Dominance
from rankqp._core.inversions import PairCounts
from rankqp._core.places import share_by_place, sort_within
from rankqp._core.tiering import group_order
from rankqp.caller import warn_caller
from rankqp.exceptions import TiedTargetsWarning, UndefinedMetricWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.losses import gap_loss

__all__ = ["concordance", "ndcg", "ndcg_bound", "ranking_error"]


def ranking_error(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    loss: str = "zero_one",
    gamma: float = 1.0,
    group: ArrayLike | None = None,
) -> float:
    """Zhang and Cao's empirical ranking error: the mean loss over the pairs of all groups.

    With the gap g = |y − y′| and the lead d = sign(y − y′) · (f − f′), a pair's `loss` is

    - "zero_one": 1 if d < 0, and ½ if f = f′, even when y = y′;
    - "squared": (g − d)²;
    - "discrete": g times the zero-one loss;
    - "gamma": g − d / gamma, clipped to [0, g].

    With no pair at all, it warns and gives NaN. It also warns if pairs that tie in both y and f
    make most of the zero-one error: `concordance` suits such targets.
    """
    checks.one_of(loss, "loss", ("zero_one", "squared", "discrete", "gamma"))
    gamma = checks.positive(gamma, "gamma")
    items = _Items(y_true, y_score, group)
    y, f, bounds = items.y, items.f, items.bounds
    n_pairs = items.n_pairs
    if not n_pairs:
        return _undefined("ranking_error", "no group has two items")
    if loss == "zero_one":
        counts = PairCounts(y, f, bounds)
        loss_sum = counts.inverted + counts.tied_scores / 2
        if counts.tied_both > loss_sum:
            warn_caller(
                f"{counts.tied_both / 2 / loss_sum:.0%} of this ranking_error comes from pairs "
                "that tie in both y_true and y_score, each of which counts ½ though it is right. "
                "metrics.concordance leaves out the pairs with equal targets.",
                TiedTargetsWarning,
            )
        return loss_sum / n_pairs
    if loss == "discrete":
        return Dominance(y, -f, bounds, 0.5).excess / n_pairs
    if loss == "squared":
        return gap_loss(y, items.per_row(np.arange(len(items.sizes)))).at(f)[0]
    # A pair with no lead loses g. One with a lead loses (u − u′)₊, where u = y − f / gamma.
    u = items.centred(y) - items.centred(f) / gamma
    return (Dominance(y, -f, bounds, 1).excess + Dominance(u, f, bounds, 0).excess) / n_pairs


def concordance(y_true: ArrayLike, y_score: ArrayLike, *, group: ArrayLike | None = None) -> float:
    """The share of the pairs with different y, pooled over the groups, that are ordered rightly.

    Tied scores count ½. For two classes it is the AUC. With no such pair, it warns and gives NaN.
    """
    items = _Items(y_true, y_score, group)
    counts = PairCounts(items.y, items.f, items.bounds)
    if not (n_pairs := items.n_pairs - counts.tied_targets):
        return _undefined("concordance", "no group has two different targets")
    return (n_pairs - counts.misordered) / n_pairs


def ndcg(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    gain: str = "linear",
    k: int | None = None,
    group: ArrayLike | None = None,
) -> float:
    """Normalised discounted cumulative gain over the top `k` places, averaged over groups.

    The gain is y ("linear") or 2^y − 1 ("exponential"), and place s is discounted by
    1 / log2(1 + s). Tied scores share their places' mean discount. A group with one item or no
    gain is skipped; if none is left, it warns and gives NaN.
    """
    k = None if k is None else checks.count(k, "k")
    items = _Items(y_true, y_score, group)
    gains = items.gains(gain)
    found, ideal = (items.per_group(gains * each) for each in items.discounts(k, items.f, items.y))
    return items.mean_ratio("ndcg", np.minimum(found, ideal), ideal)


def ndcg_bound(
    y_true: ArrayLike, y_score: ArrayLike, *, gain: str = "linear", group: ArrayLike | None = None
) -> float:
    """An upper bound on 1 − `ndcg`: Σ G_a D_a / Σ_k G_k D_k over the inverted pairs, a above b.

    G is the gain and D the discount in the ideal order. A pair with tied scores counts ½. This is
    Theorem 3.1 of Qu, Dai and Hu without its factor 1 / (p − s), with which it is false.
    """
    items = _Items(y_true, y_score, group)
    share = items.gains(gain) * items.discounts(None, items.y)[0]
    inverted = Dominance(items.y, -items.f, items.bounds, 0.5)
    lost = items.per_group(share[inverted.order] * inverted.count)
    return items.mean_ratio("ndcg_bound", lost, items.per_group(share))


class _Items:
    """Checked targets y and scores f, laid out group by group."""

    def __init__(self, y_true: Any, y_score: Any, group: Any) -> None:
        frames.same_row_order(y_true=y_true, y_score=y_score, group=group)
        self.given = self.y = checks.reals(y_true, "y_true")
        self.f = checks.reals(y_score, "y_score")
        checks.same_length("y_score", len(self.f), "y_true", len(self.y))
        self.bounds = np.unique(np.array([0, len(self.y)], dtype=np.int64))
        if group is not None:
            number = checks.group_numbers(group, np.ones(len(self.y), dtype=bool), "y_true")
            order, self.bounds = group_order(number, number.max(initial=-1) + 1)
            self.y, self.f = self.y[order], self.f[order]
        self.sizes = np.diff(self.bounds)
        self.n_pairs = int(np.sum(self.sizes * (self.sizes - 1) // 2))

    def per_row(self, per_group: Any) -> Any:
        return np.repeat(per_group, self.sizes)

    def per_group(self, per_row: Floats) -> Floats:
        return np.add.reduceat(per_row, self.bounds[:-1])

    def centred(self, values: Floats) -> Floats:
        medians = values[sort_within(values, self.bounds)[self.bounds[:-1] + self.sizes // 2]]
        return values - self.per_row(medians)

    def gains(self, gain: str) -> Floats:
        checks.one_of(gain, "gain", ("linear", "exponential"))
        if (negative := np.flatnonzero(self.given < 0)).size:
            raise ValueError(
                f"y_true is negative at row {negative[0]}, but NDCG needs relevances of zero or "
                "more. Shift them, or use ranking_error"
            )
        if gain == "linear":
            return self.y
        top = self.per_row(np.maximum.reduceat(self.y, self.bounds[:-1]))
        with np.errstate(under="ignore"):  # (2^y − 1) / 2^top: the factor cancels in the ratio
            return np.exp2(self.y - top) * -np.expm1(-np.log(2) * self.y)

    def discounts(self, k: int | None, *orderings: Floats) -> list[Floats]:
        """Each row's discount, when its group is sorted by each of the orderings in turn."""
        by_place = 1 / np.log2(np.arange(2.0, self.sizes.max(initial=0) + 2)[:k])
        return share_by_place(orderings, self.bounds, by_place)

    def mean_ratio(self, metric: str, per_group: Floats, ideal: Floats) -> float:
        measurable = (self.sizes > 1) & (ideal > 0)
        if not measurable.any():
            return _undefined(metric, "no group has two items and some gain")
        return float(np.mean(per_group[measurable] / ideal[measurable]))


def _undefined(metric: str, reason: str) -> float:
    warn_caller(f"{metric} is undefined: {reason}", UndefinedMetricWarning)
    return float("nan")
