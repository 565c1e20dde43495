"""Trains Zhang and Cao's network by L-BFGS, on all pairs at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from rankqp._core.units import backward, forward
from rankqp.inputs.checks import Floats

PATIENCE = 20  # iterations over which progress is measured
NEGLIGIBLE = 1e-3  # an error this small, on standardised targets, counts as a perfect fit


class Trained(NamedTuple):
    parameters: Floats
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


def penalised(
    Z: Floats, loss: Callable[[Floats], tuple[float, Floats]], alpha: float, n_hidden: int
) -> Callable[[Floats], tuple[float, Floats]]:
    """loss(f) + alpha · (‖W‖² + ‖coef‖²) / m and its gradient, for flattened parameters."""
    hidden = np.empty((len(Z), n_hidden))
    penalty = np.full((Z.shape[1] + 2, 1), alpha / len(Z))
    penalty[-2] = 0

    def objective(flat: Floats) -> tuple[float, Floats]:
        parameters = flat.reshape(-1, n_hidden)
        value, slope = loss(forward(Z, parameters, hidden))
        gradient = backward(Z, parameters, hidden, slope) + 2 * penalty * parameters
        return value + float(np.sum(penalty * parameters**2)), gradient.ravel()

    return objective


def train(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, tol: float, max_iter: int
) -> Trained:
    """Descend until PATIENCE iterations lower the objective by less than `tol` of its value.

    The γ loss has kinks, so a small gradient is no test. A line search that finds no lower point
    also ends the descent.
    """
    history: list[float] = []

    def has_settled() -> bool:
        return len(history) > PATIENCE and (
            history[-1 - PATIENCE] - history[-1] <= tol * max(history[-1], NEGLIGIBLE)
        )

    def watch(intermediate_result: Any) -> None:
        history.append(intermediate_result.fun)
        if has_settled():
            raise StopIteration

    limit = min(max_iter, 10**7)
    options = {"maxiter": limit, "maxfun": 100 * limit, "maxcor": 30, "ftol": 0, "gtol": 1e-10}
    found = minimize(
        objective, start.ravel(), jac=True, method="L-BFGS-B", callback=watch, options=options
    )
    converged = has_settled() or found.nit < limit
    return Trained(found.x.reshape(start.shape), float(found.fun), found.nit, converged)
