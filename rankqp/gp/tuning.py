"""A kernel's most probable hyperparameters, by the gradient of the marginal likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.kernels import TERMS, Kernel, Separation
from rankqp.gp.points import Points
from rankqp.inputs.checks import Floats

MAX_EVALUATIONS = 15
STARTING_PRECISIONS = (0.0, 2.0)  # deviates: from a wide kernel, fine structure is noise
MOST_DEVIATE = 7.0
JITTER = 1e-6
OFFSET_VARIANCE = 4.0  # vague, for a target of unit variance


class Tuned(NamedTuple):
    kernel: Kernel
    shared_residual: float
    own_residual: float

    @classmethod
    def at(cls, points: Points, deviates: Floats) -> "Tuned":
        deviates = deviates.clip(-MOST_DEVIATE, MOST_DEVIATE)  # a trial step may go anywhere
        (precision, shared, own), variances, relevance = np.split(deviates, [3, 3 + len(TERMS)])
        kernel = Kernel.at(points, variances, precision, relevance)
        return cls(kernel, PRIORS.shared_residual.at(shared), PRIORS.own_residual.at(own))


def tune(points: Points, target: Floats, known: Floats) -> tuple[Tuned, float]:
    """For target ~ N(0, kernel + residuals + known): Rasmussen and Williams (2006), section 5.4.

    The second result is the fit's log Bayes factor against white noise of unit variance.
    """
    separation, n = Separation(points, points), len(points)
    replicates = Kernel.replicates(points)(separation)

    def cost(deviates: Floats) -> tuple[float, Floats]:
        kernel, shared, own = Tuned.at(points, deviates)
        correlations = [term.correlation(separation) for term in kernel.terms]
        covariance = known + shared * replicates
        for term, correlation in zip(kernel.terms, correlations, strict=True):
            covariance += term.variance * correlation
        covariance.flat[:: n + 1] += own + JITTER
        value, slope = _gaussian_cost(covariance, target)
        by_variance, by_weight = np.zeros(len(TERMS)), np.zeros(len(points.shares))
        for k, (term, correlation) in enumerate(zip(kernel.terms, correlations, strict=True)):
            by_variance[k] = term.prior.spread * term.variance * np.vdot(slope, correlation)
            by_weight += term.variance * term.pullback(separation, slope, correlation)
        gradient = np.r_[
            PRIORS.precision.spread * by_weight.sum(),
            PRIORS.shared_residual.spread * shared * np.vdot(slope, replicates),
            PRIORS.own_residual.spread * own * np.trace(slope),
            by_variance,
            PRIORS.relevance.spread * by_weight,
        ]
        return float(value + deviates @ deviates) / 2, gradient / 2 + deviates

    starts = np.zeros((len(STARTING_PRECISIONS), 3 + len(TERMS) + len(points.shares)))
    starts[:, 0] = STARTING_PRECISIONS
    best = minimize(
        cost,
        min(starts, key=lambda start: cost(start)[0]),
        jac=True,
        method="L-BFGS-B",
        options={"maxfun": MAX_EVALUATIONS, "ftol": 1e-4},
    )
    return Tuned.at(points, best.x), _gaussian_cost(known + np.eye(n), target)[0] / 2 - best.fun


def _gaussian_cost(covariance: Floats, target: Floats) -> tuple[float, Floats]:
    """log det C + yᵀC⁻¹y, and its gradient in C, which it overwrites."""
    factor = lapack.dpotrf(covariance.T, lower=1, overwrite_a=1)[0]
    log_det = 2 * np.log(factor.diagonal()).sum()
    weights = lapack.dpotrs(factor, target, lower=1)[0]
    half = lapack.dpotri(factor, lower=1, overwrite_c=1)[0]
    slope = np.add(half, half.T, order="C")
    slope.flat[:: len(slope) + 1] /= 2
    slope -= np.outer(weights, weights)
    return log_det + target @ weights, slope
