"""RBFRankRegressorCV and LabelledKFold."""

import sys
import threading
import weakref
from concurrent.futures import Future

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from problems import table
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import Pipeline

from rankqp import LabelledKFold, RBFRankRegressor, RBFRankRegressorCV, solve
from rankqp.estimators import rbf_cv
from rankqp.estimators.network import ScaledProblem
from rankqp.exceptions import FewGroupsWarning, RowOrderWarning

SMALL = {"n_centers": [4, 8], "alphas": [0.1, 1], "rank_weights": [0.1, 1], "cv": 3}


def test_folds_test_each_label_once_and_train_on_all_else(rng):
    X, y, _ = table(rng, n_labels=11)
    folds = list(LabelledKFold(4).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(11))
    assert [len(test) for _, test in folds] == [3, 3, 3, 2]
    assert all(sorted([*train, *test]) == list(range(len(X))) for train, test in folds)
    with pytest.raises(ValueError, match="12 folds need at least 12 labelled rows"):
        list(LabelledKFold(12).split(X, y))


@pytest.mark.parametrize("loss", ["hinge", "logistic", "hard"])
@pytest.mark.parametrize("n_ranked", [8, 50])
@pytest.mark.filterwarnings("ignore:the hard constraints")
def test_scores_equal_those_of_grid_search(rng, loss, n_ranked):
    X, y, scores = table(rng, n_ranked=n_ranked)
    scores[:4] = y[:4]  # some rows are both labelled and ranked
    fixed = {"loss": loss, "centers": X[::3], "width": 2, "scale": False}
    fixed["tol"] = 1e-8 if loss == "hard" else 1e-12
    alphas, margins = [0.01, 0.3, 10], [1] if loss == "hard" else [0.3, 1]
    weights = [0, 1] if loss == "hard" else [0, 0.01, 1, 20]
    ours = RBFRankRegressorCV(alphas=alphas, rank_weights=weights, margins=margins, cv=4, **fixed)
    theirs = GridSearchCV(
        RBFRankRegressor(**fixed),
        {"alpha": alphas, "rank_weight": weights, "margin": margins},
        cv=LabelledKFold(4),
        scoring="neg_mean_squared_error",
    )
    ours.fit(X, y, ranking=scores), theirs.fit(X, y, ranking=scores)
    for key in ("split0_test_score", "split3_test_score", "mean_test_score", "std_test_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-5)
    assert ours.best_params_ == theirs.best_params_ | {"n_centers": len(X[::3])}
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)


def test_the_default_grids_are_the_papers(rng):
    results = RBFRankRegressorCV(n_centers=5).fit(*table(rng, n_ranked=10)).cv_results_
    assert_allclose(np.unique(results["param_alpha"]), np.geomspace(0.01, 100, 10))
    assert_allclose(np.unique(results["param_rank_weight"]), np.geomspace(0.001, 1000, 10))
    assert len(results["split9_test_score"]) == 100


def test_it_finds_the_size_that_a_wiggly_target_needs(rng):
    X = rng.uniform(-3, 3, (80, 1))
    model = RBFRankRegressorCV(n_centers=[2, 20, 3], rank_weights=1).fit(X, np.sin(3 * X[:, 0]))
    assert model.best_params_["n_centers"] == len(model.centers_) == 20


def test_given_folds_are_numbered_by_the_rows_of_x(rng):
    X, y, scores = (array[::-1] for array in table(rng))
    scores[:20] = np.nan  # rows that the search drops
    options = SMALL | {"cv": list(LabelledKFold(3).split(X, y))}
    given, own = (RBFRankRegressorCV(**each).fit(X, y, scores) for each in (options, SMALL))
    assert_allclose(given.cv_results_["mean_test_score"], own.cv_results_["mean_test_score"])
    with pytest.raises(ValueError, match="fold 0 needs a label on each side"):
        RBFRankRegressorCV(cv=KFold(3)).fit(X, y, scores)


def assert_workers_change_nothing(rng):
    data = table(rng)
    one, two = (RBFRankRegressorCV(n_jobs=n, **SMALL).fit(*data) for n in (1, 2))
    assert_array_equal(two.cv_results_["mean_test_score"], one.cv_results_["mean_test_score"])


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_workers_change_nothing(rng, backend):
    with joblib.parallel_config(backend=backend):
        assert_workers_change_nothing(rng)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_search_on_a_dask_cluster(rng):
    from dask.distributed import Client

    with (
        Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert_workers_change_nothing(rng)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_progress_is_drawn_only_on_request(rng, capsys):
    RBFRankRegressorCV(**SMALL).fit(*table(rng))
    assert capsys.readouterr() == ("", "")
    RBFRankRegressorCV(progress=True, **SMALL).fit(*table(rng))
    assert "6/6 [" in capsys.readouterr().err


def test_fits_that_stop_early_are_counted(rng):
    with pytest.warns(RuntimeWarning) as caught:
        RBFRankRegressorCV(max_iter=1, **SMALL).fit(*table(rng))
    assert "of the search's 24 fits did not converge" in str(caught[0].message)


def test_labelled_folds_need_no_features():
    y = [3, np.nan, 1, 2]
    folds = [(train.tolist(), test.tolist()) for train, test in LabelledKFold(2).split(None, y)]
    assert folds == [([1, 3], [0, 2]), ([0, 1, 2], [3])]


@pytest.mark.parametrize("hold", [np.array, list, pd.Series])
def test_a_group_stays_on_one_side(rng, hold):
    y = np.where(np.arange(40) < 18, rng.normal(size=40), np.nan)
    groups = np.array([f"g{row % 7}" if 0 < row < 35 else None for row in range(40)])
    folds = list(LabelledKFold(3).split(None, y, hold(groups)))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(18))
    for train, test in folds:
        held_out = set(groups[test]) - {None}
        assert set(train) == {row for row in range(40) if groups[row] not in held_out} - set(test)


def test_groups_may_mix_kinds_of_name_or_span_columns(rng):
    y, number = rng.normal(size=24), np.arange(24) % 6
    mixed = [(str, int, float, int)[row // 6](name) for row, name in enumerate(number)]
    columns = pd.DataFrame({"plate": np.array(list("aabbcc"))[number], "side": number % 2})
    expected = list(LabelledKFold(3).split(None, y, number))
    gapped = np.c_[number // 2, np.where(number % 2, 1, np.nan)]
    for groups in (mixed, columns, gapped, np.c_[number // 2, number % 2]):
        np.testing.assert_equal(list(LabelledKFold(3).split(None, y, groups)), expected)


def test_groups_in_another_row_order_draw_a_warning(rng):
    y, groups = pd.Series(rng.normal(size=24)), pd.Series(np.arange(24) % 6)
    with pytest.warns(RowOrderWarning, match="groups has the table's index in another order"):
        next(LabelledKFold(3).split(None, y, groups.sort_values()))


def test_too_few_labelled_groups_warn_and_are_ignored(rng):
    X, y, _ = table(rng)
    with pytest.warns(FewGroupsWarning, match="only 2 of the groups have a label"):
        folds = list(LabelledKFold(3).split(X, y, np.arange(len(y)) // 10))
    np.testing.assert_equal(folds, list(LabelledKFold(3).split(X, y)))


@pytest.mark.parametrize(("cv", "splitter"), [(3, LabelledKFold(3)), (GroupKFold(3),) * 2])
@pytest.mark.parametrize("routing", [False, True])
def test_the_search_takes_groups(rng, cv, splitter, routing):
    X, y, scores = table(rng)
    groups = np.arange(len(y)) % 5
    by_hand = RBFRankRegressorCV(**SMALL | {"cv": list(splitter.split(X, y, groups))})
    pipeline = Pipeline([("model", RBFRankRegressorCV(**SMALL | {"cv": cv}))])
    prefix = "" if routing else "model__"
    with sklearn.config_context(enable_metadata_routing=routing):
        pipeline.fit(X, y, **{f"{prefix}ranking": scores, f"{prefix}groups": groups})
    assert pipeline[0].best_score_ == by_hand.fit(X, y, scores).best_score_


def test_an_interrupted_search_ends_its_threads(rng, monkeypatch):
    """One fold is interrupted while the other is in a solve that would not end by itself."""
    first, started, ended = threading.Lock(), threading.Event(), Future()
    Phi, y = rng.normal(size=(4000, 60)) * np.geomspace(1, 1e-5, 60), rng.normal(size=4000)
    endless = {"solver": "gradient_descent", "alpha": 1e-12, "tol": 1e-30, "max_iter": 10**12}

    def fold(*_, **__):
        if not first.acquire(blocking=False):
            started.wait()
            raise KeyboardInterrupt
        started.set()
        try:
            solve(Phi, y, y, loss="logistic", **endless)
        finally:
            ended.set_result(sys.exc_info()[0])

    monkeypatch.setattr(rbf_cv, "held_out_errors", fold)
    with pytest.raises(KeyboardInterrupt):
        RBFRankRegressorCV(n_jobs=2, **SMALL).fit(*table(rng))
    assert ended.result(timeout=300) is InterruptedError


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_search_holds_few_design_matrices_at_once(rng, monkeypatch, n_jobs):
    made, n_held, design = [], [], ScaledProblem.design

    def watched(*arguments):
        n_held.append(sum(each() is not None for each in made))
        made.append(weakref.ref(Phi := design(*arguments)))
        return Phi

    monkeypatch.setattr(ScaledProblem, "design", watched)
    RBFRankRegressorCV(n_centers=range(2, 14), cv=5, n_jobs=n_jobs).fit(*table(rng))
    assert len(made) == 13
    assert max(n_held) <= 2 * n_jobs
