"""Exact, fast regression from a few measurements plus a ranking."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rankqp import exceptions, metrics
from rankqp.boosting import BoostingObjective
from rankqp.models import load
from rankqp.pairwise import pair_matrix, pairwise_loss
from rankqp.ranking import Ranking
from rankqp.solvers import Solution, solve
from rankqp.version import RELEASE

if TYPE_CHECKING:
    from rankqp.estimators import (
        LabelledKFold,
        NeuralRanker,
        RankPriorRegressor,
        RBFRankRegressor,
        RBFRankRegressorCV,
    )
    from rankqp.gp.posterior import Posterior

__version__ = RELEASE
__all__ = [
    "BoostingObjective",
    "LabelledKFold",
    "NeuralRanker",
    "Posterior",
    "RBFRankRegressor",
    "RBFRankRegressorCV",
    "RankPriorRegressor",
    "Ranking",
    "Solution",
    "exceptions",
    "load",
    "metrics",
    "pair_matrix",
    "pairwise_loss",
    "solve",
]


def __getattr__(name: str) -> Any:
    """These import large libraries, or SciPy's slower parts, so they wait for first use."""
    if name in ("plot", "torch"):
        return import_module(f"rankqp.{name}")
    if name == "Posterior":
        return import_module("rankqp.gp.posterior").Posterior
    if name in __all__:
        return getattr(import_module("rankqp.estimators"), name)
    raise AttributeError(f"module 'rankqp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
