"""A table gives the same cells whichever library holds it."""

import datetime
import json
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from rankqp.exceptions import DistinctTextWarning
from rankqp.inputs import tables
from rankqp.inputs.columns import Columns
from rankqp.inputs.relation import read_relation

NAN = np.nan
DAYS = [datetime.date(1970, 1, 2), None, datetime.date(1969, 12, 31), datetime.date(1970, 1, 1)]
MIXED = {
    "mass": [1.5, None, 3.0, 4.0],
    "site": ["b", "a", None, "b"],
    "rings": [2, 1, None, 0],
    "flag": [True, False, None, True],
    "same": [7, 7, 7, 7],
    "day": DAYS,
    "wait": [datetime.timedelta(seconds=s) if s else None for s in (1.5, -0.25, 0, 60)],
    "price": [Decimal("1.50"), Decimal("2.25"), None, Decimal("0.00")],
}
NUMBERS = [
    [1.5, 2, 86400, 1.5, 1.5],
    [NAN, 1, NAN, -0.25, 2.25],
    [3, NAN, -86400, NAN, NAN],
    [4, 0, 0, 60, 0],
]
HOLDERS = {
    "pandas": pd.DataFrame,
    "pandas, nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas, categorical": lambda data: pd.DataFrame(data).astype("category"),
    "pandas on Arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
    "lists": lambda data: [list(row) for row in zip(*data.values(), strict=True)],
    "objects": lambda data: pd.DataFrame(data).to_numpy(),
}
each_holder = pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 3)


def assert_same_cells(found, expected):
    assert_array_equal(found.numbers, expected.numbers, strict=True)
    assert_array_equal(found.categories, expected.categories, strict=True)
    assert (found.fingerprints is None) == (expected.fingerprints is None)
    if found.fingerprints is not None:
        assert isinstance(found.fingerprints, sparse.csr_array)
        for part in ("data", "indices", "indptr", "shape"):
            assert_array_equal(*(getattr(each.fingerprints, part) for each in (found, expected)))


@each_holder
def test_every_kind_of_column(hold, small_blocks):
    columns = Columns.from_json(Columns.of(hold(MIXED)).to_json())
    assert columns.n_features == 8
    assert columns.names in ((), tuple(MIXED))
    assert columns.number_columns.tolist() == [0, 2, 5, 6, 7]
    for other in HOLDERS.values():
        cells = columns.read(other(MIXED))
        assert_array_equal(cells.numbers, NUMBERS)
        assert_array_equal(cells.fingerprints.toarray(), [[1], [0], [NAN], [1]])
        assert_array_equal(cells.categories, [[1], [0], [2], [1]])
        first, second = columns.blocks(other(MIXED))
        assert_same_cells(first, cells.take(slice(3)))
        assert_same_cells(second, cells.take([3]))


@each_holder
def test_only_the_used_rows_fix_the_kinds(hold):
    data = {"site": ["c", "b", "a", None], "x": [5, 1, 1, 1], "z": [1, 2, 3, 4]}
    columns = Columns.of(hold(data), np.array([False, True, True, False]))
    cells = columns.read(hold(data))
    assert_array_equal(cells.categories, [[-1], [1], [0], [-1]])
    assert_array_equal(cells.numbers, [[1], [2], [3], [4]])


@each_holder
def test_numbers_of_mixed_types_with_gaps(hold):
    data = {"count": [2**60, None, 1], "flag": [True, None, False], "mass": [0.5, 1.5, None]}
    for names in (["count", "flag", "mass"], ["count", "flag"], ["flag"]):
        X = hold({name: data[name] for name in names})
        cells = Columns.of(X).read(X)
        numbers = np.array([data[name] for name in names if name != "flag"], float)
        assert_array_equal(cells.numbers, numbers.reshape(-1, 3).T, strict=True)
        assert_array_equal(cells.fingerprints.toarray(), [[1], [NAN], [0]])


def test_times_do_not_depend_on_their_unit_or_zone():
    times = pd.Series(pd.to_datetime(["2021-03-04 05:06:07.123", "1931-01-01 00:00:00.001"]))
    zoned = times.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    forms = [times.dt.as_unit(unit) for unit in ("ms", "us", "ns")] + [zoned, zoned.astype(object)]
    frames = [form.to_frame("t") for form in forms]
    frames += [pl.from_pandas(frames[3]), pa.table(frames[3]), times.to_numpy()[:, None]]
    columns = Columns.of(frames[0])
    for frame in frames:
        assert columns.read(frame).numbers.tolist() == [[1614834367.123], [-1230767999.999]]


def test_categorical_digits_are_a_category_and_categorical_integers_are_numbers():
    frame = pd.DataFrame({"zip": ["10", "20", "10"], "dose": [30, 10, 20]}).astype("category")
    columns = Columns.of(frame)
    cells = columns.read(pd.DataFrame({"zip": [20, 30, NAN], "dose": [1, 2, 3]}))
    assert_array_equal(cells.categories, [[1], [-1], [-1]])
    assert_array_equal(cells.numbers, [[1], [2], [3]])


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, pa.table])
def test_text_among_numbers_is_named(hold, small_blocks):
    text = [str(row) for row in range(11)] + ["n.d.", "12"]
    with pytest.raises(ValueError, match=r"row 11, column 'dose': 'n.d.' is text.*categorical"):
        Columns.of(hold({"x": np.arange(13), "dose": text}))
    columns = Columns.of(hold({"x": [1, 2], "dose": [1, 2]}))
    with pytest.raises(ValueError, match=r"row 11, column 'dose': 'n.d.' is text"):
        next(columns.blocks(hold({"x": np.arange(13), "dose": text})))


def test_ids_get_a_warning_unless_declared_a_category():
    frame = pd.DataFrame({"id": [f"c{row}" for row in range(20)]})
    with pytest.warns(DistinctTextWarning, match="'id' has 20 distinct values in 20 cells"):
        Columns.of(frame)
    assert len(Columns.of(frame.astype("category")).levels[0]) == 20


def fingerprints(rng, n_bits):
    """Two numbers, a column of zeros, one of ones, one of counts, and bits that all vary."""
    bits = (rng.random((20, n_bits)) < rng.random(n_bits)).astype(float)
    bits[:2] = [[0], [1]]
    counts = np.where(np.arange(20) == 3, 3, 0)
    return np.column_stack([rng.integers(1, 9, (20, 2)), np.zeros(20), np.ones(20), counts, bits])


def with_duplicate_entries(X):
    halves = sparse.csr_array(X / 2)
    return sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr), X.shape
    )


@pytest.mark.parametrize("n_bits", [0, 1, 63, 64])
@pytest.mark.parametrize(
    "hold",
    [np.asarray, np.asfortranarray, np.uint8, sparse.csr_matrix, sparse.csc_array, sparse.coo_array,
     with_duplicate_entries, pd.DataFrame, pl.DataFrame],
)  # fmt: skip
def test_bit_like_columns_are_a_fingerprint(rng, hold, n_bits, small_blocks):
    X = fingerprints(rng, n_bits)
    columns = Columns.of(hold(X))
    cells = columns.read(hold(X))
    expected = cells._replace(numbers=X[:, :2], fingerprints=sparse.csr_array(X[:, 4:]))
    assert_same_cells(cells, expected)
    for start, block in zip(range(0, 20, 3), columns.blocks(hold(X)), strict=True):
        assert_same_cells(block, cells.take(slice(start, start + 3)))


def test_a_wide_sparse_table_stays_sparse():
    rows = np.arange(10**5)
    X = sparse.csr_array((np.ones(10**5), (rows, rows % 50)), (10**5, 10**5))
    cells = Columns.of(X).read(X)
    assert (cells.numbers.shape, cells.fingerprints.shape) == ((10**5, 0), (10**5, 50))


def peak_bytes(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("hold", [sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("width", [2**24, 2**40])
def test_memory_follows_the_entries_and_not_the_columns(hold, width):
    rows = np.arange(50)
    X = hold((np.ones(50), (rows, rows * (width // 50))), (50, width))
    unseen = hold((np.ones(3), ([0, 0, 1], [1, width // 50, width - 1])), (2, width))

    def described_and_read():
        columns = Columns.from_json(text := Columns.of(X).to_json())
        return text, columns.read(X), *columns.blocks(unseen), columns.blank()

    (text, cells, new, blank), peak = peak_bytes(described_and_read)
    assert peak < 2**20
    assert len(text) < 1000
    assert_array_equal(cells.fingerprints.toarray(), np.eye(50))
    assert_array_equal(new.fingerprints.toarray(), [rows == 1, rows < 0])
    assert blank.fingerprints.shape == (1, 50)


@pytest.mark.parametrize("width", [40, 4000], ids=["more entries", "more columns"])
def test_a_sparse_table_is_read_as_its_dense_form_is(rng, width, small_blocks):
    X, used = np.zeros((30, width)), np.arange(30) % 7 > 0
    values = rng.choice([1, 1, 1, 2.5, NAN], (30, 30)) * (rng.random((30, 30)) < 0.5)
    X[:, rng.choice(width, 30, replace=False)] = np.where(
        rng.random((30, 30)) < np.linspace(0, 1, 30) ** 2, values, 0
    )
    dense, packed = (Columns.of(table, used) for table in (X, sparse.csr_array(X)))
    assert packed.to_json() == dense.to_json()
    assert min(len(dense.number_columns), len(dense.fingerprint_columns)) > 3
    cells = packed.read(sparse.csr_array(X))
    assert_same_cells(cells, dense.read(X))
    assert_array_equal(cells.fingerprints.toarray(), X[:, dense.fingerprint_columns])


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_gaps_are_stored_in_a_fingerprint(rng, hold):
    X = (rng.random((300, 1024)) < rng.beta(0.3, 3, 1024)).astype(float)
    X[5] = NAN
    columns = Columns.of(hold(X))
    X[7, 9] = NAN
    cells = columns.read(hold(X))
    assert cells.numbers.shape == (300, 0)
    assert_same_cells(cells, cells._replace(fingerprints=sparse.csr_array(X)))


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({0: 10, 1: 10}, "bit"),
        ({0: 19, 3: 1}, "bit"),
        ({0: 18, 3: 2}, "number"),
        ({0: 10, 3: 1, NAN: 9}, "bit"),
        ({0: 9, 3: 1, NAN: 10}, "number"),
        ({0: 10, -1: 10}, "number"),
        ({0: 19, NAN: 1}, "bit"),
        ({1: 19, NAN: 1}, "bit"),
        ({7: 19, NAN: 1}, "number"),
        *(({value: 20}, "left out") for value in (0, 1, 7, NAN)),
    ],
)
def test_what_a_column_holds_decides_its_part(hold, counts, expected):
    X = np.append(np.repeat([*counts], [*counts.values()]), 5.0)[:, None]
    columns = Columns.of(hold(X), np.arange(21) < 20)
    found = len(columns.number_columns), len(columns.fingerprint_columns)
    assert found == {"number": (1, 0), "bit": (0, 1), "left out": (0, 0)}[expected]


def test_a_time_is_never_a_bit():
    X = pd.DataFrame({"site": [*"abab"], "wait": pd.to_timedelta([0, 1, 1, 0], "s")})
    cells = Columns.of(X).read(X)
    assert cells.fingerprints is None
    assert_array_equal(cells.numbers, [[0], [1], [1], [0]])


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_a_bad_bit_is_named(rng, hold, small_blocks):
    X = fingerprints(rng, 70)
    columns = Columns.of(X)
    X[7, 9] = np.inf
    with pytest.raises(ValueError, match="inf at row 7, column 9"):
        list(columns.blocks(hold(X)))


def test_a_clean_array_is_not_copied(rng):
    X = rng.normal(size=(9, 3))
    assert np.shares_memory(Columns.of(X).read(X).numbers, X)


def test_the_description_lists_only_the_kinds_that_are_not_numbers():
    assert json.loads(Columns.of(pl.DataFrame(MIXED)).to_json()) == {
        "names": [*MIXED],
        "n_features": 8,
        "kinds": [[1, "category"], [5, "date"], [6, "duration"]],
        "levels": [[1, ["a", "b", None]]],
        "number_columns": [0, 2, 5, 6, 7],
        "fingerprint_columns": [3],
    }


def test_no_features():
    columns = Columns.from_json(Columns.of(None).to_json())
    assert (columns.n_features, columns.read(None, 5).n_rows) == (0, 5)
    assert [block.n_rows for block in columns.blocks(None, 5)] == [5]


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        (np.zeros((3, 0)), None, r"0 feature\(s\)"),
        (None, [[1]], "X has 1 features, but rankqp is expecting 0"),
        ([[1], [2]], None, "X is None, but had 1 features"),
        (pl.DataFrame({"a": [1.0, np.inf]}), None, "inf at row 1, column 'a'"),
        (pa.table({"a": [1], "b": [2]}), pa.table({"b": [1], "a": [2]}), "column 0 is 'b'"),
        (pl.DataFrame({"t": DAYS}), pl.DataFrame({"t": [None, 5]}), "dates; at row 1, column 't'"),
        (pl.DataFrame({"t": DAYS}), [["1970-01-01"]], "dates; at row 0, column 0: .* is text"),
    ],
)
def test_bad_input_is_named(fitted, new, message):
    with pytest.raises(ValueError, match=message):
        Columns.of(fitted).read(new)


@pytest.mark.parametrize(
    "change",
    [{"number_columns": [0, 8]}, {"number_columns": [1]}, {"number_columns": [0.5]},
     {"fingerprint_columns": [0]}, {"levels": [[1, ["a", "a"]]]}, {"levels": [[0, ["a"]]]},
     {"kinds": None}, {"names": ["a"]}, {"levels": [[1, "ab"]]},
     {"number_columns": [-1]}, {"fingerprint_columns": [8]}, {"n_features": 8.0},
     {"n_features": 7, "names": []}, {"n_features": 2**70, "names": []},
     *({"kinds": [[1, "category"], other]}
       for other in ([1, "category"], [2, "number"], [2, "other"], [3, "date"], [8, "date"]))],
)  # fmt: skip
def test_an_inconsistent_description_is_refused(change):
    saved = json.loads(Columns.of(pl.DataFrame(MIXED)).to_json())
    with pytest.raises(ValueError, match="not valid"):
        Columns.from_json(json.dumps(saved | change))


@pytest.mark.parametrize("hold", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_relations(hold):
    y = np.array([1, 2, 3, 4, 5, NAN, NAN])
    sides = read_relation(hold(["<", "<=", ">", ">=", None, "=", None]), y)
    assert_array_equal(sides, np.int8([-1, -1, 1, 1, 0, 0, 0]), strict=True)
    with pytest.raises(ValueError, match="'>' at row 5, where y is missing"):
        read_relation(hold(["="] * 5 + [">", "="]), y)
    with pytest.raises(ValueError, match="'~' at row 6, but must hold"):
        read_relation(hold(["="] * 6 + ["~"]), y)
    with pytest.raises(ValueError, match="relation has 1 rows, but y has 7"):
        read_relation(hold(["="]), y)
