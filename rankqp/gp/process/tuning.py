"""Most probable hyperparameters, by the gradient of the marginal likelihood.

See Rasmussen and Williams (2006), section 5.4. A hyperparameter is written as a function of a
deviate, whose prior is Student's t with unit scale. A *cost* is minus a log probability.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from rankqp._core.covariance import add_cauchy, cost_slope, distance_slope, sparse_forms
from rankqp.gp.priors import KernelPriors
from rankqp.gp.process.kernel import Kernel, tanimoto
from rankqp.gp.process.linalg import cholesky, dot, inner
from rankqp.gp.process.points import Points
from rankqp.inputs.checks import Floats, Indices

MOST_DEVIATE = 12.0  # a trial step may go anywhere
COLUMN_VARIANCES = np.array([1, 0.25, 0.5])
N_SHARED = 9  # a kernel's deviates before the relevances


class Space(NamedTuple):
    """The fitted rows as points, and what the kernels' priors need to know of them."""

    points: Points
    keys: Floats
    item: Indices
    owners: tuple[Indices, ...]
    sizes: Floats  # each block's total variance, in typical columns

    @classmethod
    def of(
        cls, points: Points, owners: tuple[Indices, ...], used: Indices, item: Indices
    ) -> "Space":
        """A standardised number, an even flag and a category of two levels each count 1."""
        seen = points.take(used)
        sizes = [seen.numbers.clip(-4, 4).var(axis=0).sum(), 0.0, 0.0]
        for k, block in ((1, seen.flags), (2, seen.levels)):
            values, means = block.data, np.bincount(block.indices, block.data) / len(used)
            sizes[k] = inner(values, values) / len(used) - inner(means, means)
        return cls(points, points.keys(), item, owners, np.maximum(sizes, 0) / COLUMN_VARIANCES)

    def kernels(self, rows: Indices, priors: KernelPriors) -> "KernelFamily":
        return KernelFamily(self.points.take(rows), self.owners, self.sizes, priors)


class KernelFamily:
    """The kernels on some points. The deviates are those of the smooth term's variance, Tanimoto's
    and the precision; of each block's line, and its share of the distance; and the relevances."""

    def __init__(
        self, points: Points, owners: tuple[Indices, ...], sizes: Floats, priors: KernelPriors
    ) -> None:
        self.points = points
        starts = np.cumsum([0, *(own.max(initial=-1) + 1 for own in owners)])
        self.owner = np.concatenate([own + at for own, at in zip(owners, starts, strict=False)])
        self.block = np.repeat(np.arange(3), [len(own) for own in owners])
        shares = sizes / (1 + sizes / priors.saturation) + 1e-9
        shares /= shares.sum()
        precision = priors.precision.median * (1 + priors.few_columns / max(sizes.sum(), 1))
        smooth = priors.smooth.median * (1 + 1 / (2 * precision))  # over the rows, it varies less
        bits = priors.tanimoto.median * sizes[1] / (sizes[1] + priors.fingerprint)
        columns = shares / (np.maximum(sizes, 1) * COLUMN_VARIANCES)
        lines = priors.line.median / precision * np.array([1, 1, priors.levels])
        self.medians = np.r_[smooth, bits, precision, lines, columns]
        self.medians[0] *= bool(len(self.block))
        spreads = [priors.smooth.spread, priors.tanimoto.spread, priors.precision.spread]
        counts = [1, 1, 1, 3, 3, starts[-1]]
        self.spreads = np.repeat(
            [*spreads, priors.line.spread, priors.block, priors.relevance], counts
        )
        # The most probable weight of a rare flag would just absorb the noise of its few rows.
        n_set = np.bincount(points.flags.indices, minlength=points.flags.shape[1])
        n_rarer = np.minimum(n_set, points.flags.shape[0] - n_set)
        self.spreads[N_SHARED:][starts[1] : starts[2]] *= n_rarer / (n_rarer + priors.rare_flag)
        self._tanimoto = tanimoto(points.flags, points.flags) if bits else None
        self._by_column = [None, *(block.tocsc() for block in points[1:])]

    def steps(self, n: float) -> Floats:
        """About each deviate's posterior spread, after n observations."""
        n_relevances = len(self.spreads) - N_SHARED
        shares = np.repeat([1, 1 / max(n_relevances, 1)], [N_SHARED, n_relevances])
        return (1 + n / 40 * shares * self.spreads**2) ** -0.5

    def at(self, deviates: Floats, factor: float = 1.0) -> Kernel:
        """The factor multiplies the whole kernel."""
        values = np.exp(self.spreads * deviates)
        smooth, bits, precision, *_ = shared = self.medians * values[:N_SHARED]
        weights = precision * shared[6:][self.block] * values[N_SHARED:][self.owner]
        line = shared[3:6] / (values[2] * values[6:N_SHARED])  # a lengthscale does not scale a line
        return Kernel(weights, factor * line, factor * smooth, factor * bits)

    def gram(self, kernel: Kernel) -> tuple[Floats, Callable[[Floats], tuple[Floats, float]]]:
        """The kernel's matrix, and the function that takes a cost's gradient in that matrix to its
        gradients in the deviates and in the factor's logarithm."""
        matrix, cauchy, products = kernel.lines_and_distances(self.points, self.points)
        add_cauchy(matrix, cauchy, kernel.smooth)
        if self._tanimoto is not None:
            matrix += kernel.tanimoto * self._tanimoto

        def pullback(slope: Floats) -> tuple[Floats, float]:
            by_line, by_weight = np.zeros(3), [np.zeros(0)]
            for (k, weights), product in zip(kernel.by_block(self.points), products, strict=True):
                by_line[k] = kernel.line[k] * inner(slope, product)
                form, x = (
                    distance_slope(slope, cauchy, kernel.smooth, kernel.line[k]),
                    self.points[k],
                )
                forms = sparse_forms(self._by_column[k], form) if k else (dot(form, x) * x).sum(0)
                by_weight.append(weights * forms)
            by_column = np.concatenate(by_weight)
            by_block = np.bincount(self.block, by_column, 3) - by_line
            by_smooth = kernel.smooth * inner(slope, cauchy)
            by_bits = (
                0.0 if self._tanimoto is None else kernel.tanimoto * inner(slope, self._tanimoto)
            )
            parts = [by_smooth, by_bits, by_block.sum()], by_line, by_block
            gradient = np.concatenate([*parts, np.bincount(self.owner, by_column)])
            return self.spreads * gradient, by_smooth + by_bits + by_line.sum()

        return matrix, pullback


def gaussian_cost(covariance: Floats, residual: Floats) -> tuple[float, Floats, Floats]:
    """(log det C + rᵀC⁻¹r) / 2, and its gradients in C, which it overwrites, and in r."""
    factor = cholesky(covariance)
    log_det = np.log(np.abs(factor.diagonal())).sum()
    pull = lapack.dpotrs(factor, residual, lower=1)[0]
    slope = lapack.dpotri(factor, lower=1, overwrite_c=1)[0].T
    cost_slope(slope, pull)
    return log_det + inner(residual, pull) / 2, slope, pull


def most_probable(
    cost: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    tails: Any,
    steps: Any,
    calls: int,
) -> tuple[Floats, float]:
    """The deviates, and their cost with the prior's.

    `tails` are the degrees of freedom below 0, and above. `steps` are about the posterior spreads.
    """

    def total(scaled: Floats) -> tuple[float, Floats]:
        deviates = (steps * scaled).clip(-MOST_DEVIATE, MOST_DEVIATE)
        value, gradient = cost(deviates)
        gradient *= np.abs(deviates) < MOST_DEVIATE
        deviates = steps * scaled
        dof = np.where(deviates < 0, *tails)
        prior = np.sum((dof + 1) / 2 * np.log1p(deviates**2 / dof))
        return value + prior, steps * (gradient + (dof + 1) * deviates / (dof + deviates**2))

    options = {"maxfun": calls, "ftol": 0, "gtol": 0.02}
    best = minimize(total, start / steps, jac=True, method="L-BFGS-B", options=options)
    return (steps * best.x).clip(-MOST_DEVIATE, MOST_DEVIATE), float(best.fun)
