"""What must hold for every estimator, on data as users hold it."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from all_estimators import (
    ESTIMATORS,
    assert_same,
    each_estimator,
    each_regressor,
    fitted,
    predictions,
)
from numpy.testing import assert_array_equal
from problems import table, truth
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rankqp
from rankqp import LabelledKFold, Ranking
from rankqp._core import cpu
from rankqp.exceptions import RowOrderWarning
from rankqp.inputs import checks, tables

BASE_X, BASE_Y = np.arange(6.0)[:, None], np.r_[1, [np.nan] * 4, 6]
BASE_PAIRS = Ranking.from_pairs([(2, 1), (3, 2), (4, 3)], 6)
COLUMNS = ["mass", "charge", "area"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NoPairsWarning")
@pytest.mark.parametrize(
    "name", ["RBFRankRegressor", "RBFRankRegressorCV", "RankPriorRegressor", "NeuralRanker"]
)
def test_scikit_learns_checks(name):
    reason = "copies of a row also move the centres and the scaling of X, which weights do not"
    expected = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    results = check_estimator(getattr(rankqp, name)(), expected_failed_checks=expected)
    assert sum(result["status"] == "passed" for result in results) > 40


@each_regressor
def test_a_good_ranking_lowers_the_error(rng, name):
    errors = np.zeros(2)
    for _ in range(5):
        X, y, scores = table(rng, n_labels=10, n_ranked=150)
        new = rng.normal(size=(300, 3))
        errors += [np.var(fitted(name, X, y, r).predict(new) - truth(new)) for r in (scores, None)]
    assert errors[0] < 0.8 * errors[1]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@np.errstate(invalid="ignore")  # pandas 2 tries an infinity as an integer
def in_pandas(array):
    if array.ndim == 2:
        return pd.DataFrame(array, columns=COLUMNS).convert_dtypes()
    return pd.Series(array).convert_dtypes()


HOLDERS = {
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array[::-1], 2, axis=0)[::-2],
    "float32": lambda array: array.astype(np.float32),
    "big-endian": lambda array: array.astype(">f8"),
    "unsigned": lambda array: array.astype(np.uint8) if array.ndim == 2 else array,
    "sparse": lambda array: sparse.csr_array(array) if array.ndim == 2 else array,
    "lists": np.ndarray.tolist,
    "pandas": in_pandas,
    "arrow": lambda array: (
        pa.table([*array.T], COLUMNS) if array.ndim == 2 else pa.array(array, from_pandas=True)
    ),
    "polars": lambda array: (
        pl.DataFrame(array, COLUMNS) if array.ndim == 2 else pl.Series(array).fill_nan(None)
    ),
}


@each_estimator
@pytest.mark.parametrize("holder", HOLDERS)
def test_array_types(rng, name, holder):
    clean = [np.round(20 * array + 100) for array in table(rng, n_ranked=30)]
    held, untouched = ([HOLDERS[holder](array.copy()) for array in clean] for _ in range(2))
    assert_same(predictions(name, *held), predictions(name, *clean), atol=1e-4)
    for after, before in zip(held, untouched, strict=True):
        assert_array_equal(
            *(checks.reals(a, "", len(np.shape(a)), allow_nan=True) for a in (after, before))
        )


@each_estimator
def test_row_order(rng, name):
    X, y, scores = table(rng)
    order = rng.permutation(len(X))
    assert_same(
        fitted(name, X[order], y[order], scores[order]).predict(X), predictions(name, X, y, scores)
    )


@each_estimator
def test_rows_with_no_label_and_no_rank_have_no_effect(rng, name):
    X, y, scores = table(rng)
    padded = np.r_[X, 50 * X[:9]], np.r_[y, [np.nan] * 9], np.r_[scores, [np.nan] * 9]
    assert_same(fitted(name, *padded).predict(X), predictions(name, X, y, scores))


@each_estimator
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1, 100), (1e9, -1e10)])
def test_units_of_y(rng, name, scale, shift):
    for X, y, ranking in [(BASE_X, BASE_Y, BASE_PAIRS), table(rng)]:
        changed = predictions(name, X, y * scale + shift, ranking)
        assert_same((changed - shift) / scale, predictions(name, X, y, ranking))


@each_estimator
def test_units_of_the_features_and_the_scores(rng, name):
    X, y, scores = table(rng)
    changed = predictions(name, X * [1e-9, 1, 1e9] + [0, 1e4, 0], y, np.exp(scores))
    assert_same(changed, predictions(name, X, y, scores))


@each_estimator
def test_a_constant_column_has_no_effect(rng, name):
    X, y, scores = table(rng)
    model = fitted(name, np.insert(X, 1, 0.1, axis=1), y, scores)
    assert_same(model.predict(np.insert(X, 1, 7, axis=1)), predictions(name, X, y, scores))


@each_estimator
@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NoPairsWarning")
def test_equal_labels_give_finite_predictions(name):
    assert np.isfinite(predictions(name, BASE_X, 0 * BASE_Y + 3, BASE_PAIRS)).all()


@each_estimator
@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NoPairsWarning")
def test_one_label(name):
    y = np.r_[2, [np.nan] * 5]
    if name in ("prior", "search"):
        with pytest.raises(ValueError, match="at least 2 label"):
            fitted(name, BASE_X, y, BASE_PAIRS)
    else:
        assert np.isfinite(predictions(name, BASE_X, y, BASE_PAIRS)).all()


@each_estimator
def test_repeated_rows(name):
    assert_same(predictions(name, [[1], [1]], [2, 4]), [3, 3])


@each_regressor
@pytest.mark.parametrize(
    "ranking", [Ranking.from_orders([[20]], 75), np.ones(75), Ranking.from_pairs([], 75)]
)
@pytest.mark.filterwarnings("ignore::rankqp.exceptions.NoPairsWarning")
def test_nothing_to_compare_equals_the_labels_alone(rng, name, ranking):
    X, y, _ = table(rng)
    assert_same(predictions(name, X, y, ranking), predictions(name, X, y))


@each_regressor
def test_a_weight_equals_copies(rng, name):
    X, y, scores = table(rng)
    pairs = [(a, b) if scores[a] > scores[b] else (b, a) for a, b in enumerate(range(20, 75), 15)]
    weight = np.resize([0, 1, 1, 1, 2, 3], len(pairs))  # the median pair is one vote
    weighted = predictions(name, X, y, Ranking.from_pairs(pairs, 75, weight=weight))
    assert_same(
        weighted, predictions(name, X, y, Ranking.from_pairs(np.repeat(pairs, weight, 0), 75))
    )
    assert np.abs(weighted - predictions(name, X, y, Ranking.from_pairs(pairs, 75))).max() > 1e-3


@each_regressor
def test_every_way_to_give_one_order(rng, name):
    X, y, scores = table(rng)
    order, ids = np.argsort(-scores)[:60], np.arange(75)[::-1] * 10
    ranks = np.full(75, np.nan)
    ranks[order] = np.arange(1, 61)
    for ranking in (
        Ranking.from_orders([ids[order]], ids),
        Ranking.from_ranks(ranks),
        Ranking.from_scores(-scores, reverse=True),
    ):
        assert_same(predictions(name, X, y, ranking), predictions(name, X, y, scores))


@each_regressor
@pytest.mark.parametrize(
    "ranking",
    [
        Ranking.from_pairs([(2, 1)] * 50, 6),
        Ranking.from_pairs([(1, 0), (2, 1), (0, 2)], 6),
        Ranking.from_orders([[4, {2, 3}, 1]], 6),
    ],
)
def test_copies_cycles_and_tiers(name, ranking):
    found = predictions(name, BASE_X, BASE_Y, ranking)
    assert -5 < found[0] <= found[5] < 12


@pytest.mark.parametrize("weighting", ["uniform", "ndcg"])
def test_more_than_32_bits_of_pairs_and_many_grades(rng, weighting):
    X, y, scores = table(rng, n_ranked=70_000, n_features=1)
    model = rankqp.RBFRankRegressor(n_centers=8, weighting=weighting).fit(X, y - 5, scores)
    assert model.solution_.converged
    assert np.corrcoef(model.predict(X), truth(X))[0, 1] > 0.8


@each_estimator
def test_each_vector_level(rng, name, vector_level):
    data = table(rng)
    forced = predictions(name, *data)
    cpu.use_level(0)
    assert_same(forced, predictions(name, *data))


@each_estimator
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_checked_by_name(rng, name, frame):
    X, y, scores = table(rng)
    X = frame(dict(zip(COLUMNS, X.T, strict=True)))
    model = fitted(name, X, y, scores)
    assert model.feature_names_in_.tolist() == COLUMNS
    assert_array_equal(model.predict(X), model.predict(X.to_numpy()))
    with pytest.raises(ValueError, match="column 0 is 'area', but was 'mass'"):
        model.predict(X[COLUMNS[::-1]])
    with pytest.raises(ValueError, match="missing: 'area'"):
        model.predict(X[COLUMNS[:2]])


@each_estimator
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.where(BASE_X == 4, np.inf, BASE_X), BASE_Y, "X has inf at row 4, column 0"),
        (np.where(BASE_X == 2, np.nan, BASE_X), BASE_Y, "X has NaN at row 2, column 0"),
        (
            pd.DataFrame({"x": range(6), "id": [*"012345"]}),
            BASE_Y,
            "row 0, column 'id': '0' is text",
        ),
        (
            pl.DataFrame({"x": range(6), "t": range(6)}).cast({"t": pl.Date}),
            BASE_Y,
            "'t': .* is a date",
        ),
        (BASE_X, np.nan * BASE_Y, "y has no labels"),
        (BASE_X, BASE_Y[1:], "y has 5 rows, but X has 6"),
        (pd.DataFrame(BASE_X), pd.Series(BASE_Y)[::-1], "same index in different orders"),
    ],
)
def test_bad_input_is_named(name, X, y, message):
    if name == "prior" and ("NaN" in message or "date" in message):  # it takes gaps and dates
        assert np.isfinite(predictions(name, X, y, BASE_PAIRS)).all()
        return
    with pytest.raises(ValueError, match=message):
        fitted(name, X, y, BASE_PAIRS)


@each_regressor
@pytest.mark.parametrize(
    "make",
    [
        lambda scores: scores,
        Ranking.from_scores,
        lambda scores: Ranking.combine(flat=np.ones(75), simulation=scores)[:],
        lambda scores: Ranking.from_orders(
            [scores.dropna().sort_values().index[::-1]], scores.index
        ),
    ],
)
def test_a_ranking_of_the_same_rows_in_another_order_is_refused(rng, name, make):
    X, y, scores = table(rng)
    ids = [f"c{row}" for row in range(75)]
    frame, named = pd.DataFrame(X, ids), pd.Series(scores, ids)
    assert_same(predictions(name, frame, y, make(named)), predictions(name, X, y, scores))
    with pytest.raises(ValueError, match="ranking and X have the same index in different orders"):
        fitted(name, frame, y, make(named.sort_values()))


@each_estimator
def test_use_before_fit(name, tmp_path):
    with pytest.raises(NotFittedError):
        ESTIMATORS[name]().save(tmp_path / "model")


@each_regressor
def test_score_skips_unmeasured_rows(rng, name):
    X, y, scores = table(rng)
    model = fitted(name, X, y, scores)
    assert model.score(X, y) == pytest.approx(r2_score(y[:15], model.predict(X[:15])))


@each_regressor
@pytest.mark.parametrize("routing", [False, True])
def test_pairs_follow_their_rows_through_a_search(rng, name, routing):
    X, y, _ = table(rng, n_ranked=25)
    pairs = [sorted(rng.choice(40, 2, replace=False), key=lambda r: -truth(X)[r]) for _ in X]
    scalers = [StandardScaler(), MinMaxScaler()]
    pipeline = Pipeline([("scale", scalers[0]), ("model", ESTIMATORS[name]())])
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(
            pipeline, {"scale": scalers}, cv=LabelledKFold(3), scoring="r2", error_score="raise"
        ).fit(X, y, **{"ranking" if routing else "model__ranking": Ranking.from_pairs(pairs, 40)})
    for fold, (train, test) in enumerate(LabelledKFold(3).split(X, y)):
        kept = Ranking.from_pairs([p for p in pairs if not set(p) & set(test)], train)
        Z = StandardScaler().fit(X[train]).transform(X)
        by_hand = fitted(name, Z[train], y[train], kept).score(Z[test], y[test])
        assert search.cv_results_[f"split{fold}_test_score"][0] == pytest.approx(by_hand)


@each_regressor
def test_cross_val_predict(rng, name):
    X, y, scores = table(rng)
    folds = KFold(3, shuffle=True, random_state=0)
    ranking = Ranking.from_scores(scores)
    found = cross_val_predict(ESTIMATORS[name](), X, y, cv=folds, params={"ranking": ranking})
    for train, test in folds.split(X):
        assert_same(found[test], fitted(name, X[train], y[train], scores[train]).predict(X[test]))


@each_regressor
@pytest.mark.parametrize("ids", [[f"c{row}" for row in range(75)], range(100, 175)])
def test_a_table_sorted_after_its_ranking_was_made_warns(rng, name, ids):
    X, y, scores = table(rng)
    frame = pd.DataFrame(X, columns=COLUMNS).assign(id=ids, y=y, score=scores)
    order = frame.dropna(subset="score").sort_values("score")["id"][::-1]
    ranking = Ranking.combine(panel=Ranking.from_orders([order], frame["id"]))
    assert_same(predictions(name, frame[COLUMNS], y, ranking), predictions(name, X, y, scores))
    frame = frame.sort_values("mass")
    with pytest.warns() as caught:  # the misread ranking may draw other warnings too
        fitted(name, frame[COLUMNS], frame["y"], ranking)
    assert [each.category for each in caught].count(RowOrderWarning) == 1
    fitted(name, frame[COLUMNS], frame["y"], ranking[frame.index])


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_bound_in_a_column_of_labels_points_to_relation(read):
    frame = read(io.StringIO("x,y\n" + "1,2.5\n" * 11 + "2,>10\n"))
    with pytest.raises(ValueError, match=r"row 11.*'>10' is text.*relation"):
        rankqp.RBFRankRegressor().fit(frame[["x"]], frame["y"])


@each_estimator
@pytest.mark.parametrize("holder", ["float32", "sparse", "pandas", "polars", "arrow"])
def test_prediction_converts_a_block_at_a_time(rng, name, holder, monkeypatch):
    X, y, scores = table(rng)
    X = X.astype(np.float32).astype(float)
    model = fitted(name, X, y, scores)
    expected = model.predict(X)
    monkeypatch.setattr(tables, "BLOCK_ROWS", 16)
    assert_same(model.predict(HOLDERS[holder](X)), expected, atol=1e-10)
    X[40, 2] = np.inf
    with pytest.raises(ValueError, match=r"inf at row 40, column (2|'area')"):
        model.predict(HOLDERS[holder](X))
