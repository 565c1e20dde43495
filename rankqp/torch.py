"""The pair losses for PyTorch, in near-linear time. This is the only module that imports it."""

import math
from typing import Any

import numpy as np

from rankqp._core.lists import Lists
from rankqp._core.scan import first_out_of_range
from rankqp._core.tiering import tier_batch
from rankqp.caller import warn_caller
from rankqp.exceptions import NoPairsWarning
from rankqp.inputs import checks
from rankqp.inputs.cells import LARGEST, Floats
from rankqp.inputs.tables import regular_array
from rankqp.losses import PAIR_LOSSES
from rankqp.ranking import Ranking, aligned_sources, sources_of
from rankqp.ranking.scored import sort_keys
from rankqp.ranking.tiers import WEIGHTINGS, TieredLists

try:
    import torch
except ModuleNotFoundError as error:
    raise ImportError('rankqp.torch needs PyTorch: install the extra, "rankqp[torch]"') from error

__all__ = ["pairwise_loss"]


def pairwise_loss(
    scores: torch.Tensor,
    ranking: Any,
    *,
    loss: str,
    margin: float = 1.0,
    weighting: str = "uniform",
    reduction: str = "mean",
) -> torch.Tensor:
    """`rankqp.pairwise_loss`, as a scalar with the dtype and the device of `scores`.

    It is worked out on the CPU in double precision, so a tensor on another device is copied there
    and back. That has not been run on a GPU. It has one derivative. `torch.compile` runs it
    between two graphs.

    Args:
        scores: [rows], or [lists, length].
        ranking: A `Ranking` of the flattened scores, or targets of their shape with NaN as padding.
            A padded or unranked place's score is ignored. Any other that is not finite makes the
            loss and its gradient NaN, so that a gradient scaler skips the step.
        loss, margin, weighting: As for `rankqp.pairwise_loss`.
        reduction: "sum"; or "mean", which divides by the loss's total weight, and is 0 with no
            pairs.
    """
    eager = torch.compiler.disable(_eager) if torch.compiler.is_compiling() else _eager
    return eager(scores, ranking, loss, margin, weighting, reduction)


def _eager(
    scores: torch.Tensor, ranking: Any, loss: str, margin: float, weighting: str, reduction: str
) -> torch.Tensor:
    checks.one_of(loss, "loss", PAIR_LOSSES)
    checks.one_of(weighting, "weighting", WEIGHTINGS)
    checks.one_of(reduction, "reduction", ("mean", "sum"))
    margin = checks.positive(margin, "margin")
    if not (isinstance(scores, torch.Tensor) and scores.is_floating_point()):
        kind = getattr(scores, "dtype", "")
        raise TypeError(f"scores must be a tensor of floats, not {type(scores).__name__} {kind}")
    f = _as_array(scores)
    if f.ndim not in (1, 2):
        raise ValueError(f"scores must be [rows] or [lists, length], but has shape {f.shape}")
    if not isinstance(ranking, Ranking):
        ranking = _targets(ranking)
    lists, flat = _lists(ranking, f.shape, weighting), f.ravel()
    if first_out_of_range(flat, LARGEST, False) < 0 or _is_finite_where_it_counts(flat, ranking):
        compiled = PAIR_LOSSES[loss](lists, margin, weighting, None)
        if reduction == "mean":
            compiled.weight = 1 / (compiled.total_weight() or 1)
        value, gradient = compiled.at(flat)
    else:
        value, gradient = np.nan, np.full(f.shape, np.nan)
    return _Loss.apply(scores, value, gradient.reshape(f.shape))


def _as_array(tensor: torch.Tensor) -> Floats:
    """NumPy has no bfloat16, and converts the other types in less time than PyTorch."""
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return np.asarray(tensor.numpy(force=True), np.float64)


def _targets(given: Any) -> Floats:
    """Other than a tensor of floats, they are read as `Ranking.from_scores` reads scores."""
    if isinstance(given, torch.Tensor):
        if given.is_floating_point():
            return _as_array(given)
        given = given.numpy(force=True)
    if np.ndim(given) != 2:
        return sort_keys(given, "ranking")
    table = regular_array(given, "ranking", 2)
    return sort_keys(table.ravel(), "ranking").reshape(table.shape)


def _is_finite_where_it_counts(scores: Floats, ranking: Ranking | Floats) -> bool:
    counts = sources_of(ranking).is_ranked() if isinstance(ranking, Ranking) else ranking == ranking
    return first_out_of_range(scores[counts.ravel()], LARGEST, False) < 0


def _lists(ranking: Ranking | Floats, shape: tuple[int, ...], weighting: str) -> Lists:
    if isinstance(ranking, Ranking):
        return aligned_sources(ranking, math.prod(shape), "scores").compiled(weighting)
    if ranking.shape != shape:
        raise ValueError(f"ranking has shape {ranking.shape}, but scores has {shape}")
    if shape[1:] == (1,) and shape[0] > 1:
        message = f"scores has shape {shape}, which is lists of one. For one list, use squeeze(-1)."
        warn_caller(message, NoPairsWarning)
    rows, below, bounds, weight = tier_batch(ranking if len(shape) == 2 else ranking[None])
    if weighting != "uniform":
        weight = TieredLists(rows, below, bounds).weights(weighting)
    return Lists(rows, below, bounds, weight)


class _Loss(torch.autograd.Function):
    """Attaches a value and its gradient to the scores."""

    @staticmethod
    def forward(ctx: Any, scores: torch.Tensor, value: float, gradient: Floats) -> torch.Tensor:
        ctx.scores, ctx.gradient = scores, gradient
        return scores.new_tensor(value)

    @staticmethod
    def backward(ctx: Any, factor: torch.Tensor) -> Any:
        # A loss scale is applied before rounding, or a small gradient would vanish in half.
        gradient = (torch.from_numpy(ctx.gradient) * factor.cpu()).to(ctx.scores)
        if torch.is_grad_enabled():
            gradient = _LastDerivative.apply(gradient, ctx.scores)
        return gradient, None, None


class _LastDerivative(torch.autograd.Function):
    """Without it, a second derivative would take the gradient for a constant."""

    @staticmethod
    def forward(ctx: Any, gradient: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, _: torch.Tensor) -> Any:
        raise RuntimeError(
            "rankqp.torch.pairwise_loss has no second derivative. rankqp.pairwise_loss gives the "
            "Hessian's diagonal."
        )
