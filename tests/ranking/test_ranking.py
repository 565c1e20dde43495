import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import WEIGHTINGS, weight_matrix

from rankqp import Ranking
from rankqp.inputs.scores import read_scores
from rankqp.ranking import sources_of

DAYS = pd.date_range("2020-01-01", periods=3, unit="ns")
scored_rows = st.lists(
    st.tuples(st.sampled_from([np.nan, -np.inf, -1, 0, 0.5, 2, 3, 9]), st.integers(0, 2)),
    min_size=1,
    max_size=25,
).map(lambda rows: np.array(rows, float).T)


def listed(ranking):
    return list(zip(*(part.tolist() for part in ranking.pairs()[:2]), strict=True))


@given(scored_rows, st.sampled_from(WEIGHTINGS))
def test_pairs_and_weights_follow_the_definition(rows, weighting):
    scores, group = rows
    ranking = Ranking.from_scores(scores, group=group)
    expected = reference.score_pairs(scores, group, weighting)
    n = len(scores)
    assert_allclose(weight_matrix(ranking.pairs(weighting), n), weight_matrix(expected, n))
    assert (len(ranking), ranking.shape, ranking.n_pairs) == (n, (n,), len(expected[0]))


@given(scored_rows, st.sampled_from(WEIGHTINGS), st.data())
def test_a_slice_is_the_ranking_of_the_sliced_scores(rows, weighting, data):
    scores, group = rows
    picked = data.draw(st.lists(st.integers(-len(scores), len(scores) - 1), max_size=30))
    sliced = Ranking.from_scores(scores, group=group)[picked]
    expected = reference.score_pairs(scores[picked], group[picked], weighting)
    n = len(picked)
    assert_allclose(weight_matrix(sliced.pairs(weighting), n), weight_matrix(expected, n))


@pytest.mark.parametrize(
    "rows", [slice(1, None), [False, True, True, True], np.array([1, 2, 3]), ([1, 2, 3], ...)]
)
def test_kinds_of_index(rows):
    ranking = Ranking.from_pairs([(1, 0), (3, 1), (2, 3)], 4, weight=[1, 2, 3])[rows]
    assert listed(ranking) == [(2, 0), (1, 2)]
    assert_array_equal(ranking.pairs()[2], [2, 3])


def test_copies_of_a_row_make_no_pair_with_each_other():
    assert listed(Ranking.from_pairs([(0, 1)], 2)[[0, 0, 1]]) == [(0, 2), (1, 2)]


@pytest.mark.parametrize(
    "ranking",
    [
        Ranking.from_orders([[2, 0, 1]], 3),
        Ranking.from_orders(np.array([[2, 0, 1]]), 3),
        Ranking.from_orders([["c", "a", "b"]], ["a", "b", "c"]),
        Ranking.from_orders([pd.Series(["c", "a", "b"])], pl.Series(["a", "b", "c"])),
        Ranking.from_ranks([2, 3, 1]),
        Ranking.from_scores([5, 1, 9]),
        Ranking.from_scores(np.exp([5, 1, 9])),
        Ranking.from_scores(pl.Series(np.array([[5], [1], [9]]))),
        Ranking.from_scores([-5, -1, -9], reverse=True),
        Ranking.from_scores(np.array([5, 0, 255], np.uint8)),
        Ranking.from_scores(np.array([1, 0, 2]) + 2**60),
        Ranking.from_scores(pd.Series([5, 1, 9], dtype="Int64")),
        Ranking.from_scores(pd.Series(pd.Categorical([*"mlh"], [*"lmh"], ordered=True))),
        Ranking.from_scores(pd.Categorical([2, 3, 1], [3, 2, 1], ordered=True)),
        Ranking.from_orders([[DAYS[2], DAYS[0], DAYS[1]]], DAYS),
        pickle.loads(pickle.dumps(Ranking.from_scores([5, 1, 9]))),
    ],
)
def test_ways_to_say_2_over_0_over_1(ranking):
    assert listed(ranking) == [(2, 0), (2, 1), (0, 1)]


@pytest.mark.parametrize(
    "scores",
    [
        [1, None, 2],
        pd.Series([1, pd.NA, 2]),
        pd.Series([1, pd.NA, 2], dtype="Float64"),
        pl.Series([1, None, 2]),
        np.ma.masked_equal([1, 7, 2], 7),
    ],
)
def test_a_missing_score_is_unranked(scores):
    assert listed(Ranking.from_scores(scores)) == [(2, 0)]


@pytest.mark.parametrize(
    "names", [("a", "b"), (2, 10.5), (("x", 1), ("x", 2)), (frozenset("a"), frozenset("b"))]
)
def test_any_value_names_a_group(names):
    assert listed(Ranking.from_scores([4, 3, 2, 1], group=names * 2)) == [(0, 2), (1, 3)]


def test_tiers_and_partial_lists():
    ranking = Ranking.from_orders([[0, {1, 2}, 3]], 5)
    assert listed(ranking) == [(0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]


def test_overlapping_lists_add_up():
    ranking = Ranking.from_orders([[0, 1, 2], [1, 0], [0, 1]], 3)
    expected = [[0, 2 / 3 + 1, 2 / 3], [1, 0, 2 / 3], [0, 0, 0]]
    assert_allclose(weight_matrix(ranking.pairs(), 3), expected)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_a_loose_pair_keeps_its_weight(weighting):
    ranking = Ranking.from_pairs([(0, 1), (1, 2), (1, 0)], 3, weight=[3, 0, 0.5])
    assert listed(ranking) == [(0, 1), (1, 0)]
    assert_array_equal(ranking.pairs(weighting)[2], [3, 0.5])


def test_integer_ids_are_never_taken_for_positions():
    assert listed(Ranking.from_pairs(np.array([[0, 1]]), [2, 1, 0])) == [(2, 1)]
    assert listed(Ranking.from_pairs(pd.DataFrame({"a": [30], "b": [10]}), [10, 20, 30])) == [
        (2, 0)
    ]
    with pytest.raises(ValueError, match=r"pairs\[0\] has the entry 0, which is not among the ids"):
        Ranking.from_pairs([(0, 1)], [10, 20, 30])


def test_combine_keeps_its_sources_in_order_and_by_name():
    ranking = Ranking.combine(docking=[1, 2, np.nan], expert=Ranking.from_pairs([(2, 0)], 3))
    assert listed(ranking) == [(1, 0), (2, 0)]
    assert repr(ranking[:]) == (
        "<Ranking of 3 rows; docking: 1 pair among 2 rows in 1 list; "
        "expert: 1 loose pair among 2 rows>"
    )


def test_exponential_gain_is_finite_on_a_long_list():
    upper, _, c = Ranking.from_scores(np.arange(2000)).pairs("ndcg")
    assert c.sum() == pytest.approx(1)
    assert c[upper == 1999].sum() > 0.5


def test_pairs_are_counted_past_32_bits_but_not_listed():
    ranking = Ranking.from_scores(np.arange(100_000))
    assert ranking.n_pairs == 100_000 * 99_999 // 2
    with pytest.raises(ValueError, match=r"4,999,950,000 pairs would take 111.8 GiB.*solve"):
        ranking.pairs()


def test_later_changes_to_the_input_do_not_reach_it():
    pairs, weight = np.array([[0, 1]]), np.array([2.0])
    ranking = Ranking.from_pairs(pairs, 2, weight=weight)
    pairs[0], weight[0], ranking.pairs()[2][0] = (1, 0), 5, 5
    assert [part.tolist() for part in ranking.pairs()] == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ranking.from_orders([2, 0, 1], 3), r"orders\[0\] is 2.*inside a list"),
        (lambda: Ranking.from_orders(["ab"], ["a", "b"]), r"orders\[0\] is 'ab'"),
        (lambda: Ranking.from_orders([[0], [1, 2, 1]], 3), r"orders\[1\] has the entry 1 twice"),
        (lambda: Ranking.from_orders(np.array([[1, 1]]), 3), r"orders\[0\] has the entry 1 twice"),
        (lambda: Ranking.from_orders([["a", "z"]], ["a", "b"]), r"orders\[0\] has the entry 'z'"),
        (lambda: Ranking.from_orders([[0, -1]], 3), r"orders\[0\] has the entry -1"),
        (lambda: Ranking.from_orders([[0, [1, 2]]], 3), "write a tie as a set"),
        (lambda: Ranking.from_pairs(np.array([[0, 3]]), 3), r"pairs\[0\] has the entry 3"),
        (lambda: Ranking.from_pairs([(0, 1), (2, 2)], 3), r"pairs\[1\] compares the entry 2 with"),
        (lambda: Ranking.from_pairs([(0, 1, 2)], 3), r"pairs\[0\] is \(0, 1, 2\)"),
        (lambda: Ranking.from_pairs([("a", "b")], ["a", "b", "a"]), "id 'a' twice"),
        (
            lambda: Ranking.from_pairs([(0, 1)] * 2, 2, weight=[1, -1]),
            "weight is negative at row 1",
        ),
        (
            lambda: Ranking.from_pairs([(0, 1)] * 2, 2, weight=[1, np.nan]),
            "weight has NaN at row 1",
        ),
        (lambda: Ranking.from_pairs([(0, 1)], 2, weight=[1, 1]), "weight has 2 rows"),
        (lambda: Ranking.from_scores([1, "high", None]), "scores must hold numbers; at row 1"),
        (lambda: Ranking.from_scores([[1, 2], [3, 4]]), "scores must be 1-dimensional"),
        (lambda: Ranking.from_scores([1, 2], group=["a", None]), "group is missing at row 1"),
        (lambda: Ranking.from_scores([1, 2], group=[0]), "group has 1 rows, but scores has 2"),
        (lambda: Ranking.from_scores([1, 2]).pairs("dcg"), "weighting must be one of"),
        (lambda: Ranking.combine(a=[1, 2], b=[1, 2, 3]), "b has 3 rows, but a has 2"),
        (lambda: Ranking.from_scores({"a": 1}), "scores must be 1-dimensional, but is a dict"),
        (lambda: Ranking.from_scores([1, 2], group=[1, "1"]), "group mixes text"),
        (lambda: Ranking.from_scores([1, 2], reverse="no"), "reverse must be True or False"),
        (lambda: Ranking.from_estimates([1, np.inf]), "values has inf at row 1"),
        (
            lambda: Ranking.from_pairs([(0, 1)], 2, judge=[1, 2]),
            "judge has 2 rows, but pairs has 1",
        ),
        (lambda: Ranking.from_orders([[0], [1]], 2, judge=[1, None]), "judge is missing at row 1"),
        (lambda: Ranking.from_orders([[0, 1]], 2, judge="ann"), "an id for each of the orders"),
        (lambda: Ranking.combine(), "at least one source"),
    ],
)
def test_malformed_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_a_table_of_sources_is_pointed_to_combine(table):
    with pytest.raises(ValueError, match=r"several sources as Ranking\.combine"):
        Ranking.combine(all=table({"a": [1, 2, 3], "b": [3, 1, 2]}))


def test_estimates_rank_as_scores_do_and_are_remembered_as_given():
    values = np.array([3.0, np.nan, 7, 5])
    ranking = Ranking.combine(
        docking=Ranking.from_estimates(values, reverse=True),
        nested=Ranking.combine(flat=np.ones(4), places=Ranking.from_ranks([1, 2, 3, 4])),
        batches=Ranking.from_scores([1, 2, 3, 4], group=[0, 0, 1, 1]),
    )
    assert listed(Ranking.from_estimates(values, reverse=True)) == [(0, 3), (0, 2), (3, 2)]
    values[:] = 0
    readings = sources_of(pickle.loads(pickle.dumps(ranking[[3, 1, 0]]))).readings
    assert_array_equal(readings["docking"].values, [5, np.nan, 3])
    assert {name: (r.reverse, r.is_estimate, r.grouped) for name, r in readings.items()} == {
        "docking": (True, True, False),
        "nested.flat": (False, False, False),
        "batches": (False, False, True),
    }


GRADES = ["low", "mid", "high"]
ARROW_GRADES = pa.DictionaryArray.from_arrays([1, 0, 2, None], GRADES, ordered=True)


@pytest.mark.parametrize(
    "scores",
    [
        pd.Categorical(["mid", "low", "high", None], GRADES, ordered=True),
        pd.cut(pd.Series([1.5, 0.5, 2.5, np.nan]), [0, 1, 2, 3], labels=GRADES),
        pl.Series(["mid", "low", "high", None], dtype=pl.Enum(GRADES)),
        ARROW_GRADES,
        pa.chunked_array([ARROW_GRADES[:1], ARROW_GRADES[1:]]),
        pd.Series(pd.arrays.ArrowExtensionArray(ARROW_GRADES)),
    ],
)
def test_ordered_grades_are_read_by_name(scores):
    ranking = Ranking.from_scores(scores)
    assert listed(ranking) == [(2, 0), (2, 1), (0, 1)]
    grades = sources_of(ranking).readings["ranking"].grades
    other_order = pd.Categorical(["high", None, "low"], GRADES[::-1], ordered=True)
    for new in (other_order, ["high", None, "low"]):
        assert_array_equal(read_scores(new, "scores", grades), [2, np.nan, 0])
    with pytest.raises(ValueError, match="'top' at row 1, which is not among the grades 'low'"):
        read_scores(["low", "top"], "scores", grades)


@pytest.mark.parametrize(
    "scores",
    [
        pd.Categorical(GRADES),
        pl.Series(GRADES, dtype=pl.Categorical),
        pa.array(GRADES).dictionary_encode(),
    ],
)
def test_unordered_categories_are_not_scores(scores):
    with pytest.raises(ValueError, match="at row 0: 'low' is text"):
        Ranking.from_scores(scores)


def judged(ranking):
    return [
        (lists.judge_ids[judge], *lists.rows[start:stop].tolist())
        for lists in sources_of(ranking).lists.values()
        for judge, start, stop in zip(lists.judge, lists.bounds, lists.bounds[1:], strict=False)
    ]


@pytest.mark.parametrize("holder", [list, np.array])
def test_judges_follow_their_lists(holder):
    pairs = Ranking.from_pairs(
        holder([(0, 1), (1, 2), (3, 1), (2, 3)]),
        4,
        weight=[1, 0, 1, 1],
        judge=[7, "b", ("x", 1), 7],
    )
    orders = Ranking.from_orders(holder([[0, 1], [3, 2]]), 4, judge=pd.Series(["ann", "bo"]))
    assert judged(pairs) == [(7, 0, 1), (("x", 1), 3, 1), (7, 2, 3)]
    assert judged(Ranking.combine(pairs=pairs, orders=orders)[[3, 2, 1]]) == [
        (("x", 1), 0, 2),
        (7, 1, 0),
        ("bo", 0, 1),
    ]


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.longdouble])
def test_scores_that_float64_would_merge_stay_distinct(dtype):
    largest = 2**62 if dtype != np.longdouble else 1 / np.finfo(dtype).eps
    assert listed(Ranking.from_scores(dtype(largest) - np.array([1, 2, 0], dtype))) == [
        (2, 0),
        (2, 1),
        (0, 1),
    ]


def test_tied_rows_keep_their_order_in_long_lists(rng):
    scores, group = rng.integers(50, size=5000), rng.integers(3, size=5000)
    (lists,) = sources_of(Ranking.from_scores(scores, group=group)).lists.values()
    assert_array_equal(lists.rows, np.lexsort((-scores, group)))
