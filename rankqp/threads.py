"""n_jobs, as scikit-learn counts it."""

from contextlib import AbstractContextManager, nullcontext
from numbers import Real
from typing import Any

from rankqp._core.team import Team

ONE_THREAD = nullcontext()


def team_of(n_jobs: Any) -> AbstractContextManager[Team | None]:
    """None is one thread, −1 is one for each processor, −2 one fewer, and so on."""
    if n_jobs is None:
        return ONE_THREAD
    if not (isinstance(n_jobs, Real) and float(n_jobs).is_integer() and n_jobs):
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    n_threads = int(float(n_jobs))
    if n_threads < 0:
        from joblib import cpu_count  # slow to import, but it knows a container's limits

        n_threads += cpu_count() + 1
    return Team(min(n_threads, 1024)) if n_threads > 1 else ONE_THREAD
