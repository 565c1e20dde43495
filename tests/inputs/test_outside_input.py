"""Input that other libraries are known to misread: text, large ids, nulls, chunks and stacks."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold, cross_validate

import rankqp
from rankqp import LabelledKFold, Ranking, RankPriorRegressor, RBFRankRegressor
from rankqp.exceptions import NumbersAsTextWarning, UnknownCategoryWarning
from rankqp.inputs import tables

STEPS = np.arange(48) % 6
Y = STEPS + np.sin(np.arange(48)) / 10


def fit(cells):
    return RankPriorRegressor().fit(pd.DataFrame({"dose": cells}), Y)


@pytest.mark.parametrize(
    "form",
    [
        "5{}%",
        "$5,0{}0",
        "5,{}00",
        "0,{}",
        "2024-03-1{}",
        "1{}/03/2024",
        "{} mg",
        "<{}",
        "{}mg",
        "3{}°C",
        "USD {}",
        "${}k",
        "1,{}E-05",
        "0{}-Mar-2024",
        *["$1.{}M", "${}B", "US${}", "R$ {},00", "{}K", "{}GB", "{}h", "2{}°", "1.{} ± 0.2"],
        *["Mar 1{}, 2024", "1{} March 2024", "Jan-2{}", "202{}/03", "03/202{}", "202{}Q1"],
        *["2024-W1{}", "{} days 00:00:00"],
    ],
)
def test_formatted_numbers_are_pointed_out(form):
    cells = [form.format(step) for step in STEPS]
    with pytest.warns(NumbersAsTextWarning, match="column 'dose'") as caught:
        fit(cells)
    assert repr(cells[0]) in str(caught[0].message)
    fit(pd.Categorical(cells))


@pytest.mark.parametrize("kind", [float, str])
def test_numbers_among_text_are_pointed_out(kind):
    with pytest.warns(NumbersAsTextWarning, match="'0.5' beside 'timed out'"):
        fit([kind(row + 0.5) if row < 14 else "timed out" for row in range(48)])


@pytest.mark.parametrize("cells", [[1, 2, 3], [datetime.date(2024, 1, day) for day in range(1, 6)]])
def test_whole_numbers_and_dates_among_text_are_pointed_out(cells):
    with pytest.warns(NumbersAsTextWarning, match=f"'{cells[0]}' beside 'failed'"):
        fit((cells * 3 + ["failed"] * 48)[:48])


@pytest.mark.parametrize("form", ["plate {}", "Market {}", "{}th", "A{}", "{}B", "3T{}", "1{}-24"])
def test_names_with_digits_are_ordinary_categories(form):
    assert fit([form.format(step) for step in STEPS]).feature_importances_ == [1]


@pytest.mark.parametrize(
    ("fitted", "new"),
    [("k{}", "K{}".format), ("k{}", " k{} ".format), ("0{}", int), ("k{}", "other {}".format)],
)
def test_categories_that_the_fit_did_not_see_are_pointed_out(fitted, new):
    model, file = fit(pd.Categorical(map(fitted.format, STEPS))), io.BytesIO()
    model.save(file)
    for each in (model, rankqp.load(io.BytesIO(file.getvalue()))):
        with pytest.warns(UnknownCategoryWarning, match="'dose' has .* in 48 of 48 rows") as caught:
            each.predict(pd.DataFrame({"dose": [*map(new, STEPS)]}))
        assert len(caught) == 1


def test_a_few_new_categories_or_gaps_are_no_fault_but_one_respelling_is():
    model = fit([f"k{step}" for step in STEPS])
    model.predict(pd.DataFrame({"dose": ["new", "k1", "k2", "k3", None] * 30}))
    with pytest.warns(UnknownCategoryWarning, match="'K1' where it saw 'k1'"):
        model.predict(pd.DataFrame({"dose": ["K1"]}))


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        ("NA", None, "a gap where it saw 'NA'"),
        ("", None, "a gap where it saw ''"),
        (None, "", "'' where it saw a gap"),
    ],
)
def test_a_gap_spelt_another_way_is_pointed_out(fitted, new, message):
    model = fit([f"k{step}" if step else fitted for step in STEPS])
    with pytest.warns(UnknownCategoryWarning, match=f"1 of 3 rows, such as {message}"):
        model.predict(pd.DataFrame({"dose": ["k1", new, "k2"]}))


def test_unknown_categories_are_counted_over_the_whole_table(monkeypatch):
    model = fit([f"k{step}" for step in STEPS])
    monkeypatch.setattr(tables, "BLOCK_ROWS", 12)
    model.predict(pd.DataFrame({"dose": ["k1"] * 24 + ["new"] * 12}))
    for call in (model.predict, model.posterior, lambda X: model.suggest(2, X=X)):
        with pytest.warns(UnknownCategoryWarning, match="24 of 36 rows, such as a gap") as caught:
            call(pd.DataFrame({"dose": ["k1", None, "new"] * 12}))
        assert len(caught) == 1


IDS = [2**60 + row // 2 for row in range(8)] + [None]
WITH_A_GAP = {
    "list": IDS,
    "pandas": pd.Series(IDS, dtype="Int64"),
    "pandas array": pd.array(IDS, dtype="UInt64"),
    "pandas categorical": pd.Series(IDS, dtype="Int64").astype("category"),
    "pandas on Arrow": pd.Series(IDS, dtype="int64[pyarrow]"),
    "polars": pl.Series(IDS),
    "Arrow": pa.array(IDS),
    "Arrow dictionary": pa.chunked_array([pa.array(IDS).dictionary_encode()]),
    "Arrow dictionary of text": pa.chunked_array(
        [pa.array([*"aabbccdd", None]).dictionary_encode()]
    ),
    "null within a dictionary": pa.array(IDS).dictionary_encode(null_encoding="encode"),
    "Arrow text from polars": pa.table(pl.DataFrame({"id": [*"aabbccdd", None]}))["id"],
    "masked": np.ma.array([*IDS[:8], IDS[0]], mask=np.arange(9) == 8),
    "pandas frame": pd.DataFrame({"id": pd.array(IDS, dtype="Int64")}),
    "polars frame": pl.DataFrame({"id": IDS}),
    "Arrow table": pa.table({"id": IDS}),
    "polars struct": pl.DataFrame({"id": IDS}).to_struct(),
}
if hasattr(np.dtypes, "StringDType"):
    for gap in (None, np.nan):
        text = np.dtypes.StringDType(na_object=gap)
        WITH_A_GAP[f"NumPy text with {gap}"] = np.array([*"aabbccdd", gap], text)


@pytest.mark.parametrize("holder", WITH_A_GAP)
def test_ids_with_a_gap_stay_apart(holder):
    ids, scores = WITH_A_GAP[holder], np.r_[np.arange(8.0), np.nan]
    assert_array_equal(Ranking.from_scores(scores, group=ids).pairs()[0], [1, 3, 5, 7])
    with pytest.raises(ValueError, match="group is missing at row 8"):
        Ranking.from_scores(np.arange(9), group=ids)
    folds = [test.tolist() for _, test in LabelledKFold(5).split(None, np.arange(9), ids)]
    assert folds == [[0, 1], [2, 3], [4, 5], [6, 7], [8]]
    with pytest.raises(ValueError, match="judge is missing at row 8"):
        Ranking.from_pairs([(0, 1)] * 9, 2, judge=ids)


@pytest.mark.skipif(not hasattr(pl, "Int128"), reason="needs a newer polars")
def test_ids_of_128_bits_stay_apart():
    ids = pl.Series([2**100 + row // 2 for row in range(8)], dtype=pl.Int128)
    assert_array_equal(Ranking.from_scores(np.arange(8), group=ids).pairs()[0], [1, 3, 5, 7])


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs a wide float")
@pytest.mark.parametrize("holder", ["list", "pandas", "polars", "Arrow", "masked", "polars frame"])
def test_large_scores_with_a_gap_keep_their_order(holder):
    assert Ranking.from_scores(WITH_A_GAP[holder]).n_pairs == 24


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs a wide float")
@pytest.mark.parametrize("other", [-1, 0.5, -np.inf])
def test_large_scores_beside_other_numbers_keep_their_order(other):
    upper, lower, _ = Ranking.from_scores([2**63 + 1, 2**63 + 2, other]).pairs()
    assert_array_equal([upper, lower], [[1, 1, 0], [0, 2, 2]])


@pytest.mark.parametrize("hold", [list, np.array, pd.DataFrame, sparse.csr_array])
def test_huge_scores_may_come_as_a_column(hold):
    found = Ranking.from_scores(hold([[2e20], [np.nan], [3e20], [1.0]]))
    assert_array_equal(found.pairs(), Ranking.from_scores([2, np.nan, 3, 1]).pairs())


@pytest.mark.parametrize(
    "rows",
    [
        np.ma.masked_equal([3, 4, 5], 4),
        np.ma.array([True] * 48, mask=np.arange(48) == 1),
        pa.array([3, None, 5]).dictionary_encode(),
        pd.array([True, None] * 24),
    ],
    ids=["masked numbers", "masked mask", "Arrow dictionary", "pandas"],
)
def test_a_gap_in_a_choice_of_rows_is_refused(rows):
    model, new = fit(STEPS), pd.DataFrame({"dose": STEPS})
    for name in ("among", "pending"):
        with pytest.raises(ValueError, match=f"{name} is missing at position 1"):
            model.suggest(1, X=new, **{name: rows})
    with pytest.raises(ValueError, match="index is missing at position 1"):
        Ranking.from_scores(Y)[rows]


def test_large_ids_beside_floats_stay_apart():
    groups = pl.DataFrame({"id": IDS[:8], "dose": [0.5] * 8})
    assert [len(test) for _, test in LabelledKFold(4).split(None, np.arange(8), groups)] == [2] * 4


def test_a_masked_entry_of_an_order_is_refused():
    with pytest.raises(ValueError, match=r"orders\[1\] has the entry None"):
        Ranking.from_orders(np.ma.masked_equal([[1, 2, 3], [3, 1, 0]], 0), 4)
    with pytest.raises(ValueError, match=r"orders\[1\] has the entry None"):
        Ranking.from_orders(pa.array([IDS[1:3], IDS[7:]]), IDS[:8:2])


def test_a_frame_of_dates_names_pairs():
    days = pd.date_range("2020", periods=3, unit="ns")
    assert Ranking.from_pairs(pd.DataFrame({"a": days[:2], "b": days[1:]}), days).n_pairs == 2


def chunks(*orders):
    made = (
        pa.DictionaryArray.from_arrays(pa.array(range(len(o))), o, ordered=True) for o in orders
    )
    return pa.chunked_array(made)


@pytest.mark.parametrize(
    "hold", [lambda it: it, lambda it: pd.Series(pd.arrays.ArrowExtensionArray(it))]
)
def test_ordered_chunks_make_one_order_or_are_refused(hold):
    found = Ranking.from_scores(hold(chunks(["low", "high"], ["low", "mid", "high"])))
    assert_array_equal(found.pairs(), Ranking.from_scores([0, 2, 0, 1, 2]).pairs())
    found = Ranking.from_scores(hold(chunks(["mid", "high"], ["low", "mid"])))
    assert_array_equal(found.pairs(), Ranking.from_scores([1, 2, 0, 1]).pairs())
    for other in (["high", "low"], ["low", "mid"]):
        with pytest.raises(ValueError, match="which do not make one"):
            Ranking.from_scores(hold(chunks(["low", "high"], other)))


@pytest.mark.parametrize("hold", [lambda it: it, pa.table])
@pytest.mark.parametrize("grades", [[3, 2, 1], ["low", "mid", "high"]])
def test_grades_in_a_frame_of_one_column_keep_their_order(hold, grades):
    frame = pd.DataFrame({"grade": pd.Categorical.from_codes([0, 2, 1], grades, ordered=True)})
    expected = Ranking.from_scores([0, 2, 1]).pairs()
    assert_array_equal(Ranking.from_scores(hold(frame)).pairs(), expected)


def test_stacked_frames_go_with_a_fresh_index(rng):
    X = pd.concat([pd.DataFrame(rng.normal(size=(24, 2)))] * 2)
    expected = RBFRankRegressor().fit(X.to_numpy(), Y).predict(X.to_numpy())
    assert_array_equal(RBFRankRegressor().fit(X, pd.Series(Y)).predict(X), expected)
    with pytest.raises(ValueError, match="same index in different orders"):
        RBFRankRegressor().fit(X, pd.Series(Y, X.index[::-1]))


@pytest.mark.parametrize("dtype", ["period[M]", object, "category"])
def test_a_period_is_the_date_of_its_start(dtype):
    periods = pd.Series(pd.period_range("2020-01", periods=6, freq="M")[STEPS]).mask(Y > 5.09)
    expected = fit(periods.dt.start_time).transduction_
    assert_allclose(fit(periods.astype(dtype)).transduction_, expected)
    in_arrow = pa.table(periods.to_frame("dose"))
    assert_allclose(RankPriorRegressor().fit(in_arrow, Y).transduction_, expected)


LISTS = pa.array([[1.0, step] for step in STEPS], pa.list_(pa.float64(), 2))


@pytest.mark.parametrize("estimator", [RankPriorRegressor, RBFRankRegressor])
@pytest.mark.parametrize(
    "X",
    [
        pa.table({"vector": LISTS}),
        pl.DataFrame({"vector": LISTS}),
        pl.DataFrame({"vector": LISTS.to_pylist()}),
        pd.DataFrame({"vector": pd.arrays.ArrowExtensionArray(LISTS)}),
        pd.DataFrame({"vector": list(np.ones((48, 2)))}),
    ],
    ids=["Arrow", "polars array", "polars list", "pandas on Arrow", "pandas"],
)
def test_a_column_of_lists_is_to_be_spread(estimator, X):
    with pytest.raises(
        ValueError, match=r"a list at row 0, column 'vector'\. Spread it into columns"
    ):
        estimator().fit(X, Y)


@pytest.mark.parametrize("names", [["only"], ["first", "second"]])
def test_scores_are_routed_to_a_fold(rng, names):
    X, folds = rng.normal(size=(48, 1)), KFold(2)
    scores = pd.DataFrame({name: Y + 0.2 * rng.normal(size=48) for name in names})
    ranking = Ranking.combine(**scores)
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"ranking": ranking, "scores": scores}
        found = cross_validate(RankPriorRegressor(), X, Y, cv=folds, params=params)["test_score"]
    model = RankPriorRegressor().fit(X[24:], Y[24:], ranking[24:])
    predicted = model.predict(X[:24], scores=dict(scores[:24].items()))
    assert found[0] == pytest.approx(sklearn.metrics.r2_score(Y[:24], predicted))
    assert found.min() > 0.9


def test_an_impossible_number_of_rows_is_refused():
    for make in (Ranking.from_orders, Ranking.from_pairs):
        with pytest.raises(ValueError, match="a table has at most"):
            make([], 2**70)
        with pytest.raises(ValueError, match="not a row number from 0 to 3"):
            make([(10**400, 1)], 4)
