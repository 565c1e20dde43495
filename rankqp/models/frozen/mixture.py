"""Version 1: a mixture of Gaussian-process posteriors, with a monotone link to the units of y."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.gaussian import Gaussians
from rankqp.inputs.checks import Floats, share
from rankqp.models.base import array
from rankqp.models.frozen.refit import needs_refit
from rankqp.models.scaled import ScaledModel

BLOCK = 1024  # rows whose Gaussians are held at once


class _Component(NamedTuple):
    weight: float
    gaussians: Gaussians
    coef: Floats
    covariance: Floats
    noise: float


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MixtureModel(ScaledModel):
    """Component k has the terms ψ = (1, exp(−‖(z − c) · stretch_k‖²) for each centre c it uses).

    It gives a latent value with mean ψ · coef_k and variance noise_k + max(0, ψᵀ covariance_k ψ).
    The mixture's mean and variance locate and scale a Student t. Two piecewise-linear tables take
    that to the units of y: one for quantiles, and one for the mean, which a curved link shifts.
    """

    kind = "mixture"

    centers: Floats = array("centers", "features")
    weights: Floats = array("components")
    stretch: Floats = array("components", "features")
    uses: Floats = array("components", "centers")  # 1 or 0
    coef: Floats = array("terms")  # the components' vectors, end to end
    covariance: Floats = array("pairs of terms")  # their matrices, flattened, end to end
    noise: Floats = array("components")
    degrees_of_freedom: Floats = array()
    knots: Floats = array("knots")  # latent values, increasing
    quantile_at: Floats = array("knots")
    mean_at: Floats = array("knots")

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = np.count_nonzero(self.uses, axis=1) + 1
        if not (len(sizes) and len(self.knots) and sizes.min() > 1):
            raise ValueError("a mixture needs a component, a centre for each, and a link")
        if (len(self.coef), len(self.covariance)) != (sizes.sum(), sizes @ sizes):
            raise ValueError("coef and covariance do not fit the centres in use")
        if min(self.weights.min(), self.noise.min()) < 0 or self.degrees_of_freedom <= 0:
            raise ValueError("weights, noise and degrees_of_freedom are out of range")
        if (np.diff(self.knots) <= 0).any():
            raise ValueError("knots must increase")

    def predict(self, X: ArrayLike, *, scores: Any = None, return_std: bool = False) -> Floats:
        """The expected target for each row of X, without holding a rows × centres matrix."""
        _refuse_if(scores is not None, "scores")
        _refuse_if(return_std, "return_std")
        return np.interp(self._by_blocks(X, self._latent_mean), self.knots, self.mean_at)

    def predict_interval(
        self, X: ArrayLike, coverage: float = 0.9, *, scores: Any = None
    ) -> tuple[Floats, Floats]:
        """(low, high): a central interval for a new measurement of each row of X."""
        _refuse_if(scores is not None, "scores")
        reach = self._reach(coverage)
        mean, variance = self._by_blocks(X, lambda rows: np.array(self._latent_moments(rows)))
        return self._interval(mean, variance, reach)

    def posterior(self, X: Any = None, *, scores: Any = None, noise: bool = True) -> NoReturn:
        """Only a model that was fitted by a later release has one."""
        raise needs_refit(1, "posterior()")

    @cached_property
    def _components(self) -> list[_Component]:
        return list(self._unpacked())

    def _unpacked(self) -> Iterator[_Component]:
        coef, covariance = self.coef, self.covariance
        for k, stretch in enumerate(self.stretch):
            centers = self.centers[self.uses[k] != 0] * stretch
            n = len(centers) + 1
            gaussians = Gaussians(centers, 1.0, self.shift, self.factor * stretch)
            matrix = covariance[: n * n].reshape(n, n)
            yield _Component(self.weights[k], gaussians, coef[:n], matrix, self.noise[k])
            coef, covariance = coef[n:], covariance[n * n :]

    def _latent_mean(self, X: Floats) -> Floats:
        mean = np.zeros(len(X))
        for part in self._components:
            mean += part.weight * part.gaussians.predict(X, part.coef[1:], part.coef[0])
        return mean

    def _latent_moments(self, X: Floats) -> tuple[Floats, Floats]:
        """The mixture's mean, and its variance: that within the components plus that between."""
        mean, variance = np.empty(len(X)), np.empty(len(X))
        for start in range(0, len(X), BLOCK):
            rows = slice(start, start + BLOCK)
            means, within = np.empty((2, len(self.weights), len(X[rows])))
            for k, part in enumerate(self._components):
                terms = part.gaussians.design(X[rows])
                means[k] = terms @ part.coef
                form = np.einsum("ij,ij->i", terms @ part.covariance, terms)
                within[k] = part.noise + np.maximum(form, 0)
            mean[rows] = self.weights @ means
            variance[rows] = self.weights @ (within + (means - mean[rows]) ** 2)
        return mean, variance

    def _reach(self, coverage: float) -> float:
        """Half the interval's width, in standard deviations."""
        from scipy.special import stdtrit  # slow to import, and only intervals need it

        return -float(stdtrit(self.degrees_of_freedom, (1 - share(coverage, "coverage")) / 2))

    def _interval(self, mean: Floats, variance: Floats, reach: float) -> tuple[Floats, Floats]:
        half = reach * np.sqrt(variance)
        low, high = np.interp([mean - half, mean + half], self.knots, self.quantile_at)
        return low, high


def _refuse_if(is_given: bool, argument: str) -> None:
    if is_given:
        raise needs_refit(1, f"{argument}=")
