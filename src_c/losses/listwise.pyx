"""The Plackett–Luce loss. With t = f / margin, each entry a is chosen from itself and those below:

    weight · Σ_a W_a · [log(e^t_a + Σ_{b below a} e^t_b) − t_a].

The entries below a are a *tail* of its list. One pass up the list sums each tail's exponentials,
relative to the tail's largest score so that nothing overflows. One pass down gives the gradient.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from rankqp._core.cpu cimport vector_level
from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists
from rankqp._core.loss cimport Loss, LossValue
from rankqp._core.outer_products cimport OuterProducts
from rankqp._core.pool cimport Pool


cdef extern from "listwise.h" nogil:
    void decays(int level, int64_t n, double* x)
    void choices(int level, int64_t n, const double* weight, double* lag, double* total,
                 double* value)


cdef class ListwiseLoss(Loss):
    """Smoothing adds to the margin, and raises the weight in step."""

    # Per entry.
    cdef double[::1] choice_weight  # W
    cdef double[::1] head, rest  # its share of the tail that it starts, and the others' share
    cdef double[::1] hit, miss  # the chance that it is chosen, and that one below it is
    cdef double[::1] load  # Σ W_a · miss_a · (its tail's share of a's tail), over the a above it

    cdef double total_choice_weight
    cdef OuterProducts products

    def __init__(self, Lists lists, double margin, bint uniform):
        """W_a is c_ab times half the list's length if `uniform`, and otherwise c_ab · n_a."""
        cdef Pool pool = self.pool
        cdef Py_ssize_t i, a, start, stop, n = lists.n_entries
        self.lists, self.margin = lists, margin
        self.choice_weight, self.load = pool.reals(n), pool.reals(n)
        self.head, self.rest = pool.reals(n), pool.reals(n)
        self.hit, self.miss = pool.reals(n), pool.reals(n)
        with nogil:
            for i in range(lists.n_lists):
                start, stop = lists.bounds[i], lists.bounds[i + 1]
                for a in range(start, stop):
                    if lists.below[a] < stop:
                        self.choice_weight[a] = lists.weight[a] * (
                            0.5 * (stop - start) if uniform else stop - lists.below[a])
                        self.total_choice_weight += self.choice_weight[a]

    cdef double mass(self) noexcept nogil:
        return self.total_choice_weight

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        cdef Py_ssize_t i, a, passed
        cdef double value, load, margin = self.margin + self.smoothing
        cdef double slope = self.weight / self.margin
        self.sum_tails(scores, 1 / margin)
        choices(vector_level(), self.lists.n_entries, &self.choice_weight[0], &self.miss[0],
                &self.hit[0], &value)
        for i in range(self.lists.n_lists):
            passed, load = self.lists.bounds[i], 0
            for a in range(self.lists.bounds[i], self.lists.bounds[i + 1]):
                while self.lists.below[passed] <= a:
                    load += self.choice_weight[passed] * self.miss[passed]
                    passed += 1
                self.load[a] = load
                gradient[a] = slope * (load * self.head[a] - self.choice_weight[a] * self.miss[a])
                load *= self.rest[a]
        value *= self.weight * (margin / self.margin)
        out[0] = LossValue(value, value, value if self.smoothing == 0 else -INFINITY, 0)
        return 0

    cdef void sum_tails(self, const double[::1] scores, double per_margin) noexcept nogil:
        """Set `head` and `rest`. For `choices`, leave in `miss` how far each entry lags the best
        one below it, and in `hit` the sum of exponentials below it, relative to that best one."""
        cdef Py_ssize_t i, a, start, stop
        cdef double best, total, own, others
        cdef double* largest = &self.load[0]  # of the tail from each entry
        cdef double* totals = &self.load[0]  # the same space, once `largest` has been used
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            best = scores[stop - 1]
            for a in range(stop - 1, start - 1, -1):
                self.head[a] = self.rest[a] = (best - scores[a]) * per_margin
                best = largest[a] = max(best, scores[a])
                self.miss[a] = ((largest[self.lists.below[a]] - scores[a]) * per_margin
                                if self.lists.below[a] < stop else 0)
        decays(vector_level(), self.lists.n_entries, &self.rest[0])
        for i in range(self.lists.n_lists):
            start, stop = self.lists.bounds[i], self.lists.bounds[i + 1]
            total = 0
            for a in range(stop - 1, start - 1, -1):
                if self.head[a] > 0:
                    own, others = self.rest[a], total
                else:
                    own, others = 1, total * self.rest[a]
                total = totals[a] = own + others
                self.head[a], self.rest[a] = own / total, others / total
                self.hit[a] = totals[self.lists.below[a]] if self.lists.below[a] < stop else 1

    cdef int hessian_diagonal(self, const double[::1] scores, double[::1] out) except -1 nogil:
        """Σ W · p (1 − p) over the choices, with p the entry's chance in each."""
        cdef Py_ssize_t i, a, passed
        cdef double squares, scale = self.weight / self.margin / (self.margin + self.smoothing)
        for i in range(self.lists.n_lists):
            passed, squares = self.lists.bounds[i], 0
            for a in range(self.lists.bounds[i], self.lists.bounds[i + 1]):
                while self.lists.below[passed] <= a:
                    squares += self.choice_weight[passed] * self.miss[passed] * self.miss[passed]
                    passed += 1
                out[a] = scale * (self.choice_weight[a] * self.hit[a] * self.miss[a]
                                  + self.head[a] * max(0, self.load[a] - squares * self.head[a]))
                squares *= self.rest[a] * self.rest[a]
        return 0

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        """A choice's Hessian is the covariance of its rows. Building each tail's covariance one
        row at a time makes the whole a sum of squares: of each row less the mean of a tail."""
        cdef Py_ssize_t i, a, j, stop, k = design.k
        cdef double in_tails, as_chosen
        cdef double scale = self.weight / self.margin / (self.margin + self.smoothing)
        cdef double[::1] row, mean, mean_below
        with gil:
            row, mean, mean_below = np.zeros((3, k))
            self.products = OuterProducts(k)
        for i in range(self.lists.n_lists):
            stop = self.lists.bounds[i + 1]
            design.copy_row(self.lists.rows[stop - 1], &mean[0])
            for a in range(stop - 2, self.lists.bounds[i] - 1, -1):
                design.copy_row(self.lists.rows[a], &row[0])
                in_tails = scale * self.load[a] * self.head[a] * self.rest[a]
                as_chosen = scale * self.choice_weight[a] * self.hit[a] * self.miss[a]
                if self.lists.below[a] == a + 1:  # the two means are the same
                    for j in range(k):
                        mean_below[j] = mean[j]
                    in_tails, as_chosen = in_tails + as_chosen, 0
                add_square(self.products, in_tails, &row[0], &mean[0], hessian)
                add_square(self.products, as_chosen, &row[0], &mean_below[0], hessian)
                for j in range(k):
                    mean[j] += self.head[a] * (row[j] - mean[j])
        return self.products.flush(hessian)


cdef inline int add_square(OuterProducts products, double weight, const double* row,
                           const double* mean, double* hessian) except -1 nogil:
    cdef Py_ssize_t j
    cdef double* z
    cdef double root = sqrt(weight)
    if weight > 1e-200:  # less would only make subnormal numbers, which are slow
        z = products.next_row(hessian)
        for j in range(products.k):
            z[j] = root * (row[j] - mean[j])
    return 0
