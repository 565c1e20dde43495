"""The pictures hold the right numbers, and users' text stays text."""

import importlib
import io
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import rankqp
from rankqp import LabelledKFold, Ranking, RankPriorRegressor, plot

RNG = np.random.default_rng(0)
X = RNG.uniform(-3, 3, (60, 1))
TARGET = np.sin(2 * X[:, 0]) + 0.2 * RNG.normal(size=60)
Y = np.where(np.arange(60) < 12, TARGET, np.nan)


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def points(ax, series):
    return np.asarray(ax.collections[series].get_offsets())


def test_held_out_shows_predictions_from_fits_that_never_saw_the_row(ax):
    assert plot.held_out(X, Y, TARGET, n_splits=3, ax=ax) is ax
    for series, name in enumerate(["labels alone", "with the ranking"]):
        expected = np.empty(12)
        for train, test in LabelledKFold(3).split(X, Y):
            model = RankPriorRegressor().fit(X[train], Y[train], TARGET[train] if series else None)
            expected[test] = model.predict(X[test])
        assert_allclose(points(ax, series), np.column_stack([Y[:12], expected]))
        assert legend(ax)[series] == f"{name}, RMSE {np.mean((expected - Y[:12]) ** 2) ** 0.5:.3g}"


def test_places_puts_each_label_at_its_place_in_its_own_list(ax):
    y = [10, 20, np.nan, 40, 50, 60]
    ranking = Ranking.combine(
        lists=Ranking.from_orders([[3, 2, {1, 0}], [4, 5]], 6),
        pairs=Ranking.from_pairs([(5, 0)], 6),
        empty=np.ones(6),
    )
    assert plot.places(y, ranking, ax=ax) is ax
    assert_allclose(
        points(ax, 0), [[1 / 4, 10], [1 / 4, 20], [7 / 8, 40], [3 / 4, 50], [1 / 4, 60]]
    )
    assert_allclose(points(ax, 1), [[1 / 4, 10], [3 / 4, 60]])
    assert legend(ax) == ["lists", "pairs", "empty (no labelled row)"]


def test_many_sources_look_different_and_their_legend_hides_no_point(ax):
    plot.places(Y, Ranking.combine(**{f"s{k}": TARGET for k in range(12)}), ax=ax)
    looks = {(*c.get_facecolor()[0], c.get_paths()[0].vertices.tobytes()) for c in ax.collections}
    assert len(looks) == 12
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().x0 >= ax.get_window_extent().x1


def test_band_draws_a_loaded_models_prediction_and_interval(ax, tmp_path):
    model = RankPriorRegressor().fit(X, Y, TARGET)
    model.save(tmp_path / "model")
    assert plot.band(rankqp.load(tmp_path / "model"), X, Y, coverage=0.8, ax=ax) is ax
    grid, line = ax.lines[0].get_data()
    assert (grid[0], grid[-1]) == (X.min(), X.max())
    assert_allclose(line, model.predict(grid[:, None]))
    x, edge = ax.collections[0].get_paths()[0].vertices.T
    assert np.isclose(edge, model.predict_interval(x[:, None], 0.8)).any(axis=0).all()
    assert_allclose(points(ax, 1), np.column_stack([X[:12], Y[:12]]))
    assert legend(ax) == ["prediction", "80% interval", "measured", "unmeasured"]


def test_names_are_never_read_as_markup():
    name, figure = r"_cost in $\oops{$", Figure()
    left, right = figure.subplots(1, 2)
    frame = pd.DataFrame({name: X[:, 0]})
    plot.places(Y, Ranking.combine(**{name: TARGET}), ax=left)
    plot.band(RankPriorRegressor().fit(frame, Y), frame, Y, ax=right)
    figure.savefig(io.BytesIO(), format="png")  # drawing is what parses mathematics
    assert legend(left) == [right.get_xlabel()] == [name]


def test_without_axes_it_makes_a_figure_of_its_own():
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    first, second = plot.places(Y, TARGET), plot.places(Y, TARGET)
    pyplot.close("all")
    assert first.figure is not second.figure


def test_what_cannot_be_drawn_is_refused(ax):
    with pytest.raises(ValueError, match="no row is both labelled and ranked"):
        plot.places(Y, np.where(np.isnan(Y), TARGET, np.nan), ax=ax)
    with pytest.raises(ValueError, match="one feature, but X has 2"):
        plot.band(RankPriorRegressor(), np.hstack([X, X]), Y, ax=ax)
    with pytest.raises(TypeError, match="predict_interval, not RBFRankRegressor"):
        plot.band(rankqp.RBFRankRegressor(), X, Y, ax=ax)
    with pytest.raises(ValueError, match="20 folds need at least 20 labelled rows"):
        plot.held_out(X, Y, TARGET, n_splits=20, ax=ax)
    with pytest.raises(ValueError, match="leave 2 labels to fit, which 2 folds of 3 do not"):
        plot.held_out(X[9:], Y[9:], TARGET[9:], n_splits=2, ax=ax)
    with pytest.raises(ValueError, match="ranking is None"):
        plot.held_out(X, Y, None, ax=ax)
    assert not ax.has_data()


def test_a_missing_matplotlib_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "rankqp.plot")
    monkeypatch.setitem(sys.modules, "matplotlib.artist", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        importlib.import_module("rankqp.plot")


def test_bounds_are_marked_and_not_scored(ax):
    relation = np.where(np.arange(60) == 0, ">", np.where(np.arange(60) == 1, "<", "="))
    model = RankPriorRegressor().fit(X, Y, TARGET, relation=relation)
    for draw, axis in (
        (lambda: plot.places(Y, TARGET, ax=ax, relation=relation), 1),
        (lambda: plot.band(model, X, Y, ax=ax, relation=relation), 1),
        (lambda: plot.held_out(X, Y, TARGET, n_splits=2, ax=ax, relation=relation), 0),
    ):
        ax.clear()
        draw()
        assert {"lower bound", "upper bound"} <= set(legend(ax))
        hollow = [c.get_offsets()[0, axis] for c in ax.collections if not len(c.get_facecolor())]
        assert set(hollow) == {Y[0], Y[1]}
    error = np.sqrt(np.mean(np.diff(points(ax, 0)) ** 2))
    assert (len(points(ax, 0)), legend(ax)[0]) == (10, f"labels alone, RMSE {error:.3g}")


@pytest.mark.parametrize(
    "table", [None, pd.DataFrame({"x": X[:, 0], "side": np.where(X[:, 0] > 0, "a", "b")})]
)
def test_held_out_takes_text_or_no_features(ax, table):
    plot.held_out(table, Y, TARGET, n_splits=3, ax=ax)
    alone, guided = (np.std(np.diff(points(ax, series))) for series in (0, 1))
    assert guided < alone


def test_band_with_no_features_draws_the_fitted_rows(ax):
    model = RankPriorRegressor().fit(None, Y, TARGET)
    plot.band(model, None, Y, ax=ax)
    assert_allclose(ax.lines[0].get_ydata(), np.sort(model.transduction_))


def test_a_leaderboard_shows_the_best_thirty_from_the_top_down(ax):
    posterior = RankPriorRegressor().fit(None, None, np.arange(40) * 7 % 40).posterior()
    assert (
        plot.leaderboard(posterior, names=[f"${k}^" for k in range(40)], coverage=0.5, ax=ax) is ax
    )
    ax.figure.canvas.draw()
    best, (low, high) = np.argsort(-posterior.mean())[:30], posterior.interval(0.5)
    assert [label.get_text() for label in ax.get_yticklabels()] == [f"${k}^" for k in best]
    assert_allclose(points(ax, 1)[:, 0], posterior.mean()[best])
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], np.c_[low, high][best])
    assert ax.yaxis_inverted()


def test_a_leaderboard_names_groups_by_their_ids(ax):
    model = RankPriorRegressor().fit(None, None, np.arange(6))
    plot.leaderboard(model.posterior().by_group(list("bbccaa")), ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "c", "b"]
    with pytest.raises(ValueError, match="names has 1 rows, but the posterior has 6"):
        plot.leaderboard(model.posterior(), names=["a"], ax=ax)
    with pytest.raises(TypeError, match="needs a Posterior"):
        plot.leaderboard(model, ax=ax)
