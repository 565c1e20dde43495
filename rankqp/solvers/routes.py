"""Three routes to one optimum, tried from the cheapest until one of them certifies it.

    factored      whitens the problem: immune to conditioning, but cubic in the columns
    row span      the others, after rotating a wide Φ into as many columns as it has rows
    matrix-free   needs only products with Φ and Φᵀ, but takes more steps if ill-conditioned

Conditioning is not known beforehand. So the matrix-free route gets a share of the time that a
factored one would take, and hands over its point if that runs out.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rankqp._core.algorithm import Algorithm
from rankqp.inputs.checks import Floats
from rankqp.solvers.losses import LOSSES
from rankqp.solvers.method import MAX_COLUMNS, Method, Problem
from rankqp.solvers.row_span import row_span

FEW_COLUMNS = 64  # up to here, the factored route is always the fastest
WIDE = 1.25  # columns for each row, from which rotating saves more than it costs
NUDGE = 1e-12  # relative: well above rounding, and well below any tolerance
TRIAL_SHARE = 0.5  # of a factored route's time

# Rough times, in operations of a matrix product.
DENSE_CELL, SPARSE_CELL, ENTRY = 20, 40, 2500  # for one evaluation of the objective
HESSIANS = {True: 4, False: 25}  # in a factored solve, by whether the loss is smooth
FEWEST_STEPS = 30  # in which a matrix-free solve stands a chance, or gives a useful start
FEWEST_DENSE_HINGE_STEPS = 300  # dense columns are seldom well enough conditioned for fewer


class Fit(NamedTuple):
    coef: Floats
    objective: float
    gap: float
    n_iter: int
    multipliers: Floats | None = None


Route = Callable[[Method, Problem, float, float, Floats | None], Fit]


def best_fit(
    method: Method, problem: Problem, alpha: float, rank_weight: float, start: Floats | None
) -> Fit:
    if method.needs_factor or problem.Phi.shape[1] <= FEW_COLUMNS:
        return factored(method, problem, alpha, rank_weight, start)
    if not (rank_weight and problem.lists.n_pairs):  # ridge regression is smooth
        method = method._replace(loss="logistic", solver="auto")
    fits: list[Fit] = []
    steps = 0
    for route, budget in _routes(method, problem):
        allowed = method._replace(max_iter=min(budget, method.max_iter - steps))
        fits.append(fit := route(allowed, problem, alpha, rank_weight, start))
        steps += fit.n_iter
        if fit.gap <= method.tol or steps >= method.max_iter:
            break
        start = fit.coef if fit.objective < np.inf else None
    return _combined(fits, method.tol)._replace(n_iter=steps)


def _combined(fits: list[Fit], tol: float) -> Fit:
    """The last if it converged, and otherwise the lowest, with the best of all their bounds."""
    if fits[-1].gap <= tol:
        return fits[-1]
    best = min(reversed(fits), key=lambda fit: fit.objective)
    # The optimum is at least objective · (1 − gap), for each of them.
    bounds = [(1 - fit.gap) * fit.objective for fit in fits if fit.gap < 1]
    gaps = [abs(1 - bound / best.objective) for bound in bounds if best.objective > 0]
    return best._replace(gap=min([best.gap, *gaps]))


def _routes(method: Method, problem: Problem) -> Iterator[tuple[Route, int]]:
    """Each with its limit on steps."""
    n_rows, n_columns = problem.Phi.shape
    is_wide = n_rows <= MAX_COLUMNS and n_columns > min(WIDE * n_rows, MAX_COLUMNS)
    if (is_wide or n_columns <= MAX_COLUMNS) and (budget := _trial_steps(method, problem, is_wide)):
        yield matrix_free, budget
    if is_wide:
        yield in_row_span, method.max_iter
    yield factored if n_columns <= MAX_COLUMNS else matrix_free, method.max_iter


def _trial_steps(method: Method, problem: Problem, is_wide: bool) -> int:
    """How many matrix-free steps to try before a factored route; 0 if too few to be worth it."""
    if method.solver != "auto":
        return 0
    (n_rows, n_columns), n_entries = problem.Phi.shape, problem.lists.n_entries
    is_smooth, is_dense = LOSSES[method.loss].is_smooth, isinstance(problem.Phi, np.ndarray)
    k = n_rows if is_wide else n_columns
    summed_rows = 2 * n_entries if is_smooth else 12 * k + n_entries // 32
    factored = HESSIANS[is_smooth] * (summed_rows + 2 * k) * k**2
    factored += 2 * np.count_nonzero(problem.y == problem.y) * k**2
    if is_wide and is_dense:
        factored += 2 * n_columns * n_rows**2
    evaluation = (DENSE_CELL if is_dense else SPARSE_CELL) * problem.Phi.size + ENTRY * n_entries
    steps = int(TRIAL_SHARE * factored / (evaluation + ENTRY * n_columns // 10))
    steps = min(steps, method.max_iter // 10)  # a low max_iter is kept for the surer route
    fewest = FEWEST_DENSE_HINGE_STEPS if is_dense and not is_smooth else FEWEST_STEPS
    return steps if steps >= fewest else 0


def factored(
    method: Method, problem: Problem, alpha: float, rank_weight: float, start: Floats | None
) -> Fit:
    algorithm = method.factored(problem)
    if start is None:
        start = method.sampled_start(algorithm, problem, alpha, rank_weight)
    return _run(algorithm, alpha, rank_weight, start)


def matrix_free(
    method: Method, problem: Problem, alpha: float, rank_weight: float, start: Floats | None
) -> Fit:
    return _run(method.matrix_free(problem), alpha, rank_weight, start)


def in_row_span(
    method: Method, problem: Problem, alpha: float, rank_weight: float, start: Floats | None
) -> Fit:
    """Rotating Φ rounds it, so both bounds are taken again from Φ itself."""
    span = row_span(problem.Phi)
    reduced, steps = problem._replace(Phi=span.reduced), 0
    start = None if start is None else span.lowered(start)
    trial = _trial_steps(method, reduced, is_wide=False)
    for build, budget in ((Method.matrix_free, trial), (Method.factored, method.max_iter)):
        if not (allowed := min(budget, method.max_iter - steps)):
            continue
        # Half the tolerance is left for that rounding.
        algorithm = build(method._replace(tol=method.tol / 2, max_iter=allowed), reduced)
        algorithm.iterate.keep_minorant()
        fit = _run(algorithm, alpha, rank_weight, start)
        start, steps = fit.coef, steps + fit.n_iter
        if fit.gap <= method.tol / 2:
            break
    coef = span.lifted(fit.coef)
    original = method.implicit_iterate(problem, most_factored=MAX_COLUMNS)
    fit = Fit(coef, *original.recertified(algorithm.iterate, coef), steps)
    if fit.gap <= method.tol:
        return fit
    # Rounding can leave pairs just on the costly side of their kinks.
    coef = coef * (1 + NUDGE)
    original = method.implicit_iterate(problem, most_factored=MAX_COLUMNS)
    nudged = Fit(coef, *original.recertified(algorithm.iterate, coef), steps)
    return min(fit, nudged, key=lambda each: each.gap)


def _run(algorithm: Algorithm, alpha: float, rank_weight: float, start: Floats | None) -> Fit:
    return Fit(*algorithm.solve(alpha, rank_weight, start), algorithm.multipliers())
