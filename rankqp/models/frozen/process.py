"""Version 2: an average of Gaussian processes, each with its own link to the units of y."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.models import new_rows
from rankqp.models.base import Model, array
from rankqp.models.frozen.columns import ListedColumns
from rankqp.models.frozen.refit import needs_refit

if TYPE_CHECKING:
    from rankqp.models.frozen.predictor import Predictor, Query


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ProcessModel(Model):
    """The `Predictor`, as a JSON tree whose arrays are slices of `floats` and `integers`."""

    kind = "process"

    columns: NDArray[np.str_] = array(dtype=str)
    tree: NDArray[np.str_] = array(dtype=str)
    floats: Floats = array("floats")
    integers: Indices = array("integers", dtype=int)

    @classmethod
    def from_members(cls, members: dict[str, Any]) -> ProcessModel:
        """One prediction shows that the arrays fit each other."""
        model = super().from_members(members)
        try:
            predictor, cells = model._predictor, model._columns.blank()
            given = {name: np.zeros(1) for name in predictor.scales}
            with np.errstate(all="ignore"):
                next(predictor.queries(cells, given)).interval(0.9)
        except (ArithmeticError, AttributeError, LookupError) as error:
            raise ValueError(f"its parts do not fit each other: {error!r}") from None
        return model

    @property
    def n_features_in_(self) -> int:
        return self._columns.n_features

    def predict(self, X: Any, *, scores: Any = None, return_std: bool = False) -> Any:
        """The expected target for each row of X, and if asked a new measurement's deviation.

        `scores` are the rows' own scores, as they would have been given to `fit`: an array for a
        lone source, or a mapping from some of the sources' names to arrays. NaN is unscored.
        """
        queries = self._queries(X, scores)
        if not checks.flag(return_std, "return_std"):
            return np.concatenate([query.mean() for query in queries])
        return tuple(np.hstack([query.mean_and_std() for query in queries]))

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, scores: Any = None
    ) -> tuple[Floats, Floats]:
        """(low, high): a central interval for a new measurement. `scores` is as for `predict`."""
        coverage = checks.share(coverage, "coverage")
        low, high = np.hstack([query.interval(coverage) for query in self._queries(X, scores)])
        return low, high

    def posterior(self, X: Any = None, *, scores: Any = None, noise: bool = True) -> NoReturn:
        """Only a model that was fitted by a later release has one."""
        raise needs_refit(2, "posterior()")

    @cached_property
    def _columns(self) -> Columns:
        return ListedColumns.from_version_2(str(self.columns))

    @cached_property
    def _predictor(self) -> Predictor:
        from rankqp.models.frozen.trees import unflatten  # it imports SciPy's slower parts

        return unflatten(str(self.tree), self.floats, self.integers)

    def _queries(self, X: Any, scores: Any) -> Iterator[Query]:
        predictor = self._predictor
        readable = {name: (s.grades, s.is_estimate) for name, s in predictor.scales.items()}
        for cells, given in new_rows.blocks(self._columns, predictor.sources, readable, X, scores):
            yield from predictor.queries(cells, given)
