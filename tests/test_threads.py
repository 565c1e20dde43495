from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from rankqp.threads import one_blas_thread

BLAS = ThreadpoolController().select(user_api="blas")
pytestmark = pytest.mark.skipif(not len(BLAS), reason="this BLAS has no limit to set")


def counts():
    return {pool["num_threads"] for pool in BLAS.info()}


@pytest.fixture
def two_threads():
    """Set from a thread that then ends, so that no thread is left in control of the pools."""
    with ThreadPoolExecutor(1) as setter:
        limit = setter.submit(threadpool_limits, 2).result()
    yield
    with limit:
        pass


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_the_users_limits_work_after_overlapping_fits_in_live_threads(two_threads, leaving):
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        fits = [(first, one_blas_thread()), (second, one_blas_thread())]
        for thread, fit in fits:
            thread.submit(fit.__enter__).result()
            assert thread.submit(counts).result() == {1}
        for thread, fit in map(fits.__getitem__, leaving):
            thread.submit(fit.__exit__, None, None, None).result()
        assert counts() == {2}
        with threadpool_limits(1):
            assert counts() == {1}
        assert counts() == {2}
