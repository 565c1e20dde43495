import io
import json
import os
import pickle
import re
import time
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from all_estimators import each_estimator, fitted
from numpy.testing import assert_allclose, assert_array_equal
from problems import table
from saved import formula, records

import rankqp
from rankqp.models import KINDS, archive

RELEASED = Path(__file__).parents[1] / "saved"
COLUMNS = ["=mass", "électrons", "0"]


def outputs(model, X):
    intervals = model.predict_interval(X, 0.8) if hasattr(model, "predict_interval") else ()
    return np.array([model.predict(X), *intervals])


@pytest.fixture
def saved(rng, tmp_path):
    fitted("hinge", *table(rng)).save(tmp_path / "model")
    return tmp_path / "model"


def packed(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def rewrite(path, save=np.savez, **changes):
    with np.load(path) as members:
        arrays = dict(members) | changes
    with path.open("wb") as file:
        save(file, **{name: value for name, value in arrays.items() if value is not None})


@each_estimator
def test_a_copy_predicts_identically_and_checks_names(rng, tmp_path, name):
    X, y, scores = table(rng)
    X = pd.DataFrame(X, columns=COLUMNS)
    model = fitted(name, X, y, scores)
    model.save(tmp_path / "first")
    rankqp.load(tmp_path / "first").save(str(tmp_path / "second"))
    loaded = rankqp.load(str(tmp_path / "second"))
    joblib.dump(model, tmp_path / "dump")
    for copy in (
        loaded,
        joblib.load(tmp_path / "dump", mmap_mode="r"),
        *(pickle.loads(pickle.dumps(each)) for each in (model, loaded)),
    ):
        assert_array_equal(outputs(copy, X + 0.1), outputs(model, X + 0.1))
        with pytest.raises(ValueError, match="column 0 is '0', but was '=mass'"):
            copy.predict(X[COLUMNS[::-1]])


RELEASED_FILES = sorted(RELEASED.glob("*.npz"))
each_released_file = pytest.mark.parametrize("path", RELEASED_FILES, ids=lambda path: path.stem)


def recorded(path):
    return records.read(path.with_suffix(".json"))


def test_every_kind_and_version_has_a_released_file():
    kinds, versions = set(), set()
    for path in RELEASED_FILES:
        with np.load(path) as members:
            kind, version = str(members["kind"]), int(members[archive.MARKER])
        assert re.fullmatch(rf"{kind}(-\w+)?-v{version}", path.stem)
        kinds.add(kind)
        versions.add(version)
    assert kinds == set(KINDS)
    assert versions == set(range(1, archive.VERSION + 1))


@each_released_file
def test_files_from_every_release_still_open(path):
    model = rankqp.load(path)
    copies = rankqp.load(io.BytesIO(packed(model))), pickle.loads(pickle.dumps(model))
    for call, expected in recorded(path):
        found, n_means = call.on(model), int(call.method == "predict")
        assert found.shape == expected.shape
        assert_allclose(found[:n_means], expected[:n_means], rtol=1e-9)
        # A variance is a sum of terms up to 1e6 that cancel, and each CPU rounds it its own way.
        assert_allclose(found[n_means:], expected[n_means:], rtol=0, atol=1e-7)
        for copy in copies:
            assert_array_equal(call.on(copy), found)
        assert model.n_features_in_ == (0 if call.X is None else call.X.shape[1])
        assert [*getattr(model, "feature_names_in_", ())] == [*getattr(call.X, "columns", ())]


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("posterior*.npz")), ids=lambda path: path.stem
)
def test_the_references_formula_predicts_from_the_file_alone(path):
    for call, expected in recorded(path):
        if "return_std" in call.options:
            found = formula.mean_and_std(path, call.X, call.options.get("scores"))
            assert_allclose(found, expected, atol=1e-4)


def test_the_released_pool_leads_its_mixture_and_reads_a_source_backwards():
    with np.load(RELEASED / "process-pool-v2.npz") as members:
        _, predictor = json.loads(str(members["tree"]))
    _, leader = predictor["members"][1][0]
    _, weights = leader["pool"][1]["weights"]
    assert leader["weight"] > 0.5
    assert {name: np.sign(weights[name]) for name in weights} == {"a": 1, "b": 1, "c": -1, "d": 1}


def test_a_version_1_mixture_says_what_it_lacks():
    model = rankqp.load(RELEASED / "mixture-v1.npz")
    assert (model.provenance, model.metadata) == ({}, {})
    for method in (model.predict, model.predict_interval):
        with pytest.raises(ValueError, match="version 1 file, which lacks what scores= needs"):
            method([[1, 2]], scores=[1])


@each_estimator
def test_provenance_and_metadata(rng, name):
    model, file = fitted(name, *table(rng)), io.BytesIO()
    model.save(
        file, metadata={"assay": "=IC50 ±\0", "batch": [np.int64(7), None], "by": {"a": 0.5}}
    )
    loaded = rankqp.load(io.BytesIO(packed(rankqp.load(io.BytesIO(file.getvalue())))))
    assert loaded.metadata == {"assay": "=IC50 ±\0", "batch": [7, None], "by": {"a": 0.5}}
    assert rankqp.load(io.BytesIO(packed(model))).metadata == {}
    assert not hasattr(loaded, "feature_names_in_")
    assert loaded.provenance["release"] == rankqp.__version__
    assert (loaded.provenance["n_rows"], loaded.provenance["n_labels"]) == (75, 15)
    assert loaded.provenance["settings"] == json.loads(json.dumps(model.get_params()))
    if hasattr(model, "solution_"):
        assert loaded.provenance["status"] == "optimal"


@pytest.mark.parametrize("metadata", [["a"], {"when": object()}, {"x": np.nan}])
def test_metadata_that_json_cannot_hold_is_refused(saved, metadata):
    with pytest.raises((TypeError, ValueError), match="metadata must"):
        rankqp.load(saved).save(saved, metadata=metadata)


@each_estimator
def test_equal_fits_give_equal_files_at_any_time(rng, name, monkeypatch):
    data = table(rng)
    first = packed(fitted(name, *data))
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert packed(fitted(name, *data)) == first


def test_settings_that_are_objects_leave_no_address(rng):
    X, y, scores = table(rng)
    model = rankqp.RBFRankRegressor(centers=X[:4], random_state=rng).fit(X, y, scores)
    settings = rankqp.load(io.BytesIO(packed(model))).provenance["settings"]
    assert (settings["centers"], settings["random_state"]) == ("<ndarray>", "<Generator>")


def test_a_file_object_need_not_seek_but_must_be_binary(saved):
    reader, writer = os.pipe()
    with open(writer, "wb") as file:
        rankqp.load(RELEASED / "rbf-v1.npz").save(file)
    with open(reader, "rb") as file:
        assert rankqp.load(file).n_features_in_ == 2
    with saved.open() as text, pytest.raises(TypeError, match="a binary file object"):
        rankqp.load(text)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before, model = saved.read_bytes(), rankqp.load(saved)

    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left.*model"):
        model.save(saved, metadata={"new": 1})
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_every_truncation_is_reported(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="is truncated"):
            rankqp.load(saved)


def flipped(whole, bit):
    damaged = bytearray(whole)
    damaged[bit // 8] ^= 1 << bit % 8
    return io.BytesIO(damaged)


@each_released_file
def test_every_flipped_bit_is_refused_or_harmless(path):
    """Each bit, with RANKQP_EVERY_BIT=1. That is slow, so by default it is a sample."""
    whole, calls = path.read_bytes(), [call for call, _ in recorded(path)]
    expected, n_refused = [call.on(rankqp.load(path)) for call in calls], 0
    n_sampled = 400 if path.stem.count("-") == 1 else 40  # a kind's cases share one layout
    step = 1 if os.environ.get("RANKQP_EVERY_BIT") else 8 * len(whole) // n_sampled | 1
    bits = range(0, 8 * len(whole), step)
    for bit in bits:
        try:
            model = rankqp.load(flipped(whole, bit))
        except ValueError:
            n_refused += 1
        else:
            for call, unharmed in zip(calls, expected, strict=True):
                assert_array_equal(call.on(model), unharmed)
    assert n_refused > len(bits) / 2


def test_a_shorter_header_in_a_large_member_is_refused(rng):
    """The numbers would be read from too early a place, and stop short of the CRC."""
    whole = packed(rankqp.RBFRankRegressor().fit(*table(rng, n_features=40)))
    header_length = whole.index(b"NUMPY", whole.index(b"centers.npy")) + 7
    for bit in range(8 * header_length, 8 * header_length + 16):
        with pytest.raises(ValueError, match="damaged"):
            rankqp.load(flipped(whole, bit))


def test_a_swollen_file_is_refused_before_any_member_is_read(saved, monkeypatch):
    rewrite(saved, np.savez_compressed)
    assert rankqp.load(saved).n_features_in_ == 3
    rewrite(saved, np.savez_compressed, coef=np.zeros(3 * 10**6))
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(ValueError, match=r"damaged: its .* bytes would inflate to 24,0"):
        rankqp.load(saved)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write(b"id,value\n1,2\n"),
        lambda file: pickle.dump({"coef": [1]}, file),
        lambda file: np.savez(file, coef=[1]),
    ],
)
def test_a_foreign_file(tmp_path, write):
    with (tmp_path / "other").open("wb") as file:
        write(file)
    with pytest.raises(ValueError, match="other is not a rankqp model file"):
        rankqp.load(tmp_path / "other")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rankqp_format": archive.VERSION + 1}, "from a newer rankqp. This one reads up to"),
        ({"kind": "forest"}, "'forest' model from a newer rankqp"),
        ({"coef": None}, "is damaged.*coef"),
        ({"coef": np.ones(2)}, "is damaged: coef has the shape"),
        ({"coef": np.array(["1"] * 12)}, "is damaged: coef holds <U1, not float"),
        ({"metadata": "[]"}, "is damaged: metadata must be a mapping"),
        ({"provenance": None}, "is damaged"),
        ({"intercept": np.nan}, "is damaged: intercept is not finite"),
        ({"coef": np.array([{}], object)}, "truncated or damaged"),
    ],
)
def test_a_newer_or_inconsistent_file(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=message):
        rankqp.load(saved)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_written_to_and_kept(rng, tmp_path):
    model, pipe = fitted("hinge", *table(rng)), tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        model.save(pipe)
        assert reader.read() == packed(model)
    assert pipe.is_fifo()


class Trickle(io.RawIOBase):
    """It takes 1,000 bytes at a time, until it is full."""

    def __init__(self, room, when_full):
        self.taken, self.room, self.when_full = b"", room, when_full

    def write(self, content):
        if len(self.taken) >= self.room:
            return self.when_full
        self.taken += content[:1000]
        return len(content[:1000])


def test_a_raw_stream_gets_every_byte_or_raises(rng):
    model, roomy = fitted("hinge", *table(rng)), Trickle(10**6, None)
    model.save(roomy)
    assert roomy.taken == packed(model)
    for when_full in (0, None):
        with pytest.raises(OSError, match="did not take the last"):
            model.save(Trickle(2000, when_full))
