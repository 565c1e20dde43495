"""One width for each feature, when the rows are many enough to show which features matter."""

import numpy as np

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior.kernels import Space, bases
from rankqp.prior.ridge import Ridge, best, total
from rankqp.prior.scores import Scores

SEARCH_ROWS = 2000  # a sample this large is enough to choose among the bases
ROWS_PER_FEATURE = 5  # with fewer, the slopes are mostly noise
STRONG_EVIDENCE = 3.0  # a Bayes factor of 20
LEAST_RELEVANCE = 0.1  # of the largest: a feature that looks idle can still come back
MAX_ROUNDS = 3  # each costs three factorisations, and gains less than the last


def stretched(space: Space, scores: Scores, centers: Indices, plain: list[Ridge]) -> list[Ridge]:
    """Fits with each feature stretched by its slope, or none if they are no better than `plain`."""
    n_features = np.count_nonzero(space.factor)
    if not 1 < n_features <= scores.dof / ROWS_PER_FEATURE:
        return []
    if best(plain).log_bayes_factor < STRONG_EVIDENCE:
        return []
    current = plain
    for _ in range(MAX_ROUNDS):
        leader = best(current)
        relevance = _relevance(space, scores.rows, leader)
        nearby = bases(space, centers, relevance, around=leader.basis.width)
        fits = [Ridge.of(space, scores, basis) for basis in nearby]
        if not fits or total(fits) <= total(current):
            break
        current = fits
    return [] if current is plain else current


def _relevance(space: Space, rows: Indices, fit: Ridge) -> Floats:
    """The fit's root-mean-square slope along each feature, scaled to keep the total variance."""
    basis, Z = fit.basis, space.scaled(rows)
    # ∂f/∂z = 2 stretch² Σ_c term_c · (c − z)
    terms = basis.raw(space.X[rows]) * (basis.whitening @ fit.coef)
    pull = terms @ space.scaled(basis.centers) - terms.sum(axis=1)[:, None] * Z
    slope = np.sqrt(np.mean(pull**2, axis=0)) * basis.stretch**2
    relevance, variance = np.maximum(slope / slope.max(), LEAST_RELEVANCE), Z.var(axis=0)
    return relevance * np.sqrt(variance.sum() / (variance @ relevance**2))
