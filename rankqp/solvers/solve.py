"""solve: one problem, checked and certified."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from rankqp._core.lists import Lists
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.ranking import Ranking, aligned_sources
from rankqp.solvers.method import Method
from rankqp.solvers.solution import Solution, warn_not_converged


def solve(
    Phi: ArrayLike,
    y: ArrayLike,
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
        Phi: One row of features per item. Add a column of ones for a bias.
        y: One target per row, NaN where unmeasured.
        ranking: A `Ranking` of the rows, or scores for `Ranking.from_scores`. None gives ridge.
        loss: "hinge", ℓ(t) = max(0, 1 − t); "logistic", ℓ(t) = log(1 + e^−t); or "hard", which
            makes f_a ≥ f_b a constraint, whatever the margin and any positive rank_weight.
        alpha: The ridge penalty, above zero.
        rank_weight: The weight of the pair term. Zero ignores the ranking.
        margin: The lead that counts as a clear win, in units of y.
        weighting: How c_ab is set in a list: "uniform", "ndcg" or "ndcg_linear".
        solver: "auto"; "active_set" (hinge, hard), which is Algorithm 1 over all pairs and returns
            their multipliers; or "gradient_descent" (logistic), which is Algorithm 2.
        tol: The relative duality gap to reach. Falling short gives a RuntimeWarning.
        max_iter: A limit on steps of all kinds. None is 10⁷, or 10⁵ for gradient descent.
        coef_init: Where Newton's method and gradient descent start. The optimum is the same.
    """
    method = Method.checked(loss, solver, tol, max_iter)
    alphas = np.array([checks.positive(alpha, "alpha")])
    rank_weights = np.array([checks.positive(rank_weight, "rank_weight", or_zero=True)])
    margin = checks.positive(margin, "margin")
    frames.same_row_order(Phi=Phi, y=y, ranking=ranking)
    Phi = checks.reals(Phi, "Phi", 2)
    y = checks.labels(y, len(Phi), "Phi")
    lists = aligned_sources(ranking, len(Phi), "Phi").compiled(weighting)
    start = None if coef_init is None else checks.reals(coef_init, "coef_init")
    if start is not None and len(start) != Phi.shape[1]:
        raise ValueError(f"coef_init has {len(start)} values, but Phi has {Phi.shape[1]} columns")

    table, engine = method.run(Phi, y, lists, margin, alphas, rank_weights, start)
    coef, (objective, gap, steps) = table[0, 0, :-3], table[0, 0, -3:].tolist()
    if not math.isfinite(objective):
        raise ValueError("the objective overflows: rescale Phi and y, or moderate the weights")
    converged, out_of_steps = gap <= method.tol, steps >= method.max_iter
    if not converged:
        warn_not_converged("solve", gap, method.tol, out_of_steps)
    elif loss == "hard" and lists.n_pairs and rank_weight:
        _warn_if_flat(Phi @ coef, y, lists)
    return Solution(
        coef,
        objective,
        gap,
        converged,
        int(steps),
        "optimal" if converged else "max_iter" if out_of_steps else "stalled",
        engine.multipliers() if solver == "active_set" else None,
    )


def _warn_if_flat(scores: Floats, y: Floats, lists: Lists) -> None:
    spread = np.nanmax(y) - np.nanmin(y)
    if np.ptp(scores[np.asarray(lists.rows)]) < 1e-6 * spread:
        warnings.warn(
            "the hard constraints made the fit constant over the ranked rows, as a noisy or "
            'reversed ranking does. Use loss="hinge" or "logistic", which allow mistakes.',
            UserWarning,
            stacklevel=3,
        )
