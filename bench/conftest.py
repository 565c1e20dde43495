"""Benchmarks in one group are rivals, and the one named "rankqp" is ours. See summary.py."""

from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="the folder of data sets: see docs/papers.md")


@pytest.fixture
def race(benchmark):
    """race(group, name, call) times the call on one BLAS thread, and returns its result."""

    def run(group, name, call, rounds=None):
        benchmark.group, benchmark.extra_info["name"] = group, name
        with threadpool_limits(1):
            return benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)

    return run
