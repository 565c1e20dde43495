"""Integration over standard normal deviates, with fixed quasi-random points in place of chance.

This is adaptive multiple importance sampling (Cornuet, Marin, Mira and Robert, 2012).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from rankqp.inputs.checks import Floats, Indices

ROUNDS, ROUND_SIZE = 4, 64
LEAST_EFFECTIVE = 8  # points that a proposal is fitted to: the weights are tempered until so
WIDENING = 0.15  # the share of the prior's variance that a proposal keeps


class Sample(NamedTuple):
    points: Floats
    log_weights: Floats  # their exponentials times the integrand sum to the integral


def sample(log_integrand: Callable[[Floats], Floats], n_dimensions: int) -> Sample:
    """`log_integrand` is called once a round, with the points that are new."""
    identity = np.eye(n_dimensions)
    proposals: list[tuple[Any, Any]] = [(np.zeros(n_dimensions), identity)]
    points, values = np.zeros((0, n_dimensions)), np.zeros(0)
    for deviates in np.split(_kronecker(ROUNDS * ROUND_SIZE, n_dimensions), ROUNDS):
        new = proposals[-1][0] + deviates @ proposals[-1][1].T
        points, values = np.vstack([points, new]), np.append(values, log_integrand(new))
        densities = [_log_density(points, *proposal) for proposal in proposals]
        log_weights = densities[0] - logsumexp(densities, axis=0) - np.log(ROUND_SIZE)
        shares = _tempered(values + log_weights)
        spread = np.cov(points.T, aweights=shares, ddof=0)
        proposals.append((shares @ points, np.linalg.cholesky(0.9 * spread + WIDENING * identity)))
    return Sample(points, log_weights)


def resample(log_weights: Floats, size: int) -> tuple[Indices, Floats]:
    """Systematically: the distinct points that are picked, and their shares."""
    picks = np.searchsorted(np.cumsum(softmax(log_weights)), (np.arange(size) + 0.5) / size)
    picked, counts = np.unique(picks, return_counts=True)
    return picked, counts / size


def _kronecker(size: int, n_dimensions: int) -> Floats:
    """Multiples of the roots of primes, modulo 1, each followed by its mirror image."""
    primes = [p for p in range(2, 100) if all(p % q for q in range(2, p))][:n_dimensions]
    half = ndtri(np.outer(np.arange(1, size // 2 + 1), np.sqrt(primes)) % 1)
    return np.hstack([half, -half]).reshape(size, n_dimensions)


def _log_density(points: Floats, mean: Floats, factor: Floats) -> Floats:
    squares = np.sum(np.linalg.solve(factor, (points - mean).T) ** 2, axis=0)
    return -squares / 2 - np.log(factor.diagonal()).sum()


def _tempered(log_weights: Floats) -> Floats:
    candidates = softmax(np.outer(0.7 ** np.arange(40), log_weights), axis=1)
    return candidates[np.argmax(LEAST_EFFECTIVE * np.sum(candidates**2, axis=1) < 1)]
