"""Zhang and Cao's neural ranker."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from rankqp import scaling
from rankqp._core.moments import standardised
from rankqp._core.units import forward
from rankqp.caller import warn_caller
from rankqp.estimators.base import Estimator, Table
from rankqp.exceptions import NoPairsWarning, StillImprovingWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.metrics import ranking_error
from rankqp.models.neural import NeuralModel
from rankqp.ranking_losses import PairLosses
from rankqp.solvers.neural import Trained, penalised, random_parameters, train


class NeuralRanker(RegressorMixin, Estimator[NeuralModel]):
    """One hidden layer of logistic units, trained to order all pairs within groups.

    It minimises `metrics.ranking_error` + alpha · ‖weights‖² / m on standardised X and y, at a
    cost of O(m) an iteration for the squared loss and O(m log m) for the γ loss. The problem is
    not convex, so the result is a local minimum.

    Args:
        n_hidden: The number of units.
        loss: "squared", whose scores also estimate y; or "gamma", which starts from that fit.
            Its scores are for ordering only, and spread wider than y.
        gamma: With loss="gamma", a pair costs nothing once its lead is gamma times its gap in y.
        alpha: The weight penalty.
        tol: Stop when 20 iterations lower the objective by less than this share of it.
        max_iter: Reaching this many iterations gives a StillImprovingWarning.
        random_state: Seeds the first weights.

    Attributes:
        objective_: The penalised error that was reached.
        n_iter_: The iterations that it took.
    """

    __metadata_request__fit: ClassVar = {"group": True}
    # Pipeline.score always routes a sample_weight, even if it is None, to a step that must know it.
    __metadata_request__score: ClassVar = {"group": True, "sample_weight": None}

    def __init__(
        self,
        *,
        n_hidden: int = 32,
        loss: str = "squared",
        gamma: float = 1.0,
        alpha: float = 0.03,
        tol: float = 1e-3,
        max_iter: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.loss = loss
        self.gamma = gamma
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, group: ArrayLike | None = None) -> NeuralRanker:
        """Fit to the rows that have a label. Rows are compared only within their `group`."""
        table = Table.checked(X, y, group=group)
        known = ~np.isnan(table.y)
        X, y = table.X[known], table.y[known]
        table.warn_of_outlier(X, known, *scaling.feature_scaling(X))
        number = None if group is None else checks.group_numbers(group, known, "X")
        X, y, number = _in_canonical_order(X, y, number)
        shift, factor = scaling.feature_scaling(X)
        y_mean, y_scale = scaling.label_scaling(y)
        Z = standardised(X, shift, factor)
        trained = self._train(Z, PairLosses((y - y_mean) / y_scale, number))
        if not trained.converged:
            message = f"NeuralRanker was still improving after {trained.n_iter} iterations"
            warn_caller(f"{message}. Raise max_iter, tol or alpha.", StillImprovingWarning)
        self.objective_, self.n_iter_ = trained.objective, trained.n_iter
        self._keep(
            NeuralModel(
                feature_names=np.array(table.feature_names),
                shift=shift,
                factor=factor,
                weights=trained.parameters[:-2],
                bias=trained.parameters[-2],
                coef=y_scale * trained.parameters[-1],
                intercept=y_mean - y_scale * forward(Z, trained.parameters).mean(),
            ),
            table.y,
            status="converged" if trained.converged else "max_iter",
        )
        return self

    def _train(self, Z: Floats, losses: PairLosses) -> Trained:
        checks.one_of(self.loss, "loss", ("squared", "gamma"))
        n_hidden = checks.count(self.n_hidden, "n_hidden")
        gamma, tol = checks.positive(self.gamma, "gamma"), checks.positive(self.tol, "tol")
        alpha = checks.positive(self.alpha, "alpha", or_zero=True)
        max_iter = checks.count(self.max_iter, "max_iter")
        checks.within_memory(
            8 * n_hidden * (len(Z) + 70 * (Z.shape[1] + 2)),  # L-BFGS keeps about 70 vectors
            f"training {n_hidden:,} units on {len(Z):,} rows",
            "Lower n_hidden.",
        )
        start = random_parameters(Z, n_hidden, checks.generator(self.random_state))
        if not losses.lists.n_pairs:
            warn_caller(
                "no group has two rows with different labels, so there is nothing to rank and the "
                "fit is constant",
                NoPairsWarning,
            )
            return Trained(0 * start, 0.0, 0, True)
        if self.loss == "squared":
            return train(penalised(Z, losses.squared, alpha, n_hidden), start, tol, max_iter)
        # The γ loss is flat for every inverted pair, so it needs a start that inverts few.
        warm = train(penalised(Z, losses.squared, alpha, n_hidden), start, 10 * tol, max_iter)
        warm.parameters[-1] *= gamma
        objective = penalised(Z, partial(losses.gamma, gamma=gamma), alpha, n_hidden)
        return train(objective, warm.parameters, tol, max_iter)

    def score(self, X: ArrayLike, y: ArrayLike, group: ArrayLike | None = None) -> float:
        """1 − the zero-one ranking error, over the rows that have a label."""
        frames.same_row_order(X=X, y=y, group=group)
        scores = self.predict(X)
        y = checks.labels(y, len(scores), "X")
        known = ~np.isnan(y)
        number = None if group is None else checks.group_numbers(group, known, "X")
        return 1 - ranking_error(y[known], scores[known], group=number)


def _in_canonical_order(
    X: Floats, y: Floats, number: Indices | None
) -> tuple[Floats, Floats, Indices | None]:
    """Descent magnifies rounding, which the order of the rows would change."""
    order = np.argsort(y)
    if not np.diff(y[order]).all():
        order = np.lexsort((*([] if number is None else [number]), *X.T, y))
    return X[order], y[order], None if number is None else number[order]
