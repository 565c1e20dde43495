"""What the estimators share: reading the training table, and holding a fitted model."""

import os
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.models import Model

ModelT = TypeVar("ModelT", bound=Model)


class Table(NamedTuple):
    """Checked training data. `y` is NaN where a row is unmeasured."""

    X: Floats
    y: Floats
    feature_names: list[str]

    @classmethod
    def checked(cls, X: Any, y: Any, **aligned: Any) -> "Table":
        """`aligned` are fit's other arguments that have one entry per row."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        frames.same_row_order(X=X, y=y, **aligned)
        rows = checks.reals(X, "X", 2)
        if not rows.size:
            check_array(rows, input_name="X")
        targets = checks.labels(y, len(rows), "X")
        if np.asarray(y).ndim == 2:
            column_or_1d(targets[:, None], warn=True)
        return cls(rows, targets, frames.column_names(X))


class Estimator(BaseEstimator, Generic[ModelT]):
    """Prediction and saving belong to the model, so a loaded model behaves just as this does."""

    _model: ModelT

    def _keep(self, model: ModelT) -> None:
        self._model, self.n_features_in_ = model, len(model.shift)
        self.__dict__.pop("feature_names_in_", None)
        if len(model.feature_names):
            self.feature_names_in_ = model.feature_names.astype(object)

    @property
    def _fitted(self) -> ModelT:
        check_is_fitted(self)
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def predict(self, X: ArrayLike) -> Floats:
        """One prediction for each row of X."""
        return self._fitted.predict(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the predictive form, atomically, to one file that `rankqp.load` opens."""
        self._fitted.save(path)


class RankingRegressor(RegressorMixin, Estimator[ModelT]):
    """A regressor whose `fit` takes a ranking."""

    __metadata_request__fit: ClassVar = {"ranking": True}

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² over the rows that have a label."""
        frames.same_row_order(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        y = checks.labels(y, len(predicted), "X")
        known = ~np.isnan(y)
        if sample_weight is not None:
            sample_weight = checks.reals(sample_weight, "sample_weight")
            checks.same_length("sample_weight", len(sample_weight), "X", len(y))
            sample_weight = sample_weight[known]
        return float(r2_score(y[known], predicted[known], sample_weight=sample_weight))
