"""Keeps NumPy's and SciPy's BLAS from fighting over the cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_READING_LIMITS = Lock()  # or one fit could take another's limit for the user's


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Each package brings its own BLAS, whose idle threads spin. A fit alternates between them on
    small matrices, and is several times slower with threads than without.

    A pool that is already at one thread is left alone, so overlapping fits cannot strand it there.
    """
    with _READING_LIMITS:
        threaded = [pool["filepath"] for pool in _blas().info() if pool["num_threads"] != 1]
        limit = _blas().select(filepath=threaded).limit(limits=1)
    with limit:  # only leaving this block lets other threads set limits again
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
