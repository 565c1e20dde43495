"""scikit-learn estimators: they check input, call down, and hold a model."""

from rankqp.estimators.neural import NeuralRanker
from rankqp.estimators.rank_prior import RankPriorRegressor
from rankqp.estimators.rbf import RBFRankRegressor
from rankqp.estimators.rbf_cv import RBFRankRegressorCV
from rankqp.estimators.splitting import LabelledKFold

__all__ = [
    "LabelledKFold",
    "NeuralRanker",
    "RBFRankRegressor",
    "RBFRankRegressorCV",
    "RankPriorRegressor",
]
