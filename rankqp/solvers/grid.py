"""One fold of a search: every alpha and rank_weight, with shared factors and warm starts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankqp import scaling
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Sources
from rankqp.solvers.designs import DenseMatrix
from rankqp.solvers.method import Method, Problem, termination_for


class Search(NamedTuple):
    """The settings that every fold shares, in a form that can be sent to another process."""

    loss: str
    solver: str
    tol: float
    max_iter: int | None
    weighting: str
    scale: bool
    alphas: Floats
    rank_weights: Floats


def held_out_errors(
    search: Search,
    margin: float,
    Phi: Floats,
    y: Floats,
    weight: Floats | None,
    sources: Sources,
    train: Indices,
    test: Indices,
) -> tuple[Floats, Floats, NDArray[np.str_]]:
    """The mean squared error on the test rows, the gap and the status, by alpha and rank_weight.

    The labels are scaled by the training rows alone: a mean that included the test rows would
    flatter the heaviest penalty.
    """
    seen, unseen = (None, None) if weight is None else (weight[train], weight[test])
    mean, spread = scaling.label_scaling(y[train], seen) if search.scale else (0.0, 1.0)
    problem = Problem(
        DenseMatrix(Phi[train]),
        (y[train] - mean) / spread,
        sources.among(train).compiled(search.weighting),
        *(margin, search.weighting, search.alphas[0], search.rank_weights[0]),
        None if seen is None else np.sqrt(seen),
    )
    method = Method.named(search.loss, search.solver)
    termination = termination_for(method.solver, search.tol, search.max_iter)
    algorithm = method.factored(problem, termination)
    start = method.sampled_start(algorithm, problem, termination)
    grid = search.alphas.copy(), search.rank_weights.copy()  # Dask may deliver them unaligned
    coefs, gaps, statuses = algorithm.solve_grid(*grid, start)
    errors = np.empty_like(gaps)
    held_out, target = Phi[test], y[test] - mean
    for coef, error in zip(coefs, errors, strict=True):
        # einsum, because NumPy's BLAS threads would fight SciPy's
        residual = spread * np.einsum("wk,nk->wn", coef, held_out) - target
        error[:] = np.average(residual**2, axis=1, weights=unseen)
    return errors, gaps, statuses
