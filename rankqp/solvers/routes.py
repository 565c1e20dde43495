"""Three routes to one optimum, tried from the cheapest until one of them certifies it.

    factored      whitens the problem: immune to conditioning, but cubic in the columns
    row span      the others, after rotating a wide Φ into as many columns as it has rows
    matrix-free   needs only products with Φ and Φᵀ, but takes more steps if ill-conditioned

Conditioning is not known beforehand. So the matrix-free route gets one *trial*, with a share of the
time that a factored one would take, and hands over its point if that runs out.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rankqp._core.algorithm import Algorithm
from rankqp._core.iterate import Iterate
from rankqp._core.termination import Termination
from rankqp.inputs.checks import Floats
from rankqp.solvers.designs import DenseMatrix
from rankqp.solvers.losses import RIDGE
from rankqp.solvers.method import MAX_COLUMNS, Method, Problem, most_factored

FEW_COLUMNS = 64  # up to here, the factored route is always the fastest
WIDE = 1.25  # columns for each row, from which rotating saves more than it costs
TRIAL_SHARE = 0.5  # of a factored route's time

# Rough times, in operations of a matrix product.
ENTRY = 2500  # for one evaluation of the loss
LABEL_PRODUCTS = 3  # with the factored labels' rows, in a matrix-free step
HESSIANS = {True: 4, False: 25}  # in a factored solve, by whether the loss is smooth
FEWEST_STEPS = 30  # in which a matrix-free solve stands a chance, or gives a useful start


class Fit(NamedTuple):
    coef: Floats
    objective: float
    gap: float
    multipliers: Floats | None = None
    iterate: Iterate | None = None  # if it has kept the minorant behind its bound


Route = Callable[[Method, Problem, Termination, Floats | None], Fit]


def best_fit(
    method: Method, problem: Problem, termination: Termination, start: Floats | None
) -> Fit:
    if not method.solver.matrix_free or problem.Phi.data.shape[1] <= FEW_COLUMNS:
        return factored(method, problem, termination, start)
    if not (problem.rank_weight and problem.lists.n_pairs):
        method = Method(RIDGE, RIDGE.solvers["auto"])
    routes = _routes(method, problem, termination.max_iter)
    return combined(_in_turn(routes, method, problem, termination, start), termination.tol)


def _in_turn(
    routes: Iterable[tuple[Route, int]],
    method: Method,
    problem: Problem,
    termination: Termination,
    start: Floats | None,
) -> list[Fit]:
    """Each route has a limit on its steps, and starts where the last one ended."""
    fits = []
    for route, steps in routes:
        stage = termination.stage(
            termination.tol, min(steps, termination.max_iter - termination.n_iter)
        )
        fits.append(fit := route(method, _counting(problem, termination.n_iter), stage, start))
        termination.n_iter += stage.n_iter
        if termination.is_over(fit.gap):
            break
        start = fit.coef if fit.objective < np.inf else None
    return fits


def _counting(problem: Problem, earlier: int) -> Problem:
    """Whose reports include the earlier steps."""
    if (report := problem.report) is None:
        return problem
    return problem._replace(report=lambda coef, bound, steps: report(coef, bound, earlier + steps))


def combined(fits: list[Fit], tol: float) -> Fit:
    """The last if it converged, and otherwise the lowest, with the best of all their bounds."""
    if fits[-1].gap <= tol:
        return fits[-1]
    best = min(reversed(fits), key=lambda fit: fit.objective)
    # The optimum is at least objective · (1 − gap), for each of them.
    bounds = [(1 - fit.gap) * fit.objective for fit in fits if fit.gap < 1]
    gaps = [abs(1 - bound / best.objective) for bound in bounds if best.objective > 0]
    return best._replace(gap=min([best.gap, *gaps]))


def _routes(method: Method, problem: Problem, max_iter: int) -> Iterator[tuple[Route, int]]:
    n_rows, n_columns = problem.Phi.data.shape
    is_wide = n_rows <= MAX_COLUMNS and n_columns > min(WIDE * n_rows, MAX_COLUMNS)
    has_factor = is_wide or n_columns <= MAX_COLUMNS
    if trial := has_factor and _trial_steps(method, problem, is_wide, max_iter):
        yield matrix_free, trial
    if is_wide:
        yield partial(in_row_span, may_try=not trial), max_iter
    yield factored if n_columns <= MAX_COLUMNS else matrix_free, max_iter


def _trial_steps(method: Method, problem: Problem, is_wide: bool, max_iter: int) -> int:
    """How many matrix-free steps to try before a factored route; 0 if too few to be worth it."""
    if not method.solver.takes_short_cuts:
        return 0
    (n_rows, n_columns), n_entries = problem.Phi.data.shape, problem.lists.n_entries
    is_smooth, n_labels = method.loss.is_smooth, np.count_nonzero(problem.y == problem.y)
    k = n_rows if is_wide else n_columns
    summed_rows = 2 * n_entries if is_smooth else 12 * k + n_entries // 32
    factored = (HESSIANS[is_smooth] * (summed_rows + 2 * k) + 2 * n_labels) * k**2
    factored += is_wide * problem.Phi.rotation_time
    products = 1 + LABEL_PRODUCTS * (n_labels <= most_factored(problem)) * n_labels / n_rows
    step = products * problem.Phi.product_time + ENTRY * (n_entries + n_columns // 10)
    steps = min(int(TRIAL_SHARE * factored / step), max_iter // 10)  # keep most for the surer route
    fewest = max(FEWEST_STEPS, 0 if is_smooth else problem.Phi.fewest_hinge_steps)
    return steps if steps >= fewest else 0


def factored(
    method: Method, problem: Problem, termination: Termination, start: Floats | None
) -> Fit:
    algorithm = method.factored(problem, termination)
    if start is None:
        start = method.sampled_start(algorithm, problem, termination)
    return _run(algorithm, problem, start)


def matrix_free(
    method: Method, problem: Problem, termination: Termination, start: Floats | None
) -> Fit:
    return _run(method.matrix_free(problem, termination), problem, start)


def in_row_span(
    method: Method,
    problem: Problem,
    termination: Termination,
    start: Floats | None,
    may_try: bool = True,
) -> Fit:
    """Rotating Φ rounds it, so both bounds are taken again from Φ itself."""
    span, report = problem.Phi.row_span(), problem.report
    reduced = problem._replace(
        Phi=DenseMatrix(span.reduced),
        report=report and (lambda v, *rest: report(v if v is None else span.lifted(v), *rest)),
    )
    routes: list[tuple[Route, int]] = [(partial(_keeping, Method.factored), termination.max_iter)]
    if trial := may_try and _trial_steps(method, reduced, False, termination.max_iter):
        routes.insert(0, (partial(_keeping, Method.matrix_free), trial))
    # Half the tolerance is left for that rounding.
    stage = termination.stage(termination.tol / 2, termination.max_iter)
    fits = _in_turn(routes, method, reduced, stage, None if start is None else span.lowered(start))
    termination.n_iter += stage.n_iter
    fit = min(fits, key=lambda each: each.gap)
    assert fit.iterate
    original = method.implicit_iterate(problem, termination, MAX_COLUMNS)
    return Fit(*original.recertified(fit.iterate, span.lifted(fit.coef)))


def _keeping(
    build: Callable[[Method, Problem, Termination], Algorithm],
    method: Method,
    problem: Problem,
    termination: Termination,
    start: Floats | None,
) -> Fit:
    algorithm = build(method, problem, termination)
    algorithm.iterate.keep_minorant()
    return _run(algorithm, problem, start)._replace(iterate=algorithm.iterate)


def _run(algorithm: Algorithm, problem: Problem, start: Floats | None) -> Fit:
    found = algorithm.solve(problem.alpha, problem.rank_weight, start, problem.report)
    return Fit(*found, algorithm.multipliers())
