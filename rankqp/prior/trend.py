"""The trend g: the function of the features that a ranking implies. No label's value is used here.

A ranking has far more rows than there are labels, so it is what chooses the width, the noise, the
margin and the features' relevance. Ridge regression on its scores gives those in closed form, and
`solve` then fits the comparisons themselves.
"""

from dataclasses import dataclass

import numpy as np

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior import copies
from rankqp.prior.kernels import Basis, Space, bases
from rankqp.prior.numerics import log_sum
from rankqp.prior.relevance import SEARCH_ROWS, stretched
from rankqp.prior.ridge import Ridge, best, total
from rankqp.prior.scores import Scores
from rankqp.ranking import Sources, ranking_of
from rankqp.solvers import solve

MAX_ROWS = 40_000  # bounds the rows × centres matrices; the basis limits the error by then
NEGLIGIBLE = 4.0  # in log probability: a fit with under 2% of the best one's weight is dropped
MARGIN = 0.85  # in noise deviations: Φ(d / √2) is close to the logistic function of d / 0.85
PAIRS_PER_ROW = 2.0  # with this weight of pairs, a row is about as informative as its score


@dataclass(frozen=True, eq=False)
class Trend:
    """g = φ · w with w ~ N(coef, covariance), in units of the scores."""

    basis: Basis
    log_weight: float  # among the trends of the same scores
    coef: Floats
    covariance: Floats
    prior_variance: float  # of each w, before the ranking was seen
    noise: float  # the scores' variance about g


def fit_trends(space: Space, scores: Scores, labelled: Indices) -> tuple[list[Trend], float]:
    """The plausible trends, and the log Bayes factor of there being one against white noise."""
    scores = copies.merged(scores, space).thinned(MAX_ROWS, space.key)
    centers, sample = space.centers(labelled, scores.rows), scores.thinned(SEARCH_ROWS, space.key)
    fits = [Ridge.of(space, sample, basis) for basis in bases(space, centers)]
    structure = total(fits) - log_sum([fit.log_prior for fit in fits])
    fits += stretched(space, sample, centers, fits)
    if sample is not scores:  # more rows can resolve a narrower width
        chosen = best(fits).basis
        nearby = bases(space, centers, chosen.stretch * chosen.width, around=chosen.width / 2)
        fits = [Ridge.of(space, scores, basis) for basis in nearby]
    least = best(fits).log_joint - NEGLIGIBLE
    fits = [fit for fit in fits if fit.log_joint >= least]
    return [_trend(space, scores, fit, fit.log_joint - total(fits)) for fit in fits], structure


def _trend(space: Space, scores: Scores, ridge: Ridge, log_weight: float) -> Trend:
    noise = max(1 - float(ridge.moment @ ridge.coef) / scores.dof, 1e-9)
    prior_variance = noise / ridge.noise_ratio
    coef = _fit_pairs(space, scores, ridge, prior_variance, noise)
    # An order fixes no scale, so g takes that of the ridge fit, whose covariance it inherits.
    wanted, size = (w @ ridge.gram @ w for w in (ridge.coef, coef))
    coef = coef * np.sqrt(wanted / size) if min(wanted, size) > 1e-12 else ridge.coef
    return Trend(ridge.basis, log_weight, coef, noise * ridge.inverse, prior_variance, noise)


def _fit_pairs(
    space: Space, scores: Scores, ridge: Ridge, prior_variance: float, noise: float
) -> Floats:
    """The logistic fit to the comparisons, under the ridge fit's prior."""
    n, lists, basis = len(scores.rows), scores.comparisons(), ridge.basis
    # `solve` wants a label: a last row of zeros with the label 0 adds nothing to the objective.
    Phi, y = np.zeros((n + 1, len(ridge.gram))), np.r_[np.full(n, np.nan), 0.0]
    np.matmul(scores.centred(basis.raw(space.X[scores.rows])), basis.whitening, out=Phi[:n])
    total_weight = float(lists.weights("uniform") @ lists.n_below)
    return solve(
        Phi,
        y,
        ranking_of(Sources(n + 1, {"ranking": lists})),
        loss="logistic",
        alpha=1 / prior_variance,
        rank_weight=PAIRS_PER_ROW * scores.dof / total_weight,
        margin=MARGIN * np.sqrt(noise),
        coef_init=ridge.coef,
    ).coef
