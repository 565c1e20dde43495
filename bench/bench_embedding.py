"""Importing, frames, large inputs, threads and Ctrl-C."""

import contextlib
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bench.problems import TERMS, TOTAL_WEIGHT, fingerprints, linear_target, problem, table
from rankqp import NeuralRanker, RankPriorRegressor, RBFRankRegressor, RBFRankRegressorCV, solve


def test_import(duel):
    def start(module):
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    duel(
        "start Python and import, against scipy.linalg", start("rankqp"), start("scipy.linalg"), 31
    )


@pytest.mark.parametrize("dtype", ["bool", "Int64"])
def test_one_flag_among_numbers(duel, dtype):
    floats = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 21)))
    floats[20] = (floats[20] > 0) * 1.0
    mixed, model = floats.astype({20: dtype}), RBFRankRegressor().fit(floats[:300], floats[0][:300])
    group = f"predict, a frame with one {dtype} column, against floats alone"
    duel(group, partial(model.predict, mixed), partial(model.predict, floats), 15)


@pytest.mark.parametrize("holder", ["memory map", "CSR"])
@pytest.mark.parametrize("estimator", [RBFRankRegressor, NeuralRanker, RankPriorRegressor])
def test_scoring_a_library(race, benchmark, tmp_path, estimator, holder):
    """200,000 fingerprints of 2,048 bits, which as float64 would take 3.3 GB."""
    bits = (np.random.default_rng(0).random((200, 2048)) < 0.02).astype(np.uint8)
    model = estimator().fit(bits, bits[:, :200].sum(axis=1))
    np.save(tmp_path / "library.npy", np.tile(bits, (1000, 1)))
    library = np.load(tmp_path / "library.npy", mmap_mode="r")
    library = sparse.csr_array(library) if holder == "CSR" else library
    tracemalloc.start()
    race(f"score a library, {holder}", estimator.__name__, partial(model.predict, library), 1)
    benchmark.extra_info["peak_MB"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert benchmark.extra_info["peak_MB"] < 200


def wide_problem(n_rows, n_columns, dense=False):
    Phi = fingerprints(n_rows, n_columns)
    return Phi.toarray() if dense else Phi, *linear_target(Phi)


@pytest.mark.parametrize("job", ["hinge", "logistic", "listwise", "sparse", "wide", "predict"])
def test_threads(duel, job):
    if job == "predict":
        X, y, _ = table(20_000)
        call = partial(RBFRankRegressor().fit(X, y).predict, X)
    elif job in ("sparse", "wide"):
        shape = (2000, 6000) if job == "sparse" else (200, 2000)
        call = partial(solve, *wide_problem(*shape, dense=job == "wide"), loss="logistic")
    else:
        call = partial(solve, *problem(2000), loss=job, rank_weight=TOTAL_WEIGHT / 2000, **TERMS)

    def forty_calls(pool):
        return lambda: list(pool.map(lambda _: call(), range(40)))

    with ThreadPoolExecutor(2) as two, ThreadPoolExecutor(1) as one:
        duel(f"40 × {job}, two threads against one", forty_calls(two), forty_calls(one), 15)


@pytest.mark.parametrize("job", ["whole fit", "predict", "sparse", "lists of ten"])
def test_threads_within_one_call(duel, job):
    if job in ("whole fit", "predict"):
        data = table(10**6)
        models = [RBFRankRegressor(n_jobs=n).fit(*data) for n in (2, 1)]
        calls = [
            partial(m.predict, data[0]) if job == "predict" else partial(m.fit, *data)
            for m in models
        ]
    else:
        data = wide_problem(100_000, 20_000) if job == "sparse" else problem(10**6, shape=job)
        calls = [partial(solve, *data, loss="logistic", n_jobs=n) for n in (2, 1)]
    duel(f"{job}, n_jobs=2 against 1", *calls, 7)


def test_search_in_threads(duel):
    def search(n_jobs):
        return partial(RBFRankRegressorCV(n_centers=[20, 40], n_jobs=n_jobs).fit, *table(300))

    duel("search, n_jobs=2 against 1", search(2), search(1), 9)


LONG_FITS = {
    "hinge": lambda: partial(solve, *problem(10**6)),
    "logistic": lambda: partial(solve, *problem(10**6), loss="logistic"),
    "listwise": lambda: partial(solve, *problem(10**6), loss="listwise"),
    "sparse": lambda: partial(solve, *wide_problem(100_000, 10**6)),
    "wide": lambda: partial(solve, *wide_problem(2000, 10_000, dense=True), alpha=1e-4),
    "2,000 columns": lambda: partial(solve, *problem(6000, n_centers=2000)),
    "active set": lambda: partial(solve, *problem(3000), solver="active_set"),
    "search": lambda: partial(RBFRankRegressorCV(n_jobs=2).fit, *table(3000)),
    "neural": lambda: partial(NeuralRanker().fit, *table(0, n_labels=200_000)[:2]),
    "prior": lambda: partial(RankPriorRegressor().fit, *table(30_000)),
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX timers")
@pytest.mark.parametrize("name", LONG_FITS)
def test_ctrl_c(race, benchmark, name):
    """A fit can be stopped whenever it runs a signal handler, so time the longest gap between."""
    fit, handled = LONG_FITS[name](), [time.perf_counter()]

    def handle(*_):
        handled.append(time.perf_counter())
        if handled[-1] > handled[0] + 5:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    def fit_until_stopped():
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                fit()

    signal.signal(signal.SIGALRM, handle)
    race("Ctrl-C", name, fit_until_stopped, rounds=1)
    benchmark.extra_info["longest_wait"] = max(map(float.__sub__, handled[1:], handled))
    assert benchmark.extra_info["longest_wait"] < 1
