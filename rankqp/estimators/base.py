"""What the estimators share: reading the training table, and holding a fitted model."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from rankqp.caller import warn_caller
from rankqp.exceptions import OutlierWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Floats, Mask, Origin
from rankqp.inputs.relation import read_relation
from rankqp.inputs.tables import open_table
from rankqp.models.archive import File
from rankqp.models.base import ModelT
from rankqp.scaling import dominant_cell
from rankqp.version import RELEASE


class Table(NamedTuple):
    """Checked training data. `y` is NaN where a row is unmeasured."""

    X: Floats
    y: Floats
    feature_names: list[str]

    @classmethod
    def checked(cls, X: Any, y: Any, *, may_lack_y: bool = False, **aligned: Any) -> "Table":
        """`aligned` are fit's other arguments that have one entry per row."""
        frames.same_row_order(X=X, y=y, **aligned)
        table = open_table(X)
        table.require_cells()
        X = checks.reals(table, "X", 2)
        if y is None and may_lack_y:
            return cls(X, np.full(len(X), np.nan), table.names)
        return cls(X, read_labels(y, len(X)), table.names)

    def warn_of_outlier(self, X: Floats, used: Mask, shift: Floats, factor: Floats) -> None:
        """X is the used rows, which the shift and factor standardise."""
        if cell := dominant_cell(X, shift, factor):
            origin = Origin("X", 0, self.feature_names or range(X.shape[1]))
            warn_caller(
                f"X has {X[cell]:g} at {origin.position(np.flatnonzero(used)[cell[0]], cell[1])}, "
                "so far out that the column's other values look alike to the model. If it marks a "
                "gap, fill it with a typical value. If the column is skewed, take its logarithm.",
                OutlierWarning,
            )


def read_labels(y: Any, n_rows: int | None) -> Floats:
    """The y given to `fit`, for an X of so many rows, or for X=None. NaN is unmeasured."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    targets = checks.reals(y, "y", allow_nan=True)
    targets = checks.labels(targets, len(targets) if n_rows is None else n_rows, "X")
    if np.asarray(y).ndim == 2:
        column_or_1d(targets[:, None], warn=True)
    return targets


def balanced_rank_weight(label_weight: float, pair_weight: float) -> float:
    """0.3, lowered until the pairs weigh at most twice as much as the labels, if there are any."""
    return 2 * label_weight / max(pair_weight, 2 * label_weight / 0.3) if label_weight else 0.3


class Estimator(BaseEstimator, Generic[ModelT]):
    """Prediction and saving belong to the model, so a loaded model behaves just as this does."""

    _model: ModelT

    def _keep(self, model: ModelT, y: Floats, **outcome: Any) -> None:
        """Hold the model that was fitted to y. `outcome` joins its provenance."""
        estimator: type = type(self)
        self._provenance = {
            "release": RELEASE,
            "estimator": estimator.__name__,
            "settings": {name: _recorded(getattr(self, name)) for name in _settings(estimator)},
            "n_rows": len(y),
            "n_labels": np.count_nonzero(y == y),
            **_recorded(outcome),
        }
        self._model, self.n_features_in_ = model, model.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if len(model.feature_names):
            self.feature_names_in_ = model.feature_names_in_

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

    def save(self, path: File, *, metadata: Mapping[str, Any] | None = None) -> None:
        """Write the predictive form to a binary file object, or atomically to a path.

        `rankqp.load` opens it. `metadata` is a mapping that JSON can hold.
        """
        replace(self._fitted, provenance=self._provenance).save(path, metadata=metadata)


class RankingRegressor(RegressorMixin, Estimator[ModelT]):
    """A regressor whose `fit` takes a ranking."""

    __metadata_request__fit: ClassVar = {"ranking": True}

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² over the rows that have a label."""
        frames.same_row_order(X=X, y=y, sample_weight=sample_weight)
        return r_squared(self.predict(X), y, sample_weight)


def r_squared(predicted: Floats, y: Any, sample_weight: Any, relation: Any = None) -> float:
    """Over the rows whose label is a measurement, and neither missing nor a bound."""
    y = checks.labels(y, len(predicted), "X")
    exact = ~np.isnan(y) & (read_relation(relation, y) == 0)
    if not exact.any():
        raise ValueError("every label in y is a bound, and a bound is never scored")
    if sample_weight is not None:
        sample_weight = checks.per_row(sample_weight, "sample_weight", "X", len(y))
        sample_weight = checks.reals(np.where(exact, sample_weight, 0), "sample_weight")[exact]
    return float(r2_score(y[exact], predicted[exact], sample_weight=sample_weight))


@cache
def _settings(estimator: type) -> list[str]:
    """The names that `get_params` gives. It finds them anew each time, which a small fit feels."""
    parameters = inspect.signature(estimator).parameters.values()
    return [each.name for each in parameters if each.kind != each.VAR_KEYWORD]


def _recorded(value: Any) -> Any:
    """As JSON can hold it. An object is known by its type, since a repr may show an address."""
    if isinstance(value, (np.generic, np.ndarray)) and value.ndim <= 1:
        value = value.tolist()
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range) and all(v is None or np.isscalar(v) for v in value):
        return [_recorded(item) for item in value]
    return f"<{type(value).__name__}>"
