"""The logistic loss between the blocks of a long list whose scores span many margins.

With x = e^−|d|, a lead d costs (−d)₊ + log(1 + x), and on [0, 1] that logarithm is a polynomial
in x to within 1e-13. So are both derivatives. Each power of x is a product of one factor from each
entry, so a pass along the sorted scores can keep running sums of them, in trees over the blocks.
Against overflow, sums are held relative to an *epoch* of the score axis.
"""

from functools import cache

import numpy as np

from rankqp._core.cpu cimport vector_level
from rankqp._core.pool cimport Pool
from rankqp._core.sorting cimport Keyed, value_of


cdef extern from "exponentials.h" nogil:
    enum: POWERS, SLOTS, EPOCH, AGES
    ctypedef struct Node:
        pass
    ctypedef struct Series:
        pass
    ctypedef struct Item:
        double t, weight, gradient, curvature
        int64_t block
    void exponential_pass(int level, int64_t n, Item* items, int sign, int64_t n_blocks,
                          Node* uppers, Node* lowers, const Series* series, double* value)


@cache
def series_table():
    """A `Series`: the coefficients of x, x², … in the loss and its derivatives; then the decays."""
    from numpy.polynomial import Chebyshev, Polynomial

    table = np.zeros((3 + AGES, SLOTS))
    over_x = (lambda x: np.log1p(x) / x, lambda x: 1 / (1 + x), lambda x: 1 / (1 + x) ** 2)
    for row, function in zip(table, over_x):
        row[:POWERS] = Chebyshev.interpolate(function, POWERS - 1, (0, 1)).convert(
            kind=Polynomial).coef
    lags = EPOCH * np.outer(np.arange(AGES - 1), np.arange(1, POWERS + 1))
    table[3:-1, :POWERS] = np.exp(-np.minimum(lags, 400)) * (lags < 400)
    table[3:, POWERS:] = 1
    return table


cdef class Exponentials:
    def __init__(self, Lists lists, Py_ssize_t most_blocks):
        self.lists, self.sorter, self.series = lists, Sorter(lists.longest, Pool()), series_table()
        self.items = np.empty(lists.longest * sizeof(Item) // 8)
        self.trees = np.empty(2 * (most_blocks + 1) * sizeof(Node) // 8)
        self.block_of = np.empty(lists.longest, np.int64)

    cdef double add(self, const int64_t* blocks, Py_ssize_t n_blocks, const double* t,
                    double* gradient, double* curvature) noexcept nogil:
        """The loss between one list's blocks. Adds to `gradient`, and to `curvature` if any."""
        cdef Py_ssize_t i, entry, start = blocks[0], n = blocks[n_blocks] - start
        cdef const Keyed* ordered = self.sorter.sort(t + start, n)
        cdef Item* items = <Item*>&self.items[0]
        cdef Node* trees = <Node*>&self.trees[0]
        cdef double loss = 0
        for i in range(n_blocks):
            for entry in range(blocks[i], blocks[i + 1]):
                self.block_of[entry - start] = i
        for i in range(n):
            entry = ordered[i].index
            items[i] = Item(value_of(ordered[i].key), self.lists.weight[start + entry], 0, 0,
                            self.block_of[entry])
        for i in range(2):
            exponential_pass(vector_level(), n, items, 1 - 2 * i, n_blocks, trees,
                             trees + n_blocks + 1, <const Series*>&self.series[0, 0], &loss)
        for i in range(n):
            gradient[start + ordered[i].index] += items[i].gradient
            if curvature:
                curvature[start + ordered[i].index] += items[i].curvature
        return loss
