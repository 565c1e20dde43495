"""What a large solve needs beyond its inputs, and whether small ones leak."""

import gc
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from bench.problems import SHAPES, TERMS, TOTAL_WEIGHT, linear_target, problem, table
from rankqp import Ranking, RBFRankRegressor, solve


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_peak(race, benchmark, loss, shape):
    """The compiled code allocates only through NumPy and Python, so tracemalloc sees all of it."""
    p = 1_000_000
    call = partial(
        solve, *problem(p, shape=shape), loss=loss, rank_weight=TOTAL_WEIGHT / p, **TERMS
    )
    tracemalloc.start()
    race("memory", f"{loss}, {shape}", call, rounds=1)
    benchmark.extra_info["bytes_per_item"] = tracemalloc.get_traced_memory()[1] / p
    tracemalloc.stop()
    assert benchmark.extra_info["bytes_per_item"] <= 300


def test_single_precision(race, benchmark):
    Phi = np.random.default_rng(0).standard_normal((60_000, 768), dtype=np.float32) / 28
    call = partial(solve, Phi, *linear_target(Phi), loss="logistic")
    tracemalloc.start()
    assert race("memory", "float32, 60,000 × 768", call, rounds=1).converged
    benchmark.extra_info["peak_over_input"] = tracemalloc.get_traced_memory()[1] / Phi.nbytes
    tracemalloc.stop()
    assert benchmark.extra_info["peak_over_input"] < 0.3


def resident_bytes():
    gc.collect()
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's /proc")
@pytest.mark.filterwarnings("ignore:the hard constraints")
def test_small_fits_leak_nothing(race, benchmark):
    X, y, scores = table(40, n_labels=10)
    models = [RBFRankRegressor(loss=loss, n_centers=5) for loss in ("hinge", "logistic", "hard")]

    def fit_many(n):
        for i in range(n):
            models[i % 3].fit(X, y, Ranking.from_scores(scores)).predict(X)

    fit_many(3000)
    before = resident_bytes()
    race("memory", "100,000 small fits", partial(fit_many, 100_000), rounds=1)
    benchmark.extra_info["bytes_gained"] = resident_bytes() - before
    assert benchmark.extra_info["bytes_gained"] < 8 * 100_000  # under one pointer a fit
