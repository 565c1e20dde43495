"""One fold of a search: every alpha and rank_weight, with shared factors and warm starts."""

import numpy as np

from rankqp import scaling
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Sources
from rankqp.solvers.method import Method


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
    table, _ = method.run(
        Phi[train], (y[train] - mean) / spread, lists, margin, alphas, rank_weights
    )
    held_out, target = Phi[test], y[test] - mean
    for row in table:  # einsum, because NumPy's BLAS threads would fight SciPy's
        residual = spread * np.einsum("wk,nk->wn", row[:, :-3], held_out) - target
        row[:, -3] = np.mean(residual**2, axis=1)
    return table[..., -3:].copy()
