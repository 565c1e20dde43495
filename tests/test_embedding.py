"""rankqp inside a larger program: imports, threads, processes and signals."""

import multiprocessing
import os
import pkgutil
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest
from all_estimators import ESTIMATORS, each_estimator, fitted, predictions
from numpy.testing import assert_array_equal
from problems import problem, table

import rankqp

HANG = 300  # seconds after which a process counts as hung
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def run_python(code, folder):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=HANG)


def test_the_core_and_loaded_models_import_no_framework(rng, tmp_path):
    for name in ESTIMATORS:
        fitted(name, *table(rng)).save(tmp_path / name)
    code = f"""
import sys, rankqp
rankqp.solve([[1], [2]], [1, None], rankqp.Ranking.from_pairs([("b", "a")], ["a", "b"]))
rankqp.metrics.ndcg([1, 2], [1, 2]), rankqp.metrics.ranking_error([1, 2], [1, 2])
[rankqp.load(name).predict([[1, 2, 3]]) for name in {[*ESTIMATORS]}]
rankqp.load("prior").predict_interval([[1, 2, 3]])
rankqp.load("prior").posterior([[1, 2, 3], [2, 1, 0]]).sample(5, 0)
print({{"sklearn", "pandas", "matplotlib", "torch", "joblib", "rankqp"}} & set(sys.modules))
"""
    assert run_python(code, tmp_path).stdout == "{'rankqp'}\n"


def test_a_source_folder_that_hides_the_install_says_so(tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(rankqp.__file__).parent, tmp_path / "rankqp", ignore=unbuilt)
    assert "hides the installed package" in run_python("import rankqp", tmp_path).stderr


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_no_compiled_module_switches_the_gil_on():
    for module in pkgutil.iter_modules(rankqp._core.__path__, "rankqp._core."):
        import_module(module.name)
    assert not sys._is_gil_enabled()


@each_estimator
def test_fits_in_several_threads_share_their_input(rng, name):
    X, y, scores = table(rng)
    ranking = rankqp.Ranking.from_scores(scores)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: predictions(name, X, y, ranking), range(8)))
    assert_array_equal(found, [predictions(name, X, y, scores)] * 8)


@each_estimator
def test_one_model_predicts_in_several_threads(rng, name):
    model, batches = fitted(name, *table(rng)), rng.normal(size=(16, 2000, 3))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(model.predict, batches)), [*map(model.predict, batches)])


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_threads_share_a_ranking(rng, loss):
    Phi, y, scores = problem(rng, n_ranked=2000)
    ranking = rankqp.Ranking.from_scores(scores)

    def fit(alpha):
        return rankqp.solve(Phi, y, ranking, loss=loss, alpha=alpha).coef

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fit, range(1, 17))), [*map(fit, range(1, 17))])


@posix_only
@each_estimator
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_fit_then_fit_in_a_forked_pool(rng, name):
    data = table(rng)
    expected = predictions(name, *data)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(
            pool.starmap_async(predictions, [(name, *data)] * 2).get(HANG), [expected] * 2
        )


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "solve(X, y, y, solver='active_set', alpha=1e-6)",
        "solve(X * np.geomspace(1, 1e-5, 60), y, y, loss='logistic', solver='gradient_descent', "
        "alpha=1e-12, tol=1e-30, max_iter=10**12)",
        "solve(sparse.random(6000, 9000, 0.01, random_state=rng) @ "
        "sparse.diags(np.geomspace(1, 1e4, 9000)), None, np.r_[y, y][:6000], alpha=1e-6)",
    ],
)
def test_ctrl_c_is_noticed_inside_the_compiled_loops(tmp_path, call):
    code = f"""
import signal, numpy as np
from rankqp import solve
from scipy import sparse
rng = np.random.default_rng(0)
X, y = rng.normal(size=(4000, 60)), rng.normal(size=4000)
def interrupt_once_solving(_, frame):
    if frame.f_code.co_name == "_run":
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt_once_solving)
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
{call}
"""
    traceback = run_python(code, tmp_path).stderr
    assert traceback.endswith("KeyboardInterrupt\n")
    assert "rankqp._core.algorithm.Algorithm.solve" in traceback


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="so does the sanitizer")
def test_a_design_too_large_is_named_before_its_centres_are_placed(tmp_path):
    code = """
import resource, numpy as np, rankqp
model, X = rankqp.RBFRankRegressor(n_centers=4000), np.arange(2e6)[:, None]
rankqp.estimators.network.k_center = None
resource.setrlimit(resource.RLIMIT_AS, (50 * 2**30,) * 2)
model.fit(X, X[:, 0])
"""
    assert "4,000 centres would take 59.6 GiB. Lower n_centers" in run_python(code, tmp_path).stderr


def test_a_search_leaves_the_process_as_it_was(tmp_path):
    code = """
import multiprocessing, sys, threading, numpy as np, rankqp
X = np.arange(30.0)[:, None]
for sys.stderr in (sys.stderr, None):
    for options in ({}, {"progress": True}, {"n_jobs": -1, "progress": True}):
        rankqp.RBFRankRegressorCV(n_centers=[4], cv=3, **options).fit(X, X[:, 0], X[:, 0])
print(multiprocessing.get_start_method(allow_none=True), threading.active_count())
"""
    assert run_python(code, tmp_path).stdout == "None 1\n"
