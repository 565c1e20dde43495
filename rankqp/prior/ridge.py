"""Kernel ridge regression of scores on one basis, and its marginal likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from rankqp.inputs.checks import Floats
from rankqp.prior.kernels import Basis, Space
from rankqp.prior.numerics import gram_root, log_sum, ridge_path
from rankqp.prior.scores import Scores

NOISE_RATIOS = 10 ** np.arange(-3, 2.01, 0.125)  # finely spaced, as long lists pin the ratio down


@dataclass(frozen=True, eq=False)
class Ridge:
    """z = Φw + noise, with w ~ N(0, s²I) and noise ~ N(0, s²νI). For G = ΦᵀΦ, b = Φᵀz and n
    degrees of freedom, integrating out w and s leaves a log Bayes factor against white noise of

        −½ [n log(1 − bᵀ(G + νI)⁻¹b / n) + log det(I + G/ν)].
    """

    basis: Basis
    gram: Floats  # G
    moment: Floats  # b
    noise_ratio: float  # ν, at the posterior mean of its logarithm
    log_prior: float  # of the basis, up to a constant
    log_bayes_factor: float  # averaged over ν

    @classmethod
    def of(cls, space: Space, scores: Scores, basis: Basis) -> Ridge:
        root = np.sqrt(scores.weight)
        raw = scores.centred(basis.raw(space.X[scores.rows]))
        raw *= root[:, None]
        moment = (root * scores.value) @ raw @ basis.whitening
        if len(raw) > 2 * raw.shape[1]:
            raw = gram_root(raw.T @ raw)
        features = raw @ basis.whitening
        gram, n = features.T @ features, scores.dof

        explained, log_det = ridge_path(gram, moment, NOISE_RATIOS)
        prior = basis.log_prior(np.trace(gram) / n, NOISE_RATIOS)
        joint = prior - 0.5 * (n * np.log(np.maximum(1 - explained / n, 1e-12)) + log_det)
        ratio = np.exp(np.exp(joint - log_sum(joint)) @ np.log(NOISE_RATIOS))
        return cls(basis, gram, moment, ratio, log_sum(prior), log_sum(joint) - log_sum(prior))

    @property
    def log_joint(self) -> float:
        return self.log_prior + self.log_bayes_factor

    @cached_property
    def inverse(self) -> Floats:
        """(G + νI)⁻¹."""
        matrix = self.gram + self.noise_ratio * np.eye(len(self.gram))
        root = lapack.dtrtri(lapack.dpotrf(matrix)[0])[0]
        return root @ root.T

    @property
    def coef(self) -> Floats:
        return self.inverse @ self.moment


def best(fits: list[Ridge]) -> Ridge:
    return max(fits, key=lambda fit: fit.log_joint)


def total(fits: list[Ridge]) -> float:
    """The log of their summed joint probabilities."""
    return log_sum([fit.log_joint for fit in fits])
