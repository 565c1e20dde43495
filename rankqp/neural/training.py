"""One descent, and the path of descents that chooses a penalty."""

from typing import NamedTuple

import numpy as np

from rankqp._core.network_descent import NetworkDescent
from rankqp.inputs.checks import Floats
from rankqp.neural.tasks import Task

FALLBACK_ALPHA = 0.3
FEWEST_HELD_OUT = 10  # rows
LEAST_ALPHA = 0.01
PATH_TOL = 0.01  # at least; a penalty's worth shows long before its descent settles
REVIVAL = 0.1  # of the first weights, added at each step of the path


class Trained(NamedTuple):
    parameters: Floats
    alpha: float
    objective: float
    n_iter: int
    converged: bool


def random_parameters(Z: Floats, n_hidden: int, rng: np.random.Generator) -> Floats:
    """Units that bend within standardised data, and an output that starts near zero."""
    drawn = np.r_[Z.any(axis=0), True, True]  # a constant column draws nothing, to have no effect
    parameters = np.zeros((len(drawn), n_hidden))
    parameters[drawn] = rng.normal(size=(drawn.sum(), n_hidden))
    parameters[:-2] /= np.sqrt(max(1, drawn.sum() - 2))
    parameters[-1] /= n_hidden
    return parameters


def train(task: Task, alpha: float, start: Floats, tol: float, max_iter: int) -> Trained:
    objective = task.objective(start.shape[1])
    objective.penalty = alpha / task.mass
    descent = NetworkDescent(objective, start)
    converged = descent.run(tol, min(max_iter, 2**62))
    return Trained(descent.parameters, alpha, descent.value, descent.n_iter, converged)


def choose_alpha(task: Task, start: Floats, tol: float, max_iter: int) -> tuple[float, Floats]:
    """The penalty that does best on a held-out fifth, and the network that it gave.

    The path falls by half a decade at a time, from a penalty that leaves little more than a line,
    until the error is clearly past its least. A heavy penalty makes units vanish or coincide, and
    no descent parts them again, so each step adds a little of the random start.
    """
    held = task.held_out()
    seen, unseen = task.among(~held), task.among(held)
    if min(seen.n_telling, unseen.n_telling) < FEWEST_HELD_OUT:
        return FALLBACK_ALPHA, start
    first = max(0, np.floor(2 * np.log10(task.mass / 3)))
    parameters, least, best = start, np.inf, (FALLBACK_ALPHA, start)
    for alpha in 10 ** (np.arange(first, 2 * np.log10(LEAST_ALPHA) - 0.5, -1) / 2):
        parameters = train(seen, alpha, parameters, max(tol, PATH_TOL), max_iter).parameters
        if (error := unseen.error(parameters, seen)) < least:
            least, best = error, (float(alpha), parameters)
        elif error > least * (1 + unseen.n_telling**-0.5):
            break
        parameters = parameters + REVIVAL * start
    return best
