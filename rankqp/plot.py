"""Three pictures for judging a fit. Each draws on `ax`, or a new figure, and returns the axes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp.estimators import LabelledKFold, RankPriorRegressor
from rankqp.estimators.base import Table
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.prior.reconciling import from_lists
from rankqp.ranking import Ranking, aligned_sources, ranking_of

try:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("rankqp.plot needs matplotlib: pip install matplotlib") from error

__all__ = ["band", "held_out", "places"]

# So that series differ in more than colour. Seven shapes and ten colours make seventy kinds.
_MARKERS = "os^DvPX"
_LEGEND_ROWS = 5  # a longer legend goes beside the axes


def held_out(
    X: ArrayLike,
    y: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    n_splits: int = 5,
    ax: Axes | None = None,
) -> Axes:
    """Prediction against measurement for `RankPriorRegressor`, with and without the ranking.

    Each labelled row is predicted by a fit that saw neither its label nor its place in the ranking.
    The folds are `LabelledKFold(n_splits)`, and the legend gives the root-mean-square errors.
    """
    X, y, _ = Table.checked(X, y, ranking=ranking)
    if ranking is None:
        raise ValueError("held_out compares fits with and without a ranking, but ranking is None")
    ranking, known = ranking_of(aligned_sources(ranking, len(X), "X")), ~np.isnan(y)
    folds = list(LabelledKFold(n_splits).split(X, y))
    if min(known[train].sum() for train, _ in folds) < 2:
        raise ValueError(
            f"each fold must leave 2 labels to fit, which {n_splits} folds of {known.sum()} do not"
        )
    alone, guided = np.full((2, len(y)), np.nan)
    for train, test in folds:
        for predicted, order in ((alone, None), (guided, ranking[train])):
            predicted[test] = RankPriorRegressor().fit(X[train], y[train], order).predict(X[test])

    ax = _axes(ax)
    series = {}
    for name, predicted, marker, color in (
        ("labels alone", alone, "x", "0.5"),
        ("with the ranking", guided, "o", "C0"),
    ):
        error = np.sqrt(np.mean((predicted - y)[known] ** 2))
        points = ax.scatter(y[known], predicted[known], marker=marker, color=color)
        series[f"{name}, RMSE {error:.3g}"] = points
    ends = y[known].min(), y[known].max()
    ax.plot(ends, ends, color="0.75", linewidth=1, zorder=0)
    ax.set(xlabel="measured", ylabel="predicted while held out")
    _legend(ax, series)
    return ax


def places(y: ArrayLike, ranking: Ranking | ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Measurement against place, for the rows that have both, with one series for each source.

    A useful source rises from left to right. Nothing is fitted. Loose pairs and overlapping lists
    are first merged into one order, and separate lists share the axis from 0 to 1.
    """
    frames.same_row_order(y=y, ranking=ranking)
    y = checks.reals(y, "y", allow_nan=True)
    sources = aligned_sources(ranking, len(y), "y")
    points = {}
    for name, lists in sources.lists.items():
        place = np.full(len(y), np.nan)
        if len(lists.rows):
            scores = from_lists(lists)
            place[scores.rows] = scores.places()
        points[name] = np.column_stack([place, y])[~np.isnan(place + y)]
    if not any(map(len, points.values())):
        raise ValueError("no row is both labelled and ranked, so there is nothing to draw")

    ax = _axes(ax)
    series = {
        name if len(xy) else f"{name} (no labelled row)": ax.scatter(
            *xy.T, marker=_MARKERS[k % len(_MARKERS)], alpha=0.8
        )
        for k, (name, xy) in enumerate(points.items())
    }
    ax.set(xlabel="place in the list (0 = bottom, 1 = top)", ylabel="measured", xlim=(-0.03, 1.03))
    _legend(ax, series)
    return ax


def band(
    model: Any, X: ArrayLike, y: ArrayLike, *, coverage: float = 0.9, ax: Axes | None = None
) -> Axes:
    """The prediction and its interval over the range of X, which must have one column.

    `model` is a fitted `RankPriorRegressor`, or one from `rankqp.load`. Labelled rows are drawn as
    points, and the other rows as ticks along the bottom.
    """
    X, y, names = Table.checked(X, y)
    if X.shape[1] != 1:
        raise ValueError(f"band draws a fit to one feature, but X has {X.shape[1]}")
    if not hasattr(model, "predict_interval"):
        raise TypeError(f"band needs a model with predict_interval, not {type(model).__name__}")
    x, known = X[:, 0], ~np.isnan(y)
    grid: Floats = np.linspace(x.min(), x.max(), 400)
    low, high = model.predict_interval(grid[:, None], coverage)

    ax = _axes(ax)
    (line,) = ax.plot(grid, model.predict(grid[:, None]))
    series: dict[str, Artist] = {
        "prediction": line,
        f"{100 * coverage:g}% interval": ax.fill_between(
            grid, low, high, color=line.get_color(), alpha=0.2, linewidth=0
        ),
        "measured": ax.scatter(x[known], y[known], color="black", s=16, zorder=3),
    }
    if not known.all():
        ticks, along_bottom = x[~known], ax.get_xaxis_transform()
        (series["unmeasured"],) = ax.plot(
            ticks, np.full(len(ticks), 0.02), "|", color="0.5", transform=along_bottom
        )
    ax.set_xlabel(names[0] if names else "x", parse_math=False, usetex=False)
    ax.set_ylabel("y")
    _legend(ax, series)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # it chooses a backend, which a caller with axes may not want

    return pyplot.subplots(layout="constrained")[1]


def _legend(ax: Axes, series: Mapping[str, Artist]) -> None:
    """Names stay text: matplotlib would read $ as mathematics, and drop one that starts with _."""
    ax.margins(y=0.2)  # room for the legend, which would hide some of only a few points
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    where = where if len(series) > _LEGEND_ROWS else {}
    legend = ax.legend(series.values(), ["name"] * len(series), fontsize="small", **where)
    for text, name in zip(legend.get_texts(), series, strict=True):
        text.set(text=name, parse_math=False, usetex=False)
