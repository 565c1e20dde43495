"""solve: one problem, checked and certified."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.lists import Lists
from rankqp._core.termination import Termination
from rankqp.caller import warn_caller
from rankqp.exceptions import ConstantFitWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.tables import open_table
from rankqp.ranking import Ranking, aligned_sources
from rankqp.solvers.designs import read_design
from rankqp.solvers.method import Method, Problem, termination_for
from rankqp.solvers.progress import Progress
from rankqp.solvers.routes import Fit, best_fit, combined
from rankqp.solvers.solution import ADVICE, Solution, warn_not_converged
from rankqp.threads import team_of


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
    sample_weight: ArrayLike | None = None,
    max_time: float | None = None,
    callback: Callable[[Solution], object] | None = None,
    n_jobs: int | None = None,
) -> Solution:
    """Fit scores f = Phi @ w to labels and a ranking, by minimising

        J(w) = ½ Σ_labelled (y − f)² + ½ alpha ‖w‖² + rank_weight Σ c_ab ℓ((f_a − f_b) / margin).

    Args:
        Phi: One row of features per item, dense or in any SciPy sparse format. Add a column of ones
            for a bias. A contiguous array of float64 or float32 is read in place.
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
        sample_weight: A factor on each labelled row's squared error.
        max_time: Seconds, after which the best point so far is returned with a RuntimeWarning.
        callback: Given the best `Solution` so far, at most ten times a second and at the end.
            Raising StopIteration ends the fit.
        n_jobs: Threads; −1 is one for each processor. The answer is the same for any number.
    """
    method = Method.named(loss, solver)
    termination = termination_for(method.solver, tol, max_iter, max_time)
    frames.same_row_order(Phi=Phi, y=y, ranking=ranking, sample_weight=sample_weight)
    table = open_table(Phi, "Phi")
    n_rows, n_columns = table.n_rows, table.n_columns
    labels = np.full(n_rows, np.nan) if y is None else checks.labels(y, n_rows, "Phi")
    labels, weight = checks.weighted_labels(labels, sample_weight, "Phi")
    lists = aligned_sources(ranking, n_rows, "Phi").compiled(weighting)
    if y is None:
        _require_a_ranking_to_fit(method, lists)
    method.check_size(n_rows, n_columns, lists)
    start = None if coef_init is None else checks.reals(coef_init, "coef_init")
    if start is not None and len(start) != n_columns:
        raise ValueError(f"coef_init has {len(start)} values, but Phi has {n_columns} columns")
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be callable, not a {type(callback).__name__}")
    terms = checked_terms(margin, weighting, alpha, rank_weight, weight)
    matrix, used = read_design(table)
    start = None if start is None else start[used]

    def widened(fit: Fit) -> Fit:
        if len(fit.coef) == n_columns:
            return fit
        coef = np.zeros(n_columns)
        coef[used] = fit.coef
        return fit._replace(coef=coef)

    with team_of(n_jobs) as team:
        problem = Problem(matrix, labels, lists, *terms, team)
        if callback is None:
            fit = best_fit(method, problem, termination, start)
        else:
            progress = Progress(
                method, problem, lambda best, n: callback(_solution(widened(best), n, "running"))
            )
            fit = best_fit(method, problem._replace(report=progress), termination, start)
            if termination.status(fit.gap) in ("stopped", "max_time"):
                fit = combined([progress.best, fit], 0)._replace(multipliers=fit.multipliers)
    found = concluded(method, problem, termination, fit, widened(fit))
    if callback is not None:
        with suppress(StopIteration):
            callback(found)
    return found


def checked_terms(
    margin: Any, weighting: str, alpha: Any, rank_weight: Any, label_weight: Floats | None
) -> tuple[float, str, float, float, Floats | None]:
    """As a `Problem` holds them."""
    return (
        checks.positive(margin, "margin"),
        weighting,
        checks.positive(alpha, "alpha"),
        checks.positive(rank_weight, "rank_weight", or_zero=True),
        None if label_weight is None else np.sqrt(label_weight),
    )


def concluded(
    method: Method, problem: Problem, termination: Termination, fit: Fit, whole: Fit | None = None
) -> Solution:
    """After any warning that the fit calls for. `whole` has the empty columns' weights too."""
    if not math.isfinite(fit.objective):
        raise ValueError("the objective overflows: rescale Phi and y, or moderate the weights")
    status = termination.status(fit.gap)
    if status in ADVICE:
        warn_not_converged("solve", fit.gap, termination.tol, status)
    elif status == "optimal" and method.loss.is_constraint and problem.rank_weight:
        _warn_if_flat(problem.Phi.compiled(None).scores(fit.coef), problem.y, problem.lists)
    return _solution(whole or fit, termination.n_iter, status)


def _solution(fit: Fit, n_iter: int, status: Any) -> Solution:
    converged = status == "optimal"
    return Solution(fit.coef, fit.objective, fit.gap, converged, n_iter, status, fit.multipliers)


def _require_a_ranking_to_fit(method: Method, lists: Lists) -> None:
    if not lists.n_pairs:
        raise ValueError("y is None and the ranking has no pairs, so there is nothing to fit")
    if method.loss.is_constraint:
        raise ValueError('loss="hard" needs y: without labels, w = 0 meets every constraint')


def _warn_if_flat(scores: Floats, y: Floats, lists: Lists) -> None:
    spread = np.nanmax(y) - np.nanmin(y)
    if lists.n_pairs and np.ptp(scores[np.asarray(lists.rows)]) < 1e-6 * spread:
        warn_caller(
            "the hard constraints made the fit constant over the ranked rows, as a noisy or "
            'reversed ranking does. Use loss="hinge" or "logistic", which allow mistakes.',
            ConstantFitWarning,
        )
