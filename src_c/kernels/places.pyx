"""Where rows stand within their groups. Group i is the rows bounds[i]:bounds[i + 1]."""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.pool cimport Pool
from rankqp._core.sorting cimport Keyed, Sorter


def sort_within(const double[::1] values, const int64_t[::1] bounds):
    """The rows of each group in ascending order of their values."""
    result = np.empty(values.shape[0], np.int64)
    cdef int64_t[::1] order = result
    cdef Sorter sorter = Sorter(np.diff(bounds).max(initial=0), Pool())
    cdef Py_ssize_t i, row
    with nogil:
        for i in range(bounds.shape[0] - 1):
            sorter.argsort(&values[bounds[i]], bounds[i + 1] - bounds[i], &order[bounds[i]])
            for row in range(bounds[i], bounds[i + 1]):
                order[row] += bounds[i]
    return result


def share_by_place(orderings, const int64_t[::1] bounds, const double[::1] by_place):
    """For each ordering: what each row earns by its place, from the largest value down.

    Tied rows share equally, and places past the end of `by_place` earn nothing.
    """
    cdef Sorter sorter = Sorter(np.diff(bounds).max(initial=0), Pool())
    cdef const double[::1] values
    cdef double[::1] earned
    cdef Py_ssize_t i, n
    results = [np.empty(len(ordering)) for ordering in orderings]
    for values, earned in zip(orderings, results):
        with nogil:
            for i in range(bounds.shape[0] - 1):
                n = bounds[i + 1] - bounds[i]
                share(sorter.sort(&values[bounds[i]], n), n, by_place, &earned[bounds[i]])
    return results


cdef void share(const Keyed* ascending, Py_ssize_t n, const double[::1] by_place,
                double* earned) noexcept nogil:
    cdef Py_ssize_t i, start, stop = n
    cdef double total
    while stop > 0:
        start, total = stop, 0
        while start > 0 and ascending[start - 1].key == ascending[stop - 1].key:
            total += by_place[n - start] if n - start < by_place.shape[0] else 0
            start -= 1
        for i in range(start, stop):
            earned[ascending[i].index] = total / (stop - start)
        stop = start
