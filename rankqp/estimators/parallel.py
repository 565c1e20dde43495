"""Runs a search's tasks, and leaves the process as it found it."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from itertools import tee
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from tqdm import tqdm

from rankqp._core.cancellation import CancellationToken


class Bar(tqdm):
    """Without tqdm's monitor thread, or its lock between processes."""

    monitor_interval = 0


Bar.set_lock(threading.RLock())


def results_of(
    function: Callable[..., Any],
    tasks: Iterable[tuple[Any, ...]],
    n_tasks: int,
    n_jobs: int | None,
    progress: bool,
) -> list[Any]:
    """In threads, unless the caller has chosen another of joblib's backends."""

    def collected(results: Iterator[Any]) -> list[Any]:
        is_drawn = progress and sys.stderr is not None
        return list(Bar(results, total=n_tasks, unit="fold") if is_drawn else results)

    backend, configured = get_active_backend(prefer="threads")
    if not getattr(backend, "uses_threads", False):
        return_as = "generator" if progress else "list"  # not every backend can yield
        parallel = Parallel(n_jobs, prefer="threads", return_as=return_as)
        with CancellationToken() as token:
            return collected(parallel(delayed(token.run)(function, *task) for task in tasks))
    # Making a Parallel would fix multiprocessing's start method, even for threads.
    n_threads = backend.effective_n_jobs((configured or 1) if n_jobs is None else int(n_jobs))
    if n_threads == 1:
        return collected(function(*task) for task in tasks)
    with ThreadPoolExecutor(n_threads) as pool, CancellationToken() as token:
        submitted, futures = tee(pool.submit(token.run, function, *task) for task in tasks)
        try:  # any failure ends it
            collected(each.result() for each in _as_finished(submitted, 2 * n_threads))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [each.result() for each in futures]


def _as_finished(futures: Iterator[Future[Any]], most_pending: int) -> Iterator[Future[Any]]:
    """`as_completed` would draw all the tasks at once, and each holds a design matrix."""
    pending: set[Future[Any]] = set()
    for future in futures:
        pending.add(future)
        if len(pending) == most_pending:
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            yield from finished
    yield from as_completed(pending)
