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


cdef extern from "logistic.h" nogil:
    enum: MAX_RUN
    void logistic_all_pairs(int level, int64_t n, const double* t, const int64_t* below,
                            int64_t offset, const double* weight, double* gradient,
                            double* curvature, double* value)

cdef enum:
    SHORT_BLOCK = 48  # entries


cdef class LogisticLoss(Loss):
    """Every pair of a short list. For a long one, every pair within blocks and series between.

    Smoothing adds to the margin, and raises the weight in step so that the slopes stay the same.
    """

    cdef Panels panels
    cdef Exponentials exponentials
    cdef Curvature curvature
    cdef int64_t[::1] blocks  # of the list under way
    cdef double[::1] t  # per entry: its score in margins, centred within its list

    def __init__(self, Lists lists, double margin):
        cdef Pool pool = self.pool
        self.lists, self.margin = lists, margin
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
        if self.curvature is None:
            with gil:
                self.curvature = Curvature(design, self.lists)
        return self.curvature.add_hessian(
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
        cdef Py_ssize_t block, n_blocks
        cdef int64_t* blocks = &self.blocks[0]
        cdef double loss
        if self.panels.cover(&self.t[start], stop - start):
            # A block pays for each pair of panels, and an entry for each entry of its block.
            n_blocks = self.lists.cut(start, stop, SHORT_BLOCK + 16 * self.panels.n_panels, blocks)
            loss = self.panels.sweep(blocks, n_blocks, &self.t[0], True, gradient, curvature)
            self.panels.sweep(blocks, n_blocks, &self.t[0], False, gradient, curvature)
        else:
            if self.exponentials is None:
                with gil:
                    self.exponentials = Exponentials(self.lists, self.blocks.shape[0])
            n_blocks = self.lists.cut(start, stop, SHORT_BLOCK, blocks)
            loss = self.exponentials.add(blocks, n_blocks, &self.t[0], gradient, curvature)
        for block in range(n_blocks):
            loss += self.within(blocks[block], blocks[block + 1], gradient, curvature)
        return loss

    cdef double within(self, Py_ssize_t start, Py_ssize_t stop, double* gradient,
                       double* curvature) noexcept nogil:
        cdef double loss = 0
        if self.lists.below[start] < stop:
            logistic_all_pairs(vector_level(), stop - start, &self.t[start],
                               &self.lists.below[start], start, &self.lists.weight[start],
                               gradient + start, curvature + start if curvature else NULL, &loss)
        return loss
