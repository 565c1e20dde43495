"""The covariance function. With G_b(x, x′) = Σ_j w_j x_j x′_j over the columns of block b,

    k(x, x′) = Σ_b line_b · G_b + smooth / (1 + Σ_j w_j (x_j − x′_j)²) + tanimoto · T(x, x′).

The lines go on past the data. The second term is Cauchy's kernel, a mixture of Gaussians of all
widths. T is Tanimoto's similarity of the flags (Ralaivola and others, 2005).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rankqp._core.covariance import add_block, add_cauchy, sparse_products
from rankqp.gp.process.linalg import dot
from rankqp.gp.process.points import Points
from rankqp.inputs.checks import Floats


class Kernel(NamedTuple):
    weights: Floats  # w, for the columns of all the blocks
    line: Floats
    smooth: float
    tanimoto: float

    def __call__(self, a: Points, b: Points) -> Floats:
        total, distances, _ = self.lines_and_distances(a, b)
        add_cauchy(total, distances, self.smooth)
        if a.flags.shape[1]:
            total += self.tanimoto * tanimoto(a.flags, b.flags)
        return total

    def diagonal(self, points: Points) -> Floats:
        total = np.full(points.n_rows, self.smooth + self.tanimoto)
        for k, weights in self.by_block(points):
            total += self.line[k] * _squares(points[k], weights)
        return total

    def lines_and_distances(self, a: Points, b: Points) -> tuple[Floats, Floats, list[Floats]]:
        """The sum of the lines, the squared distances, and each G_b."""
        lines, distances = np.zeros((2, a.n_rows, b.n_rows))
        products = []
        for k, weights in self.by_block(a):
            products.append(_products(a[k], b[k], weights))
            squares = _squares(a[k], weights), _squares(b[k], weights)
            add_block(lines, distances, products[-1], *squares, self.line[k])
        return lines, distances, products

    def by_block(self, points: Points) -> list[tuple[int, Floats]]:
        """The blocks that have columns, with their weights."""
        ends = np.cumsum([0, *(block.shape[1] for block in points)]).tolist()
        return [(k, self.weights[ends[k] : ends[k + 1]]) for k in range(3) if ends[k + 1] > ends[k]]


def tanimoto(a: Any, b: Any) -> Floats:
    ones = np.ones(a.shape[1])
    shared = _products(a, b, ones)
    union = np.add.outer(_squares(a, ones), _squares(b, ones)) - shared
    return np.divide(shared, union, out=np.ones_like(shared), where=union > 0)


def _products(a: Any, b: Any, weights: Floats) -> Floats:
    if isinstance(a, np.ndarray):
        return dot(a * weights, b.T)
    return sparse_products(a, b.tocsc(), weights)


def _squares(block: Any, weights: Floats) -> Floats:
    if isinstance(block, np.ndarray):
        return np.einsum("ij,ij,j->i", block, block, weights)
    rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
    return np.bincount(rows, block.data**2 * weights[block.indices], block.shape[0]).astype(float)
