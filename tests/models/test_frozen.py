"""Models from earlier file versions stand apart from the code that fits new ones."""

import ast
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved import records
from scipy import sparse

import rankqp
from rankqp.inputs import tables
from rankqp.models import frozen, new_rows

RELEASED = Path(__file__).parents[1] / "saved"
SOURCES = [*sorted(Path(frozen.__file__).parent.glob("*.py")), Path(new_rows.__file__)]


def opened(case):
    """A version 2 model, and its first call with scores."""
    path = RELEASED / f"process-{case}-v2.npz"
    calls = records.read(path.with_suffix(".json"))
    return rankqp.load(path), next(call for call, _ in calls if "scores" in call.options)


def printed(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=RELEASED, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_the_source_imports_nothing_from_gp(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
            assert not any("gp" in name.split(".") for name in names)


def test_old_files_predict_where_gp_cannot_be_imported():
    code = f"""
import sys
sys.modules["rankqp.gp"] = None
import rankqp
for path in {[str(RELEASED / name) for name in ("mixture-v1.npz", "process-pool-v2.npz")]}:
    print(len(rankqp.load(path).predict_interval([[1, 2]])))
"""
    assert printed(code).split() == ["2", "2"]


def test_importing_the_package_leaves_out_the_slow_parts_of_scipy():
    before = set(printed("import sys, scipy.linalg; print(*sys.modules)").split())
    modules = set(printed("import sys, rankqp; print(*sys.modules)").split()) - before
    assert "rankqp.models.frozen" in modules
    assert not modules & {"scipy.stats", "scipy.special", "scipy.sparse"}


@pytest.mark.parametrize(("name", "version"), [("mixture", 1), ("process", 2)])
def test_a_posterior_needs_a_new_fit(name, version):
    model = rankqp.load(RELEASED / f"{name}-v{version}.npz")
    message = rf"version {version} file, which lacks what posterior\(\) needs. Fit it again"
    with pytest.raises(ValueError, match=message):
        model.posterior()
    with pytest.raises(ValueError, match=message):
        model.posterior([[1, 2]], scores=[1], noise=False)


def test_scores_stay_with_their_rows_across_blocks(rng, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 700)
    (model, call), rows = opened("pool"), rng.integers(6, size=1500)
    scores = call.options["scores"]
    found = model.predict(call.X[rows], scores={name: scores[name][rows] for name in scores})
    assert_allclose(found, model.predict(call.X, scores=scores)[rows], rtol=1e-9)
    assert model.predict(call.X[:0]).shape == (0,)


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("column", [9, 88], ids=["varied", "constant at fit"])
def test_a_gap_in_a_fingerprint_is_named(hold, column, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 3)
    model, call = opened("bits")
    X = call.X.astype(float)
    X[4, column] = np.nan
    with pytest.raises(ValueError, match=f"NaN at row 4, column {column}, which is part of a fing"):
        model.predict(hold(X))


def with_columns(**changes):
    return lambda members: {"columns": json.dumps(json.loads(str(members["columns"])) | changes)}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda members: {"floats": members["floats"][:-9]},
        lambda members: {"integers": members["integers"] + 1000},
        lambda members: {"tree": str(members["tree"]).replace("Cauchy", "Other")},
        lambda members: {"tree": str(members["tree"]).replace("leverage", "other")},
        lambda members: {"tree": json.dumps(["tuple", []])},
        lambda members: {"columns": "[]"},
        lambda members: {"columns": "{"},
        with_columns(kinds=None),
        with_columns(kinds=["number"] * 89),
        with_columns(kinds=["other"] * 90),
        with_columns(kinds=dict.fromkeys(map(str, range(90)))),
        with_columns(n_features=90),
        with_columns(number_columns=[]),
        with_columns(fingerprint_columns=[1, 2]),
    ],
)
def test_a_file_whose_parts_do_not_fit_is_refused(spoil):
    with np.load(RELEASED / "process-bits-v2.npz") as members:
        np.savez(file := io.BytesIO(), **dict(members) | spoil(members))
    with pytest.raises(ValueError, match="is damaged"):
        rankqp.load(io.BytesIO(file.getvalue()))
