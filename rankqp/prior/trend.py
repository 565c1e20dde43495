"""The trend g: the function of the features that a ranking implies. No label is used here.

A ranking has far more rows than there are labels, so it is what chooses the width, the noise, the
margin and the features' relevance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rankqp._checks import Floats, Indices
from rankqp.prior.kernels import Basis, Space, bases, log_prior
from rankqp.prior.numerics import gram_root, log_sum, ridge_path
from rankqp.prior.scores import Scores
from rankqp.ranking import Ranking
from rankqp.solvers import solve

NOISES = 10 ** np.arange(-3, 2.01, 0.125)  # as a ratio to the prior variance
MAX_ROWS = 40_000
RELEVANCE_ROWS = 2000
RELEVANCE_ROUNDS = 3
NEGLIGIBLE = 4.0  # in log probability
MARGIN, RANK_WEIGHT, BLEND = 0.85, 2.0, 0.5
POWER, FLOOR, COST = 0.7, 0.1, 0.5


@dataclass(frozen=True, eq=False)
class Trend:
    """g = φ · w with w ~ N(coef, covariance), in units of the scores."""

    basis: Basis
    log_weight: float  # among the trends of the same scores
    coef: Floats
    covariance: Floats
    prior_variance: float  # of each w, before the ranking was seen
    noise: float  # the scores' variance about g


class _Candidate(NamedTuple):
    """Kernel ridge regression of the scores on one basis."""

    basis: Basis
    gram: Floats
    moment: Floats
    log_evidence: float  # against white noise; plus the log prior
    log_prior: float
    noise_ratio: float


def fit_trends(space: Space, scores: Scores, labelled: Indices) -> tuple[list[Trend], float]:
    """The plausible trends, and the log Bayes factor of there being one against white noise."""
    scores = scores.thinned(MAX_ROWS, space.key)
    centers = space.centers(labelled, scores.rows)
    sample = scores.thinned(RELEVANCE_ROWS, space.key)
    candidates = [_ridge(space, sample, basis) for basis in bases(space, centers)]
    structure = _total(candidates) - log_sum([c.log_prior for c in candidates])
    candidates = _with_relevance(space, sample, centers, candidates)
    if sample is not scores:  # more rows can resolve a narrower width
        best = _best(candidates).basis
        nearby = bases(space, centers, best.stretch * best.width, around=best.width / 2)
        candidates = [_ridge(space, scores, basis) for basis in nearby]
    least = _best(candidates).log_evidence - NEGLIGIBLE
    candidates = [c for c in candidates if c.log_evidence >= least]
    total = _total(candidates)
    return [_trend(space, scores, c, c.log_evidence - total) for c in candidates], structure


def _best(candidates: list[_Candidate]) -> _Candidate:
    return max(candidates, key=lambda candidate: candidate.log_evidence)


def _total(candidates: list[_Candidate]) -> float:
    return log_sum([candidate.log_evidence for candidate in candidates])


def _ridge(space: Space, scores: Scores, basis: Basis) -> _Candidate:
    """Integrates out w, the overall scale and the noise ratio."""
    root = np.sqrt(scores.weight)
    raw = scores.centred(basis.raw(space.X[scores.rows]))
    raw *= root[:, None]
    moment = (root * scores.value) @ raw @ basis.whitening
    if len(raw) > 2 * raw.shape[1]:
        raw = gram_root(raw.T @ raw)
    features = raw @ basis.whitening
    gram, dof = features.T @ features, scores.dof
    explained, log_det = ridge_path(gram, moment, NOISES)
    prior = log_prior(basis.width, np.trace(gram) / dof, NOISES)
    joint = prior - 0.5 * (dof * np.log(np.maximum(1 - explained / dof, 1e-12)) + log_det)
    evidence = log_sum(joint)
    ratio = np.exp(np.exp(joint - evidence) @ np.log(NOISES))
    return _Candidate(basis, gram, moment, evidence, log_sum(prior), ratio)


def _inverse(candidate: _Candidate) -> Floats:
    """(G + νI)⁻¹."""
    matrix = candidate.gram + candidate.noise_ratio * np.eye(len(candidate.gram))
    root = lapack.dtrtri(lapack.dpotrf(matrix)[0])[0]
    return root @ root.T


def _with_relevance(
    space: Space, scores: Scores, centers: Indices, candidates: list[_Candidate]
) -> list[_Candidate]:
    """Stretch each feature by how much g varies along it, for as long as the evidence pays."""
    n_features = np.count_nonzero(space.factor)
    cost = COST * n_features
    if not 1 < n_features <= scores.dof / 5:
        return candidates
    Z = space.scaled(scores.rows)
    current = candidates
    for _ in range(RELEVANCE_ROUNDS):
        best = _best(current)
        if best.log_evidence - best.log_prior < 3:
            break
        relevance = _relevance(space, Z, scores.rows, best)
        nearby = bases(space, centers, relevance, around=best.basis.width)
        trial = [_ridge(space, scores, basis) for basis in nearby]
        trial = [c._replace(log_evidence=c.log_evidence - cost) for c in trial]
        gain = _total(trial) - _total(current) if trial else 0
        if gain > 0:
            current = trial
        if gain < cost + 3:
            break
    return candidates if current is candidates else candidates + current


def _relevance(space: Space, Z: Floats, rows: Indices, fit: _Candidate) -> Floats:
    """A power of g's root-mean-square slope along each feature, scaled to keep Z's variance."""
    basis = fit.basis
    terms = basis.raw(space.X[rows]) * (basis.whitening @ (_inverse(fit) @ fit.moment))
    slope = (
        terms @ space.scaled(basis.centers) - terms.sum(axis=1)[:, None] * Z
    ) * basis.stretch**2
    relevance = np.mean(slope**2, axis=0) ** (POWER / 2)
    relevance = np.maximum(relevance / relevance.max(), FLOOR)
    variance = Z.var(axis=0)
    return relevance * np.sqrt(variance.sum() / (variance @ relevance**2))


def _trend(space: Space, scores: Scores, fit: _Candidate, log_weight: float) -> Trend:
    inverse = _inverse(fit)
    coef = inverse @ fit.moment
    noise = max(1 - fit.moment @ coef / scores.dof, 1e-9)
    prior_variance = noise / fit.noise_ratio
    if BLEND:
        from_pairs = _fit_pairs(space, scores, fit.basis, coef, prior_variance, noise)
        # An order fixes no scale, so the two estimates are averaged at the size of the first.
        size, other = coef @ fit.gram @ coef, from_pairs @ fit.gram @ from_pairs
        if other > 1e-12:
            coef = (1 - BLEND) * coef + BLEND * from_pairs * np.sqrt(size / other)
    return Trend(fit.basis, log_weight, coef, noise * inverse, prior_variance, noise)


def _fit_pairs(
    space: Space, scores: Scores, basis: Basis, start: Floats, prior_variance: float, noise: float
) -> Floats:
    """The logistic fit to the comparisons themselves, under the same prior."""
    n, lists = len(scores.rows), scores.comparisons()
    # `solve` wants a label: a last row of zeros with the label 0 adds nothing to the objective.
    Phi, y = np.zeros((n + 1, len(start))), np.r_[np.full(n, np.nan), 0.0]
    np.matmul(scores.centred(basis.raw(space.X[scores.rows])), basis.whitening, out=Phi[:n])
    total_weight = lists.weights("uniform") @ lists.n_below
    return solve(
        Phi,
        y,
        Ranking._of(n + 1, {"ranking": lists}),
        loss="logistic",
        alpha=1 / prior_variance,
        rank_weight=RANK_WEIGHT * scores.dof / total_weight,
        margin=MARGIN * np.sqrt(noise),
        coef_init=start,
    ).coef
