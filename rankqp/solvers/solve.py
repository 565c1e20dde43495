"""solve: one problem, checked and certified."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.lists import Lists
from rankqp.caller import warn_caller
from rankqp.exceptions import ConstantFitWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.tables import open_table
from rankqp.ranking import Ranking, aligned_sources
from rankqp.solvers.designs import read_design
from rankqp.solvers.method import Method, Problem
from rankqp.solvers.routes import best_fit
from rankqp.solvers.solution import Solution, warn_not_converged


def solve(
    Phi: ArrayLike,
    y: ArrayLike | None,
    ranking: Ranking | ArrayLike | None = None,
    *,
    loss: str = "hinge",
    alpha: float = 1.0,
    rank_weight: float = 1.0,
    margin: float = 1.0,
    weighting: str = "uniform",
    solver: str = "auto",
    tol: float = 1e-8,
    max_iter: int | None = None,
    coef_init: ArrayLike | None = None,
) -> Solution:
    """Fit scores f = Phi @ w to labels and a ranking, by minimising

        J(w) = ½ Σ_labelled (y − f)² + ½ alpha ‖w‖² + rank_weight Σ c_ab ℓ((f_a − f_b) / margin).

    Args:
        Phi: One row of features per item, dense or in any SciPy sparse format. Add a column of ones
            for a bias.
        y: One target per row, NaN where unmeasured. None fits the ranking alone.
        ranking: A `Ranking` of the rows, or scores for `Ranking.from_scores`. None gives ridge.
        loss: "hinge", ℓ(t) = max(0, 1 − t); "logistic", ℓ(t) = log(1 + e^−t); "listwise", the
            Plackett–Luce loss in place of the sum over pairs; or "hard", which makes f_a ≥ f_b a
            constraint, whatever the margin and any positive rank_weight.
        alpha: The ridge penalty, above zero.
        rank_weight: The weight of the pair term. Zero ignores the ranking.
        margin: The lead that counts as a clear win, in units of y.
        weighting: How c_ab is set in a list: "uniform", "ndcg" or "ndcg_linear".
        solver: "auto"; "active_set" (hinge, hard), which is Algorithm 1 over all pairs and returns
            their multipliers; or "gradient_descent" (logistic), which is Algorithm 2.
        tol: The relative duality gap to reach. Falling short gives a RuntimeWarning.
        max_iter: A limit on steps of all kinds. None is 10⁷, or 10⁵ for gradient descent.
        coef_init: Where to start. The optimum is the same. The hard loss ignores it.
    """
    method = Method.checked(loss, solver, tol, max_iter)
    alpha = checks.positive(alpha, "alpha")
    rank_weight = checks.positive(rank_weight, "rank_weight", or_zero=True)
    margin = checks.positive(margin, "margin")
    frames.same_row_order(Phi=Phi, y=y, ranking=ranking)
    table = open_table(Phi, "Phi")
    n_rows, n_columns = table.n_rows, table.n_columns
    labels = np.full(n_rows, np.nan) if y is None else checks.labels(y, n_rows, "Phi")
    lists = aligned_sources(ranking, n_rows, "Phi").compiled(weighting)
    if y is None:
        _require_a_ranking_to_fit(loss, lists)
    method.check_size(n_rows, n_columns, lists)
    start = None if coef_init is None else checks.reals(coef_init, "coef_init")
    if start is not None and len(start) != n_columns:
        raise ValueError(f"coef_init has {len(start)} values, but Phi has {n_columns} columns")

    matrix, used = read_design(table)
    problem = Problem(matrix, labels, lists, margin, weighting)
    fit = best_fit(method, problem, alpha, rank_weight, None if start is None else start[used])
    if not math.isfinite(fit.objective):
        raise ValueError("the objective overflows: rescale Phi and y, or moderate the weights")
    converged, out_of_steps = fit.gap <= method.tol, fit.n_iter >= method.max_iter
    if not converged:
        warn_not_converged("solve", fit.gap, method.tol, out_of_steps)
    elif loss == "hard" and lists.n_pairs and rank_weight:
        _warn_if_flat(matrix @ fit.coef, labels, lists)
    coef = fit.coef
    if len(coef) < n_columns:
        coef = np.zeros(n_columns)
        coef[used] = fit.coef
    return Solution(
        coef,
        fit.objective,
        fit.gap,
        converged,
        fit.n_iter,
        "optimal" if converged else "max_iter" if out_of_steps else "stalled",
        fit.multipliers,
    )


def _require_a_ranking_to_fit(loss: str, lists: Lists) -> None:
    if not lists.n_pairs:
        raise ValueError("y is None and the ranking has no pairs, so there is nothing to fit")
    if loss == "hard":
        raise ValueError('loss="hard" needs y: without labels, w = 0 meets every constraint')


def _warn_if_flat(scores: Floats, y: Floats, lists: Lists) -> None:
    spread = np.nanmax(y) - np.nanmin(y)
    if np.ptp(scores[np.asarray(lists.rows)]) < 1e-6 * spread:
        warn_caller(
            "the hard constraints made the fit constant over the ranked rows, as a noisy or "
            'reversed ranking does. Use loss="hinge" or "logistic", which allow mistakes.',
            ConstantFitWarning,
        )
