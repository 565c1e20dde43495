"""Sorts scored rows into tiered lists."""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.pool cimport Pool
from rankqp._core.sorting cimport Keyed, Sorter


def tier_by_key(const double[::1] keys, const int64_t[::1] rows, const int64_t[::1] bounds):
    """(rows, below, bounds) as `TieredLists` has them, with the smallest key on top.

    Group i is the items bounds[i]:bounds[i + 1]. Tied items keep their order, and a group with one
    tier is dropped.
    """
    cdef Py_ssize_t i, longest = 0, n_entries = 0, n_lists = 0
    for i in range(bounds.shape[0] - 1):
        longest = max(longest, bounds[i + 1] - bounds[i])
    results = [np.empty(n, np.int64) for n in (keys.shape[0], keys.shape[0], bounds.shape[0])]
    cdef int64_t[::1] sorted_rows = results[0], below = results[1], list_bounds = results[2]
    cdef Sorter sorter = Sorter(longest, Pool())
    cdef const Keyed* items
    cdef Py_ssize_t n, place, tier_end
    with nogil:
        list_bounds[0] = 0
        for i in range(bounds.shape[0] - 1):
            n = tier_end = bounds[i + 1] - bounds[i]
            if n < 2:
                continue
            items = sorter.sort(&keys[bounds[i]], n)
            if items[0].key == items[n - 1].key:
                continue
            for place in range(n - 1, -1, -1):
                if items[place].key != items[tier_end - 1].key:
                    tier_end = place + 1
                sorted_rows[n_entries + place] = rows[bounds[i] + items[place].index]
                below[n_entries + place] = n_entries + tier_end
            n_entries, n_lists = n_entries + n, n_lists + 1
            list_bounds[n_lists] = n_entries
    return results[0][:n_entries], results[1][:n_entries], results[2][:n_lists + 1]


def group_order(const int64_t[::1] group, Py_ssize_t n_groups):
    """(order, bounds): a stable counting sort by the groups' numbers, 0 … n_groups − 1."""
    results = np.empty(group.shape[0], np.int64), np.zeros(n_groups + 2, np.int64)
    cdef int64_t[::1] order = results[0], ends = results[1]
    cdef Py_ssize_t i
    with nogil:
        for i in range(group.shape[0]):
            ends[group[i] + 2] += 1
        for i in range(n_groups):
            ends[i + 2] += ends[i + 1]
        for i in range(group.shape[0]):
            order[ends[group[i] + 1]] = i
            ends[group[i] + 1] += 1
    return results[0], results[1][:n_groups + 1]
