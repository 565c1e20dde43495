import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from rankqp.threads import one_blas_thread

BLAS = ThreadpoolController().select(internal_api="openblas").select(threading_layer="pthreads")
pytestmark = pytest.mark.skipif(not len(BLAS), reason="this BLAS is left alone")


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
            assert counts() == {1}, "the limit ended before the last fit"
            thread.submit(fit.__exit__, None, None, None).result()
        assert counts() == {2}
        with threadpool_limits(1):
            assert counts() == {1}
        assert counts() == {2}


def test_a_fit_that_fails_gives_the_users_limit_back(two_threads):
    with threadpool_limits(3):
        with pytest.raises(KeyboardInterrupt), one_blas_thread():
            raise KeyboardInterrupt
        assert counts() == {3}
    assert counts() == {2}


def counts_in_a_fit():
    with threadpool_limits(2), one_blas_thread():
        return counts()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_during_a_fit_limits_its_own_fits():
    with one_blas_thread(), multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply(counts_in_a_fit) == {1}
