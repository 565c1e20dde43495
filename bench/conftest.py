"""Benchmarks in one group are rivals, and the one named "rankqp" is ours. See summary.py."""

from statistics import median
from timeit import timeit

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture
def race(benchmark):
    """race(group, name, call) times the call on one BLAS thread, and returns its result."""

    def run(group, name, call, rounds=None):
        benchmark.group, benchmark.extra_info["name"] = group, name
        with threadpool_limits(1):
            return benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)

    return run


@pytest.fixture
def duel(benchmark):
    """duel(group, ours, rival, rounds) times two calls in turn, and notes the median ratio.

    A shared machine's speed drifts by more than two close rivals differ. Turns cancel the drift.
    """

    def run(group, ours, rival, rounds):
        benchmark.group, benchmark.extra_info["name"] = group, "rankqp"
        theirs = []
        with threadpool_limits(1):
            benchmark.pedantic(
                ours, setup=lambda: theirs.append(timeit(rival, number=1)), rounds=rounds
            )
        ratios = (a / b for a, b in zip(theirs, benchmark.stats.stats.data, strict=True))
        benchmark.extra_info["rival_over_ours"] = median(ratios)

    return run
