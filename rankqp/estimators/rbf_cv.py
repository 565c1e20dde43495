"""Qu, Dai and Hu's RBF network, with its settings chosen by cross-validation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.model_selection import check_cv

from rankqp.estimators.network import RBFNetwork, ScaledProblem
from rankqp.estimators.parallel import results_of
from rankqp.estimators.splitting import LabelledKFold
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Ranking
from rankqp.solvers.grid import Search, held_out_errors
from rankqp.solvers.method import Method
from rankqp.solvers.solution import warn_not_converged

PAPER_ALPHAS = np.logspace(-2, 2, 10)
PAPER_RANK_WEIGHTS = np.logspace(-3, 3, 10)


class RBFRankRegressorCV(RBFNetwork):
    """`RBFRankRegressor`, with the settings that have the least held-out squared error.

    Centres, widths and the scaling of X come from all rows, since they use no label. Each fold
    factorises once per alpha, and starts each solve from its neighbour on the grid.

    Args:
        n_centers: The numbers of centres to try.
        alphas: None is the paper's grid: ten steps from 0.01 to 100.
        rank_weights: None is the paper's grid: ten steps from 0.001 to 1,000.
        margins: The margins to try.
        cv: A number of `LabelledKFold` folds, lowered to the number of labels if need be; or a
            scikit-learn splitter; or (train, test) pairs of row numbers.
        n_jobs: Folds run at once: in threads, unless you choose another of joblib's backends.
            The refit and `predict` use as many threads.
        progress: Whether to draw a bar on standard error.
        loss, weighting, centers, width, scale, solver, tol, max_iter, random_state: As in
            `RBFRankRegressor`.

    Attributes:
        best_params_: The chosen alpha, margin, n_centers and rank_weight.
        best_score_: Their mean score. A score is minus the mean squared error.
        cv_results_: Every setting and its scores, laid out as in `GridSearchCV`.
        centers_, widths_, solution_: As in `RBFRankRegressor`, from the refit on all rows.
    """

    __metadata_request__fit: ClassVar = {"ranking": True, "groups": True}

    def __init__(
        self,
        *,
        loss: str = "hinge",
        n_centers: ArrayLike = (5, 10, 20, 40),
        alphas: ArrayLike | None = None,
        rank_weights: ArrayLike | None = None,
        margins: ArrayLike = (0.5,),
        weighting: str = "uniform",
        centers: str | ArrayLike = "k-center",
        width: float | ArrayLike | None = None,
        scale: bool = True,
        cv: Any = 10,
        n_jobs: int | None = None,
        progress: bool = False,
        solver: str = "auto",
        tol: float = 1e-8,
        max_iter: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.n_centers = n_centers
        self.alphas = alphas
        self.rank_weights = rank_weights
        self.margins = margins
        self.weighting = weighting
        self.centers = centers
        self.width = width
        self.scale = scale
        self.cv = cv
        self.n_jobs = n_jobs
        self.progress = progress
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        ranking: Ranking | ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> RBFRankRegressorCV:
        """Search, then refit on all rows. The arguments are as in `RBFRankRegressor.fit`.

        `groups` names each row's group, such as its replicates, for `cv` to keep on one side.
        `sample_weight` also weighs the held-out errors, and each fold by its labels' mean weight.
        """
        frames.same_row_order(X=X, y=y, groups=groups)
        method, termination = self._method()
        problem = ScaledProblem(X, y, ranking, sample_weight, self.scale)
        sizes = np.ravel(self.n_centers).tolist() if isinstance(self.centers, str) else [None]
        bases = {len(b[0]): b for b in (self._basis(problem, size) for size in sizes or [None])}
        grid = self._grid(list(bases), method)
        folds = self._folds(problem, groups)

        search = Search(
            *(self.loss, self.solver, self.tol, self.max_iter, self.weighting, self.scale),
            grid["alpha"],
            grid["rank_weight"],
        )

        def tasks() -> Iterator[tuple[Any, ...]]:
            for basis in bases.values():
                data = problem.design(*basis), problem.labels, problem.weight, problem.sources
                for margin, fold in product(grid["margin"], folds):
                    yield search, margin, *data, *fold

        shape = len(bases), len(grid["margin"]), len(folds)
        results = results_of(held_out_errors, tasks(), prod(shape), self.n_jobs, self.progress)
        errors, gaps, statuses = map(np.array, zip(*results, strict=True))
        if (short := statuses != "optimal").any():
            what = f"{short.sum()} of the search's {short.size} fits"
            warn_not_converged(what, gaps.max(), termination.tol, statuses.flat[gaps.argmax()])
        # To [setting, fold], with the settings in the grid's order.
        errors = errors.reshape(shape + errors.shape[1:]).transpose(3, 1, 0, 4, 2)
        errors = errors.reshape(-1, len(folds))

        weight = problem.weight  # or a fold of one label would count in full, however light
        shares = None if weight is None else [weight[test].mean() for _, test in folds]
        mean_error = np.average(errors, axis=1, weights=shares)
        self.cv_results_ = _tabulated(grid, errors, mean_error, problem.y_scale**2)
        best = int(np.argmax(mean_error <= mean_error.min() * (1 + 1e-9)))  # not left to rounding
        self.best_params_ = dict(self.cv_results_["params"][best])
        self.best_score_ = float(self.cv_results_["mean_test_score"][best])
        weights = dict(self.best_params_)
        self._fit_weights(problem, method, termination, *bases[weights.pop("n_centers")], **weights)
        return self

    def _grid(self, n_centers: list[int], method: Method) -> dict[str, Any]:
        """By name, which is the order that `GridSearchCV` takes them in."""
        alphas = PAPER_ALPHAS if self.alphas is None else self.alphas
        weights = PAPER_RANK_WEIGHTS if self.rank_weights is None else self.rank_weights
        weights = checks.positives(weights, "rank_weights", or_zero=True)
        margins = checks.positives(self.margins, "margins")
        if method.loss.is_constraint:  # constraints are either on or off
            weights, margins = np.unique(np.sign(weights)), margins[:1]
        return {
            "alpha": checks.positives(alphas, "alphas"),
            "margin": margins,
            "n_centers": np.array(n_centers),
            "rank_weight": weights,
        }

    def _folds(self, problem: ScaledProblem, groups: Any) -> list[tuple[Indices, Indices]]:
        """(training rows, labelled test rows), numbered among the rows in use."""
        X, y, _ = problem.table
        place, labelled = np.cumsum(problem.used) - 1, ~np.isnan(y)
        if isinstance(self.cv, Integral):
            cv = LabelledKFold(min(checks.count(self.cv, "cv", least=2), max(labelled.sum(), 2)))
        else:
            cv = check_cv(self.cv)
        folds = []
        for number, split in enumerate(
            cv.split(X, y) if groups is None else cv.split(X, y, groups)
        ):
            train, test = (np.arange(len(y))[rows] for rows in split)
            if not (labelled[train].any() and labelled[test].any()):
                raise ValueError(
                    f"cv's fold {number} needs a label on each side, as LabelledKFold ensures"
                )
            folds.append((place[train[problem.used[train]]], place[test[labelled[test]]]))
        if not folds:
            raise ValueError("cv has no folds")
        return folds


def _tabulated(grid: dict[str, Any], errors: Floats, mean: Floats, unit: float) -> dict[str, Any]:
    scores = -unit * errors
    settings = list(product(*(values.tolist() for values in grid.values())))
    return {
        "params": [dict(zip(grid, setting, strict=True)) for setting in settings],
        **{f"param_{name}": np.array([s[i] for s in settings]) for i, name in enumerate(grid)},
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        "mean_test_score": -unit * mean,
        "std_test_score": unit * errors.std(axis=1),
        "rank_test_score": rankdata(mean, "min").astype(int),
    }
