"""Keeps NumPy's and SciPy's BLAS from fighting over the cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Each package brings its own BLAS, whose idle threads spin. A fit alternates between them on
    small matrices, and is several times slower with threads than without.

    A pool that is already at one thread is left alone, so overlapping fits cannot strand it there.
    """
    threaded = [(pool, count) for pool in _pools() if (count := pool.num_threads or 1) > 1]
    try:
        for pool, _ in threaded:
            pool.set_num_threads(1)
        yield
    finally:
        for pool, count in threaded:
            pool.set_num_threads(count)


@cache
def _pools() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
