"""Covariance functions over a table's rows. A kernel is a sum of terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from rankqp._core.separation import sum_over_columns, sum_over_pairs
from rankqp.gp.hyperpriors import PRIORS, LogNormal
from rankqp.gp.points import Points
from rankqp.inputs.checks import Floats


class Separation:
    """δ_j(a, b) between two sets of points, for each column j.

    It is a squared difference, 2 for unequal categories, or 2 − 2T for fingerprints, with T
    Tanimoto's similarity (Ralaivola and others, 2005). A column's own correlation is 1 / (1 + δ),
    or T.
    """

    def __init__(self, points: Points, others: Points) -> None:
        self.points, self.others = points, others
        self.shape = len(points), len(others)
        self._by_column = np.ascontiguousarray(others.coordinates.T)

    def total(self, weights: Floats, *, correlations: bool = False) -> Floats:
        """[a, b]: Σ_j weights_j · δ_j, or the same sum of the columns' correlations."""
        own, caps = self.points.coordinates, self.points.caps
        total = sum_over_columns(own, self._by_column, caps, weights[: len(caps)], correlations)
        if self.points.fingerprints is not None:
            total += weights[-1] * self._fingerprint_term(correlations)
        return total

    def pullback(self, factor: Floats, *, correlations: bool = False) -> Floats:
        """The gradient of Σ factor · total in the weights, for a set against itself."""
        own, caps = self.points.coordinates, self.points.caps
        sums = sum_over_pairs(own, self._by_column, caps, factor, correlations)
        if self.points.fingerprints is None:
            return sums
        return np.append(sums, np.vdot(factor, self._fingerprint_term(correlations)))

    def _fingerprint_term(self, correlations: bool) -> Floats:
        return self._tanimoto if correlations else 2 - 2 * self._tanimoto

    @cached_property
    def _tanimoto(self) -> Floats:
        a, b = self.points.fingerprints, self.others.fingerprints
        shared = (a @ b.T).toarray()
        union = np.add.outer(self.points.squared_norms, self.others.squared_norms) - shared
        return np.divide(shared, union, out=np.ones_like(shared), where=union > 0)


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """A variance times a correlation. A column's weight is its inverse squared lengthscale."""

    prior: ClassVar[LogNormal]  # of the variance
    variance: float
    weights: Floats

    @abstractmethod
    def correlation(self, separation: Separation) -> Floats:
        """A new array, which is 1 where two points are equal."""

    @abstractmethod
    def pullback(self, separation: Separation, factor: Floats, correlation: Floats) -> Floats:
        """The gradient of Σ factor · correlation in the weights' logarithms."""


class Cauchy(Term):
    """1 / (1 + d²), a rational quadratic: a mixture of Gaussians of all widths."""

    prior = PRIORS.joint_variance

    def correlation(self, separation: Separation) -> Floats:
        result = separation.total(self.weights)
        result += 1
        return np.reciprocal(result, out=result)

    def pullback(self, separation: Separation, factor: Floats, correlation: Floats) -> Floats:
        return -self.weights * separation.pullback(factor * correlation * correlation)


class MainEffects(Term):
    """A sum of functions of one column each (Duvenaud, Nickisch and Rasmussen, 2011)."""

    prior = PRIORS.effects_variance

    def correlation(self, separation: Separation) -> Floats:
        return separation.total(self.weights / self.weights.sum(), correlations=True)

    def pullback(self, separation: Separation, factor: Floats, correlation: Floats) -> Floats:
        shares = self.weights / self.weights.sum()
        by_share = separation.pullback(factor, correlations=True)
        return shares * (by_share - shares @ by_share)


class Replicates(Cauchy):
    """With a light tail, so that only near copies correlate. It is never tuned."""

    def correlation(self, separation: Separation) -> Floats:
        return np.square(super().correlation(separation))


TERMS: tuple[type[Term], ...] = (Cauchy, MainEffects)


class Kernel(NamedTuple):
    terms: tuple[Term, ...]

    @classmethod
    def at(cls, points: Points, variances: Floats, precision: float, relevance: Floats) -> Kernel:
        """From the standard normal deviates of its hyperparameters. No columns give no terms."""
        weights = points.shares * PRIORS.precision.at(precision) * PRIORS.relevance.at(relevance)
        weights *= 1 + PRIORS.few_columns / max(points.n_columns, 1)
        terms = zip(TERMS, variances, strict=True) if len(weights) else ()
        return cls(tuple(term(term.prior.at(deviate), weights) for term, deviate in terms))

    @classmethod
    def typical(cls, points: Points) -> Kernel:
        """At the medians of the hyperpriors."""
        return cls.at(points, np.zeros(len(TERMS)), 0.0, np.zeros(len(points.shares)))

    @classmethod
    def replicates(cls, points: Points, precision: float = PRIORS.replicate_precision) -> Kernel:
        """What copies and near copies of a row share, so that they are not fresh evidence."""
        weights = precision * points.shares
        return cls((Replicates(1.0, weights / 2),) if len(weights) else ())

    @property
    def variance(self) -> float:
        return sum(term.variance for term in self.terms)

    def scaled(self, factor: float) -> Kernel:
        return Kernel(tuple(type(t)(factor * t.variance, t.weights) for t in self.terms))

    def __call__(self, separation: Separation) -> Floats:
        total = np.zeros(separation.shape)
        for term in self.terms:
            part = term.correlation(separation)
            total += np.multiply(part, term.variance, out=part)
        return total
