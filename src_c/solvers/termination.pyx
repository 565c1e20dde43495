"""When a fit ends, and why: its tolerance, its steps, the clock, the callback and Ctrl-C."""

from libc.math cimport INFINITY

from rankqp._core.interrupt cimport check_interrupt


cdef extern from "clock.h" nogil:
    double seconds()

cdef double AIM = 0.9  # of the tolerance; the rest is left for the allowance for rounding
cdef double REPORT_INTERVAL = 0.1  # seconds


cdef class Termination:
    """The clock starts when it is made. Algorithms count their steps in `n_iter`."""

    def __init__(self, double tol, int64_t max_iter, double max_time=INFINITY):
        self.tol, self.aim, self.max_iter = tol, AIM * tol, max_iter
        self.deadline = seconds() + max_time if max_time < INFINITY else INFINITY
        self.next_report = -INFINITY

    def stage(self, double tol, int64_t max_iter):
        """For one route or sample, with its own tolerance and steps. The rest is shared."""
        cdef Termination stage = Termination(tol, max_iter)
        stage.whole = self if self.whole is None else self.whole
        return stage

    def is_over(self, double gap):
        """Whether a fit with this gap should try nothing more."""
        return gap <= self.tol or self.is_spent()

    def status(self, double gap):
        """Of a fit that has ended with this gap."""
        if gap <= self.tol:
            return "optimal"
        if self.interruption != NONE:
            return "stopped" if self.interruption == STOPPED else "max_time"
        return "max_iter" if self.n_iter >= self.max_iter else "stalled"

    cdef void restart(self) noexcept nogil:
        self.n_iter = 0

    cdef int spend(self, double work) except -1 nogil:
        """Count roughly `work` arithmetic operations, and now and then look for Ctrl-C."""
        return check_interrupt(&self.work, work)

    cdef bint is_met(self, double gap) except -1 nogil:
        return gap <= self.aim or self.is_spent()

    cdef bint is_spent(self) except -1 nogil:
        return self.n_iter >= self.max_iter or self.is_interrupted()

    cdef bint is_interrupted(self) except -1 nogil:
        """By the clock or by the watcher, which is called from here when it is due."""
        if self.whole is not None:
            return self.whole.is_interrupted()
        if self.interruption == NONE and (self.deadline < INFINITY or self.watcher is not None):
            if seconds() >= self.deadline:
                self.interruption = OUT_OF_TIME
            elif self.watcher is not None and seconds() >= self.next_report:
                with gil:
                    self.report()
        return self.interruption != NONE

    cdef int watch(self, watcher) except -1:
        """It takes no argument, and raises StopIteration to end the fit. None removes it."""
        (self if self.whole is None else self.whole).watcher = watcher
        return 0

    cdef int report(self) except -1:
        try:
            self.watcher()
        except StopIteration:
            self.interruption = STOPPED
        self.next_report = seconds() + REPORT_INTERVAL
        return 0
