import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from estimators import each_estimator, fitted
from numpy.testing import assert_allclose, assert_array_equal
from problems import table

import rankqp
from rankqp.models import KINDS, archive

RELEASED = Path(__file__).parent / "saved"
COLUMNS = ["=mass", "électrons", "0"]


def outputs(model, X):
    intervals = model.predict_interval(X, 0.8) if hasattr(model, "predict_interval") else ()
    return np.array([model.predict(X), *intervals])


@pytest.fixture
def saved(rng, tmp_path):
    fitted("hinge", *table(rng)).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, **changes):
    with np.load(path) as members:
        arrays = dict(members) | changes
    with path.open("wb") as file:
        np.savez(file, **{name: value for name, value in arrays.items() if value is not None})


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


@pytest.mark.parametrize("kind", KINDS)
def test_files_from_every_release_still_open(kind):
    for version in range(1, archive.VERSION + 1):
        path = RELEASED / f"{kind}-v{version}"
        expected = json.loads(path.with_suffix(".json").read_text())
        found = outputs(rankqp.load(path.with_suffix(".npz")), pd.DataFrame(expected["X"]))
        expected = np.array(expected["outputs"])
        assert_allclose(found[0], expected[0], rtol=1e-9)
        # A variance is a sum of terms up to 1e6 that cancel, and each CPU rounds it its own way.
        assert_allclose(found[1:], expected[1:], rtol=0, atol=1e-7)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before, model = saved.read_bytes(), rankqp.load(saved)

    def fill_the_disk(file, **_):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left.*model"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_every_truncation_is_reported(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="is truncated"):
            rankqp.load(saved)


def test_a_changed_byte_is_reported_or_harmless(saved):
    whole, expected = saved.read_bytes(), rankqp.load(saved).predict(np.eye(3))
    n_refused = 0
    for place in range(0, len(whole), 5):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            found = rankqp.load(saved).predict(np.eye(3))
        except ValueError:
            n_refused += 1
        else:
            assert_array_equal(found, expected)
    assert n_refused > len(whole) / 10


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
        ({"intercept": np.nan}, "is damaged: intercept is not finite"),
        ({"coef": np.array([{}], object)}, "truncated or damaged"),
    ],
)
def test_a_newer_or_inconsistent_file(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=message):
        rankqp.load(saved)
