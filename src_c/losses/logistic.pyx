"""weight · Σ c_ab · log(1 + exp(−(f_a − f_b) / margin)), and its derivatives."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from rankqp._core.cpu cimport vector_level
from rankqp._core.curvature cimport Curvature
from rankqp._core.design cimport Design
from rankqp._core.exponentials cimport Exponentials
from rankqp._core.lists cimport Lists, typical
from rankqp._core.loss cimport Loss, LossValue
from rankqp._core.panels cimport Panels
from rankqp._core.pool cimport Pool
from rankqp._core.team cimport Team, add_up, count_parts, for_each, part_start


cdef extern from "logistic.h" nogil:
    enum: MAX_RUN
    void logistic_all_pairs(int level, int64_t n, const double* t, const int64_t* below,
                            int64_t offset, const double* weight, double* gradient,
                            double* curvature, double* value)

cdef enum:
    SHORT_BLOCK = 48  # entries

cdef double ENTRY_TIME = 40  # nanoseconds, for a sweep or within the blocks


cdef class LogisticLoss(Loss):
    """Every pair of a short list. For a long one, every pair within blocks and series between.

    Smoothing adds to the margin, and raises the weight in step so that the slopes stay the same.
    """

    cdef Team team
    cdef Panels panels, descent  # the second is for a thread of its own
    cdef Exponentials exponentials
    cdef Curvature hessian
    cdef double[::1] t  # per entry: its score in margins, centred within its list

    # The long list under way.
    cdef int64_t[::1] blocks
    cdef Py_ssize_t n_blocks, n_parts
    cdef double* gradient
    cdef double* curvature
    cdef double between  # the loss between its blocks
    cdef double[::1] lower_shares  # per entry: the gradient from `descent`

    def __init__(self, Lists lists, double margin, Team team=None):
        cdef Pool pool = self.pool
        self.lists, self.margin, self.team = lists, margin, team
        self.t = pool.reals(lists.n_entries)
        if lists.longest > MAX_RUN:
            self.panels = Panels(lists, pool)
            self.blocks = pool.indices(2 * lists.longest // SHORT_BLOCK + 3)

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        cdef double value = self.sweep(scores, &gradient[0], NULL)
        out[0] = LossValue(value, value, value if self.smoothing == 0 else -INFINITY, 0)
        return 0

    cdef int hessian_diagonal(self, const double[::1] scores, double[::1] out) except -1 nogil:
        cdef double[::1] gradient
        with gil:
            gradient = out.copy()
        self.sweep(scores, &gradient[0], &out[0])
        return 0

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        if self.hessian is None:
            with gil:
                self.hessian = Curvature(design, self.lists)
        return self.hessian.add_hessian(
            self.t, self.weight / self.margin / (self.margin + self.smoothing), hessian)

    cdef double sweep(self, const double[::1] scores, double* gradient,
                      double* curvature) except? -1 nogil:
        """The loss. Fills `gradient`, and `curvature` unless it is NULL."""
        cdef Py_ssize_t i, a, start, stop, n = self.lists.n_entries
        cdef double centre, loss = 0
        cdef double margin = self.margin + self.smoothing, slope = self.weight / self.margin
        memset(gradient, 0, n * sizeof(double))
        if curvature:
            memset(curvature, 0, n * sizeof(double))
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            centre = typical(&scores[start], stop - start)
            for a in range(start, stop):
                self.t[a] = (scores[a] - centre) / margin
            if stop - start <= MAX_RUN:
                loss += self.within(start, stop, gradient, curvature)
                continue
            loss += self.long_list(start, stop, gradient, curvature)
        for a in range(n):
            gradient[a] *= slope
        if curvature:
            for a in range(n):
                curvature[a] *= slope / margin
        return self.weight * (margin / self.margin) * loss

    cdef double long_list(self, Py_ssize_t start, Py_ssize_t stop, double* gradient,
                          double* curvature) except? -1 nogil:
        cdef int64_t* blocks = &self.blocks[0]
        cdef double loss = 0
        self.gradient, self.curvature = gradient, curvature
        self.n_parts = count_parts(ENTRY_TIME * (stop - start))
        if self.panels.cover(&self.t[start], stop - start):
            # A block pays for each pair of panels, and an entry for each entry of its block.
            self.n_blocks = self.lists.cut(start, stop, SHORT_BLOCK + 16 * self.panels.n_panels,
                                           blocks)
            self.sweep_both_ways(start, stop)
        else:
            if self.exponentials is None:
                with gil:
                    self.exponentials = Exponentials(self.lists, self.blocks.shape[0])
            self.n_blocks = self.lists.cut(start, stop, SHORT_BLOCK, blocks)
            self.between = self.exponentials.add(blocks, self.n_blocks, &self.t[0], gradient,
                                                 curvature)
        add_up(self.team, add_within_blocks, <void*>self, self.n_parts, &loss, 1)
        return self.between + loss

    cdef int sweep_both_ways(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Each sweep adds to an entry once, so side by side they give the same bits."""
        cdef Py_ssize_t a
        if self.team is None or self.n_parts == 1 or self.curvature:
            self.sweep_one_way(0)
            self.panels.sweep(&self.blocks[0], self.n_blocks, &self.t[0], False, self.gradient,
                              self.curvature)
            return 0
        if self.descent is None:
            with gil:
                self.descent = Panels(self.lists, self.pool)
                self.lower_shares = self.pool.reals(self.lists.n_entries)
        self.descent.origin, self.descent.n_panels = self.panels.origin, self.panels.n_panels
        for_each(self.team, sweep_panels, <void*>self, 2)
        for a in range(start, stop):
            self.gradient[a] += self.lower_shares[a]
            self.lower_shares[a] = 0
        return 0

    cdef int sweep_one_way(self, bint downward) except -1 nogil:
        if downward:
            self.descent.sweep(&self.blocks[0], self.n_blocks, &self.t[0], False,
                               &self.lower_shares[0], NULL)
        else:
            self.between = self.panels.sweep(&self.blocks[0], self.n_blocks, &self.t[0], True,
                                             self.gradient, self.curvature)
        return 0

    cdef int within_blocks(self, Py_ssize_t part, double* loss) except -1 nogil:
        cdef Py_ssize_t block
        for block in range(part_start(self.n_blocks, part, self.n_parts),
                           part_start(self.n_blocks, part + 1, self.n_parts)):
            loss[0] += self.within(self.blocks[block], self.blocks[block + 1], self.gradient,
                                   self.curvature)
        return 0

    cdef double within(self, Py_ssize_t start, Py_ssize_t stop, double* gradient,
                       double* curvature) noexcept nogil:
        cdef double loss = 0
        if self.lists.below[start] < stop:
            logistic_all_pairs(vector_level(), stop - start, &self.t[start],
                               &self.lists.below[start], start, &self.lists.weight[start],
                               gradient + start, curvature + start if curvature else NULL, &loss)
        return loss


cdef int sweep_panels(void* loss, Py_ssize_t part, double* total) except -1 nogil:
    return (<LogisticLoss>loss).sweep_one_way(part)


cdef int add_within_blocks(void* loss, Py_ssize_t part, double* total) except -1 nogil:
    return (<LogisticLoss>loss).within_blocks(part, total)
