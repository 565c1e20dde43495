"""One fold of a search: every alpha and rank_weight, with shared factors and warm starts."""

import numpy as np

from rankqp import scaling
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Sources
from rankqp.solvers.method import Method, Problem


def held_out_errors(
    method: Method,
    Phi: Floats,
    y: Floats,
    sources: Sources,
    train: Indices,
    test: Indices,
    *,
    weighting: str,
    scale: bool,
    margin: float,
    alphas: Floats,
    rank_weights: Floats,
) -> Floats:
    """[alpha, rank_weight] → (mean squared error on the test rows, gap, steps).

    The labels are scaled by the training rows alone: a mean that included the test rows would
    flatter the heaviest penalty.
    """
    mean, spread = scaling.label_scaling(y[train]) if scale else (0.0, 1.0)
    lists = sources.among(train).compiled(weighting)
    problem = Problem(Phi[train], (y[train] - mean) / spread, lists, margin, weighting)
    algorithm = method.factored(problem)
    start = method.sampled_start(algorithm, problem, alphas[0], rank_weights[0])
    coefs, _, gaps, steps = algorithm.solve_grid(alphas, rank_weights, start)
    errors = np.empty_like(gaps)
    held_out, target = Phi[test], y[test] - mean
    for coef, error in zip(coefs, errors, strict=True):
        # einsum, because NumPy's BLAS threads would fight SciPy's
        residual = spread * np.einsum("wk,nk->wn", coef, held_out) - target
        error[:] = np.mean(residual**2, axis=1)
    return np.stack([errors, gaps, steps], axis=-1)
