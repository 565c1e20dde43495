"""Keeps NumPy's and SciPy's BLAS from fighting over the cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The pools are the whole process's, so the first fit in limits them and the last out restores
    them. A change in the middle of another fit would alter its speed and its rounding."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._holders = Lock(), 0
        self._users_counts: list[int] = []

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._users_counts = [pool["num_threads"] for pool in _shared_pools().info()]
                _set_counts([1] * len(self._users_counts))
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                _set_counts(self._users_counts)


_LIMIT = _SharedLimit()
if hasattr(os, "register_at_fork"):  # other threads' fits never end in a forked child
    os.register_at_fork(after_in_child=_LIMIT.reset)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Each package's wheel brings its own OpenBLAS, whose idle threads spin. A fit alternates
    between them on small matrices, and is several times slower with threads than without."""
    _LIMIT.acquire()
    try:
        yield
    finally:
        _LIMIT.release()


def _set_counts(counts: list[int]) -> None:
    for pool, count in zip(_shared_pools().lib_controllers, counts, strict=True):
        pool.set_num_threads(count)
    # From threadpoolctl 3.8, no other thread can set a limit until this one leaves such a block.
    with _shared_pools().limit(limits=None):
        pass


@cache
def _shared_pools() -> ThreadpoolController:
    """Other kinds of BLAS may keep a limit for each thread, which no other could restore."""
    return ThreadpoolController().select(internal_api="openblas").select(threading_layer="pthreads")
