"""Finds equal rows by hashing, and gives up as soon as there are too many kinds."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef uint64_t MIXER = 0x9E3779B97F4A7C15


def kinds_of_rows(const double[:, :] Phi, const int64_t[::1] rows, Py_ssize_t most):
    """(each row's kind, an example row of each kind), or None if there are over `most` kinds."""
    kinds, examples = np.empty(rows.shape[0], np.int64), np.empty(most + 1, np.int64)
    cdef int64_t[::1] kind = kinds, example = examples, table = np.full(4 * most + 2, -1, np.int64)
    cdef Py_ssize_t entry, slot, n_kinds = 0
    with nogil:
        for entry in range(rows.shape[0]):
            slot = hash_of(Phi, rows[entry]) % table.shape[0]
            while table[slot] >= 0 and not equal(Phi, rows[entry], example[table[slot]]):
                slot = (slot + 1) % table.shape[0]
            if table[slot] < 0:
                table[slot], example[n_kinds] = n_kinds, rows[entry]
                n_kinds += 1
                if n_kinds > most:
                    break
            kind[entry] = table[slot]
    return None if n_kinds > most else (kinds, examples[:n_kinds])


cdef inline uint64_t hash_of(const double[:, :] Phi, Py_ssize_t row) noexcept nogil:
    cdef uint64_t bits, mixed = 0
    cdef Py_ssize_t j
    for j in range(Phi.shape[1]):
        memcpy(&bits, &Phi[row, j], 8)
        mixed = (mixed ^ bits ^ (mixed >> 32)) * MIXER
    return mixed >> 32


cdef inline bint equal(const double[:, :] Phi, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(Phi.shape[1]):
        if Phi[a, j] != Phi[b, j]:
            return False
    return True
