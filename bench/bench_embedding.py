"""Importing, threads and Ctrl-C."""

import contextlib
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from bench.problems import TERMS, TOTAL_WEIGHT, problem, table
from rankqp import NeuralRanker, RankPriorRegressor, RBFRankRegressor, RBFRankRegressorCV, solve


@pytest.mark.parametrize("module", ["rankqp", "scipy.linalg"])
def test_import(race, module):
    command = [sys.executable, "-c", f"import {module}"]
    race("start Python and import", module, partial(subprocess.run, command, check=True), 15)


@pytest.mark.parametrize("n_threads", [2, 1])
@pytest.mark.parametrize("job", ["hinge", "logistic", "predict"])
def test_threads(race, job, n_threads):
    if job == "predict":
        X, y, _ = table(20_000)
        call = partial(RBFRankRegressor().fit(X, y).predict, X)
    else:
        call = partial(solve, *problem(2000), loss=job, rank_weight=TOTAL_WEIGHT / 2000, **TERMS)
    with ThreadPoolExecutor(n_threads) as pool:
        name = "rankqp" if n_threads == 2 else "one thread"
        race(
            f"two threads, 40 × {job}", name, lambda: list(pool.map(lambda _: call(), range(40))), 9
        )


@pytest.mark.parametrize("n_jobs", [2, 1])
def test_search_in_threads(race, n_jobs):
    fit = partial(RBFRankRegressorCV(n_centers=[20, 40], n_jobs=n_jobs).fit, *table(300))
    race("search with n_jobs=2", "rankqp" if n_jobs == 2 else "n_jobs=1", fit, rounds=3)


LONG_FITS = {
    "hinge": lambda: partial(solve, *problem(10**6)),
    "logistic": lambda: partial(solve, *problem(10**6), loss="logistic"),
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
