"""scale · Σ c_ab · log(1 + exp(−(f_a − f_b) / margin)), its gradient and its Hessian's diagonal."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.lists cimport typical
from rankqp._core.pool cimport Pool


cdef extern from "logistic.h" nogil:
    enum: MAX_RUN
    void logistic_all_pairs(int level, int64_t n, const double* t, const int64_t* below,
                            int64_t offset, const double* weight, double* force, double* curvature,
                            double* value)


cdef class LogisticSweep:
    """Every pair of a short list. For a long one, every pair within blocks and series between."""

    def __init__(self, Lists lists, Pool pool):
        self.lists, self.t = lists, pool.reals(lists.n_entries)
        if lists.longest > MAX_RUN:
            self.panels = Panels(lists, pool)

    cdef double evaluate(self, const double[::1] scores, double margin, double scale,
                         double* force, double* curvature) except? -1 nogil:
        """The loss, given a score per entry. Fills `force`, and `curvature` unless it is NULL."""
        cdef Py_ssize_t i, a, block, start, stop, n = self.lists.n_entries
        cdef double centre, loss = 0
        memset(force, 0, n * sizeof(double))
        if curvature:
            memset(curvature, 0, n * sizeof(double))
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            centre = typical(&scores[start], stop - start)
            for a in range(start, stop):
                self.t[a] = (scores[a] - centre) / margin
            if stop - start <= MAX_RUN:
                loss += self.within(start, stop, force, curvature)
                continue
            self.panels.divide(start, stop, &self.t[0])
            loss += self.panels.sweep(True, force, curvature)
            self.panels.sweep(False, force, curvature)
            for block in range(self.panels.n_blocks):
                loss += self.within(self.panels.blocks[block], self.panels.blocks[block + 1],
                                    force, curvature)
        for a in range(n):
            force[a] *= scale / margin
        if curvature:
            for a in range(n):
                curvature[a] *= scale / margin / margin
        return scale * loss

    cdef double within(self, Py_ssize_t start, Py_ssize_t stop, double* force,
                       double* curvature) noexcept nogil:
        cdef double loss = 0
        if self.lists.below[start] < stop:
            logistic_all_pairs(vector_level(), stop - start, &self.t[start],
                               &self.lists.below[start], start, &self.lists.weight[start],
                               force + start, curvature + start if curvature else NULL, &loss)
        return loss


def logistic_loss(Lists lists, const double[::1] scores, double margin, bint hessian):
    """(loss, gradient), and the Hessian's diagonal if asked, given a score per row."""
    cdef Pool pool = Pool()
    cdef LogisticSweep sweep = LogisticSweep(lists, pool)
    cdef double[::1] listed = pool.reals(lists.n_entries), force = pool.reals(lists.n_entries)
    cdef double[::1] curvature = pool.reals(lists.n_entries if hessian else 0)
    cdef double loss
    with nogil:
        lists.gather(scores, listed)
        loss = sweep.evaluate(listed, margin, 1, &force[0], &curvature[0] if hessian else NULL)
    gradient = lists.by_row(force, scores.shape[0])
    if hessian:
        return loss, gradient, lists.by_row(curvature, scores.shape[0])
    return loss, gradient
