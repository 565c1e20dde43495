"""A table's rows as points, and even samples of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats, Indices

BLOCK = 512  # rows whose kernel values stay in the cache


class Points(NamedTuple):
    """Three blocks of columns. The last two are CSR arrays."""

    numbers: Floats
    flags: Any
    levels: Any  # one column for each level of each category, and one for each kind of gap

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    def take(self, rows: Any) -> Points:
        """A block with no columns is never read, and is passed on as it is."""
        sparse = (block[rows] if block.shape[1] else block for block in self[1:])
        return Points(self.numbers[rows], *sparse)

    def keys(self) -> Floats:
        """A projection. sin(j²) has no small rational relations, so distinct rows differ in it."""
        keys, start = np.zeros(self.n_rows), 1.0
        for block in (block for block in self if block.shape[1]):
            direction = np.sin(np.arange(start, start := start + block.shape[1]) ** 2)
            keys += np.einsum("ij,j", block, direction) if block is self[0] else block @ direction
        return keys


def blocks(n_rows: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, max(n_rows, 1), BLOCK)]


def even_sample(keys: Floats | Indices, size: int) -> Indices:
    """Up to `size` rows, spread evenly along their keys, whatever order they came in."""
    order = np.argsort(keys)
    if len(order) <= size:
        return order
    return order[(2 * np.arange(size) + 1) * len(order) // (2 * size)]


def originals(keys: Floats, item: Indices, values: Floats | Indices) -> Indices:
    """For each row, the first that it is an exact copy of, as a join or a bootstrap makes them.

    Where the rows of one key or item have several values, any ties among them are by chance.
    """
    found = np.arange(len(keys))
    for names in (keys, item):
        _, first, cell = np.unique(names, return_index=True, return_inverse=True)
        scatters = np.bincount(cell, values != values[first][cell]) > 0
        found = np.where(scatters[cell], np.arange(len(keys)), first[cell])[found]
    return found
