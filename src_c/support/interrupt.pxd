# Lets Ctrl-C end a loop that runs without the GIL.

from cpython.exc cimport PyErr_CheckSignals

from rankqp._core.cancellation cimport raise_if_cancelled


cdef inline int check_interrupt(double* work_since_check, double work) except -1 nogil:
    """Count roughly `work` arithmetic operations, and look for a signal every 2e7 of them."""
    work_since_check[0] += work
    if work_since_check[0] > 2e7:
        work_since_check[0] = 0
        with gil:
            PyErr_CheckSignals()
            raise_if_cancelled()
    return 0
