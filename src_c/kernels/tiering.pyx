"""Sorts scored rows into tiered lists."""

import numpy as np

from libc.math cimport isnan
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


def tier_batch(const double[:, :] targets):
    """As `tier_by_key`, for a list in each row of `targets`, the largest on top. NaN is padding.

    The rows that it gives are places in the flattened batch. It adds each entry's uniform weight.
    """
    cdef Pool pool = Pool()
    cdef Py_ssize_t i, a, n = 0, n_lists = targets.shape[0], length = targets.shape[1]
    cdef double[::1] keys = pool.reals(n_lists * length)
    cdef int64_t[::1] places = pool.indices(n_lists * length), bounds = pool.indices(n_lists + 1)
    with nogil:
        for i in range(n_lists):
            for a in range(length):
                keys[n], places[n] = -targets[i, a], i * length + a
                n += not isnan(targets[i, a])
            bounds[i + 1] = n
    rows, below, list_bounds = tier_by_key(keys, places, bounds)
    bounds = list_bounds
    cdef double[::1] weight = keys[:len(rows)]
    for i in range(bounds.shape[0] - 1):
        for a in range(bounds[i], bounds[i + 1]):
            weight[a] = 2.0 / (bounds[i + 1] - bounds[i])
    return rows, below, list_bounds, weight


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
