"""A small sample of a large ranking. Its optimum is a start that saves most full-size steps."""

import numpy as np

from libc.stdint cimport int64_t

from rankqp._core.lists cimport Lists

cdef enum:
    STRIDE = 8
    LONG = 16 * STRIDE
    MIN_ENTRIES = 16000
    MIN_CARRIERS = 250  # entries that share the loss, as NDCG's weights leave it to a few


def thinned(Lists lists, Py_ssize_t n_rows):
    """(rows, lists over those rows) with about the same loss, or None if it would not help.

    It keeps every STRIDE-th entry of a long list, and every STRIDE-th short list.
    """
    if lists.n_entries < MIN_ENTRIES or carriers(lists) < MIN_CARRIERS:
        return None
    rows, below, bounds = np.empty((3, lists.n_entries + 1), np.int64)
    weight, is_kept = np.empty(lists.n_entries), np.zeros(n_rows, np.uint8)
    cdef int64_t[::1] new_rows = rows, new_below = below, new_bounds = bounds
    cdef double[::1] new_weight = weight
    cdef unsigned char[::1] kept = is_kept
    cdef Py_ssize_t i, a, start, stop, step, first, last, n = 0, n_lists = 0
    with nogil:
        for i in range(lists.n_lists):
            start, stop = lists.bounds[i], lists.bounds[i + 1]
            step = STRIDE if stop - start >= LONG else 1
            last = stop - 1 - (stop - 1 - start) % step
            if step == 1 and i % STRIDE or lists.below[start] > last:
                continue  # not sampled, or left with one tier
            first = new_bounds[n_lists] = n
            a, n_lists = start, n_lists + 1
            while a < stop:
                new_rows[n], new_weight[n] = lists.rows[a], STRIDE * step * lists.weight[a]
                new_below[n] = first + (lists.below[a] - start + step - 1) // step
                kept[lists.rows[a]] = True
                a, n = a + step, n + 1
        new_bounds[n_lists] = n
    if not 0 < n < lists.n_entries // 2:
        return None
    kept_rows = np.flatnonzero(is_kept)
    place = np.empty(n_rows, np.int64)
    place[kept_rows] = np.arange(len(kept_rows))
    return kept_rows, Lists(place[rows[:n]], below[:n].copy(), bounds[:n_lists + 1].copy(),
                            weight[:n].copy())


cdef double carriers(Lists lists) noexcept nogil:
    """The total weight of the pairs, over the most that one entry is on top of."""
    cdef Py_ssize_t i, a
    cdef double share, total = 0, largest = 0
    for i in range(lists.n_lists):
        for a in range(lists.bounds[i], lists.bounds[i + 1]):
            share = lists.weight[a] * (lists.bounds[i + 1] - lists.below[a])
            total, largest = total + share, max(largest, share)
    return total / largest
