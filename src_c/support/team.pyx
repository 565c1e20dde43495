"""Threads that share one call's work.

A job is cut into parts by its size alone, and their sums are added in order, so the answer does
not depend on the number of threads. Those start with the first job that has several parts, and end
with the team's `with` block. None outlives the call, so a forked child has nothing to miss.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.string cimport memset

from rankqp._core.cancellation import CancellationToken

cdef enum:
    SPARE_DOUBLES = 1 << 20  # for partial sums, beyond one for each thread


cdef class Team:
    """Wherever a team is taken, None is one thread."""

    def __init__(self, Py_ssize_t n_threads):
        self.n_threads = n_threads

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.helpers is not None:
            self.helpers.shutdown()
            self.helpers = None


cdef struct Job:
    Task task
    void* context
    Py_ssize_t first, stop  # parts
    double* total  # which part 0 adds to
    double* partial  # `size` values for each part from `first` on
    Py_ssize_t size


cdef int for_each(Team team, Task task, void* context, Py_ssize_t n_parts) except -1 nogil:
    cdef Job job = Job(task, context, 0, n_parts, NULL, NULL, 0)
    return run(team, &job)


cdef int add_up(Team team, Task task, void* context, Py_ssize_t n_parts, double* total,
                Py_ssize_t size) except -1 nogil:
    """Add the parts' shares to the `size` values of `total`, a batch of parts at a time."""
    if n_parts == 1:
        return task(context, 0, total)
    cdef Py_ssize_t j, part, batch = 1
    if team is not None:
        batch = min(n_parts, team.n_threads * max(1, SPARE_DOUBLES // (size * team.n_threads)))
    cdef Job job = Job(task, context, 0, 0, total, <double*>PyMem_RawMalloc(8 * batch * size), size)
    if job.partial == NULL:
        raise MemoryError
    try:
        while job.stop < n_parts:
            job.first, job.stop = job.stop, min(job.stop + batch, n_parts)
            run(team, &job)
            for part in range(max(job.first, 1), job.stop):
                for j in range(size):
                    total[j] += job.partial[(part - job.first) * size + j]
    finally:
        PyMem_RawFree(job.partial)
    return 0


cdef int run(Team team, Job* job) except -1 nogil:
    if team is None or min(team.n_threads, job.stop - job.first) < 2:
        return take_share(job, 0, 1)
    with gil:
        return share_out(team, job, min(team.n_threads, job.stop - job.first))


cdef int take_share(Job* job, Py_ssize_t thread, Py_ssize_t n_threads) except -1 nogil:
    cdef Py_ssize_t part = job.first + thread
    cdef double* total
    while part < job.stop:
        total = job.total
        if part and job.size:
            total = job.partial + (part - job.first) * job.size
            memset(total, 0, job.size * sizeof(double))
        job.task(job.context, part, total)
        part += n_threads
    return 0


cdef class Share:
    """A helper's part of a job. That lies on the caller's stack, so the caller takes it back before
    it returns, even if Ctrl-C has left the helper's thread unaccounted for."""

    cdef Job* job
    cdef Py_ssize_t thread, n_threads
    cdef cython.pymutex lock

    def __call__(self):
        with nogil, self.lock:
            if self.job:
                take_share(self.job, self.thread, self.n_threads)

    cdef void revoke(self) noexcept nogil:
        with self.lock:
            self.job = NULL


cdef int share_out(Team team, Job* job, Py_ssize_t n_threads) except -1:
    cdef Share share
    cdef list shares = [Share() for _ in range(1, n_threads)]
    for thread, share in enumerate(shares, 1):
        share.job, share.thread, share.n_threads = job, thread, n_threads
    if team.helpers is None:
        from concurrent.futures import ThreadPoolExecutor
        team.helpers = ThreadPoolExecutor(team.n_threads - 1, "rankqp")
    try:
        with CancellationToken() as token:
            futures = [team.helpers.submit(token.run, each) for each in shares]
            with nogil:
                take_share(job, 0, n_threads)
            for future in futures:
                future.result()
    finally:
        for share in shares:
            with nogil:
                share.revoke()
    return 0
