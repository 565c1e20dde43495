"""Lets one thread end the compiled loops of others, which Ctrl-C does not reach."""

import threading

cdef object running = threading.local()  # `token` is the one that this thread's task runs under


cdef class CancellationToken:
    """Leaving its `with` block cancels the tasks that still `run` under it."""

    cdef bint is_cancelled

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_cancelled = True

    def __reduce__(self):
        """Another process gets a token of its own: joblib stops such workers itself."""
        return CancellationToken, ()

    def run(self, task, *args, **kwargs):
        outer, running.token = getattr(running, "token", None), self
        try:
            return task(*args, **kwargs)
        finally:
            running.token = outer


cdef int raise_if_cancelled() except -1:
    cdef CancellationToken token = getattr(running, "token", None)
    if token is not None and token.is_cancelled:
        raise InterruptedError("the call that started this task has ended")
    return 0
