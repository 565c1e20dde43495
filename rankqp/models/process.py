"""RankPriorRegressor's fitted model: it reads new rows, and asks `rankqp.gp` about them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.inputs.scores import read_scores
from rankqp.inputs.tables import open_table
from rankqp.models.base import Model, array
from rankqp.ranking import Ranking

if TYPE_CHECKING:
    from rankqp.gp.predictor import Predictor, Query


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ProcessModel(Model):
    """The `Predictor`, as a JSON tree whose arrays are slices of `floats` and `integers`."""

    kind = "process"

    columns: NDArray[np.str_] = array(dtype=str)
    tree: NDArray[np.str_] = array(dtype=str)
    floats: Floats = array("floats")
    integers: Indices = array("integers", dtype=int)

    @classmethod
    def of(cls, columns: Columns, predictor: Predictor) -> ProcessModel:
        from rankqp.models.trees import flatten

        tree, floats, integers = flatten(predictor)
        names, described = np.array(columns.names, str), np.array(columns.to_json())
        return cls(
            feature_names=names,
            columns=described,
            tree=np.array(tree),
            floats=floats,
            integers=integers,
        )

    @classmethod
    def from_members(cls, members: dict[str, Any]) -> ProcessModel:
        """One prediction shows that the arrays fit each other."""
        model = super().from_members(members)
        try:
            predictor, cells = model._predictor, model._columns.blank()
            given = {name: np.zeros(1) for name in predictor.scales}
            with np.errstate(all="ignore"):
                predictor.query(cells, given).interval(0.9)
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

    @cached_property
    def _columns(self) -> Columns:
        return Columns.from_json(str(self.columns))

    @cached_property
    def _predictor(self) -> Predictor:
        from rankqp.models.trees import unflatten  # it brings in SciPy's slower parts

        return unflatten(str(self.tree), self.floats, self.integers)

    def _queries(self, X: Any, scores: Any) -> Iterator[Query]:
        named = self._by_source(scores)
        frames.same_row_order(X=X, **{f"scores[{name!r}]": each for name, each in named.items()})
        given = {name: self._read(name, values) for name, values in named.items()}
        if X is None and not given and not self.n_features_in_:
            raise ValueError(
                "with X=None and no scores there is nothing to predict from. The estimates for "
                "the rows given to fit are in transduction_"
            )
        table = None if X is None else open_table(X)
        n_rows = len(next(iter(given.values()), ())) if table is None else table.n_rows
        for values in given.values():
            checks.same_length(
                "scores", len(values), "another source" if X is None else "X", n_rows
            )
        start = 0
        for cells in self._columns.blocks(table, n_rows):
            rows = slice(start, start := start + cells.n_rows)
            yield self._predictor.query(cells, {name: given[name][rows] for name in given})

    def _by_source(self, scores: Any) -> Mapping[str, Any]:
        sources = self._predictor.sources
        if scores is None or isinstance(scores, Mapping):
            return scores or {}
        if len(sources) != 1:
            raise ValueError(
                f"the fit had the sources {', '.join(map(repr, sources))}, so scores must map "
                "names to arrays"
                if sources
                else "scores were given, but the fit had no ranking"
            )
        return {sources[0]: scores}

    def _read(self, name: str, values: Any) -> Floats:
        if name not in self._predictor.sources:
            raise ValueError(
                f"scores names {name!r}, but the fit's sources are {list(self._predictor.sources)}"
            )
        if (scale := self._predictor.scales.get(name)) is None:
            raise ValueError(
                f"the source {name!r} cannot place a new row by its score: only one from "
                "from_scores or from_estimates, without groups, can"
            )
        if isinstance(values, Ranking):
            raise TypeError("scores takes the new rows' scores as an array, and not as a Ranking")
        read = read_scores(values, "scores", scale.grades)
        return checks.reals(read, "scores", allow_nan=True) if scale.is_estimate else read
