"""Pictures of a fit. Each draws on `ax`, or a new figure, and returns the axes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from rankqp.estimators import LabelledKFold, RankPriorRegressor
from rankqp.estimators.base import read_labels
from rankqp.gp.posterior import Posterior, check_row_order
from rankqp.gp.priors import Priors
from rankqp.gp.sources.comparisons import infer_scores
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.relation import read_relation
from rankqp.inputs.tables import open_table
from rankqp.ranking import Ranking, aligned_sources, ranking_of
from rankqp.ranking.tiers import TieredLists

try:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("rankqp.plot needs matplotlib: pip install matplotlib") from error

__all__ = ["band", "held_out", "leaderboard", "places"]

# So that series differ in more than colour. Seven shapes and ten colours make seventy kinds.
_MARKERS = "osDPX*h"
# A bound is a hollow triangle that points to where the value lies.
_BOUNDS = {1: ("lower bound", "^", ">"), -1: ("upper bound", "v", "<")}
_LEADERS = 30  # the most that a leaderboard shows
_LEGEND_ROWS = 5  # a longer legend goes beside the axes


def held_out(
    X: Any,
    y: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    n_splits: int = 5,
    ax: Axes | None = None,
    relation: ArrayLike | None = None,
) -> Axes:
    """Prediction against measurement for `RankPriorRegressor`, with and without the ranking.

    Each labelled row is predicted by a fit that saw neither its label nor its place in the ranking.
    With X=None a row has nothing but its place, and so keeps it. The folds are
    `LabelledKFold(n_splits)`, and the legend gives the root-mean-square errors, without the bounds.
    `relation` marks those, as for `fit`.
    """
    frames.same_row_order(X=X, y=y, ranking=ranking, relation=relation)
    y = read_labels(y, None if X is None else open_table(X).n_rows)
    if ranking is None:
        raise ValueError("held_out compares fits with and without a ranking, but ranking is None")
    sources, side = (
        aligned_sources(ranking, len(y), "y" if X is None else "X"),
        read_relation(relation, y),
    )
    known, folds = ~np.isnan(y), list(LabelledKFold(n_splits).split(None, y))
    if min(known[train].sum() for train, _ in folds) < 2:
        raise ValueError(
            f"each fold must leave 2 labels to fit, which {n_splits} folds of {known.sum()} do not"
        )
    alone, guided = np.full((2, len(y)), np.nan)
    for _, test in folds:
        shown, signs = y.copy(), np.array(["=", ">", "<"])[side]
        shown[test], signs[test] = np.nan, "="
        kept = ranking_of(sources if X is None else sources.without(test))
        for predicted, order in ((alone, None), (guided, kept)):
            model = RankPriorRegressor().fit(X, shown, order, relation=signs)
            predicted[test] = model.transduction_[test]

    ax, exact = _axes(ax), known & (side == 0)
    series: dict[str, Artist] = {}
    bounds: dict[str, Artist] = {}
    for name, predicted, marker, color in (
        ("labels alone", alone, "x", "0.5"),
        ("with the ranking", guided, "o", "C0"),
    ):
        error = f", RMSE {np.sqrt(np.mean((predicted - y)[exact] ** 2)):.3g}" if exact.any() else ""
        series[name + error] = ax.scatter(y[exact], predicted[exact], marker=marker, color=color)
        bounds |= _mark_bounds(ax, y, predicted, side, color, sideways=True)
    ends = y[known].min(), y[known].max()
    ax.plot(ends, ends, color="0.75", linewidth=1, zorder=0)
    ax.set(xlabel="measured", ylabel="predicted while held out")
    _legend(ax, series | bounds)
    return ax


def places(
    y: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    ax: Axes | None = None,
    relation: ArrayLike | None = None,
) -> Axes:
    """Measurement against place, for the rows that have both, with one series for each source.

    A useful source rises from left to right. No label is fitted. Loose pairs and overlapping lists
    are first merged into one order, and separate lists share the axis from 0 to 1. `relation`
    marks the bounds, as for `fit`.
    """
    frames.same_row_order(y=y, ranking=ranking, relation=relation)
    y = checks.reals(y, "y", allow_nan=True)
    sources, side = aligned_sources(ranking, len(y), "y"), read_relation(relation, y)
    by_source = {name: _places(lists, len(y)) for name, lists in sources.lists.items()}
    if all(np.isnan(place + y).all() for place in by_source.values()):
        raise ValueError("no row is both labelled and ranked, so there is nothing to draw")

    ax = _axes(ax)
    series: dict[str, Artist] = {}
    bounds: dict[str, Artist] = {}
    for k, (name, place) in enumerate(by_source.items()):
        both = ~np.isnan(place + y)
        exact, marker = both & (side == 0), _MARKERS[k % len(_MARKERS)]
        points = ax.scatter(place[exact], y[exact], marker=marker, alpha=0.8)
        series[name if both.any() else f"{name} (no labelled row)"] = points
        bounds |= _mark_bounds(ax, place, y, side * both, points.get_facecolor()[0])
    ax.set(xlabel="place in the list (0 = bottom, 1 = top)", ylabel="measured", xlim=(-0.03, 1.03))
    _legend(ax, series | bounds)
    return ax


def band(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    coverage: float = 0.9,
    ax: Axes | None = None,
    relation: ArrayLike | None = None,
) -> Axes:
    """The prediction and its interval over the range of X, which must have one column of numbers.

    `model` is a fitted `RankPriorRegressor`, or one from `rankqp.load`. Labelled rows are drawn as
    points, and the other rows as ticks along the bottom. With X=None it draws the fitted rows, in
    the order of `transduction_`. `relation` marks the bounds, as for `fit`.
    """
    frames.same_row_order(X=X, y=y, relation=relation)
    needed = "transduction_interval" if X is None else "predict_interval"
    if not hasattr(model, needed):
        raise TypeError(f"band needs a model with {needed}, not {type(model).__name__}")
    if X is None:
        name, order = "rows, by their estimates", np.argsort(model.transduction_)
        x, grid = np.argsort(order).astype(float), np.arange(len(order), dtype=float)
        curves = np.array([model.transduction_, *model.transduction_interval(coverage)])[:, order]
    else:
        if (table := open_table(X)).n_columns != 1:
            raise ValueError(f"band draws a fit to one feature, but X has {table.n_columns}")
        table.require_cells()
        name, x = next(iter(table.names), "x"), table.dense(allow_nan=True)[:, 0]
        grid = np.linspace(np.nanmin(x), np.nanmax(x), 400)
        curves = np.array(
            [model.predict(grid[:, None]), *model.predict_interval(grid[:, None], coverage)]
        )
    y = read_labels(y, len(x))
    side, known = read_relation(relation, y), ~np.isnan(y)

    ax, exact = _axes(ax), known & (side == 0)
    (line,) = ax.plot(grid, curves[0])
    series: dict[str, Artist] = {
        "prediction": line,
        f"{100 * coverage:g}% interval": ax.fill_between(
            grid, curves[1], curves[2], color=line.get_color(), alpha=0.2, linewidth=0
        ),
        "measured": ax.scatter(x[exact], y[exact], color="black", s=16, zorder=3),
        **_mark_bounds(ax, x, y, side, "black"),
    }
    if not known.all():
        ticks, along_bottom = x[~known], ax.get_xaxis_transform()
        (series["unmeasured"],) = ax.plot(
            ticks, np.full(len(ticks), 0.02), "|", color="0.5", transform=along_bottom
        )
    ax.set_xlabel(name, parse_math=False, usetex=False)
    ax.set_ylabel("y")
    _legend(ax, series)
    return ax


def leaderboard(
    posterior: Posterior, *, names: Any = None, coverage: float = 0.9, ax: Axes | None = None
) -> Axes:
    """The best 30 estimates at most, from the top down, with their intervals.

    `posterior` is of rows, or from `by_group`. `names` has one for each, and by default they are
    the groups' ids or the row numbers.
    """
    if not isinstance(posterior, Posterior):
        raise TypeError(f"leaderboard needs a Posterior, not a {type(posterior).__name__}")
    if names is None:
        names = range(len(posterior)) if posterior.groups is None else posterior.groups
    check_row_order(posterior, names=names)
    names = list(np.ravel(names) if len(getattr(names, "shape", ())) > 1 else names)
    checks.same_length("names", len(names), "the posterior", len(posterior))
    mean, (low, high) = posterior.mean(), posterior.interval(coverage)
    best = np.argsort(-mean, kind="stable")[:_LEADERS]

    ax, places = _axes(ax), np.arange(len(best))
    ax.hlines(places, low[best], high[best], color="C0", alpha=0.5, linewidth=2.5)
    ax.scatter(mean[best], places, color="C0", s=18, zorder=3)
    ax.set_yticks(
        places,
        [str(names[row]) for row in best],
        parse_math=False,
        usetex=False,
        fontsize="small",
    )
    shown = f"; the best {len(best)} of {len(mean):,}" if len(best) < len(mean) else ""
    ax.set(xlabel=f"estimate and {100 * coverage:g}% interval{shown}", ylim=(len(best) - 0.3, -0.7))
    return ax


def _places(lists: TieredLists, n_rows: int) -> Floats:
    """From 0 to 1 within each set of rows that the comparisons connect. NaN is unranked."""
    scores, place = infer_scores(lists, n_rows, Priors()).scores, np.full(n_rows, np.nan)
    rows = np.unique(lists.rows)
    group, mean = scores.group[rows], scores.mean[rows].round(9)
    sizes = np.bincount(group)
    ranks = rankdata(group * len(rows) + rankdata(mean)) - (np.cumsum(sizes) - sizes)[group]
    place[rows] = (ranks - 0.5) / sizes[group]
    return place


def _mark_bounds(
    ax: Axes, x: Any, y: Floats, side: Any, color: Any, *, sideways: bool = False
) -> dict[str, Artist]:
    return {
        name: ax.scatter(
            x[side == sign],
            y[side == sign],
            marker=markers[sideways],
            facecolor="none",
            edgecolor=color,
        )
        for sign, (name, *markers) in _BOUNDS.items()
        if (side == sign).any()
    }


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # it chooses a backend, which a caller with axes may not want

    return pyplot.subplots(layout="constrained")[1]


def _legend(ax: Axes, series: Mapping[str, Artist]) -> None:
    """Names stay text: matplotlib would read $ as mathematics, and drop one that starts with _."""
    ax.margins(y=0.3)  # room for the legend, which would hide some of only a few points
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    where = where if len(series) > _LEGEND_ROWS else {}
    legend = ax.legend(series.values(), ["name"] * len(series), fontsize="small", **where)
    for text, name in zip(legend.get_texts(), series, strict=True):
        text.set(text=name, parse_math=False, usetex=False)
