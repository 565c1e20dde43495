"""RankPriorRegressor's fitted model: it reads new rows, and gives their posterior."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.inputs.selection import free_and_pending
from rankqp.models import new_rows
from rankqp.models.base import Model, array

if TYPE_CHECKING:  # rankqp.gp brings in SciPy's slower parts, so it waits for first use
    from rankqp.gp.posterior import Posterior
    from rankqp.gp.predictor import LatentView, Predictor

OWN_MEMBERS = ("feature_names", "provenance", "metadata", "columns", "sources")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PosteriorModel(Model):
    kind = "posterior"

    columns: NDArray[np.str_] = array(dtype=str)
    sources: NDArray[np.str_] = array(dtype=str)  # JSON: [name, can place a row, grades] for each
    arrays: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, columns: Columns, grades: Mapping[str, Any], predictor: Predictor
    ) -> PosteriorModel:
        """`grades` has an entry for each source, which is None unless its scores are grades."""
        from rankqp.models.posterior_format import to_arrays

        sources = [[name, k in predictor.scales, grades[name]] for k, name in enumerate(grades)]
        return cls(
            feature_names=np.array(columns.names, str),
            columns=np.array(columns.to_json()),
            sources=np.array(json.dumps(sources)),
            arrays=to_arrays(predictor),
        )

    @classmethod
    def from_members(cls, members: dict[str, Any]) -> PosteriorModel:
        """One prediction shows that the arrays fit each other."""
        from rankqp.gp.mixture import Mixture

        own = {name: members.pop(name) for name in OWN_MEMBERS if name in members}
        model = super().from_members(own | {"arrays": members})
        try:
            predictor = model._predictor
            given = dict.fromkeys(predictor.scales, np.zeros(1))
            with np.errstate(all="ignore"):
                Mixture(predictor.view(model._columns.blank(), given, True)).quantile(
                    np.full(1, 0.5)
                )
        except (ArithmeticError, AttributeError, LookupError) as error:
            raise ValueError(f"its parts do not fit each other: {error!r}") from None
        return model

    def to_members(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OWN_MEMBERS} | dict(self.arrays)

    @property
    def n_features_in_(self) -> int:
        return self._columns.n_features

    @checks.ignoring_underflow
    def posterior(self, X: Any = None, *, scores: Any = None, noise: bool = True) -> Posterior:
        """The joint distribution of y over the rows of X: of new measurements or, with
        `noise=False`, of the true values. `scores` is as for `predict`."""
        from rankqp.gp.mixture import Mixture
        from rankqp.gp.posterior import Posterior
        from rankqp.gp.predictor import LatentView

        self._require_rows(X, scores)
        view = LatentView.joined(list(self._views(X, scores, noise)))
        return Posterior(Mixture(view), None, new_rows.row_names(X, scores))

    @checks.ignoring_underflow
    def suggest(
        self,
        n: int,
        *,
        goal: str = "largest",
        among: Any = None,
        pending: Any = None,
        X: Any = None,
        scores: Any = None,
    ) -> Indices:
        """The row numbers of n rows of X to measure together, as the estimator gives them."""
        from rankqp.decisions import batches

        checks.one_of(goal, "goal", batches.GOALS)
        self._require_rows(X, scores)
        n, views = checks.count(n, "n"), self._views(X, scores, True)
        views = chain([next(views)], views)  # which checks X and the scores
        is_measured = np.zeros(new_rows.count(X, scores), dtype=bool)
        chosen = free_and_pending(n, among, pending, is_measured, new_rows.row_names(X, scores))
        return batches.suggest_new(views, *chosen, n, goal)

    @checks.ignoring_underflow
    def predict(self, X: Any, *, scores: Any = None, return_std: bool = False) -> Any:
        """The expected target for each row of X, and if asked a new measurement's deviation.

        `scores` are the rows' own scores, as they would have been given to `fit`: an array for a
        lone source, or a mapping from some of the sources' names to arrays. NaN is unscored.
        """
        if not checks.flag(return_std, "return_std"):
            return np.concatenate([each.mean() for each in self._blocks(X, scores)])
        return tuple(np.hstack([(each.mean(), each.std()) for each in self._blocks(X, scores)]))

    @checks.ignoring_underflow
    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, scores: Any = None
    ) -> tuple[Floats, Floats]:
        """(low, high): a central interval for a new measurement. `scores` is as for `predict`."""
        low, high = np.hstack([each.interval(coverage) for each in self._blocks(X, scores)])
        return low, high

    @cached_property
    def _columns(self) -> Columns:
        return Columns.from_json(str(self.columns))

    @cached_property
    def _sources(self) -> list[Any]:
        return json.loads(str(self.sources))

    @cached_property
    def _predictor(self) -> Predictor:
        from rankqp.models.posterior_format import from_arrays

        scaled = [k for k, (_, can_place, _) in enumerate(self._sources) if can_place]
        return from_arrays(dict(self.arrays), scaled, len(self._sources))

    @staticmethod
    def _require_rows(X: Any, scores: Any) -> None:
        if X is None and scores is None:
            raise ValueError("a saved model does not keep the fitted rows: pass X or scores")

    def _views(self, X: Any, scores: Any, noise: bool) -> Iterator[LatentView]:
        names, noise = [name for name, *_ in self._sources], checks.flag(noise, "noise")
        readable = {
            names[k]: (self._sources[k][2] and tuple(self._sources[k][2]), bool(scale.is_estimate))
            for k, scale in self._predictor.scales.items()
        }
        for cells, given in new_rows.blocks(self._columns, names, readable, X, scores):
            yield self._predictor.view(cells, {names.index(k): v for k, v in given.items()}, noise)

    def _blocks(self, X: Any, scores: Any) -> Iterator[Posterior]:
        """Of successive rows, so that the memory does not grow with X."""
        from rankqp.gp.mixture import Mixture
        from rankqp.gp.posterior import Posterior

        return (Posterior(Mixture(view)) for view in self._views(X, scores, True))
